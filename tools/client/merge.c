// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "merge.h"

#include <stdlib.h>

#include "health.h"
#include "protocol.h"

enum freshness { NO_USE, CABLING_ONLY, FRESH };

static enum freshness freshness_of(const struct status *status,
				   struct fault *why)
{
	if (!topology_is_current(status, why))
		return NO_USE;
	if (status->nodes == 1) {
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
	return same_subnet && elsewhere > ours->status->nodes;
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
			to->name = copy_text(from->name);
			to->description = copy_text(from->description);
		}
		if (!to->report) {
			to->report = from->report;
			from->report = NULL;
		}
		for_each_port(theirs, from) {
			struct port *ours = node_port(to, theirs->num);

			take_phy(ours, theirs);
			if (ours && knows_better(all, ours, theirs))
				*APPEND(copies, n) =
					(struct copy){ ours, theirs };
			else if (ours && freshness == FRESH &&
				 port_was_just_read(theirs) &&
				 !port_is_read(ours))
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

void snapshots_load(struct snapshot *parts, struct client *clients, size_t n,
		    const struct query *query)
{
	for (size_t i = 0; i < n; i++) {
		parts[i] = (struct snapshot){ 0 };
		if (clients[i].is_ready &&
		    !snapshot_load_part(&parts[i], &clients[i], query)) {
			snapshot_free(&parts[i]);
			client_close(&clients[i]);
		}
	}
}

/* Sets each part's freshness, and lists those that fall short if there are several. */
static void rank(const struct snapshot *parts, const struct client *clients,
		 size_t n, enum freshness *freshness, struct texts *troubles)
{
	struct fault why[SOURCE_LIMIT];

	for (size_t i = 0; i < n; i++) {
		why[i] = clients[i].fault;
		if (parts[i].status)
			freshness[i] = freshness_of(parts[i].status, &why[i]);
	}
	for (size_t i = 0; i < n; i++) {
		for (size_t k = 0; k < n && freshness[i]; k++) {
			if (k == i || !freshness[k] ||
			    !is_cut_off(&parts[i], &parts[k]))
				continue;
			fail(&why[i], "it is cut off from most of its subnet");
			freshness[i] = NO_USE;
		}
		if (n > 1 && freshness[i] != FRESH)
			texts_add(troubles, "%s%s%s",
				  parts[i].status ? clients[i].path : "",
				  parts[i].status ? ": " : "", why[i].text);
	}
}

bool snapshots_merge(struct snapshot *all, struct snapshot parts[SOURCE_LIMIT],
		     const struct client *clients, size_t n,
		     struct fault *fault)
{
	enum freshness freshness[SOURCE_LIMIT] = { 0 };
	struct texts troubles = { 0 };
	size_t order[SOURCE_LIMIT], count = 0;

	rank(parts, clients, n, freshness, &troubles);
	/* If none is of use, the first still says why. */
	for (int level = FRESH; level >= NO_USE; level--)
		for (size_t i = 0; i < n; i++)
			if (parts[i].status && (int)freshness[i] == level &&
			    (level > NO_USE || !count))
				order[count++] = i;
	*all = count ? parts[order[0]] : (struct snapshot){ 0 };
	all->troubles = troubles;
	for (size_t k = 0; k < count; k++) {
		all->heard.list[all->heard.count++] = order[k];
		if (k)
			add_part(&all->fabric, &parts[order[k]].fabric,
				 freshness[order[k]]);
	}
	for (size_t i = 0; i < n; i++) {
		all->sources[i] = parts[i].status;
		parts[i].status = NULL;
		if (!count || i != order[0])
			snapshot_free(&parts[i]);
	}
	*fault = clients->fault;
	return count;
}
