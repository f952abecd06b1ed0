/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Asks the collector's socket for records, or a dump that stands in for it. */
#ifndef IBWATCH_CLIENT_H
#define IBWATCH_CLIENT_H

#include "status.h"
#include "tools/util/json_tree.h"
#include "tools/import/dump.h"
#include "tools/util/files.h"

struct client {
	const char *path;
	int fd; /* -1 for a dump */
	const struct buf *dump; /* its own `text` or another client's; or NULL */
	struct buf text; /* the dump, or what the socket has sent */
	size_t taken;
	struct json_reader json;
	struct position hello; /* where the collector stood when we came */
	bool is_ready; /* for requests */
	int patience_s; /* for a reply; 0 for the usual */
	/* Unless NULL, it is told since when an answer is awaited, and then 0. */
	void (*on_wait)(void *context, int64_t since);
	void *context;
	struct fault fault;
};

/* $IBWATCH_SOCKET, or the usual path. */
const char *default_socket(void);

/* Whatever these return, the client must be closed. */
bool client_connect(struct client *client, const char *path);
/*
 * The same for a caller that tries again and again, starting with a path and fd -1.
 * It stays connected to a collector that hangs, and so does not wait for it twice.
 */
bool client_keep_trying(struct client *client);
/* One dump, or one or more runs of another tool. The first path must outlive it. */
bool client_open_dump(struct client *client, const char *const *paths,
		      size_t n);
void client_close(struct client *client);

/* Takes one record, which is only lent. Returns false if it is damaged. */
typedef bool line_fn(const char *line, void *context);

/*
 * Sends a request, which it frees, and passes on the records of the reply; for
 * `subscribe`, the replayed events. A dump ignores filters, so callers must be
 * ready for more than they asked for. `take` may be NULL.
 */
bool client_ask(struct client *client, json_t *request, line_fn *take,
		void *context);
/* NULL if it fails. */
struct status *client_status(struct client *client);
/* The backlog after a seq. A `gap` comes first if it no longer reaches there. */
bool client_backlog(struct client *client, uint64_t since, line_fn *take,
		    void *context);

/* Whether client_next() has a record without reading. */
bool client_has_record(const struct client *client);
/* Asks for all events after a position, which client_next() then gives. */
bool client_follow(struct client *client, const struct position *after);
/*
 * The next record from the socket, valid until the next call. NULL with an
 * empty fault means that none came in time; a timeout of -1 waits for ever.
 */
const char *client_next(struct client *client, int timeout_ms);

/* dump_reader.c: reads the files of --from: a dump, or another tool's as if they were one. */

#define DUMP_SIZE_LIMIT ((size_t)1 << 30)
#define FILE_COUNT_LIMIT 1000

/* Checks that each file is whole. Leaves the records in `text`, each with a terminator. */
bool dump_read(const char *const *paths, size_t n, struct buf *text,
	       struct fault *fault);

#endif
