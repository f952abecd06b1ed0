/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Appends the members of JSON records, each with the comma before it. */
#ifndef IBWATCH_JSON_WRITER_H
#define IBWATCH_JSON_WRITER_H

#include "buf.h"
#include "counters.h"

static inline void put_key(struct buf *b, const char *key)
{
	if (b->len && b->data[b->len - 1] == '{')
		buf_add(b, "\"", 1);
	else
		buf_add(b, ",\"", 2);
	buf_str(b, key);
	buf_add(b, "\":", 2);
}

static inline void put_number(struct buf *b, const char *key, uint64_t value)
{
	put_key(b, key);
	buf_u64(b, value);
}

/* A value that is JSON already. */
static inline void put_json(struct buf *b, const char *key, const char *json)
{
	put_key(b, key);
	buf_str(b, json);
}

static inline void put_bool(struct buf *b, const char *key, bool value)
{
	put_json(b, key, value ? "true" : "false");
}

/* Opens a record. id is JSON, or NULL for an event. */
void record_begin(struct buf *b, const char *type, const char *id);
void record_end(struct buf *b);

/* Our own words, and text that has been through text_clean(). */
void put_string(struct buf *b, const char *key, const char *text);
/* Any text at all. */
void put_unclean_string(struct buf *b, const char *key, const char *text);
/* A string in the array that is being written. */
void put_element(struct buf *b, const char *text);
void put_guid(struct buf *b, const char *key, uint64_t guid);
void put_seconds(struct buf *b, const char *key, int64_t ms);
/* An object with those of a set of counters that are not 0. */
void put_counters(struct buf *b, const char *key,
		  const uint64_t value[N_COUNTERS], counter_set set);

#endif
