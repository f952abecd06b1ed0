// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "ring.h"

#include <stdlib.h>
#include <sys/mman.h>

/* Not from malloc(), which would keep the memory once it is freed. */
static bool add_spare(struct ring *ring)
{
	void *block = mmap(NULL, RING_BLOCK, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (block != MAP_FAILED)
		ring->spares[ring->n_spares++] = block;
	return block != MAP_FAILED;
}

bool ring_init(struct ring *ring, size_t limit)
{
	size_t n = limit / RING_BLOCK + 2;

	*ring = (struct ring){ limit, calloc(n, sizeof(char *)), n };
	/* With two blocks it can go on, even if it never gets another. */
	for (int i = 0; i < 2; i++)
		if (!add_spare(ring))
			return false;
	return ring->blocks;
}

static void release_first_block(struct ring *ring)
{
	char *block = ring->blocks[ring->first_block++ % ring->n_blocks];

	if (ring->n_spares < RING_SPARES)
		ring->spares[ring->n_spares++] = block;
	else
		munmap(block, RING_BLOCK);
}

void ring_free(struct ring *ring)
{
	while (ring->first_block < ring->end_block)
		release_first_block(ring);
	while (ring->n_spares)
		munmap(ring->spares[--ring->n_spares], RING_BLOCK);
	free(ring->blocks);
}

static char *address_of(const struct ring *ring, uint64_t offset)
{
	return ring->blocks[offset / RING_BLOCK % ring->n_blocks] +
	       offset % RING_BLOCK;
}

/* How many of len bytes at an offset are in the same block as the first. */
static size_t in_first_block(uint64_t offset, size_t len)
{
	size_t room = RING_BLOCK - offset % RING_BLOCK;

	return len < room ? len : room;
}

static void put(struct ring *ring, uint64_t offset, const void *from,
		size_t len)
{
	size_t first = in_first_block(offset, len);

	memcpy(address_of(ring, offset), from, first);
	if (first < len)
		memcpy(address_of(ring, offset + first),
		       (const char *)from + first, len - first);
}

static void get(const struct ring *ring, uint64_t offset, void *to, size_t len)
{
	size_t first = in_first_block(offset, len);

	memcpy(to, address_of(ring, offset), first);
	if (first < len)
		memcpy((char *)to + first, address_of(ring, offset + first),
		       len - first);
}

void ring_discard(struct ring *ring, uint64_t offset)
{
	struct ring_entry entry;

	if (offset >= ring->end.offset)
		ring->oldest = ring->end;
	while (ring->oldest.offset < offset &&
	       ring_peek(ring, &ring->oldest, &entry))
		ring_pass(ring, &ring->oldest, &entry, NULL);
	while (ring->first_block < ring->oldest.offset / RING_BLOCK)
		release_first_block(ring);
}

void ring_push(struct ring *ring, unsigned int type, uint64_t stamp,
	       const struct buf *message)
{
	struct ring_entry entry = { stamp, type, (uint32_t)message->len };
	uint64_t end = ring->end.offset + sizeof(entry) + entry.len;

	if (end - ring->oldest.offset > ring->limit)
		ring_discard(ring, end - ring->limit);
	if (end / RING_BLOCK == ring->end_block) {
		if (!ring->n_spares && !add_spare(ring))
			ring_discard(ring,
				     (ring->first_block + 1) * RING_BLOCK);
		ring->blocks[ring->end_block++ % ring->n_blocks] =
			ring->spares[--ring->n_spares];
	}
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
