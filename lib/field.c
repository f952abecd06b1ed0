// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "field.h"

#include <stdio.h>

#include "event.h"
#include "text.h"

static counter_set masked_value(const struct field *f, const void *object,
				counter_set set)
{
	bool is_set = f->type == COUNTER_MASK || f->type == COUNTER_NAMES;

	return field_value(f, object) & (is_set ? set : UINT64_MAX);
}

bool field_is_empty(const struct field *f, const void *object, counter_set set)
{
	const void *at = (const char *)object + f->offset;

	switch (f->type) {
	case AMOUNTS:
		return !counters_nonzero(at, set);
	case CHARS:
		return !*(const char *)at;
	case REAL:
	case REALS:
		return isnan(*(const float *)at);
	case END:
		return !((const struct end *)at)->name;
	case RATE_PARTS:
		return rate_equal(*(const struct rate *)at, (struct rate){ 0 });
	case TRUE_IF_CLEAR:
		return field_value(f, object);
	default:
		return !masked_value(f, object, set);
	}
}

bool field_differs(const struct field *f, const void *a, const void *b,
		   counter_set set)
{
	return masked_value(f, a, set) != masked_value(f, b, set);
}

static void write_names(struct buf *b, const struct field *f, uint64_t set)
{
	put_json(b, f->key, "[");
	for (size_t i = 0; set; i++, set >>= 1)
		if (set & 1)
			put_element(b,
				    f->words ? f->words[i] : counters[i].name);
	buf_str(b, "]");
}

static uint64_t take_names(struct json_reader *r, const struct field *f)
{
	uint64_t set = 0;

	for_each_element(r) {
		const char *name = take_string(r);
		int i = !name	 ? -1 :
			f->words ? find_word(f->words, f->limit, name) :
				   counter_find(name);

		set |= i < 0 ? 0 : (uint64_t)1 << i;
	}
	return set;
}

static uint8_t take_word(struct json_reader *r, const char *const *words,
			 size_t n)
{
	int index = find_word(words, n, take_string(r));

	return index < 0 ? 0 : (uint8_t)index;
}

static uint64_t take_number(struct json_reader *r, uint64_t limit)
{
	uint64_t number;

	take_whole_number(r, &number);
	return number > limit ? 0 : number;
}

static const char *take_text(struct json_reader *r)
{
	char *text = (char *)take_string(r);

	if (text && strlen(text) > NAME_LIMIT)
		text[NAME_LIMIT] = '\0';
	return text ? text_clean(text) : NULL;
}

static void take_chars(struct json_reader *r, char *to, size_t size)
{
	const char *text = take_string(r);

	snprintf(to, size, "%s", text ? text : "");
	text_clean(to);
}

static float take_float(struct json_reader *r)
{
	bool is_number = strchr("-0123456789", peek_value(r));
	double value = take_real(r);

	return is_number && fabs(value) < 1e30 ? (float)value : NAN;
}

static void take_floats(struct json_reader *r, float *to, size_t n)
{
	size_t i = 0;

	for_each_element(r) {
		float value = take_float(r);

		if (i < n)
			to[i++] = value;
	}
}

static void write_floats(struct buf *b, const char *key, const float *values,
			 size_t n)
{
	put_json(b, key, "[");
	for (size_t i = 0; i < n && !isnan(values[i]); i++)
		buf_printf(b, i ? ",%.4g" : "%.4g", values[i]);
	buf_str(b, "]");
}

int64_t take_ms(struct json_reader *r)
{
	double seconds = take_real(r);

	/* NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative */
	return seconds > 0 && seconds < 1e12 ? (int64_t)(seconds * 1000 + 0.5) :
					       0;
}

uint64_t take_guid(struct json_reader *r)
{
	uint64_t guid;

	return guid_parse(take_string(r), &guid) ? guid : 0;
}

/* Members mostly come in order, so it first tries those from `next` on. */
static int take_counter(struct json_reader *r, int next)
{
	const char *name;

	for (int c = next; c < N_COUNTERS; c++)
		if (pass_key(r, counters[c].name))
			return c;
	return (name = take_key(r)) ? counter_find(name) : -1;
}

void take_amounts(struct json_reader *r, uint64_t value[N_COUNTERS])
{
	int next = XMIT_WAIT; /* as most ports have only traffic */

	for_each_unread_key(r) {
		int counter = take_counter(r, next);
		uint64_t amount = take_number(r, INT64_MAX);

		if (counter >= 0)
			value[counter] = amount;
		next = counter + 1;
	}
}

static void write_rate(struct buf *b, const char *key, const struct rate *rate)
{
	put_json(b, key, "{");
	if (rate->width)
		put_string(b, "width", width_names[rate->width]);
	if (rate->speed)
		put_string(b, "speed", speed_names[rate->speed]);
	buf_str(b, "}");
}

static void take_rate(struct json_reader *r, struct rate *rate)
{
	for_each_member(key, r) {
		if (!strcmp(key, "width"))
			rate->width = take_word(r, width_names, N_WIDTHS);
		else if (!strcmp(key, "speed"))
			rate->speed = take_word(r, speed_names, N_SPEEDS);
		else
			skip_value(r);
	}
}

void put_end(struct buf *b, const char *key, const struct end *end)
{
	put_json(b, key, end->name ? "{" : "null");
	if (!end->name)
		return;
	put_guid(b, "guid", end->guid);
	put_string(b, "name", end->name);
	put_number(b, "num", end->num);
	buf_str(b, "}");
}

static void take_end(struct json_reader *r, struct end *end)
{
	for_each_member(key, r) {
		if (!strcmp(key, "guid"))
			end->guid = take_guid(r);
		else if (!strcmp(key, "name"))
			end->name = take_text(r);
		else if (!strcmp(key, "num"))
			end->num = (uint8_t)take_number(r, UINT8_MAX);
		else
			skip_value(r);
	}
	if (end->guid && !end->name)
		end->name = "";
}

void field_write(struct buf *b, const struct field *f, const void *object,
		 counter_set set)
{
	const void *at = (const char *)object + f->offset;

	switch (f->type) {
	case NUMBER:
	case COUNTER_MASK:
		put_number(b, f->key, masked_value(f, object, set));
		break;
	case GUID:
		put_guid(b, f->key, field_value(f, object));
		break;
	case TRUE_IF_SET:
	case TRUE_IF_CLEAR:
		put_bool(b, f->key, !field_is_empty(f, object, set));
		break;
	case SECONDS:
		put_seconds(b, f->key, (int64_t)field_value(f, object));
		break;
	case WORD:
		put_string(b, f->key, f->words[field_value(f, object)]);
		break;
	case WORD_SET:
	case COUNTER_NAMES:
		write_names(b, f, masked_value(f, object, set));
		break;
	case TEXT:
		put_string(b, f->key, *(const char *const *)at);
		break;
	case CHARS:
		put_string(b, f->key, at);
		break;
	case REAL:
		put_key(b, f->key);
		buf_printf(b, "%.6g", *(const float *)at);
		break;
	case REALS:
		write_floats(b, f->key, at, f->size / sizeof(float));
		break;
	case AMOUNTS:
		put_counters(b, f->key, at, set);
		break;
	case RATE_PARTS:
		write_rate(b, f->key, at);
		break;
	default:
		put_end(b, f->key, at);
	}
}

static void store(void *at, size_t size, uint64_t value)
{
	if (size == 1)
		*(uint8_t *)at = (uint8_t)value;
	else if (size == 2)
		*(uint16_t *)at = (uint16_t)value;
	else if (size == 4)
		*(uint32_t *)at = (uint32_t)value;
	else
		*(uint64_t *)at = value;
}

void field_read(struct json_reader *r, const struct field *f, void *object)
{
	void *at = (char *)object + f->offset;

	switch (f->type) {
	case NUMBER:
		store(at, f->size, take_number(r, f->limit));
		break;
	case COUNTER_MASK:
		store(at, f->size, take_number(r, INT64_MAX) & ALL_COUNTERS);
		break;
	case GUID:
		store(at, f->size, take_guid(r));
		break;
	case TRUE_IF_SET:
	case TRUE_IF_CLEAR:
		*(bool *)at = (peek_value(r) == 't') ==
			      (f->type == TRUE_IF_SET);
		skip_value(r);
		break;
	case SECONDS:
		store(at, f->size, (uint64_t)take_ms(r));
		break;
	case WORD:
		store(at, f->size, take_word(r, f->words, f->limit));
		break;
	case WORD_SET:
	case COUNTER_NAMES:
		store(at, f->size, take_names(r, f));
		break;
	case TEXT:
		*(const char **)at = take_text(r);
		break;
	case CHARS:
		take_chars(r, at, f->size);
		break;
	case REAL:
		*(float *)at = take_float(r);
		break;
	case REALS:
		take_floats(r, at, f->size / sizeof(float));
		break;
	case AMOUNTS:
		take_amounts(r, at);
		break;
	case RATE_PARTS:
		take_rate(r, at);
		break;
	default:
		take_end(r, at);
	}
}

const struct field *field_find(const struct field *table,
			       const struct field **next, const char *key)
{
	const struct field *f = *next;

	do {
		if (f->key && *f->key == *key && !strcmp(f->key, key)) {
			*next = f + 1;
			return f;
		}
		f = f->key ? f + 1 : table;
	} while (f != *next);
	return NULL;
}

const struct field *take_field(struct json_reader *r, const struct field *table,
			       const struct field **next)
{
	const char *key;

	for (const struct field *f = *next; f->key; f++) {
		if (pass_key(r, f->key)) {
			*next = f + 1;
			return f;
		}
	}
	return (key = take_key(r)) ? field_find(table, next, key) : NULL;
}
