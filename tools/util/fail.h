/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Failing with a message, and memory whose lack ends the program. */
#ifndef IBWATCH_FAIL_H
#define IBWATCH_FAIL_H

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "buf.h"

/* The exit statuses of monitoring plugins. */
enum { EXIT_FINE, EXIT_WARNING, EXIT_CRITICAL, EXIT_UNKNOWN };

/* Why something failed, in words for the user. */
struct fault {
	char text[1024];
};

/* Sets the text and returns false. */
bool fail(struct fault *fault, const char *format, ...) PRINTF(2, 3);

/* Ends the program early, without freeing what the callers hold. */
_Noreturn void quit(int status);

/* A line on standard error. die() then quits with EXIT_UNKNOWN. */
void note(const char *format, ...) PRINTF(1, 2);
_Noreturn void die(const char *format, ...) PRINTF(1, 2);

/* Outside the subnet manager, running out of memory ends the program. */
void *must(void *allocated) __attribute__((returns_nonnull));
char *format(const char *format, ...) PRINTF(1, 2);

/* A copy, or NULL for NULL. */
char *copy_text(const char *text);

/* A zeroed array, which may be empty. */
#define NEW_ARRAY(type, n) ((type *)must(calloc((n) + 1, sizeof(type))))

/* Makes room for element n of an array that grows by one at a time. */
void *grow(void *array, size_t n, size_t size);

/* Adds a zeroed element to an array, and gives its address. */
#define APPEND(array, n) \
	((array) = grow((array), (n), sizeof(*(array))), &(array)[(n)++])

/* Walks any struct that has a `list` and its `count`. */
#define for_each_in(item, array)                               \
	for (__typeof__(*(array)->list) *item = (array)->list; \
	     item && item < (array)->list + (array)->count; item++)

/* A zeroed element at the end of such a struct's list. */
#define PUSH(array) APPEND((array)->list, (array)->count)

/* A copy of such a struct's list, which can grow as that can. */
void *copy_list(const void *list, size_t n, size_t size);
#define COPY_LIST(array) \
	copy_list((array)->list, (array)->count, sizeof(*(array)->list))

static inline int64_t earlier(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static inline int64_t later(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

/* bsearch() and qsort() for arrays that may be empty, and so NULL. */
#define SEARCH(key, array, n, compare) \
	((n) ? bsearch((key), (array), (n), sizeof(*(array)), (compare)) : NULL)
#define SORT(array, n, compare) \
	((n) ? qsort((array), (n), sizeof(*(array)), (compare)) : (void)0)

/* For anything that starts with a GUID, or with a time or an id. */
static inline int by_guid(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static inline int by_number(const void *a, const void *b)
{
	return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

#endif
