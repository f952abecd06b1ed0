/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Reads JSON where it lies, without allocating. jansson's parser will not do
 * inside OpenSM: when an allocation fails it drops characters of a string and
 * carries on, past the end of its buffer if one of them was the closing quote.
 *
 * A value is a pointer to its first character, or NULL for none.
 */
#ifndef IBWATCH_SCAN_H
#define IBWATCH_SCAN_H

#include "util.h"

#define SCAN_DEPTH_LIMIT 16

/* The object that a text consists of. The others rely on this check. */
const char *scan_object(const char *text);

/* A member that is null counts as left out. */
const char *scan_member(const char *object, const char *key);
/* The first element of an array, and the one after an element. */
const char *scan_first(const char *array);
const char *scan_next(const char *element);
size_t scan_length(const char *value);

/* Decodes a string to *pool, which it advances. NULL for any other value. */
const char *scan_string(const char *value, char **pool);
bool scan_whole_number(const char *value, uint64_t *number);

#endif
