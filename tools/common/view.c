// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "view.h"

#include <ctype.h>

#include "noderecord.h"
#include "protocol.h"
#include "selection.h"

/* strverscmp() would take the 010 of cn010 for a fraction. */
int natural_order(const char *a, const char *b)
{
	while (*a && *b) {
		size_t x, y;
		int order;

		if (!isdigit((unsigned char)*a) ||
		    !isdigit((unsigned char)*b)) {
			if (*a != *b)
				break;
			a++, b++;
			continue;
		}
		a += strspn(a, "0");
		b += strspn(b, "0");
		x = strspn(a, "0123456789");
		y = strspn(b, "0123456789");
		order = x == y ? strncmp(a, b, x) : COMPARE(x, y);
		if (order)
			return order;
		a += x, b += y;
	}
	return COMPARE((unsigned char)*a, (unsigned char)*b);
}

int node_order(const struct node *a, const struct node *b)
{
	int order = natural_order(a->name, b->name);

	return order ? order : COMPARE(a->info.guid, b->info.guid);
}

int port_order(const struct port *a, const struct port *b)
{
	int order = node_order(a->node, b->node);

	return order ? order : COMPARE(a->num, b->num);
}

static int by_node(const void *a, const void *b)
{
	return node_order(*(struct node *const *)a, *(struct node *const *)b);
}

static json_t *nodes_request(const struct query *query)
{
	return json_pack("{ss ss sb}", "op", "nodes", "counters",
			 query->counters, "raw", query->raw);
}

static int by_guid(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Fetches the far ends that the first answer did not bring. */
static bool load_far_ends(struct loader *loader, struct source *source,
			  const struct query *query)
{
	uint64_t *guids = NULL;
	size_t n = 0, i = 0;
	bool ok = true;

	for (size_t e = 0; e < loader->n_ends; e++) {
		const struct port *port = loader->ends[e].port;

		if (port->node->marked && !(port->peer && port->peer->listed))
			*APPEND(guids, n) = loader->ends[e].guid;
	}
	SORT(guids, n, by_guid);
	while (ok && i < n) {
		json_t *request = nodes_request(query), *list = json_array();

		for (; i < n && json_array_size(list) < FILTER_GUIDS_LIMIT; i++)
			if (!i || guids[i] != guids[i - 1])
				json_array_append_new(list,
						      guid_json(guids[i]));
		json_object_set_new(request, "guids", list);
		ok = source_ask(source, request, load_node, loader);
		load_peers(loader);
	}
	free(guids);
	return ok;
}

static bool load(struct loader *loader, struct source *source,
		 const struct query *query, const struct selection *selection)
{
	json_t *request = nodes_request(query);

	selection_filter(selection, request);
	/* Without a filter, `only` would hide nodes that the user has named. */
	if (query->only &&
	    (!query->n_nodes || json_object_get(request, "names")))
		json_object_set_new(request, "only", json_string(query->only));
	if (!source_ask(source, request, load_node, loader))
		return false;
	load_peers(loader);
	return true;
}

bool view_load(struct view *view, struct source *source,
	       const struct query *query)
{
	struct loader loader = { .fabric = &view->fabric };
	struct selection selection;
	bool ok;

	*view = (struct view){ .status = source_status(source) };
	if (!view->status)
		return false;
	view->now = get_ms(view->status, "time");
	view->misnamed = !selection_parse(&selection, query->nodes,
					  query->n_nodes, &source->fault);
	ok = !view->misnamed && load(&loader, source, query, &selection);
	if (ok)
		view->misnamed = !selection_mark(&selection, &view->fabric,
						 &source->fault);
	ok = ok && !view->misnamed && load_far_ends(&loader, source, query);
	selection_free(&selection);
	free(loader.ends);
	for_each_node(node, &view->fabric)
		if (node->marked)
			*APPEND(view->nodes, view->n_nodes) = node;
	SORT(view->nodes, view->n_nodes, by_node);
	return ok;
}

void view_free(struct view *view)
{
	json_decref(view->status);
	fabric_free(&view->fabric);
	free(view->nodes);
	*view = (struct view){ 0 };
}
