// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "ring.h"

#include <stdlib.h>

bool ring_init(struct ring *ring, size_t size)
{
	*ring = (struct ring){ .data = malloc(size), .size = size };
	return ring->data;
}

void ring_free(struct ring *ring)
{
	free(ring->data);
}

/* How many of len bytes at an offset come before the ring wraps. */
static size_t before_wrap(const struct ring *ring, uint64_t offset, size_t len)
{
	size_t room = ring->size - offset % ring->size;

	return len < room ? len : room;
}

static void put(struct ring *ring, uint64_t offset, const void *from,
		size_t len)
{
	size_t first = before_wrap(ring, offset, len);

	memcpy(ring->data + offset % ring->size, from, first);
	memcpy(ring->data, (const char *)from + first, len - first);
}

static void get(const struct ring *ring, uint64_t offset, void *to, size_t len)
{
	size_t first = before_wrap(ring, offset, len);

	memcpy(to, ring->data + offset % ring->size, first);
	memcpy((char *)to + first, ring->data, len - first);
}

void ring_push(struct ring *ring, unsigned int type, uint64_t stamp,
	       const struct buf *message)
{
	struct ring_entry entry = { stamp, type, (uint32_t)message->len }, old;
	uint64_t end = ring->end.offset + sizeof(entry) + entry.len;

	while (end - ring->oldest.offset > ring->size &&
	       ring_peek(ring, &ring->oldest, &old))
		ring_pass(ring, &ring->oldest, &old, NULL);
	put(ring, ring->end.offset, &entry, sizeof(entry));
	put(ring, ring->end.offset + sizeof(entry), message->data, entry.len);
	ring_pass(ring, &ring->end, &entry, NULL);
}

uint64_t ring_catch_up(const struct ring *ring, struct ring_cursor *cursor,
		       unsigned int types)
{
	uint64_t lost;

	if (cursor->offset >= ring->oldest.offset)
		return 0;
	lost = ring_count(&ring->oldest, types) - ring_count(cursor, types);
	*cursor = ring->oldest;
	return lost;
}

bool ring_peek(const struct ring *ring, const struct ring_cursor *cursor,
	       struct ring_entry *entry)
{
	if (cursor->offset == ring->end.offset)
		return false;
	get(ring, cursor->offset, entry, sizeof(*entry));
	return true;
}

void ring_pass(const struct ring *ring, struct ring_cursor *cursor,
	       const struct ring_entry *entry, struct buf *out)
{
	cursor->offset += sizeof(*entry);
	if (out && buf_reserve(out, entry->len)) {
		get(ring, cursor->offset, out->data + out->len, entry->len);
		out->len += entry->len;
	}
	cursor->offset += entry->len;
	cursor->passed[entry->type]++;
}

uint64_t ring_count(const struct ring_cursor *cursor, unsigned int types)
{
	uint64_t count = 0;

	for (int type = 0; type < RING_TYPES; type++)
		if (types & BIT(type))
			count += cursor->passed[type];
	return count;
}
