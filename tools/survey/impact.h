/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What taking cables or a switch out of the fabric would do. */
#ifndef IBWATCH_IMPACT_H
#define IBWATCH_IMPACT_H

#include "switch_graph.h"

enum pull { PULL_SAFE, PULL_SLOWS, PULL_CUTS_OFF, N_PULLS };

extern const char *const pull_names[N_PULLS];

/* What comes out at once. Each link is given by either of its ends. */
struct removal {
	const struct port *const *links;
	size_t n_links;
	/* So many of the first are meant. The others only share a module with them. */
	size_t n_own;
	/* Switches that are turned off, with all their links. */
	const struct node *const *switches;
	size_t n_switches;
};

/* Data bits per second to other switches. */
struct capacity {
	const struct node *node;
	double left, known; /* afterwards, and with every known cable sound */
};

struct impact {
	enum pull pull;
	/* It is safe alone, though not while the cables that were taken are out. */
	bool must_wait;
	bool cuts_manager; /* its own link is among those that come out */
	/* It cuts off only because no master would route around its trunks. */
	bool lacks_master;
	/* If it slows only because a switch keeps no sound uplink: that switch. */
	const struct node *on_faulty_uplinks;
	/* The adapters' ports that lose the subnet manager, in the order of names. */
	const struct port **cut_off;
	size_t n_cut_off;
	size_t n_others; /* those of them that are not on the cable's own host */
	/* The switches that lose a trunk, the one with the least share left first. */
	struct capacity *switches;
	size_t n_switches;
};

static inline bool keeps_half(const struct capacity *c)
{
	return 2 * c->left >= c->known;
}

struct pull_plan;

/*
 * `hosts` is from group_hosts(), and `manager` is the subnet manager's port.
 * Where that is NULL or in another subnet, the part with the most hosts is taken
 * to keep its manager. All are only lent.
 */
struct pull_plan *pull_plan_create(const struct switch_graph *graph,
				   struct node **hosts,
				   const struct port *manager);
void pull_plan_destroy(struct pull_plan *plan);

/* Notes that the subnet of this port has no master. NULL stands for every subnet. */
void pull_plan_lacks_master(struct pull_plan *plan, const struct port *port);
/* Notes that the link at this port is too faulty for a switch to depend on. */
void pull_plan_distrust(struct pull_plan *plan, const struct port *port);

/*
 * If a removal is safe together with all that were taken before, its trunks
 * count as out from now on. Returns whether that is so.
 */
bool pull_plan_take(struct pull_plan *plan, const struct removal *removal);
/* What a removal would do while those that were taken are out. */
struct impact impact_of(struct pull_plan *plan, const struct removal *removal);
void impact_free(struct impact *impact);

/*
 * Replaces each live trunk by its end that is nearer to the manager, to which
 * no shortest path crosses that trunk, and leaves other links out. The farthest
 * comes first, as it is to be disabled first and enabled last. Returns how many
 * there are.
 */
size_t ends_to_disable(const struct pull_plan *plan, const struct port **links,
		       size_t n);

#endif
