// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "recall.h"

#include <inttypes.h>

#include "database.h"
#include "words.h"

/* For more nodes than this, searching a line costs as much as parsing it. */
#define SIEVE_LIMIT 32

struct walk {
	struct recall *recall;
	char guids[SIEVE_LIMIT][19];
	size_t n_guids;
	uint64_t stored_seq; /* of this run */
	bool in_gap; /* which the next event ends */
};

static bool starts(const char *line, const char *start)
{
	return !strncmp(line, start, strlen(start));
}

static bool sieve(const char *line, void *context)
{
	const struct walk *w = context;

	if (w->in_gap || starts(line, "{\"type\":\"gap\""))
		return true;
	for (size_t i = 0; i < w->n_guids; i++)
		if (strstr(line, w->guids[i]))
			return true;
	return !w->n_guids && !starts(line, "{\"type\":\"sweep\"");
}

static void note_gap(struct recall *r, int64_t from, int64_t to)
{
	if (!from) {
		r->begin = to;
	} else if (to >= r->since) {
		r->gaps++;
		r->gap_from = from;
		r->gap_to = to;
	}
}

static void take_stored(json_t *record, void *context)
{
	struct recall *r = ((struct walk *)context)->recall;
	int64_t time = get_ms(record, "time");

	if (is_type(record, "gap"))
		note_gap(r, get_ms(record, "from"), time);
	else if (time >= r->since &&
		 (is_type(record, "errors") || is_type(record, "link")))
		r->take(record, r->context);
}

static void take_replayed(json_t *record, void *context)
{
	struct walk *w = context;

	if (is_type(record, "gap")) {
		w->in_gap = true;
	} else if (get_count(record, "seq") > w->stored_seq) {
		if (w->in_gap)
			note_gap(w->recall, w->recall->stored_until,
				 get_ms(record, "time"));
		w->in_gap = false;
		take_stored(record, w);
	}
}

static bool read_database(struct walk *w, struct extent *extent)
{
	struct recall *r = w->recall;
	struct database db;
	bool ok = database_open(&db, r->db, false) &&
		  database_begin(&db, extent) &&
		  database_read(&db, r->since, sieve, take_stored, w);

	r->fault = db.fault;
	database_close(&db);
	r->begin = extent->begin;
	r->stored_until = extent->end;
	return ok;
}

static bool read_backlog(struct walk *w, const struct extent *stored)
{
	struct recall *r = w->recall;
	const json_t *status = r->view->status;
	bool ok;

	if (!stored->end)
		r->begin = run_start(status);
	else if (!strcmp(stored->last.run, get_text(status, "run")))
		w->stored_seq = stored->last.seq;
	else
		w->in_gap = true;
	r->source->sieve = sieve;
	ok = source_backlog(r->source, w->stored_seq, take_replayed, w);
	r->source->sieve = NULL;
	r->fault = r->source->fault;
	return ok;
}

bool recall_events(struct recall *r)
{
	struct walk w = { .recall = r };
	struct extent stored = { 0 };

	for (size_t i = 0;
	     r->view && r->view->n_nodes <= SIEVE_LIMIT && i < r->view->n_nodes;
	     i++)
		sprintf(w.guids[w.n_guids++], "0x%016" PRIx64,
			r->view->nodes[i]->info.guid);
	if ((r->db && !read_database(&w, &stored)) ||
	    (r->source && r->view && !read_backlog(&w, &stored)))
		return false;
	if (r->begin < r->since)
		r->begin = r->since;
	return true;
}

static void add(json_t *caveats, json_t *sentence)
{
	json_array_append_new(caveats, sentence);
}

void recall_caveats(const struct recall *r, json_t *caveats)
{
	if (r->begin > r->since)
		add(caveats,
		    json_sprintf("nothing is known of the time before %s",
				 time_text(r->begin).s));
	if (r->gaps)
		add(caveats,
		    json_sprintf(
			    "the history has %zu %s from %s to %s, so "
			    "amounts are lower bounds",
			    r->gaps, r->gaps > 1 ? "gaps, the last" : "gap,",
			    time_text(r->gap_from).s, time_text(r->gap_to).s));
	if (!r->source && !r->stored_until)
		add(caveats, json_string("the history is empty"));
	else if (!r->source)
		add(caveats,
		    json_sprintf("without the socket, nothing is known "
				 "of the time after %s",
				 time_text(r->stored_until).s));
}

bool window_parse(const char *text, int64_t now, int64_t *since,
		  struct fault *fault)
{
	if (!parse_since(text, now, since))
		return fail(fault,
			    "\"%.100s\" is not a time such as 90m, 1h, 7d, "
			    "2026-03-01 or \"2026-03-01 14:00\"",
			    text);
	return *since <= now || fail(fault, "\"%s\" lies in the future", text);
}
