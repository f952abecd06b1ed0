// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "plot.h"

#define STEPS 96

struct column {
	uint64_t amount[2][N_COUNTERS];
	int outages;
	unsigned int flags;
	bool used;
};

struct plot {
	const struct port *port;
	int64_t since, until;
	struct column steps[STEPS];
};

static bool is_our_node(uint64_t guid, void *plot)
{
	return guid == ((struct plot *)plot)->port->node->info.guid;
}

static void add_event(const struct event *event, void *context)
{
	struct plot *p = context;
	struct place ours = place_of(p->port),
		     its = place_of_ends(event->port, event->peer);
	int64_t at =
		(event->time - p->since) / ((p->until - p->since) / STEPS + 1);
	struct column *step = &p->steps[at < STEPS ? at : STEPS - 1];
	bool far = !is_our_node(event->port.guid, p) ||
		   event->port.num != p->port->num;

	if (place_order(&ours, &its) ||
	    (event->flags & BIT(FLAG_PEER_CHANGED)) ||
	    (event->type != EVENT_ERRORS && event->change != WENT_DOWN))
		return;
	step->used = true;
	step->outages += event->type == EVENT_LINK;
	step->flags |= event->flags;
	for_each_counter(c, ERROR_COUNTERS)
		step->amount[far][c] += event->amount[c];
}

static json_t *step_json(const struct column *step, int number)
{
	const uint64_t *ours = step->amount[0], *theirs = step->amount[1];

	return json_pack(
		"{si so so si so}", "step", number, "port",
		counters_json(ours, counters_nonzero(ours, ERROR_COUNTERS)),
		"peer",
		counters_json(theirs, counters_nonzero(theirs, ERROR_COUNTERS)),
		"outages", step->outages, "flags", flags_json(step->flags));
}

/* Either of the two will do. */
static bool read_window(struct window *w, const struct daemon *d,
			struct fault *fault)
{
	struct database db;
	struct client clients[SOURCE_LIMIT];
	bool ok;

	clients_open(d, clients);
	*fault = clients->fault;
	window_init(w, clients, d->n_sockets);
	if (d->db) {
		if (database_open(&db, d->db, READER)) {
			database_begin(&db, READER);
			window_read_stored(w, &db, NULL);
		}
		database_close(&db);
	}
	ok = window_read_backlogs(w, fault) && w->feed.begin;
	clients_close(d, clients);
	return ok;
}

json_t *plot_json(const struct daemon *daemon, const struct port *port,
		  const struct event_filter *times, int64_t now,
		  struct fault *fault)
{
	struct plot p = { port, times->since,
			  times->until < now ? times->until : now };
	struct window w = { { times->since, times->until, .wants = is_our_node,
			      .take = add_event, .context = &p } };
	bool ok = read_window(&w, daemon, fault);
	json_t *list = json_array(), *caveats = json_array(), *plot;

	window_caveats(&w, caveats);
	window_free(&w);
	for (int i = 0; i < STEPS; i++)
		if (p.steps[i].used)
			json_array_append_new(list, step_json(&p.steps[i], i));
	plot = json_pack("{so so so so si so so so}", "port", port_json(port),
			 "peer", port_json(port->peer), "from",
			 time_json(p.since), "to", time_json(p.until),
			 "n_steps", STEPS, "steps", list, "known_from",
			 time_json(w.feed.begin > p.since ? w.feed.begin :
							    p.since),
			 "caveats", caveats);
	if (ok)
		return plot;
	json_decref(plot);
	return NULL;
}
