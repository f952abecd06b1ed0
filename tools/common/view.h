/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The part of the fabric that a question is about. */
#ifndef IBWATCH_VIEW_H
#define IBWATCH_VIEW_H

#include "source.h"

struct query {
	char *const *nodes; /* as the user named them; all if there are none */
	size_t n_nodes;
	const char *only; /* a hint that other ports may be left out, or NULL */
	const char *counters; /* "none", "errors" or "all" */
	bool raw;
};

struct view {
	json_t *status;
	int64_t now; /* by the plugin's clock, so that a dump does not age */
	/* The chosen nodes, which are marked, and the far ends of their cables. */
	struct fabric fabric;
	struct node **nodes; /* the chosen ones, in natural order of name */
	size_t n_nodes;
	bool misnamed; /* loading failed because of what the user named */
};

/* Fails with source->fault. Whatever it returns, the view must be freed. */
bool view_load(struct view *view, struct source *source,
	       const struct query *query);
void view_free(struct view *view);

/* The ports that OpenSM knows on the chosen nodes, in order. Do not break. */
#define for_each_chosen_port(p, view)                               \
	for (size_t p##_at = 0; p##_at < (view)->n_nodes; p##_at++) \
		for_each_port(p, (view)->nodes[p##_at])             \
			if (p->listed)

static inline bool port_is_up(const struct port *port)
{
	return port->state == LINK_UP && port->peer;
}

/* Whether this is the end from which to report a cable, so as to do it once. */
static inline bool port_speaks_for_cable(const struct port *port)
{
	return !port_is_cabled(port) || !port->peer->node->marked ||
	       port_leads(port, port->peer);
}

/* When OpenSM loaded the plugin, in Unix ms. */
static inline int64_t run_start(const json_t *status)
{
	return get_ms(status, "time") - get_ms(status, "uptime");
}

/* Puts cn9 before cn10. */
int natural_order(const char *a, const char *b);
/* By name, then by GUID. */
int node_order(const struct node *a, const struct node *b);
int port_order(const struct port *a, const struct port *b);

#endif
