// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "drain.h"

#include <ctype.h>
#include <inttypes.h>

#include "report.h"
#include "text.h"
#include "tools/metrics/export.h"
#include "tools/names/hosts.h"

#define MARKS_TO_LIST 500

/* What a judgement holds against a node, or against all nodes of a host. */
struct charges {
	struct view worst, drain; /* the second is the worst that drains it */
	struct unknowns unknowns;
};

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
	u->n_unseen += more->n_unseen;
	if (more->unseen && (!u->unseen || more->unseen > u->unseen))
		u->unseen = more->unseen;
	if (more->not_counting &&
	    (!u->not_counting || more->not_counting > u->not_counting))
		u->not_counting = more->not_counting;
}

static void add_charges(struct charges *c, const struct charges *more)
{
	if (comes_first(more->drain, c->drain))
		c->drain = more->drain;
	if (comes_first(more->worst, c->worst))
		c->worst = more->worst;
	add_unknowns(&c->unknowns, &more->unknowns);
}

static void doubt_both_ends(struct charges *all, const struct port *port,
			    struct unknowns unknowns)
{
	add_unknowns(&all[port->node->index].unknowns, &unknowns);
	add_unknowns(&all[port->peer->node->index].unknowns, &unknowns);
}

/* By a node's index. */
static struct charges *charge_nodes(const struct judgement *j)
{
	struct charges *all =
		NEW_ARRAY(struct charges, j->snapshot.fabric.count);

	for_each_node(node, &j->snapshot.fabric)
		all[node->index].unknowns.lost = node->present ? NULL : node;
	for_each_in(f, &j->findings) {
		for_each_in(node, &f->nodes) {
			struct view view = { f, (*node)->info.kind == HOST };
			struct charges one = { view,
					       f->drain ? view :
							  (struct view){ 0 } };

			all[(*node)->index].unknowns.lost = NULL;
			add_charges(&all[(*node)->index], &one);
		}
	}
	for_each_in(port, &j->unseen)
		doubt_both_ends(all, *port,
				(struct unknowns){ .n_unseen = 1,
						   .unseen = port });
	for_each_in(port, &j->not_counting)
		doubt_both_ends(all, *port,
				(struct unknowns){ .not_counting = port });
	return all;
}

/* Each host once, sorted. A domain is kept only if it tells hosts apart. */
static struct texts list_hosts(const struct judgement *j)
{
	struct texts hosts = { 0 };

	for_each_node(node, &j->snapshot.fabric) {
		struct port_phrase name = host_name(node);

		if (!*name.s)
			continue;
		if (search_name(&(struct search){ &j->names }, name.s) != MATCH)
			name_host(node->name, name.s);
		texts_add(&hosts, "%s", name.s);
	}
	sort_unique(&hosts);
	return hosts;
}

struct host_sum {
	const struct charges *of_nodes;
	struct charges of_host;
};

static void add_node(void *context, struct node *node)
{
	struct host_sum *sum = context;

	add_charges(&sum->of_host, &sum->of_nodes[node->index]);
}

typedef void host_fn(FILE *out, const char *host, const struct answer *answer);

/* Returns how many hosts there are. */
static size_t write_hosts(FILE *out, const struct judgement *j,
			  const char *doubt, host_fn *write)
{
	struct charges *of_nodes = charge_nodes(j);
	struct texts hosts = list_hosts(j);
	size_t n = hosts.count;

	for_each_in(host, &hosts) {
		struct host_sum sum = { of_nodes };
		struct answer answer = { j, .scoped = true };

		search_name(&(struct search){ &j->names, add_node, NULL, &sum },
			    *host);
		if (sum.of_host.worst.finding)
			PUSH(&answer.findings)->view = sum.of_host.worst;
		if (sum.of_host.drain.finding)
			PUSH(&answer.findings)->view = sum.of_host.drain;
		answer_weigh(&answer, &sum.of_host.unknowns, doubt);
		write(out, *host, &answer);
		answer_free(&answer);
	}
	texts_free(&hosts);
	free(of_nodes);
	return n;
}

/* What no host name should have is written as in a URL. */
static void put_host(FILE *out, const char *host)
{
	for (const char *p = host; *p; p++) {
		bool is_plain = (*p > 0 && isalnum(*p)) || strchr("._", *p) ||
				(*p == '-' && p > host);

		fprintf(out, is_plain ? "%c" : "%%%02X", (unsigned char)*p);
	}
}

static void write_line(FILE *out, const char *host, const struct answer *a)
{
	if (!answer_drain(a) && !a->is_unsure)
		return;
	put_host(out, host);
	putc(' ', out);
	report_check(out, a);
}

size_t report_drain(FILE *out, const struct judgement *j, const char *doubt)
{
	return write_hosts(out, j, doubt, write_line);
}

static void write_series(FILE *out, const char *host, const struct answer *a)
{
	if (!answer_drain(a))
		return;
	fputs("ibwatch_host_drain{host=\"", out);
	put_host(out, host);
	fputs("\"} 1\n", out);
}

void report_drain_prometheus(FILE *out, const struct judgement *j)
{
	prometheus_family(out, "ibwatch_host_drain", "gauge",
			  "1 for each host that should take no job.");
	write_hosts(out, j, NULL, write_series);
}

static bool is_chosen(const bool *chosen, const struct node *node)
{
	return chosen ? chosen[node->index] : name_tells_host(node);
}

void list_marks(struct buf *ids, const struct judgement *j, const bool *chosen)
{
	int64_t *list = NULL;
	size_t count = 0, listed = 0;

	for_each_in(s, &j->set_aside)
		if (is_chosen(chosen, s->port->node) ||
		    is_chosen(chosen, s->port->peer->node))
			*APPEND(list, count) = s->mark->id;
	for_each_in(f, &j->findings)
		for_each_in(node, &f->nodes)
			if (f->mark && is_chosen(chosen, *node))
				*APPEND(list, count) = f->mark->id;
	SORT(list, count, by_number);
	for (size_t i = 0; i < count && listed <= MARKS_TO_LIST; i++) {
		if (i && list[i] == list[i - 1])
			continue;
		buf_str(ids, i ? ", " : "");
		if (listed++ < MARKS_TO_LIST)
			buf_printf(ids, "%" PRId64, list[i]);
		else
			buf_str(ids, "more");
	}
	free(list);
}
