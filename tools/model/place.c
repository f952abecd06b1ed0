// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "place.h"

#include <endian.h>
#include <inttypes.h>

#include "hash_table.h"

struct place place_of_ends(struct end a, struct end b)
{
	if (b.guid && (b.guid < a.guid || (b.guid == a.guid && b.num < a.num)))
		return (struct place){ { b.guid, a.guid }, { b.num, a.num } };
	return (struct place){ { a.guid, b.guid }, { a.num, b.num } };
}

struct place place_of(const struct port *port)
{
	return place_of_ends(
		port_end(port),
		port_end(port && port_is_cabled(port) ? port->peer : NULL));
}

struct port *port_at_place(const struct fabric *fabric, const struct place *p,
			   int end)
{
	return node_port(fabric_find(fabric, p->guid[end]), p->num[end]);
}

struct port *link_at_place(const struct fabric *fabric, struct place place)
{
	struct port *port = port_at_place(fabric, &place, 0);

	return port && same_place(place_of(port), place) ? port : NULL;
}

int by_place(const void *x, const void *y)
{
	const struct place *a = x, *b = y;

	for (int end = 0; end < 2; end++) {
		if (a->guid[end] != b->guid[end])
			return COMPARE(a->guid[end], b->guid[end]);
		if (a->num[end] != b->num[end])
			return COMPARE(a->num[end], b->num[end]);
	}
	return 0;
}

bool has_place(const struct places *places, struct place place)
{
	for_each_in(one, places)
		if (same_place(*one, place))
			return true;
	return false;
}

void add_place(struct places *places, struct place place)
{
	if (!has_place(places, place))
		*PUSH(places) = place;
}

void *item_at(struct hash_table *table, struct place place, size_t size)
{
	struct place *item = hash_find(table, &place);

	if (item)
		return item;
	item = must(calloc(1, size));
	*item = place;
	return must(hash_add(table, item) ? item : NULL);
}

void items_free(struct hash_table *table)
{
	for_each_in_table(struct place, item, table)
		free(item);
	hash_free(table);
}

struct finding_id id_of_place(struct place p)
{
	uint64_t hash = HASH_SEED;
	struct finding_id id;

	for (int end = 0; end < 2; end++) {
		uint64_t guid = htole64(p.guid[end]);

		hash = hash_bytes(hash, &guid, sizeof(guid));
		hash = hash_bytes(hash, &p.num[end], 1);
	}
	sprintf(id.s, "f%015" PRIx64, hash >> 4);
	return id;
}
