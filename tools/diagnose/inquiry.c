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
		if (s)
			window_read_stored(&q->window, &db,
					   from_dump ? s->status : NULL);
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

void inquire(struct inquiry *q, struct client *client, bool is_open)
{
	struct snapshot snapshot = { 0 };
	bool live = is_open && snapshot_load(&snapshot, client, &whole_fabric);
	struct fault fault, unread = { 0 };

	q->window.filter = (struct event_filter){ .link_margin = DAY_MS,
						  .take = past_add,
						  .context = &q->past };
	q->misasked = !window_parse(&q->window.filter, q->since, q->until,
				    live ? snapshot.now : unix_ms(),
				    USUAL_WINDOW_MS, &fault);
	if (q->db && q->db_is_optional && access(q->db, F_OK) &&
	    errno == ENOENT)
		q->db = NULL;
	if (!q->misasked && q->db &&
	    read_database(q, live ? &snapshot : NULL, client->fd < 0 && live,
			  &unread))
		unread.text[0] = '\0';

	if (q->misasked)
		give_up(q, &fault);
	else if (unread.text[0] && !q->db_is_optional && live)
		give_up(q, &unread);
	else if (live &&
		 window_read_backlog(&q->window, client, snapshot.status))
		judge(&q->judgement, &snapshot, &q->memory, &q->past,
		      &q->window);
	else
		judge_from_memory(&q->judgement, &q->memory, &client->fault);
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
}
