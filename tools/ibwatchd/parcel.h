/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Large replies, kept compressed. Many clients can read one, each with an
 * ending of its own, and all of them together have a budget: past it, the
 * oldest is taken away from whoever is still reading it.
 */
#ifndef IBWATCH_PARCEL_H
#define IBWATCH_PARCEL_H

#include <stdio.h>
#include <sys/types.h>

#include "buf.h"

struct parcel;

/* A stream to write a new one to. Closing it finishes the parcel. */
FILE *parcel_open(struct parcel **parcel);
/* Lets parcel_find() give it to others, in place of the one that it gave. */
void parcel_share(struct parcel *parcel, const char *key);
struct parcel *parcel_find(const char *key);
void parcels_free(void);

/* Takes over a parcel that was opened or found. */
struct delivery *delivery_start(struct parcel *parcel, const char *ending,
				size_t len, bool gzip);
uint64_t delivery_size(const struct delivery *delivery);
/* Returns how much it wrote, or -1 if the parcel has been taken away. */
ssize_t delivery_read(struct delivery *delivery, char *to, size_t room);
void delivery_free(struct delivery *delivery);

#endif
