/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * A field ties a member of a JSON record to a member of a struct. A record is
 * one table of fields, which both its writer and its reader walk.
 */
#ifndef IBWATCH_LIB_FIELD_H
#define IBWATCH_LIB_FIELD_H

#include "json_reader.h"
#include "json_writer.h"

enum field_type {
	NUMBER, /* up to `limit` */
	GUID,
	TRUE_IF_SET,
	TRUE_IF_CLEAR,
	SECONDS, /* milliseconds in the struct */
	WORD, /* an index into `limit` words */
	WORD_SET, /* a bit for each of them */
	TEXT, /* a pointer; once read, to clean text in the reader */
	CHARS, /* an array with clean text */
	REAL, /* a float, which is NaN if it is empty */
	REALS, /* an array of them, up to the first NaN */
	AMOUNTS, /* an array of N_COUNTERS */
	COUNTER_MASK, /* a counter_set as a number */
	COUNTER_NAMES, /* a counter_set as a list */
	RATE_PARTS, /* a struct rate, with only what is known */
	END, /* a struct end */
	FIRST_OWN_TYPE /* from here on, a record's own file handles it */
};

struct field {
	const char *key;
	unsigned int when; /* to write it, in the record's own terms */
	size_t offset, size;
	int type;
	uint64_t limit;
	const char *const *words;
};

#define AT(type, member) offsetof(type, member), sizeof(((type *)0)->member)
#define WORDS(array) ARRAY_SIZE(array), array

/* The value of a field that is held in one integer or pointer. */
static inline uint64_t field_value(const struct field *f, const void *object)
{
	const void *at = (const char *)object + f->offset;

	switch (f->size) {
	case 1:
		return *(const uint8_t *)at;
	case 2:
		return *(const uint16_t *)at;
	case 4:
		return *(const uint32_t *)at;
	default:
		return *(const uint64_t *)at;
	}
}

/* These three see only a set of the counters. */
bool field_is_empty(const struct field *f, const void *object, counter_set set);
bool field_differs(const struct field *f, const void *a, const void *b,
		   counter_set set);
void field_write(struct buf *b, const struct field *f, const void *object,
		 counter_set set);

/*
 * The field with a key in a table that ends with an empty one, or NULL. Members
 * mostly come in order, so the search starts at *next, which starts at `table`.
 */
const struct field *field_find(const struct field *table,
			       const struct field **next, const char *key);
/* The same for the key that comes next, which it passes. */
const struct field *take_field(struct json_reader *r, const struct field *table,
			       const struct field **next);
/* A value of the wrong type, or past its limit, is read as 0. */
void field_read(struct json_reader *r, const struct field *f, void *object);

int64_t take_ms(struct json_reader *r);
uint64_t take_guid(struct json_reader *r);
void take_amounts(struct json_reader *r, uint64_t value[N_COUNTERS]);

#endif
