/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Numbers, times and ports as people read them. */
#ifndef IBWATCH_WORDS_H
#define IBWATCH_WORDS_H

#include "fields.h"
#include "text.h"

struct words {
	char s[48];
};

struct port_words {
	char s[NAME_LIMIT + 64];
};

/* "45 s", "12 min", "3 h", "2 d". */
struct words duration_text(double seconds);
/* "once", "twice", "3 times". */
struct words times_text(uint64_t n);
/* Local date and time. */
struct words time_text(int64_t unix_ms);
/* Four significant digits, or "no value" for NaN. */
struct words value_text(double value);

/* "cn001 mlx5_0" port 1 */
struct port_words end_text(const json_t *end);
struct port_words port_text(const struct port *port);

/* "SymbolErrorCounter 17, VL15Dropped 2", for those that are not zero. */
void put_amounts(struct buf *b, const uint64_t value[N_COUNTERS], uint32_t set);
void put_tags(struct buf *b, unsigned int flags);

/* Parses "90m", "1h", "7d" before `now`, or a local date with optional time. */
bool parse_since(const char *text, int64_t now, int64_t *since);
bool parse_duration(const char *text, int64_t *ms);

#endif
