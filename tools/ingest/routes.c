// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Fetches the forwarding tables from the collectors. */
#include "intake.h"

#include "tools/client/health.h"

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

bool routing_fetch(struct routing *r, struct client *client,
		   const struct status *status, uint64_t guid)
{
	struct fetch f = { r, r->count };
	json_t *request;
	bool ok;

	if (!status->routes || (guid && routing_has(r, guid)))
		return true;
	request = json_pack("{ss}", "op", "routes");
	if (guid)
		json_object_set_new(request, "guids",
				    json_pack("[o]", guid_json(guid)));
	ok = client_ask(client, request, take_table, &f);
	r->count = f.count;
	routing_sort(r);
	json_reader_free(&f.json);
	return ok;
}

bool routing_fetch_all(struct routing *r, struct client *clients,
		       const struct snapshot *s)
{
	bool ok = true;

	for (size_t k = 0; k < s->heard.count; k++) {
		const struct status *status = s->sources[s->heard.list[k]];
		struct client *c = &clients[s->heard.list[k]];

		/* A stale collector has stale tables, which are better only than none. */
		if (k && is_stale(status))
			continue;
		if (!c->is_ready || !routing_fetch(r, c, status, 0)) {
			client_close(c);
			ok = false;
		}
	}
	return ok;
}
