// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "inquiry.h"

#include <errno.h>
#include <unistd.h>

#include "record_findings.h"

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

static void read_database(struct inquiry *q, const struct status *status)
{
	struct intake *in = &q->intake;
	const struct status *dump = in->feed.clients->dump ? status : NULL;
	struct event_filter loaded = { q->window };

	if (loaded.window.until != PRESENT)
		loaded.window.until += INQUIRY_MARGIN_MS;
	if (intake_open(in, q->db)) {
		intake_load(in, dump);
		openings_load(&in->openings, &in->db);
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

	q->misasked = !q->window.until &&
		      !window_parse(&q->window, q->since, q->until,
				    status ? status->time : unix_ms(),
				    USUAL_WINDOW_MS, &fault);
	if (q->db && q->db_is_optional && access(q->db, F_OK) &&
	    errno == ENOENT)
		q->db = NULL;
	if (q->misasked)
		judgement_fail(&q->judgement, &fault);
	else if (q->db)
		read_database(q, status);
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
}

void inquiry_free(struct inquiry *q)
{
	judgement_free(&q->judgement);
	checked_routes_free(&q->routes);
	intake_free(&q->intake);
}
