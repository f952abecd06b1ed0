/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The replies to `ports` and `nodes`. */
#ifndef IBWATCH_LISTING_H
#define IBWATCH_LISTING_H

#include "request.h"

/*
 * Appends the records of the nodes from *next_guid on, until out holds `enough`
 * or it has looked at its share. The table may change between two calls.
 * Returns true after the last node.
 */
bool listing_write(const struct fabric *fabric, const struct request *request,
		   uint64_t *next_guid, struct buf *out, size_t enough);

#endif
