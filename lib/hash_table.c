// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "hash_table.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_SLOTS 16

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
	return hash;
}

/* Eight bytes at a time. A key that ends between two such steps repeats some. */
static uint64_t hash_key(const char *key, size_t size)
{
	uint64_t hash = HASH_SEED, word;

	if (size < sizeof(word))
		return hash_bytes(hash, key, size);
	for (size_t at = 0; at < size; at += sizeof(word)) {
		memcpy(&word,
		       key + (at + sizeof(word) < size ? at :
							 size - sizeof(word)),
		       sizeof(word));
		hash = (hash ^ word) * 0x9e3779b97f4a7c15;
		hash ^= hash >> 32;
	}
	return hash * 0x9e3779b97f4a7c15;
}

/* The slot that has this key, or else the free one where it belongs. */
static void **slot_of(const struct hash_table *t, const void *key)
{
	uint64_t hash = hash_key(key, t->key_size);
	size_t mask = t->n_slots - 1, at = (hash ^ hash >> 32) & mask;

	while (t->slots[at] && memcmp(t->slots[at], key, t->key_size) != 0)
		at = (at + 1) & mask;
	return &t->slots[at];
}

void *hash_find(const struct hash_table *t, const void *key)
{
	return t->count ? *slot_of(t, key) : NULL;
}

static bool enlarge(struct hash_table *t)
{
	size_t n_slots = t->n_slots ? 2 * t->n_slots : FIRST_SLOTS;
	struct hash_table larger = { t->key_size,
				     calloc(n_slots, sizeof(*t->slots)),
				     n_slots, t->count };

	if (!larger.slots)
		return false;
	for_each_in_table(void, item, t)
		*slot_of(&larger, item) = item;
	free(t->slots);
	t->slots = larger.slots;
	t->n_slots = n_slots;
	return true;
}

bool hash_add(struct hash_table *t, void *item)
{
	if (2 * t->count >= t->n_slots && !enlarge(t))
		return false;
	*slot_of(t, item) = item;
	t->count++;
	return true;
}

void *hash_next(const struct hash_table *t, size_t *at)
{
	while (*at < t->n_slots)
		if (t->slots[(*at)++])
			return t->slots[*at - 1];
	return NULL;
}

void hash_free(struct hash_table *t)
{
	free(t->slots);
	*t = (struct hash_table){ t->key_size };
}
