/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Where records come from: the plugin's socket, or a dump of it. */
#ifndef IBWATCH_SOURCE_H
#define IBWATCH_SOURCE_H

#include "fields.h"

#define DUMP_VERSION 1

/* Whether a record is worth parsing, by its text. */
typedef bool sieve_fn(const char *line, void *context);

/* The last event that a reader has had. */
struct position {
	char run[32]; /* empty before the first */
	uint64_t seq;
};

struct source {
	const char *path;
	int fd; /* -1 for a dump */
	struct buf text; /* the dump, or what the socket has sent */
	size_t taken;
	json_t *hello;
	struct fault fault;
	sieve_fn *sieve; /* for replayed events, or NULL */
};

/* $IBWATCH_SOCKET, or the usual path. */
const char *default_socket(void);

/* Whatever these return, the source must be closed. */
bool source_connect(struct source *source, const char *path);
bool source_open_dump(struct source *source, const char *path);
void source_close(struct source *source);

/* The record is only lent. */
typedef void record_fn(json_t *record, void *context);

/*
 * Sends a request, which it frees, and passes on the records of the reply; for
 * `subscribe`, the replayed events. A dump ignores filters, so callers must be
 * ready for more than they asked for.
 */
bool source_ask(struct source *source, json_t *request, record_fn *take,
		void *context);

/* The `status` record, or NULL. */
json_t *source_status(struct source *source);
/* The backlog after a seq. A `gap` comes first if it no longer reaches there. */
bool source_backlog(struct source *source, uint64_t since, record_fn *take,
		    void *context);
/* Asks for all events after a position, which source_next() then gives. */
bool source_follow(struct source *source, const struct position *after);

/*
 * The next record from the socket. NULL with an empty fault means that none
 * came in time; a timeout of -1 waits for ever.
 */
json_t *source_next(struct source *source, int timeout_ms);

#endif
