/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Appends the members of JSON records, each with the comma before it. Names
 * were escaped when they were stored, and all other text is our own.
 */
#ifndef IBWATCH_RECORD_H
#define IBWATCH_RECORD_H

#include "buf.h"
#include "fabric.h"

static inline void put_key(struct buf *b, const char *key)
{
	bool first = b->len && b->data[b->len - 1] == '{';

	buf_str(b, first ? "\"" : ",\"");
	buf_str(b, key);
	buf_str(b, "\":");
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

/* Opens a record. id is JSON, or NULL for an event. */
void record_begin(struct buf *b, const char *type, const char *id);
void record_end(struct buf *b);

void put_word(struct buf *b, const char *key, const char *word);
/* Any text at all. This one allocates, so it is not for events. */
void put_text(struct buf *b, const char *key, const char *text);
void put_guid(struct buf *b, const char *key, uint64_t guid);
void put_seconds(struct buf *b, const char *key, int64_t ms);
/* One end of a cable, or null. */
void put_port(struct buf *b, const char *key, const struct port *port);
void put_counters(struct buf *b, const char *key,
		  const uint64_t value[N_COUNTERS], uint32_t set);
void put_counter_names(struct buf *b, const char *key, uint32_t set);
void put_flags(struct buf *b, const char *key, unsigned int flags);
void put_rate(struct buf *b, struct rate rate);
/* could_be and reason, if the link is degraded. */
void put_verdict(struct buf *b, const struct verdict *verdict);
/* The errors of a port's first reading. Returns whether there were any. */
bool get_baseline(const struct meter *meter, uint64_t value[N_COUNTERS]);

#endif
