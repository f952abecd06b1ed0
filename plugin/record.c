// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "record.h"

#include <stdio.h>

#include <jansson.h>

#include "text.h"

void record_begin(struct buf *b, const char *type, const char *id)
{
	buf_str(b, "{");
	put_word(b, "type", type);
	if (id)
		put_json(b, "id", id);
}

void record_end(struct buf *b)
{
	buf_str(b, "}\n");
}

static void quote(struct buf *b, const char *word)
{
	buf_str(b, "\"");
	buf_str(b, word);
	buf_str(b, "\"");
}

void put_word(struct buf *b, const char *key, const char *word)
{
	put_key(b, key);
	quote(b, word);
}

void put_text(struct buf *b, const char *key, const char *text)
{
	char clean[NAME_LIMIT + 1], escaped[2 * sizeof(clean) + 2];
	json_t *json;
	size_t len;

	snprintf(clean, sizeof(clean), "%s", text);
	json = json_string(text_clean(clean));
	len = json_dumpb(json, escaped, sizeof(escaped), JSON_ENCODE_ANY);
	json_decref(json);
	b->failed |= !len;
	put_key(b, key);
	buf_add(b, escaped, len);
}

void put_guid(struct buf *b, const char *key, uint64_t guid)
{
	put_json(b, key, "\"");
	buf_guid(b, guid);
	buf_str(b, "\"");
}

void put_seconds(struct buf *b, const char *key, int64_t ms)
{
	uint64_t n = ms < 0 ? 0 : (uint64_t)ms;
	char fraction[] = { '.', (char)('0' + n / 100 % 10),
			    (char)('0' + n / 10 % 10), (char)('0' + n % 10) };

	put_number(b, key, n / 1000);
	buf_add(b, fraction, sizeof(fraction));
}

void put_port(struct buf *b, const char *key, const struct port *port)
{
	put_json(b, key, port ? "{" : "null");
	if (!port)
		return;
	put_guid(b, "guid", port->node->info.guid);
	put_json(b, "name", port->node->json_name);
	put_number(b, "num", port->num);
	buf_str(b, "}");
}

void put_counters(struct buf *b, const char *key,
		  const uint64_t value[N_COUNTERS], uint32_t set)
{
	put_json(b, key, "{");
	for_each_counter(c, set)
		if (value[c])
			put_number(b, counters[c].name, value[c]);
	buf_str(b, "}");
}

static void put_element(struct buf *b, const char *word)
{
	if (b->len && b->data[b->len - 1] != '[')
		buf_str(b, ",");
	quote(b, word);
}

void put_counter_names(struct buf *b, const char *key, uint32_t set)
{
	put_json(b, key, "[");
	for_each_counter(c, set)
		put_element(b, counters[c].name);
	buf_str(b, "]");
}

void put_flags(struct buf *b, const char *key, unsigned int flags)
{
	put_json(b, key, "[");
	for (int flag = 0; flag < N_FLAGS; flag++)
		if (flags & BIT(flag))
			put_element(b, flag_names[flag]);
	buf_str(b, "]");
}

void put_rate(struct buf *b, struct rate rate)
{
	put_word(b, "width", width_names[rate.width]);
	put_word(b, "speed", speed_names[rate.speed]);
}

void put_verdict(struct buf *b, const struct verdict *verdict)
{
	if (!verdict->reason)
		return;
	put_json(b, "could_be", "{");
	if (verdict->could_be.width)
		put_word(b, "width", width_names[verdict->could_be.width]);
	if (verdict->could_be.speed)
		put_word(b, "speed", speed_names[verdict->could_be.speed]);
	buf_str(b, "}");
	put_word(b, "reason", reason_names[verdict->reason]);
}

bool get_baseline(const struct meter *meter, uint64_t value[N_COUNTERS])
{
	for (int c = 0; c < N_COUNTERS; c++)
		value[c] = c < N_ERRORS ? meter->baseline[c] : 0;
	return counters_nonzero(value, ERROR_COUNTERS);
}
