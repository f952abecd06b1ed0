/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Large replies, kept compressed. Many clients can read one, each with an
 * ending of its own, and all of them together have a budget: past it, the
 * oldest is taken away from whoever is still reading it.
 */
#ifndef IBWATCH_GZIP_CACHE_H
#define IBWATCH_GZIP_CACHE_H

#include <stdio.h>
#include <sys/types.h>

#include "buf.h"

struct gzip_reply;

/* A stream to write a new one to. Closing it finishes the reply. */
FILE *gzip_reply_open(struct gzip_reply **reply);
/* Lets gzip_reply_find() give it to others, in place of the one that it gave. */
void gzip_reply_share(struct gzip_reply *reply, const char *key);
struct gzip_reply *gzip_reply_find(const char *key);
void gzip_cache_free(void);

/* Takes over a compressed reply that was opened or found. */
struct delivery *delivery_start(struct gzip_reply *reply, const char *ending,
				size_t len, bool gzip);
uint64_t delivery_size(const struct delivery *delivery);
/* Returns how much it wrote, or -1 if the reply has been taken away. */
ssize_t delivery_read(struct delivery *delivery, char *to, size_t room);
void delivery_free(struct delivery *delivery);

#endif
