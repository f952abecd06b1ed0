// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "outbox.h"

/* After so many refusals of the oldest, others may pass it. */
#define PATIENCE 3

static size_t size_of(const json_t *json)
{
	return json_dumpb(json, NULL, 0, JSON_COMPACT);
}

/* Returns false if no list has anything left. */
static bool halve_largest_list(json_t *change)
{
	json_t *largest = NULL, *member, *left_out;
	const char *key, *name = NULL;
	size_t count;

	json_object_foreach(change, key, member) {
		if (json_array_size(member) &&
		    (!largest || size_of(member) > size_of(largest))) {
			largest = member;
			name = key;
		}
	}
	if (!largest)
		return false;
	count = json_array_size(largest);
	for (size_t n = count; n > count / 2; n--)
		json_array_remove(largest, n - 1);
	if (!(left_out = json_object_get(change, "left_out")))
		json_object_set_new(change, "left_out",
				    left_out = json_object());
	count += get_count(left_out, name);
	json_object_set_new(
		left_out, name,
		json_integer((json_int_t)(count - json_array_size(largest))));
	return true;
}

/* Returns the bytes of its line. */
static size_t cut_to_fit(json_t *change)
{
	size_t size;

	do
		size = size_of(change) + 1;
	while (size > BYTES_IN_A_BATCH && halve_largest_list(change));
	return size;
}

void outbox_add(struct outbox *o, const json_t *changes)
{
	json_t *batch = NULL;
	size_t bytes = 0;

	for (size_t i = 0; i < json_array_size(changes); i++) {
		json_t *change = json_array_get(changes, i);
		size_t size = cut_to_fit(change);

		if (!batch || json_array_size(batch) == CHANGES_IN_A_BATCH ||
		    bytes + size > BYTES_IN_A_BATCH) {
			json_array_append_new(o->batches, batch = json_array());
			bytes = 0;
		}
		json_array_append(batch, change);
		bytes += size;
	}
}

/* Empties it, and returns the batches that it had. */
static json_t *take_batches(struct outbox *o)
{
	json_t *batches = o->batches;

	o->batches = json_array();
	o->next = o->refused = 0;
	return batches;
}

void outbox_resume(struct outbox *o, const json_t *stored)
{
	json_t *newer = take_batches(o);

	for (size_t i = 0; i < json_array_size(stored); i++)
		outbox_add(o, json_array_get(stored, i));
	json_array_extend(o->batches, newer);
	json_decref(newer);
}

void outbox_condense(struct outbox *o)
{
	json_t *batches = take_batches(o), *last = json_object();
	json_t *changes = json_array(), *batch, *change;
	const char *id;
	size_t n, i;

	/* An object keeps its members in the order in which they were added. */
	json_array_foreach(batches, n, batch) {
		json_array_foreach(batch, i, change) {
			json_object_del(last, get_text(change, "id"));
			json_object_set(last, get_text(change, "id"), change);
		}
	}
	json_object_foreach(last, id, change)
		json_array_append(changes, change);
	outbox_add(o, changes);
	json_decref(changes);
	json_decref(last);
	json_decref(batches);
}

const json_t *outbox_next(const struct outbox *o)
{
	return json_array_get(o->batches, o->next);
}

static bool has_id(const json_t *batch, const char *id)
{
	for (size_t i = 0; i < json_array_size(batch); i++)
		if (!strcmp(get_text(json_array_get(batch, i), "id"), id))
			return true;
	return false;
}

/* Older news of the same findings would now arrive last, and be wrong. */
static void drop_overtaken(struct outbox *o)
{
	for (size_t n = o->next; n--;) {
		json_t *older = json_array_get(o->batches, n);

		for (size_t i = json_array_size(older); i--;)
			if (has_id(outbox_next(o),
				   get_text(json_array_get(older, i), "id")))
				json_array_remove(older, i);
		if (!json_array_size(older)) {
			json_array_remove(o->batches, n);
			o->next--;
		}
	}
}

/* The program works, so only some change in the oldest batch is at fault. */
static void halve_oldest(struct outbox *o)
{
	json_t *oldest = json_array_get(o->batches, 0), *rest;
	size_t half = (json_array_size(oldest) + 1) / 2;

	if (json_array_size(oldest) < 2)
		return;
	json_array_insert_new(o->batches, 1, rest = json_array());
	while (json_array_size(oldest) > half) {
		json_array_append(rest, json_array_get(oldest, half));
		json_array_remove(oldest, half);
	}
}

bool outbox_tried(struct outbox *o, bool was_accepted)
{
	size_t count = json_array_size(o->batches);
	bool was_oldest = !o->next;

	if (was_accepted) {
		drop_overtaken(o);
		json_array_remove(o->batches, o->next);
		if (o->next)
			halve_oldest(o);
		else
			o->refusals = 0;
		o->refused = !!o->next;
		o->next = 0;
		return false;
	}
	if (was_oldest && !o->refusals++)
		o->first_refusal = unix_ms();
	if (o->next >= o->refused)
		o->refused = o->next + 1;
	/* One that is untried comes first. Then each of the others gets its turn. */
	o->next = 0;
	if (was_oldest && o->refusals >= PATIENCE && count > 1)
		o->next = o->refused < count ? o->refused :
					       1 + o->refusals % (count - 1);
	return !o->next;
}

int64_t outbox_stuck_since(const struct outbox *o)
{
	return o->refusals >= PATIENCE ? o->first_refusal : 0;
}
