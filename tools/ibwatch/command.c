// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "command.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "protocol.h"
#include "tools/store/database.h"

char *option_next(const struct call *call, const char *name, size_t *at)
{
	while (*at < call->n_options)
		if (!strcmp(call->options[(*at)++].name, name))
			return call->options[*at - 1].value;
	return NULL;
}

const char *option(const struct call *call, const char *name)
{
	const char *value, *last = NULL;
	size_t at = 0;

	while ((value = option_next(call, name, &at)))
		last = value;
	return last;
}

uint64_t whole_number(const char *what, const char *text, uint64_t max)
{
	char *end;
	uint64_t number;

	errno = 0;
	number = strtoull(text, &end, 10);
	if (*text < '0' || *text > '9' || *end || errno || number > max)
		die("%s must be a whole number up to %" PRIu64 ", not \"%s\"",
		    what, max, text);
	return number;
}

static const char *socket_path(const struct call *call)
{
	const char *path = option(call, "socket");

	return path && *path ? path : default_socket();
}

const char *usual_db(const struct call *call, bool *optional)
{
	const char *path = option(call, "db") ? option(call, "db") :
						getenv("IBWATCH_DB");

	*optional = !path;
	if (path)
		return *path ? path : NULL;
	if (option(call, "from") ||
	    strcmp(socket_path(call), DEFAULT_SOCKET) != 0)
		return NULL;
	return PACKAGED_DB;
}

enum form chosen_form(const struct call *call)
{
	const char *name = option(call, "format");
	int form = name	      ? FIND_WORD(form_names, name) :
		   call->json ? JSON_FORM :
				TEXT_FORM;

	if (form < 0 || (call->json && form != JSON_FORM))
		die("give one format, of text, json, report and csv");
	return (enum form)form;
}

void note_doubts(const struct answer *answer, enum form form)
{
	if (form == JSON_FORM || form == CSV_FORM)
		texts_note(&answer->caveats);
	/* Nagios reads only standard output, and a script's user only the other. */
	if (answer->status == EXIT_UNKNOWN &&
	    (form != TEXT_FORM || !isatty(STDOUT_FILENO)))
		note("%s", answer->why.text);
}

static bool open_files(const struct call *call, struct client *client)
{
	const char **paths = NEW_ARRAY(const char *, call->n_options);
	size_t n = 0, at = 0;
	const char *path;
	bool ok;

	while ((path = option_next(call, "from", &at)))
		paths[n++] = path;
	ok = client_open_dump(client, paths, n);
	free(paths);
	return ok;
}

bool try_client(struct call *call)
{
	if (option(call, "from"))
		return open_files(call, &call->client);
	return client_connect(&call->client, socket_path(call));
}

/* Tries to open a client for each --socket, or the usual one. Returns how many. */
static size_t open_clients(struct call *call,
			   struct client clients[SOURCE_LIMIT])
{
	size_t n = 0, at = 0;
	const char *path;

	while ((path = option_next(call, "socket", &at))) {
		if (n == SOURCE_LIMIT)
			die("there may be %d sockets", SOURCE_LIMIT);
		client_connect(&clients[n++], *path ? path : default_socket());
	}
	if (!n && option(call, "from"))
		open_files(call, clients);
	else if (!n)
		client_connect(clients, default_socket());
	return n ? n : 1;
}

void need_judgement(struct call *call, struct inquiry *q)
{
	static struct client clients[SOURCE_LIMIT];
	static size_t n;

	while (n)
		client_close(&clients[--n]);
	n = open_clients(call, clients);
	if (!q->db)
		q->db = usual_db(call, &q->db_is_optional);
	inquiry_init(q, clients, n);
	inquire(q);
}

struct client *need_client(struct call *call)
{
	if (!call->client.path && !try_client(call))
		die("%s", call->client.fault.text);
	return &call->client;
}

struct snapshot *need_snapshot(struct call *call, const struct query *query)
{
	snapshot_free(&call->snapshot);
	if (!snapshot_load(&call->snapshot, need_client(call), query))
		die("%s", call->client.fault.text);
	return &call->snapshot;
}

struct snapshot *need_combined_snapshot(struct call *call, const char *wanted)
{
	static struct client clients[SOURCE_LIMIT];
	size_t n = open_clients(call, clients);
	struct snapshot parts[SOURCE_LIMIT];
	struct fault fault;

	snapshots_load(parts, clients, n,
		       &(struct query){ .counters = wanted });
	if (!snapshots_merge(&call->snapshot, parts, clients, n, &fault) ||
	    !snapshot_choose(&call->snapshot, call->operands, call->n_operands,
			     &fault))
		die("%s", fault.text);
	texts_note(&call->snapshot.troubles);
	return &call->snapshot;
}

int exit_status(const struct call *call,
		bool (*check)(const struct status *status, struct fault *why))
{
	struct fault why;

	if (check(call->snapshot.status, &why))
		return EXIT_FINE;
	note("%s", why.text);
	return EXIT_UNKNOWN;
}

const char *paint(enum colour colour)
{
	static const char *const codes[] = { "\033[0m", "\033[1m", "\033[1;31m",
					     "\033[33m", "\033[32m" };
	static int wanted = -1;

	if (wanted < 0) {
		const char *refusal = getenv("NO_COLOR"),
			   *term = getenv("TERM");

		wanted = isatty(STDOUT_FILENO) && !(refusal && *refusal) &&
			 !(term && !strcmp(term, "dumb"));
	}
	return wanted ? codes[colour] : "";
}

void need_past(struct call *call, struct intake *in, const char *what)
{
	bool optional;
	const char *path = usual_db(call, &optional);

	if (!path)
		die("%s in the database of ibwatchd; name it with --db", what);
	intake_init(in, &call->client, 1);
	if (intake_open(in, path))
		intake_load(in, NULL);
	if (in->db.failed)
		die("%s", in->db.fault.text);
}
