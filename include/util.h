/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Small things that every file needs. */
#ifndef IBWATCH_UTIL_H
#define IBWATCH_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <strings.h>
#include <time.h>

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define BIT(n) (1U << (n))
#define PRINTF(f, a) __attribute__((format(printf, f, a)))

#define MS 1000000LL
#define SECOND (1000 * MS)

static inline int64_t clock_ns(clockid_t clock)
{
	struct timespec t;

	clock_gettime(clock, &t);
	return t.tv_sec * SECOND + t.tv_nsec;
}

static inline int64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static inline int64_t unix_ms(void)
{
	return clock_ns(CLOCK_REALTIME) / MS;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* The index of word among names, in any letter case, or -1. */
static inline int find_word(const char *const *names, size_t n,
			    const char *word)
{
	for (size_t i = 0; word && i < n; i++)
		if (names[i] && !strcasecmp(names[i], word))
			return (int)i;
	return -1;
}

#define FIND_WORD(names, word) find_word(names, ARRAY_SIZE(names), word)

#endif
