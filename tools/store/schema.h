/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The tables, as ibwatchd(8) describes them. */
#ifndef IBWATCH_SCHEMA_H
#define IBWATCH_SCHEMA_H

#include "database.h"

/* The counters that have a column in `errors`, in this order. */
#define STORED_COUNTERS COUNTER_RANGE(SYMBOL_ERRORS, VL15_DROPPED)

/*
 * Brings an empty or older database to the present schema. It moves no event,
 * and so needs little time and room; event_table.c does that in steps.
 */
void schema_upgrade(struct database *db);

#endif
