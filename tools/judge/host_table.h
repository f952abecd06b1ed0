/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * What a judgement holds against each host. /check, /drain and the metric all read
 * this one table. Any other node has a row too, since it can be asked about.
 */
#ifndef IBWATCH_HOST_TABLE_H
#define IBWATCH_HOST_TABLE_H

#include "finding.h"

struct judgement;

/* What is not known of some nodes. */
struct unknowns {
	const char *doubt; /* that a finding casts on them, or NULL */
	const struct node *lost; /* out of sight, with no finding to say why */
	size_t n_unseen;
	/* Their last link in each of these lists of the judgement, or NULL. */
	const struct port *const *unseen, *const *not_counting;
};

struct host {
	struct node
		*node; /* one of its adapters, with its name if any has that */
	struct view drain; /* the worst finding that drains it, if any does */
	struct unknowns unknowns;
	bool is_in_sight;
	bool is_in_maintenance;
	const struct finding
		*oldest_drain; /* that counts toward drain_limit, or NULL */
};

struct host_table {
	struct host *list; /* in order of name */
	size_t count;
	struct host **of_node; /* by a node's index */
};

/* The judgement must have its findings, and its lists of links in doubt. */
struct host_table list_hosts(const struct judgement *judgement);
void host_table_free(struct host_table *table);
/* Adds to one row all that is held against another. */
void add_host(struct host *sum, const struct host *more);

/*
 * If more hosts are to be drained than drain_limit allows, this adds a symptom of
 * the whole fabric, which touches those that came last. Returns whether it has.
 */
bool add_drain_limit(const struct host_table *table,
		     const struct evidence *evidence,
		     struct symptoms *symptoms);

#endif
