/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the registers say of one end, for `port`. */
#ifndef IBWATCH_CABLES_H
#define IBWATCH_CABLES_H

#include "command.h"

void print_phy(const struct port *port);

#endif
