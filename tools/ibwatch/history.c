// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "command.h"

#include <inttypes.h>

#include "tools/model/inventory.h"

struct reader {
	struct call *call;
	event_fn *take;
	void *context;
	struct event_filter filter;
	struct hash_table
		added; /* the nodes that are in the table, but not yet sorted */
};

bool end_is_chosen(const struct call *call, struct end end)
{
	const struct node *node = fabric_find(&call->snapshot.fabric, end.guid);

	return !call->n_operands ||
	       (node && call->snapshot.chosen[node->index]);
}

static void add_node(struct reader *r, struct end end)
{
	struct fabric *fabric = &r->call->snapshot.fabric;
	const struct place place = place_of_node(end.guid);

	if (!end.name || fabric_find(fabric, end.guid) ||
	    hash_find(&r->added, &place))
		return;
	item_at(&r->added, place, sizeof(place));
	((struct node *)must(fabric_add(
		 fabric, &(struct node_info){ end.guid, .kind = HOST })))
		->name = must(strdup(end.name));
}

static void add_ends(const struct event *event, void *reader)
{
	add_node(reader, event->port);
	add_node(reader, event->peer);
}

static void add_past_nodes(struct reader *r, struct intake *in)
{
	r->added = (struct hash_table){ PLACE_KEY_SIZE };
	intake_load(in, NULL);
	for_each_in(known, &in->inventory.nodes)
		add_node(r, (struct end){ known->info.guid, known->name });
	ends_read(&in->db, add_ends, r);
	fabric_sort(&r->call->snapshot.fabric);
	items_free(&r->added);
}

static bool wants(uint64_t guid, void *reader)
{
	return end_is_chosen(((struct reader *)reader)->call,
			     (struct end){ guid });
}

static void pass_on(const struct event *event, void *reader)
{
	const struct reader *r = reader;

	if (event->time >= r->filter.window.since &&
	    event->time <= r->filter.window.until)
		r->take(event, r->context);
}

static void choose(struct call *call)
{
	struct fault fault;

	if (!snapshot_choose(&call->snapshot, call->operands, call->n_operands,
			     &fault))
		die("%s", fault.text);
}

static void read_database(struct reader *r, struct intake *in, const char *path)
{
	struct call *call = r->call;

	if (intake_open(in, path) && call->n_operands)
		add_past_nodes(r, in);
	if (!in->db.failed) {
		choose(call);
		intake_load_window(
			in, r->filter,
			option(call, "from") ? call->snapshot.status : NULL);
	}
	if (in->db.failed)
		die("%s", in->db.fault.text);
	intake_close(in);
}

bool read_history(struct call *call, event_fn *take, void *context,
		  bool in_order)
{
	struct reader r = {
		.call = call,
		.take = take,
		.context = context,
		.filter = { .wants = wants,
			    .in_order = in_order,
			    .context = &r },
	};
	const struct window *window = &r.filter.window;
	const char *path = option(call, "db");
	bool live = !path || option(call, "from") || try_client(call), is_whole;
	struct texts caveats = { 0 };
	struct fault fault;
	struct intake in;

	if (live)
		need_snapshot(call, &(struct query){ .counters = "errors" });
	if (!window_parse(&r.filter.window, option(call, "since"),
			  option(call, "until"),
			  live ? call->snapshot.now : unix_ms(), 0, &fault))
		die("%s", fault.text);
	intake_init(&in, &call->client, 1);
	intake_divert(&in, pass_on, &r);
	if (path)
		read_database(&r, &in, path);
	else
		choose(call);
	if (!intake_read_backlogs(&in) && live)
		die("%s", call->client.fault.text);
	if (option(call, "since") && in.feed.begin > window->since)
		texts_add(&caveats, "nothing is known of the time before %s",
			  time_text(in.feed.begin).s);
	feed_caveats(&in.feed, window->since, window->until, &caveats);
	if (!live && !in.feed.end)
		texts_add(&caveats, "the history is empty");
	else if (!live && in.feed.end < window->until)
		texts_add(
			&caveats,
			"without the socket, nothing is known of the time after %s",
			time_text(in.feed.end).s);
	texts_note(&caveats);
	is_whole = !in.feed.damaged;
	texts_free(&caveats);
	intake_free(&in);
	return is_whole;
}
