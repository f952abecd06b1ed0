/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Messages in a fixed amount of memory, where a new one pushes out the oldest.
 * Each reader has a cursor, and learns exactly what it was too slow for.
 */
#ifndef IBWATCH_RING_H
#define IBWATCH_RING_H

#include "buf.h"

#define RING_TYPES 6

struct ring_entry {
	uint64_t stamp;
	uint32_t type, len;
};

struct ring_cursor {
	uint64_t offset;
	uint64_t passed[RING_TYPES]; /* messages before it, by type */
};

struct ring {
	char *data;
	size_t size;
	struct ring_cursor oldest, end;
};

bool ring_init(struct ring *ring, size_t size);
void ring_free(struct ring *ring);

/* The message must be smaller than the ring. */
void ring_push(struct ring *ring, unsigned int type, uint64_t stamp,
	       const struct buf *message);

/*
 * Moves a cursor that was overtaken to the oldest message, and returns how many
 * it lost of a set of types. The functions below need this done first.
 */
uint64_t ring_catch_up(const struct ring *ring, struct ring_cursor *cursor,
		       unsigned int types);

/* Describes the message at the cursor; false at the end. */
bool ring_peek(const struct ring *ring, const struct ring_cursor *cursor,
	       struct ring_entry *entry);
/* Passes that message, and appends it to `out` unless that is NULL. */
void ring_pass(const struct ring *ring, struct ring_cursor *cursor,
	       const struct ring_entry *entry, struct buf *out);

/* How many messages of a set of types came before a cursor. */
uint64_t ring_count(const struct ring_cursor *cursor, unsigned int types);

#endif
