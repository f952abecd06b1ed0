// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Slurm wants a tree with each host in one place, but a fabric has many paths,
 * and a host may have a rail on each of several leaves. So a "switch" of the
 * lowest level is a group of hosts that share their leaves, and one of a higher
 * level is the groups that the next tier of cables joins. Cables count as they
 * were last known, so that a reboot does not change the file.
 */
#include "command.h"

#include <ctype.h>

#include "tools/names/hosts.h"
#include "tools/util/spread.h"

#define NUMBER_LIMIT 9 /* digits at the end of a name that can form a range */

struct slurm_host {
	char *name;
	struct node **leaves; /* each once, in order of name */
	size_t n_leaves;
	size_t alike; /* how many hosts have exactly these leaves */
};

/* One of Slurm's switches. */
struct branch {
	char *name;
	char **children;
	size_t n_children;
	struct node *anchor; /* a real switch in it */
	const struct slurm_host
		*founder; /* of a group: one with its usual leaves */
};

/* What is known of a real switch. */
struct switch_state {
	size_t group; /* from 1, or 0 if it is no group's leaf */
	size_t tier; /* 1 for a leaf, 2 above that; 0 if no host reaches it */
	struct switch_state *joined; /* toward the one that stands for its part */
};

struct tree {
	const struct fabric *fabric;
	struct switch_state *switches; /* by a node's index */
	struct slurm_host *hosts;
	size_t n_hosts;
	struct branch *tops; /* those that have no parent yet */
	size_t n_tops;
};

static struct node *switch_at(const struct port *port)
{
	return port_is_cabled(port) && port->peer->node->info.kind == SWITCH ?
		       port->peer->node :
		       NULL;
}

/* The host's name, or NULL if it is unknown, is an address, or Slurm could misread it. */
static char *slurm_name(const struct node *adapter)
{
	struct port_phrase host = host_name(adapter);

	if (!is_plain_host_name(host.s) || strchr(host.s, '.'))
		return NULL;
	return format("%s", host.s);
}

static int by_node(const void *a, const void *b)
{
	return node_order(*(struct node *const *)a, *(struct node *const *)b);
}

static void add_leaf(struct slurm_host *host, struct node *leaf)
{
	for (size_t i = 0; i < host->n_leaves; i++)
		if (host->leaves[i] == leaf)
			return;
	*APPEND(host->leaves, host->n_leaves) = leaf;
}

static void find_hosts(struct tree *tree, const struct snapshot *snapshot)
{
	bool *done = NEW_ARRAY(bool, tree->fabric->count);
	size_t nameless = 0;

	for (size_t i = 0; i < snapshot->n_nodes; i++) {
		struct node *node = snapshot->nodes[i];
		struct slurm_host host = { 0 };

		if (!is_adapter(node) || done[node->index])
			continue;
		host.name = slurm_name(node);
		for_each_adapter(adapter, node, snapshot->hosts) {
			done[adapter->index] = true;
			nameless += !host.name;
			for_each_port(port, adapter)
				if (host.name && switch_at(port))
					add_leaf(&host, switch_at(port));
		}
		SORT(host.leaves, host.n_leaves, by_node);
		if (host.n_leaves)
			*APPEND(tree->hosts, tree->n_hosts) = host;
		else
			free(host.name);
	}
	if (nameless)
		note("adapters that are left out, since their names tell no host: %zu",
		     nameless);
	free(done);
}

static int by_leaves(const void *x, const void *y)
{
	const struct slurm_host *a = x, *b = y;

	for (size_t i = 0; i < a->n_leaves && i < b->n_leaves; i++)
		if (a->leaves[i] != b->leaves[i])
			return node_order(a->leaves[i], b->leaves[i]);
	return COMPARE(a->n_leaves, b->n_leaves);
}

static int commonest_first(const void *x, const void *y)
{
	const struct slurm_host *a = x, *b = y;

	if (a->alike != b->alike)
		return COMPARE(b->alike, a->alike);
	if (a->n_leaves != b->n_leaves)
		return COMPARE(b->n_leaves, a->n_leaves);
	return by_leaves(a, b);
}

static void sort_hosts(struct slurm_host *hosts, size_t n)
{
	SORT(hosts, n, by_leaves);
	for (size_t first = 0, end = 0; first < n; first = end) {
		while (end < n && !by_leaves(&hosts[first], &hosts[end]))
			end++;
		for (size_t i = first; i < end; i++)
			hosts[i].alike = end - first;
	}
	SORT(hosts, n, commonest_first);
}

/* The switch that stands for all that have been joined with this one. */
static struct switch_state *part_of(const struct tree *tree,
				    const struct node *node)
{
	struct switch_state *s = &tree->switches[node->index];

	for (; s->joined; s = s->joined)
		if (s->joined->joined)
			s->joined = s->joined->joined;
	return s;
}

static void join(struct tree *tree, const struct node *a, const struct node *b)
{
	if (part_of(tree, a) != part_of(tree, b))
		part_of(tree, a)->joined = part_of(tree, b);
}

/*
 * The group that has most of a host's leaves, if that is over half of them or
 * none of them is free. Otherwise 0.
 */
static size_t usual_group(const struct tree *tree,
			  const struct slurm_host *host)
{
	size_t best = 0, most = 0;
	bool any_free = false;

	for (size_t i = 0; i < host->n_leaves; i++) {
		size_t group = tree->switches[host->leaves[i]->index].group;
		size_t shared = 0;

		for (size_t j = 0; j < host->n_leaves; j++)
			if (tree->switches[host->leaves[j]->index].group ==
			    group)
				shared++;
		any_free |= !group;
		if (group && shared > most) {
			best = group;
			most = shared;
		}
	}
	return 2 * most > host->n_leaves || !any_free ? best : 0;
}

/* Starts a group, which gets those of the host's leaves that are free. */
static size_t add_group(struct tree *tree, const struct slurm_host *host)
{
	struct branch *group = APPEND(tree->tops, tree->n_tops);

	group->founder = host;
	for (size_t i = 0; i < host->n_leaves; i++) {
		struct node *leaf = host->leaves[i];

		if (tree->switches[leaf->index].group)
			continue;
		tree->switches[leaf->index].group = tree->n_tops;
		if (group->anchor)
			join(tree, leaf, group->anchor);
		else
			group->anchor = leaf;
	}
	return tree->n_tops;
}

/*
 * The commonest cablings start the groups. So a host with a dead or misplaced
 * rail stays with its peers, and one that spans two groups does not merge them.
 */
static void group_by_leaves(struct tree *tree)
{
	size_t number = 0;

	sort_hosts(tree->hosts, tree->n_hosts);
	for (size_t i = 0; i < tree->n_hosts; i++) {
		const struct slurm_host *host = &tree->hosts[i];
		struct branch *group;

		if (!i || by_leaves(host - 1, host))
			number = usual_group(tree, host);
		if (!number)
			number = add_group(tree, host);
		group = &tree->tops[number - 1];
		*APPEND(group->children, group->n_children) = host->name;
	}
}

/* Sets each switch's tier, and returns the highest. */
static size_t find_tiers(struct tree *tree)
{
	struct spread reach = spread_create(tree->fabric->count);
	size_t tier = 0;

	for_each_node(node, tree->fabric)
		if (tree->switches[node->index].group)
			spread_from(&reach, node->index);
	while (spread_next(&reach)) {
		tier = tree->switches[reach.at].tier =
			reach.depth[reach.at] + 1;
		for_each_port(port, node_at(tree->fabric, reach.at))
			if (switch_at(port))
				spread_to(&reach, switch_at(port)->index);
	}
	spread_free(&reach);
	return tier;
}

/* Joins the ends of the cables whose two tiers add up to this height. */
static void join_cables(struct tree *tree, size_t height)
{
	for_each_node(node, tree->fabric) {
		size_t tier = tree->switches[node->index].tier;

		for_each_port(port, node) {
			const struct node *far = switch_at(port);

			if (tier && far &&
			    tier + tree->switches[far->index].tier == height)
				join(tree, node, far);
		}
	}
}

/* The length of a name without the number at its end. */
static int stem_length(const char *name)
{
	size_t len = strlen(name), stem = len;

	while (stem && isdigit((unsigned char)name[stem - 1]))
		stem--;
	return (int)(len - stem > NUMBER_LIMIT ? len : stem);
}

static bool same_stem(const char *a, const char *b)
{
	int stem = stem_length(a);

	return a[stem] && stem == stem_length(b) && b[stem] &&
	       !strncmp(a, b, (size_t)stem);
}

/* Whether b follows a in a range, which pads with zeros as its start does. */
static bool follows(const char *start, const char *a, const char *b)
{
	char next[NUMBER_LIMIT + 2];

	snprintf(next, sizeof(next), "%0*lu", (int)strlen(start),
		 strtoul(a, NULL, 10) + 1);
	return !strcmp(next, b);
}

/* Prints names with one stem, as in cn[001-003,007]. */
static void put_ranges(char *const *names, size_t n)
{
	int stem = stem_length(names[0]);

	printf("%.*s", stem, names[0]);
	for (size_t first = 0, last; first < n; first = last + 1) {
		for (last = first; last + 1 < n; last++)
			if (!follows(names[first] + stem, names[last] + stem,
				     names[last + 1] + stem))
				break;
		printf("%c%s", first ? ',' : '[', names[first] + stem);
		if (last > first)
			printf("-%s", names[last] + stem);
	}
	putchar(']');
}

static int by_name(const void *a, const void *b)
{
	return natural_order(*(char *const *)a, *(char *const *)b);
}

/* Names a branch and prints its line, after which it needs no children. */
static void put_branch(struct branch *branch, size_t level, size_t number)
{
	char **names = branch->children;
	size_t n = branch->n_children;

	branch->name = format("level%zu-%zu", level, number);
	printf("SwitchName=%s %s=", branch->name, level ? "Switches" : "Nodes");
	SORT(names, n, by_name);
	for (size_t first = 0, end; first < n; first = end) {
		for (end = first + 1; end < n; end++)
			if (!same_stem(names[first], names[end]))
				break;
		fputs(first ? "," : "", stdout);
		if (end - first > 1)
			put_ranges(names + first, end - first);
		else
			fputs(names[first], stdout);
	}
	putchar('\n');
	for (size_t i = 0; i < n; i++)
		free(names[i]);
	free(names);
}

/* Gives one parent to the tops of each part. Says whether any part had several. */
static bool add_level(struct tree *tree, size_t level)
{
	struct branch *parents = NULL;
	size_t n = 0;

	for (size_t i = 0; i < tree->n_tops; i++) {
		const struct branch *top = &tree->tops[i];
		size_t p = 0;

		while (p < n && part_of(tree, parents[p].anchor) !=
					part_of(tree, top->anchor))
			p++;
		if (p == n)
			APPEND(parents, n)->anchor = top->anchor;
		*APPEND(parents[p].children, parents[p].n_children) = top->name;
	}
	if (n == tree->n_tops) {
		for (size_t p = 0; p < n; p++)
			free(parents[p].children);
		free(parents);
		return false;
	}
	for (size_t p = 0; p < n; p++)
		put_branch(&parents[p], level, p + 1);
	free(tree->tops);
	tree->tops = parents;
	tree->n_tops = n;
	return true;
}

static int by_anchor(const void *a, const void *b)
{
	return node_order(((const struct branch *)a)->anchor,
			  ((const struct branch *)b)->anchor);
}

void print_slurm_tree(const struct snapshot *snapshot)
{
	struct tree tree = {
		.fabric = &snapshot->fabric,
		.switches =
			NEW_ARRAY(struct switch_state, snapshot->fabric.count),
	};
	size_t tiers, level = 1;

	find_hosts(&tree, snapshot);
	if (!tree.n_hosts)
		die("no host with a name is known to be on a switch");
	group_by_leaves(&tree);
	tiers = find_tiers(&tree);

	puts("# topology.conf for topology/tree, made by ibwatch");
	SORT(tree.tops, tree.n_tops, by_anchor);
	for (size_t i = 0; i < tree.n_tops; i++) {
		const struct slurm_host *founder = tree.tops[i].founder;

		for (size_t j = 0; j < founder->n_leaves; j++)
			printf("# leaf \"%s\"\n", founder->leaves[j]->name);
		put_branch(&tree.tops[i], 0, i + 1);
	}
	for (size_t height = 2; height <= 2 * tiers; height++) {
		join_cables(&tree, height);
		level += add_level(&tree, level);
	}
	if (tree.n_tops > 1)
		note("no cable joins the %zu parts of the fabric, so Slurm will keep each job in one",
		     tree.n_tops);

	for (size_t i = 0; i < tree.n_tops; i++)
		free(tree.tops[i].name);
	for (size_t i = 0; i < tree.n_hosts; i++)
		free(tree.hosts[i].leaves);
	free(tree.tops);
	free(tree.hosts);
	free(tree.switches);
}
