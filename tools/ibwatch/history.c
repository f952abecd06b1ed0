// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "history.h"

#include <inttypes.h>

#include "tools/history/inventory.h"

struct reader {
	struct call *call;
	event_fn *take;
	void *context;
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
	if (db->version > 1)
		inventory_load(&inv, db, INT64_MAX);
	database_recover(db);
	for (size_t i = 0; i < inv.n_nodes; i++)
		add_node(r, (struct end){ inv.nodes[i].info.guid,
					  inv.nodes[i].name });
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

	r->take(event, r->context);
}

static void choose(struct call *call)
{
	struct fault fault;

	if (!snapshot_choose(&call->snapshot, call->operands, call->n_operands,
			     &fault))
		die("%s", fault.text);
}

static void read_database(struct reader *r, struct window *w, const char *path)
{
	struct call *call = r->call;
	struct database db;

	if (!database_open(&db, path, READER))
		die("%s", db.fault.text);
	database_begin(&db, READER);
	if (call->n_operands)
		add_past_nodes(r, &db);
	choose(call);
	window_read_stored(w, &db,
			   option(call, "from") ? call->snapshot.status : NULL);
	if (db.failed)
		die("%s", db.fault.text);
	database_close(&db);
}

bool read_history(struct call *call, event_fn *take, void *context,
		  bool in_order)
{
	struct reader r = { call, take, context };
	struct window w = { { .wants = wants,
			      .in_order = in_order,
			      .take = pass_on,
			      .context = &r } };
	const char *path = option(call, "db");
	bool live = !path || option(call, "from") || try_client(call);
	json_t *caveats = json_array();
	struct fault fault;

	if (live)
		need_snapshot(call, &(struct query){ .counters = "errors" });
	if (!window_parse(&w.filter, option(call, "since"),
			  option(call, "until"),
			  live ? call->snapshot.now : unix_ms(), 0, &fault))
		die("%s", fault.text);
	window_init(&w, &call->client, 1);
	if (path)
		read_database(&r, &w, path);
	else
		choose(call);
	if (!window_read_backlogs(&w, &fault))
		die("%s", fault.text);

	window_caveats(&w, caveats);
	if (!live && !w.feed.end)
		add_text(caveats, "the history is empty");
	else if (!live && w.feed.end < w.filter.until)
		add_text(
			caveats,
			"without the socket, nothing is known of the time after %s",
			time_text(w.feed.end).s);
	note_all(caveats);
	json_decref(caveats);
	window_free(&w);
	return !w.damaged;
}
