/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Asks for one port's registers in every way, and prints the replies and the reading. */
#ifndef IBWATCH_TRIAL_H
#define IBWATCH_TRIAL_H

#include "wire.h"

/* Returns NULL, or why the port gave no reading. */
const char *try_port(struct wire *wire, uint16_t lid, uint8_t num);

#endif
