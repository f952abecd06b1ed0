// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Events and the position after them are stored in one transaction. So after
 * any fault, or a kill, it is enough to start again from the stored position.
 */
#include "recorder.h"

#include <poll.h>

#include "tools/client/snapshot.h"

#define RETRY_MS 500
#define BATCH_LIMIT 10000

struct recorder {
	struct daemon *daemon;
	struct database *db;
	struct client client;
	int64_t run_start;
	json_t *gap; /* held until the next event says when it ended */
	struct fault fault;
};

/* A gap before the first event only moves the beginning of the history. */
static bool close_gap(struct recorder *r, struct extent *extent, int64_t time)
{
	bool ok = true;

	json_object_set_new(r->gap, "from", time_json(extent->end));
	json_object_set_new(r->gap, "time", time_json(time));
	if (extent->end)
		ok = database_add(r->db, r->gap);
	else
		extent->begin = time;
	json_decref(r->gap);
	r->gap = NULL;
	return ok;
}

static bool store(struct recorder *r, struct extent *extent, json_t *event)
{
	const char *run = r->client.hello.run;
	int64_t time = get_ms(event, "time");

	if (is_type(event, "gap")) {
		if (r->gap)
			json_object_set_new(event, "lost", json_null());
		json_decref(r->gap);
		r->gap = json_incref(event);
		return true;
	}
	if (!get_count(event, "seq"))
		return true;
	if (!extent->end)
		extent->begin = r->run_start;
	if (r->gap && !close_gap(r, extent, time))
		return false;
	snprintf(extent->last.run, sizeof(extent->last.run), "%s", run);
	extent->last.seq = get_count(event, "seq");
	extent->end = time;
	json_object_set_new(event, "run", json_string(run));
	return is_type(event, "sweep") || database_add(r->db, event);
}

static json_t *next_event(struct recorder *r, int timeout_ms)
{
	const char *line = client_next(&r->client, timeout_ms);

	return line ? json_loads(line, 0, NULL) : NULL;
}

/* Stores an event, which it frees, and those that are waiting behind it. */
static bool store_batch(struct recorder *r, json_t *event)
{
	int64_t oldest = unix_ms() - r->daemon->keep_ms;
	struct extent extent = { 0 };
	bool ok = database_begin(r->db, &extent);

	for (int n = 1; event; n++) {
		ok = ok && store(r, &extent, event);
		json_decref(event);
		event = ok && n < BATCH_LIMIT ? next_event(r, 0) : NULL;
	}
	if (extent.begin < oldest)
		extent.begin = oldest;
	ok = database_end(r->db, ok && database_set_extent(r->db, &extent));
	r->fault = ok ? r->client.fault : r->db->fault;
	return !r->fault.text[0];
}

static bool resume(struct recorder *r)
{
	struct extent stored = { 0 };
	json_t *status = NULL;

	r->fault.text[0] = '\0';
	if (client_connect(&r->client, r->daemon->socket))
		status = client_status(&r->client);
	r->run_start = run_start(status);
	if (status && !database_end(r->db, database_begin(r->db, &stored)))
		r->fault = r->db->fault;
	else if (!status || !client_follow(&r->client, &stored.last))
		r->fault = r->client.fault;
	json_decref(status);
	return !r->fault.text[0];
}

static void follow(struct recorder *r, const atomic_bool *stop)
{
	while (!*stop) {
		json_t *event = next_event(r, RETRY_MS);

		r->fault = r->client.fault;
		if (r->fault.text[0] || (event && !store_batch(r, event)))
			return;
		if (event && !atomic_exchange(&r->daemon->recording, true))
			note("recording to %s", r->db->path);
	}
}

void record_history(struct daemon *daemon, struct database *db,
		    const atomic_bool *stop)
{
	struct fault told = { 0 };

	while (!*stop) {
		struct recorder r = { daemon, db };

		if (resume(&r))
			follow(&r, stop);
		json_decref(r.gap);
		client_close(&r.client);
		if (*stop)
			return;
		if (atomic_exchange(&daemon->recording, false) ||
		    strcmp(told.text, r.fault.text) != 0)
			note("not recording, and trying again: %s",
			     r.fault.text);
		told = r.fault;
		poll(NULL, 0, RETRY_MS);
	}
}
