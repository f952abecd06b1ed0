// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "inquiry.h"

#include <errno.h>
#include <unistd.h>

/* Without a snapshot, it reads only what there is to remember. */
static bool read_database(struct inquiry *q, const struct snapshot *s,
			  bool from_dump, struct fault *fault)
{
	struct database db;
	bool ok = database_open(&db, q->db, READER);

	if (ok) {
		database_begin(&db, READER);
		memory_load(&q->memory, &db, from_dump ? s->now : INT64_MAX);
		if (s) {
			const struct event_filter *f = &q->window.filter;

			window_read_stored(&q->window, &db,
					   from_dump ? s->status : NULL);
			digest_load(&q->past.digest, &db, &q->memory.inventory,
				    s->limit[STALL_PERCENT], f->since,
				    f->until < s->now ? f->until : s->now);
		}
		ok = !db.failed;
	}
	q->window.damaged |= db.damaged;
	*fault = db.fault;
	database_close(&db);
	return ok || (db.damaged && db.version);
}

/* An answer with no findings in it, not even old ones. */
static void give_up(struct inquiry *q, const struct fault *why)
{
	memory_free(&q->memory);
	judge_from_memory(&q->judgement, &q->memory, why);
}

struct routing *inquiry_routing(struct inquiry *q)
{
	if (!q->has_routing)
		routing_fetch_all(&q->routing, q->clients, q->n_clients,
				  &q->judgement.snapshot);
	q->has_routing = true;
	return &q->routing;
}

static const struct routing *give_routing(void *inquiry,
					  const struct snapshot *s)
{
	return inquiry_routing(inquiry);
}

void inquire(struct inquiry *q, struct client *clients, size_t n)
{
	struct fault fault, blind, unread = { 0 };
	struct snapshot snapshot;
	bool live = snapshot_combine(&snapshot, clients, n,
				     q->is_about_traffic ? "all" : "errors",
				     &blind);

	q->clients = clients;
	q->n_clients = n;
	q->window.filter = (struct event_filter){ .link_margin = DAY_MS,
						  .take = past_add,
						  .context = &q->past };
	q->misasked = !window_parse(&q->window.filter, q->since, q->until,
				    live ? snapshot.now : unix_ms(),
				    USUAL_WINDOW_MS, &fault);
	window_init(&q->window, clients, n);
	if (q->db && q->db_is_optional && access(q->db, F_OK) &&
	    errno == ENOENT)
		q->db = NULL;
	if (!q->misasked && q->db &&
	    read_database(q, live ? &snapshot : NULL,
			  live && clients->is_ready && clients->fd < 0,
			  &unread))
		unread.text[0] = '\0';

	if (q->misasked)
		give_up(q, &fault);
	else if (unread.text[0] && !q->db_is_optional && live)
		give_up(q, &unread);
	else if (!live && q->window.filter.until < INT64_MAX)
		give_up(q, &blind);
	else if (live && window_read_backlogs(&q->window, &blind))
		judge(&q->judgement, &snapshot, &q->memory, &q->past,
		      &q->window, give_routing, q);
	else
		judge_from_memory(&q->judgement, &q->memory, &blind);
	if (unread.text[0] && (q->db_is_optional || !live))
		add_text(q->judgement.caveats, "the history is left out: %s",
			 unread.text);
	snapshot_free(&snapshot);
}

void inquiry_free(struct inquiry *q)
{
	judgement_free(&q->judgement);
	memory_free(&q->memory);
	past_free(&q->past);
	window_free(&q->window);
	routing_free(&q->routing);
}
