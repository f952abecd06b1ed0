/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A set of items that start with their key. It does not own them. */
#ifndef IBWATCH_HASH_TABLE_H
#define IBWATCH_HASH_TABLE_H

#include "util.h"

/* Start it with key_size. Keys are compared as bytes, so they have no padding. */
struct hash_table {
	size_t key_size;
	void **slots;
	size_t n_slots, count;
};

/* The item with this key, or NULL. */
void *hash_find(const struct hash_table *table, const void *key);
/* Adds an item whose key is not there yet. Returns false if memory ran out. */
bool hash_add(struct hash_table *table, void *item);
/* The next item in no order, or NULL after the last. *at starts at 0. */
void *hash_next(const struct hash_table *table, size_t *at);
/* Leaves it empty, and ready for use. */
void hash_free(struct hash_table *table);

/* FNV-1a, which is the same in every program and release. Start with HASH_SEED. */
#define HASH_SEED 0xcbf29ce484222325
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);

/* Nothing may be added meanwhile. */
#define for_each_in_table(type, item, table)                                \
	for (size_t item##_at = 0, item##_go = 1; item##_go; item##_go = 0) \
		for (type * item; (item = hash_next((table), &item##_at));)

#endif
