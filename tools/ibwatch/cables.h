/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the registers say of one end, for `cables` and `port`. */
#ifndef IBWATCH_CABLES_H
#define IBWATCH_CABLES_H

#include "command.h"

/* Adds the members that are known. */
void add_phy_members(json_t *record, const struct port *port);
void print_phy(const struct port *port);

#endif
