// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Fetches the forwarding tables from the collectors. */
#include "intake.h"

#include "tools/client/health.h"
#include <inttypes.h>

struct fetch {
	struct routing *routing;
	size_t count; /* with those that are not sorted yet */
	struct json_reader json;
};

static bool take_table(const char *line, void *context)
{
	struct fetch *f = context;
	struct routes *table = routes_read(&f->json, line);

	if (!table)
		return false;
	if (routing_has(f->routing, table->guid))
		free(table);
	else
		*APPEND(f->routing->tables, f->count) = table;
	return true;
}

/* Adds the tables that it lacks. */
static bool fetch_from(struct routing *r, struct client *client)
{
	struct fetch f = { r, r->count };
	bool ok = client_ask(client, json_pack("{ss}", "op", "routes"),
			     take_table, &f);

	r->count = f.count;
	routing_sort(r);
	json_reader_free(&f.json);
	return ok;
}

/* Returns whether no collector failed. */
static bool fetch_all(struct routing *r, struct client *clients,
		      const struct snapshot *s)
{
	bool ok = true;

	for (size_t k = 0; k < s->heard.count; k++) {
		const struct status *status = s->sources[s->heard.list[k]];
		struct client *c = &clients[s->heard.list[k]];

		/* A stale collector has stale tables, which are better only than none. */
		if (k && is_stale(status))
			continue;
		if (!c->is_ready || (status->routes && !fetch_from(r, c))) {
			client_close(c);
			ok = false;
		}
	}
	return ok;
}

struct shared_routing *intake_routing(struct intake *in,
				      const struct snapshot *s)
{
	struct shared_routing *new;
	struct buf key = { 0 };
	bool has_any = false;

	for (size_t k = 0; k < s->heard.count; k++) {
		const struct status *status = s->sources[s->heard.list[k]];

		buf_printf(&key, "%s %" PRIu64 " %d ", status->run,
			   status->routings, is_stale(status));
		has_any |= status->routings || status->routes;
	}
	/* Until a poller has read its first tables, the old ones stand. */
	if (!in->routing ||
	    (has_any &&
	     strcmp(buf_text(&key), buf_text(&in->routing_key)) != 0)) {
		new = routing_share(must(calloc(1, sizeof(*new))));
		new->serial = (in->routing ? in->routing->serial : 0) + has_any;
		routing_release(in->routing);
		/* Without a key, the next look asks again. */
		if (!fetch_all(&new->routing, in->feed.clients, s))
			buf_free(&key);
		if (has_any)
			routing_add_lids(&new->routing, &s->fabric,
					 &in->inventory, s->now);
		in->routing = new;
	}
	buf_free(&in->routing_key);
	in->routing_key = key;
	return in->routing;
}
