/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What a database that has been moved or removed leaves to the next one. */
#ifndef IBWATCH_SUCCESSION_H
#define IBWATCH_SUCCESSION_H

#include "database.h"

/*
 * Closes it. Unless another file has taken its path, it first makes one there with
 * all that a judgement needs: the marks, the open incidents and the last day.
 */
void database_hand_over(struct database *db);

#endif
