/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * A queue of messages with a size limit, where a new one pushes out the oldest.
 * Each reader has a cursor, and learns exactly how many it missed. Memory is
 * taken in blocks as it is needed, and returned when messages are discarded.
 */
#ifndef IBWATCH_RING_H
#define IBWATCH_RING_H

#include "buf.h"

#define RING_TYPES 6
#define RING_BLOCK (256 << 10)
#define RING_SPARES 4

struct ring_entry {
	uint64_t stamp;
	uint32_t type, len;
};

struct ring_cursor {
	uint64_t offset;
	uint64_t passed[RING_TYPES]; /* messages before it, by type */
};

struct ring {
	size_t limit; /* in bytes; may be lowered from what ring_init() got */
	char **blocks; /* a circle of n_blocks places */
	size_t n_blocks;
	uint64_t first_block,
		end_block; /* those in use, counted from offset 0 */
	char *spares[RING_SPARES];
	size_t n_spares;
	struct ring_cursor oldest, end;
};

/* Whatever this returns, the ring must be freed. */
bool ring_init(struct ring *ring, size_t limit);
void ring_free(struct ring *ring);

/*
 * The message must be smaller than the limit and than half a block. Without
 * memory for it, old messages make room as they do at the limit.
 */
void ring_push(struct ring *ring, unsigned int type, uint64_t stamp,
	       const struct buf *message);
/* Discards the messages that start before an offset. */
void ring_discard(struct ring *ring, uint64_t offset);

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
