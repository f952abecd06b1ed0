/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Reads JSON in one pass, and builds no tree. jansson is too slow for a whole
 * fabric, and will not do inside a subnet manager: when an allocation fails it
 * drops characters of a string and carries on, past the end of its buffer if
 * one of them was the closing quote.
 */
#ifndef IBWATCH_JSON_READER_H
#define IBWATCH_JSON_READER_H

#include "buf.h"

#define JSON_DEPTH_LIMIT 16

/* A zeroed reader is ready to start, and may be started many times. */
struct json_reader {
	const char *text, *at;
	struct buf strings; /* decoded, and valid until the next start */
	int depth;
	bool opened; /* an object or array has just begun */
	bool failed; /* the text is not JSON, or memory ran out */
};

void json_reader_start(struct json_reader *r, const char *text);
/* Whether one well-formed value has been read, and nothing follows it. */
bool json_reader_done(struct json_reader *r);
void json_reader_free(struct json_reader *r);

/* The first character of the next value. */
char peek_value(struct json_reader *r);

/* Each of these passes one value. One of another type gives NULL, 0 or false. */
void skip_value(struct json_reader *r);
const char *take_string(struct json_reader *r);
bool take_whole_number(struct json_reader *r, uint64_t *number);
double take_real(struct json_reader *r);
/* This one passes only the '{' or '[', if that is what comes. */
bool take_opener(struct json_reader *r, char opener);

/* The next key, valid until a string is taken; NULL after the last. */
const char *next_key(struct json_reader *r);
bool next_element(struct json_reader *r);

/* next_key() in two steps, for one who can guess the key. */
bool next_member(struct json_reader *r);
const char *take_key(struct json_reader *r);

/* Passes the key only if it is this one, and is written plainly. */
static inline bool pass_key(struct json_reader *r, const char *key)
{
	const char *p = r->at;

	if (*p++ != '"')
		return false;
	while (*key && *key == *p)
		key++, p++;
	if (*key || p[0] != '"' || p[1] != ':')
		return false;
	r->at = p + 2;
	return true;
}

/* The body must pass the value. */
#define for_each_member(key, r)                                               \
	for (const char *key = take_opener(r, '{') ? next_key(r) : NULL; key; \
	     key = next_key(r))
#define for_each_unread_key(r) \
	for (bool in_object = take_opener(r, '{'); in_object && next_member(r);)
#define for_each_element(r) \
	for (bool in_array = take_opener(r, '['); in_array && next_element(r);)

/*
 * Goes to a member of the outermost object, unless it is absent or null. No
 * string may be taken twice.
 */
bool seek_member(struct json_reader *r, const char *key);

#endif
