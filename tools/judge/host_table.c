// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "host_table.h"

#include "judgement.h"

#define LONGEST_REBOOT_MS HOUR_MS

/* In the order of an answer's findings. */
static bool comes_first(struct view a, struct view b)
{
	if (!a.finding || !b.finding)
		return a.finding;
	if (severity_of_view(a) != severity_of_view(b))
		return severity_of_view(a) > severity_of_view(b);
	return a.finding < b.finding;
}

static void add_unknowns(struct unknowns *u, const struct unknowns *more)
{
	if (more->lost && (!u->lost || more->lost->index > u->lost->index))
		u->lost = more->lost;
	u->doubt = u->doubt ? u->doubt : more->doubt;
	u->n_unseen += more->n_unseen;
	if (more->unseen && (!u->unseen || more->unseen > u->unseen))
		u->unseen = more->unseen;
	if (more->not_counting &&
	    (!u->not_counting || more->not_counting > u->not_counting))
		u->not_counting = more->not_counting;
}

void add_host(struct host *sum, const struct host *more)
{
	if (comes_first(more->drain, sum->drain))
		sum->drain = more->drain;
	add_unknowns(&sum->unknowns, &more->unknowns);
}

static int by_name(const void *x, const void *y)
{
	const struct node *a = ((const struct host *)x)->node;
	const struct node *b = ((const struct host *)y)->node;
	int order =
		natural_order(a->host ? a->host : "", b->host ? b->host : "");

	return order ? order : COMPARE(a->index, b->index);
}

static struct host_table empty_rows(const struct judgement *j)
{
	const struct fabric *fabric = &j->snapshot.fabric;
	struct host_table table = { .of_node = NEW_ARRAY(struct host *,
							 fabric->count) };
	bool *has_row = NEW_ARRAY(bool, fabric->count);

	for_each_node(node, fabric) {
		struct host *host = has_row[node->index] ? NULL : PUSH(&table);

		for_each_adapter(adapter, host ? node : NULL, j->survey.hosts) {
			has_row[adapter->index] = true;
			host->is_in_sight |= adapter->present;
			if (!host->node || adapter->host)
				host->node = adapter;
		}
	}
	SORT(table.list, table.count, by_name);
	for_each_in(host, &table)
		for_each_adapter(adapter, host->node, j->survey.hosts)
			table.of_node[adapter->index] = host;
	free(has_row);
	return table;
}

/* Of those that began to drain at one time, the older comes first. */
static int drain_order(const struct finding *a, const struct finding *b)
{
	if (a->drains_since != b->drains_since)
		return COMPARE(a->drains_since, b->drains_since);
	return COMPARE(a->opened, b->opened);
}

/*
 * A host that is merely off or booting has no incident, and does not count. One that a
 * fault had drained counts through a reboot too, or else each reboot would drain one more.
 */
static bool counts_toward_limit(const struct host *host,
				const struct finding *f, int64_t now)
{
	if (!f->incident || f->incident->closed)
		return false;
	for_each_in(s, &f->symptoms)
		if (s->cause == CAUSE_LINK_DOWN && s->is_state &&
		    s->began > later(f->drains_since, now - LONGEST_REBOOT_MS))
			return true;
	return host->is_in_sight;
}

static void add_finding(struct host *host, const struct finding *f,
			const struct node *node, int64_t now)
{
	const struct view view = { f, node->info.kind == HOST };
	struct host one = { 0 };

	one.unknowns.doubt = is_adapter(node) ? f->doubt : NULL;
	if (f->drains_since) {
		one.drain = view;
		host->is_in_maintenance |= f->symptoms.list->severity == INFO &&
					   is_marked(f, MAINTENANCE);
		if (counts_toward_limit(host, f, now) &&
		    (!host->oldest_drain ||
		     drain_order(f, host->oldest_drain) < 0))
			host->oldest_drain = f;
	}
	add_host(host, &one);
}

static void add_findings(const struct host_table *table,
			 const struct judgement *j)
{
	bool *is_touched = NEW_ARRAY(bool, j->snapshot.fabric.count);

	for_each_in(f, &j->findings) {
		for_each_in(node, &f->nodes) {
			add_finding(table->of_node[(*node)->index], f, *node,
				    j->time);
			is_touched[(*node)->index] = true;
		}
	}
	for_each_node(node, &j->snapshot.fabric) {
		struct host *host = table->of_node[node->index];

		/* A host that is not there is not fine, even if no finding drains it. */
		if (!node->present &&
		    (!is_touched[node->index] ||
		     (!host->is_in_sight && !host->drain.finding)))
			host->unknowns.lost = node;
	}
	free(is_touched);
}

static void doubt_both_ends(const struct host_table *table,
			    const struct port *port, struct unknowns unknowns)
{
	add_unknowns(&table->of_node[port->node->index]->unknowns, &unknowns);
	if (peer_of(port))
		add_unknowns(&table->of_node[port->peer->node->index]->unknowns,
			     &unknowns);
}

struct host_table list_hosts(const struct judgement *j)
{
	const struct finding *limit = finding_at(&j->findings, WHOLE_FABRIC);
	struct host_table table = empty_rows(j);

	add_findings(&table, j);
	for (size_t i = 0; limit && i < limit->nodes.count; i++)
		table.of_node[limit->nodes.list[i]->index]->drain =
			(struct view){ 0 };
	for_each_in(port, &j->unseen)
		doubt_both_ends(&table, *port,
				(struct unknowns){ .n_unseen = 1,
						   .unseen = port });
	for_each_in(port, &j->not_counting)
		doubt_both_ends(&table, *port,
				(struct unknowns){ .not_counting = port });
	return table;
}

void host_table_free(struct host_table *table)
{
	free(table->list);
	free(table->of_node);
}

static int by_turn(const void *x, const void *y)
{
	const struct host *a = *(const struct host *const *)x;
	const struct host *b = *(const struct host *const *)y;
	int order = drain_order(a->oldest_drain, b->oldest_drain);

	return order ? order : COMPARE(a, b);
}

static void report_limit(const struct evidence *e,
			 const struct host *const *hosts, size_t count,
			 size_t limit, struct symptoms *symptoms)
{
	struct symptom *s = symptom_add(
		symptoms, CAUSE_CONFIGURATION, CRITICAL, NULL,
		"See whether the findings on these hosts are right. If they are, drain the others by hand, or raise drain_limit.");

	s->is_state = true;
	say(s,
	    "%zu hosts should take no job, and drain_limit allows %zu; the other %zu are not drained",
	    count, limit, count - limit);
	doubt_hosts(
		s,
		"it has a finding, but drain_limit lets no more hosts be drained");
	for (size_t i = limit; i < count; i++)
		for_each_adapter(adapter, hosts[i]->node, e->hosts)
			*PUSH(&s->also_touched) = adapter;
}

bool add_drain_limit(const struct host_table *table, const struct evidence *e,
		     struct symptoms *symptoms)
{
	const struct host **drained = NULL;
	size_t all = 0, count = 0, limit;

	for_each_in(host, table) {
		if (!is_adapter(host->node))
			continue;
		all++;
		if (host->oldest_drain && !host->is_in_maintenance)
			*APPEND(drained, count) = host;
	}
	limit = hosts_to_drain(e->scope.status->drain_limit, all);
	if (count > limit) {
		SORT(drained, count, by_turn);
		report_limit(e, drained, count, limit, symptoms);
	}
	free(drained);
	return count > limit;
}
