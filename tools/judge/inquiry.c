// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "inquiry.h"

#include <errno.h>
#include <unistd.h>

void inquiry_init(struct inquiry *q, struct client *clients, size_t n)
{
	intake_init(&q->intake, clients, n);
}

/* The status of the first collector that answers, or NULL. */
static struct status *first_status(const struct feed *feed)
{
	struct status *status = NULL;

	for (size_t i = 0; i < feed->count && !status; i++)
		if (feed->clients[i].is_ready &&
		    !(status = client_status(&feed->clients[i])))
			client_close(&feed->clients[i]);
	return status;
}

static void prefer_knowledge(struct intake *in, const struct knowledge *known)
{
	struct memory stored = in->memory;
	struct marks lapsed;

	if (!known->memory)
		return;
	in->memory = memory_as_of(known->memory, PRESENT);
	memory_add_stored(&in->memory, &stored.incidents);
	memory_free(&stored);
	inventory_free(&in->inventory);
	inventory_copy(&in->inventory, known->inventory);
	lapsed = marks_copy(known->lapsed);
	end_marks_again(&in->marks, &lapsed);
	marks_free(&lapsed);
	texts_free(&in->troubles);
	texts_add_all(&in->troubles, known->troubles);
}

static void read_database(struct inquiry *q, const struct status *status)
{
	struct intake *in = &q->intake;
	const struct status *dump = in->feed.clients->dump ? status : NULL;
	struct event_filter loaded = { q->window };

	loaded.window.since -= EXPLANATION_MARGIN_MS;
	if (loaded.window.until != PRESENT)
		loaded.window.until += INQUIRY_MARGIN_MS;
	if (intake_open(in, q->db)) {
		intake_load(in, dump);
		intake_load_memory(in, q->window, dump);
		prefer_knowledge(in, &q->known);
		intake_load_window(in, loaded, dump);
		intake_load_digest(
			in,
			(struct window){
				q->window.since,
				earlier(q->window.until,
					status ? status->time : unix_ms()) },
			status ? status->limit[STALL_PERCENT] :
				 tolerances[STALL_PERCENT].standard);
	}
	intake_close(in);
}

static bool load(struct inquiry *q)
{
	struct status *status = first_status(&q->intake.feed);
	struct fault fault;

	q->misasked = !window_parse(&q->window, q->since, q->until,
				    status ? status->time : unix_ms(),
				    USUAL_WINDOW_MS, &fault);
	q->asked = q->window;
	/* A job is held against the evidence of a whole day, like a host. */
	if (q->is_of_a_job)
		q->window.since =
			earlier(q->window.since,
				earlier(q->window.until,
					status ? status->time : unix_ms()) -
					USUAL_WINDOW_MS);
	if (q->db && q->db_is_optional && access(q->db, F_OK) &&
	    errno == ENOENT)
		q->db = NULL;
	if (q->misasked)
		judgement_fail(&q->judgement, &fault);
	else if (q->db)
		read_database(q, status);
	else
		prefer_knowledge(&q->intake, &q->known);
	status_free(status);
	return !q->misasked;
}

void inquire(struct inquiry *q)
{
	if (!load(q))
		return;
	q->question = (struct question){ q->window.since, q->window.until,
					 q->is_about_traffic ? "all" : "errors",
					 .routes = &q->routes };
	look_and_judge(&q->judgement, &q->intake, &q->question);
	/* The first line has the window, but whoever has asked for more may not read that. */
	if (q->since && !q->is_of_a_job &&
	    q->intake.feed.begin > q->window.since &&
	    q->judgement.sight != SEES_NOTHING)
		texts_add(&q->judgement.caveats,
			  "nothing is known of the time before %s",
			  time_text(q->intake.feed.begin).s);
}

void inquiry_free(struct inquiry *q)
{
	judgement_free(&q->judgement);
	checked_routes_free(&q->routes);
	intake_free(&q->intake);
}
