// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "combine.h"

#include <stdlib.h>

#include "health.h"
#include "protocol.h"

enum freshness { NO_USE, CABLING_ONLY, FRESH };

static enum freshness freshness_of(const json_t *status, struct fault *why)
{
	if (!topology_is_current(status, why))
		return NO_USE;
	if (get_count(status, "nodes") == 1) {
		fail(why, "its own link is down");
		return NO_USE;
	}
	return counters_are_current(status, why) ? FRESH : CABLING_ONLY;
}

/* Whether another collector on the same subnet sees more of it than ours, and elsewhere. */
static bool is_cut_off(const struct snapshot *ours,
		       const struct snapshot *theirs)
{
	bool same_subnet = false;
	uint64_t elsewhere = 0;

	for_each_node(node, &theirs->fabric) {
		const struct node *known =
			fabric_find(&ours->fabric, node->info.guid);

		same_subnet |= known && node->info.kind == SWITCH;
		elsewhere += node->present && !(known && known->present);
	}
	return same_subnet && elsewhere > get_count(ours->status, "nodes");
}

/* A port that is to be copied once its peer's node is in the table too. */
struct copy {
	struct port *to;
	const struct port *from;
};

static void take_counters(struct port *to, const struct port *from,
			  enum freshness freshness)
{
	free(to->meter->baseline);
	*to->meter = *from->meter;
	from->meter->baseline = NULL;
	to->missed = freshness == FRESH ? from->missed : UINT8_MAX;
}

static void take_phy(struct port *to, struct port *from)
{
	if (!to || !from->phy || (to->phy && to->phy->time >= from->phy->time))
		return;
	free(to->phy);
	to->phy = from->phy;
	from->phy = NULL;
}

/* The second has it if the first never had, or if it has gone to another subnet. */
static bool knows_better(const struct fabric *first, const struct port *ours,
			 const struct port *theirs)
{
	return theirs->listed &&
	       (!ours->listed ||
		(ours->state != LINK_UP && port_is_up(theirs) &&
		 !fabric_find(first, theirs->peer->node->info.guid)));
}

static void add_part(struct fabric *all, const struct fabric *part,
		     enum freshness freshness)
{
	struct copy *copies = NULL;
	size_t n = 0;

	for_each_node(from, part) {
		struct node *to = fabric_find(all, from->info.guid);

		if (!to) {
			to = must(fabric_add(all, &from->info));
			to->name = must(strdup(from->name));
			to->description =
				from->description ?
					must(strdup(from->description)) :
					NULL;
		}
		for_each_port(theirs, from) {
			struct port *ours = node_port(to, theirs->num);

			take_phy(ours, theirs);
			if (ours && knows_better(all, ours, theirs))
				*APPEND(copies, n) =
					(struct copy){ ours, theirs };
			else if (ours && freshness == FRESH &&
				 theirs->meter->known && !theirs->missed &&
				 (!ours->meter->known ||
				  ours->missed >= MISSES_TO_REPORT))
				take_counters(ours, theirs, freshness);
		}
	}
	fabric_sort(all);
	for (const struct copy *c = copies; c < copies + n; c++) {
		const struct port *peer = c->from->peer;
		struct port port = *c->from;

		port.node = c->to->node;
		port.meter = c->to->meter;
		port.phy = c->to->phy;
		port.peer = peer ? node_port(fabric_find(all,
							 peer->node->info.guid),
					     peer->num) :
				   NULL;
		*c->to = port;
		take_counters(c->to, c->from, freshness);
		port.node->present |= c->from->node->present;
	}
	free(copies);
}

bool snapshot_combine(struct snapshot *all, struct client *clients, size_t n,
		      const char *wanted, struct fault *fault)
{
	struct snapshot parts[SOURCE_LIMIT] = { 0 };
	enum freshness freshness[SOURCE_LIMIT] = { 0 };
	json_t *statuses = json_object(), *troubles = json_array();
	struct fault why[SOURCE_LIMIT];
	size_t best = n;

	for (size_t i = 0; i < n; i++) {
		struct client *c = &clients[i];

		if (c->is_ready &&
		    !snapshot_load(&parts[i], c,
				   &(struct query){ .counters = wanted })) {
			snapshot_free(&parts[i]);
			client_close(c);
		}
		why[i] = c->fault;
		if (parts[i].status) {
			json_object_set_nocheck(statuses, c->path,
						parts[i].status);
			freshness[i] = freshness_of(parts[i].status, &why[i]);
		}
	}
	for (size_t i = 0; i < n; i++) {
		for (size_t k = 0; k < n && freshness[i]; k++) {
			if (k == i || !freshness[k] ||
			    !is_cut_off(&parts[i], &parts[k]))
				continue;
			fail(&why[i], "it is cut off from most of its subnet");
			freshness[i] = NO_USE;
		}
		if (parts[i].status &&
		    (best == n || freshness[i] > freshness[best]))
			best = i;
		if (n > 1 && freshness[i] != FRESH)
			add_text(troubles, "%s%s%s",
				 parts[i].status ? clients[i].path : "",
				 parts[i].status ? ": " : "", why[i].text);
	}
	*all = best < n ? parts[best] : (struct snapshot){ 0 };
	all->statuses = statuses;
	all->troubles = troubles;
	for (enum freshness level = FRESH; level > NO_USE; level--)
		for (size_t i = 0; i < n; i++)
			if (i != best && freshness[i] == level)
				add_part(&all->fabric, &parts[i].fabric, level);
	for (size_t i = 0; i < n; i++)
		if (i != best)
			snapshot_free(&parts[i]);
	*fault = clients->fault;
	return best < n;
}
