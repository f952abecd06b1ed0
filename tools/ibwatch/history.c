// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "history.h"

#include <inttypes.h>

#include "tools/model/inventory.h"

struct reader {
	struct call *call;
	event_fn *take;
	void *context;
	struct event_filter filter;
	json_t *added; /* the GUIDs that are in the table, but not yet sorted */
};

bool is_chosen(const struct call *call, struct end end)
{
	const struct node *node = fabric_find(&call->snapshot.fabric, end.guid);

	return !call->n_operands ||
	       (node && call->snapshot.chosen[node->index]);
}

static void add_node(struct reader *r, struct end end)
{
	struct fabric *fabric = &r->call->snapshot.fabric;
	char key[20];

	sprintf(key, "%" PRIx64, end.guid);
	if (!end.name || fabric_find(fabric, end.guid) ||
	    json_object_get(r->added, key))
		return;
	json_object_set_new(r->added, key, json_true());
	((struct node *)must(fabric_add(
		 fabric, &(struct node_info){ end.guid, .kind = HOST })))
		->name = must(strdup(end.name));
}

static void add_ends(const struct event *event, void *reader)
{
	add_node(reader, event->port);
	add_node(reader, event->peer);
}

static void add_past_nodes(struct reader *r, struct database *db)
{
	struct inventory inv = { 0 };

	r->added = json_object();
	inventory_load(&inv, db, PRESENT);
	database_recover(db);
	for_each_in(known, &inv.nodes)
		add_node(r, (struct end){ known->info.guid, known->name });
	ends_read(db, add_ends, r);
	fabric_sort(&r->call->snapshot.fabric);
	inventory_free(&inv);
	json_decref(r->added);
}

static bool wants(uint64_t guid, void *reader)
{
	return is_chosen(((struct reader *)reader)->call, (struct end){ guid });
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

static void read_database(struct reader *r, struct feed *feed, const char *path)
{
	struct call *call = r->call;
	const struct status *dump =
		option(call, "from") ? call->snapshot.status : NULL;
	struct database db;

	if (!database_open(&db, path, READER))
		die("%s", db.fault.text);
	database_begin(&db, READER);
	if (call->n_operands)
		add_past_nodes(r, &db);
	choose(call);
	feed_load(feed, &db, dump);
	feed_read_stored(feed, &db, r->filter, dump);
	if (db.failed)
		die("%s", db.fault.text);
	database_close(&db);
}

bool read_history(struct call *call, event_fn *take, void *context,
		  bool in_order)
{
	struct reader r = {
		call,
		take,
		context,
		{ .wants = wants, .in_order = in_order, .context = &r }
	};
	const char *path = option(call, "db");
	bool live = !path || option(call, "from") || try_client(call), is_whole;
	struct snapshot collector = { 0 };
	struct texts caveats = { 0 };
	struct fault fault;
	struct feed feed;

	if (live)
		collector.status = status_copy(
			need_snapshot(call,
				      &(struct query){ .counters = "errors" })
				->status);
	if (!window_parse(&r.filter.window, option(call, "since"),
			  option(call, "until"),
			  live ? call->snapshot.now : unix_ms(), 0, &fault))
		die("%s", fault.text);
	feed_init(&feed, &call->client, 1, pass_on, &r);
	if (path)
		read_database(&r, &feed, path);
	else
		choose(call);
	feed_catch_up(&feed, &collector);
	if (live && !collector.status)
		die("%s", call->client.fault.text);

	feed_caveats(&feed, r.filter.window.since, r.filter.window.until,
		     &caveats);
	if (!live && !feed.end)
		texts_add(&caveats, "the history is empty");
	else if (!live && feed.end < r.filter.window.until)
		texts_add(
			&caveats,
			"without the socket, nothing is known of the time after %s",
			time_text(feed.end).s);
	texts_note(&caveats);
	is_whole = !feed.damaged;
	texts_free(&caveats);
	snapshot_free(&collector);
	feed_free(&feed);
	return is_whole;
}
