// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "hosts.h"

#include <stdlib.h>

#include "text.h"
#include "tools/util/fail.h"

bool is_aggregation_node(const struct node *node)
{
	return node->info.kind == HOST &&
	       names_aggregation_node(node->description ? node->description :
							  node->name);
}

bool is_adapter(const struct node *node)
{
	return node->info.kind == HOST && !is_aggregation_node(node);
}

struct port_phrase host_name(const struct node *node)
{
	struct port_phrase w;

	snprintf(w.s, sizeof(w.s), "%s", node->host ? node->host : "");
	return w;
}

/* An adapter's name in its parts: "gpu02", "gpu02.example.org" and "mlx5_1". */
struct named {
	struct span bare, word;
	const char *label;
	struct node *node;
};

struct group {
	struct named *list;
	size_t count;
};

/* How alike the first words of a group are. Each is stricter than the one before. */
enum likeness { SAME_BARE_NAME, SAME_DOMAIN, SAME_LETTERS, N_LIKENESSES };

static struct named split_name(struct node *node)
{
	const char *start = node->name + strspn(node->name, " ");
	char word[NAME_LIMIT + 1];

	name_host(start, word);
	return (struct named){ .bare = { start, without_domain(word) },
			       .word = { start, strlen(word) },
			       .label = start + strlen(word),
			       .node = node };
}

static int span_order(struct span a, struct span b, bool any_case)
{
	if (a.len != b.len)
		return COMPARE(a.len, b.len);
	return (any_case ? strncasecmp : strncmp)(a.text, b.text, a.len);
}

static int likeness_order(const struct named *a, const struct named *b,
			  enum likeness likeness)
{
	if (likeness == SAME_BARE_NAME)
		return span_order(a->bare, b->bare, true);
	return span_order(a->word, b->word, likeness == SAME_DOMAIN);
}

static int by_first_word(const void *a, const void *b)
{
	int order = 0;

	for (enum likeness l = 0; !order && l < N_LIKENESSES; l++)
		order = likeness_order(a, b, l);
	return order;
}

static int by_label(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* No host gives two adapters one name, so two that are both there are in two hosts. */
static bool has_duplicate_label(const struct group *group)
{
	const char **labels = NEW_ARRAY(const char *, group->count);
	bool found = false;
	size_t n = 0;

	for_each_in(one, group)
		if (one->node->present)
			labels[n++] = one->label;
	SORT(labels, n, by_label);
	for (size_t i = 1; i < n; i++)
		found |= !strcmp(labels[i - 1], labels[i]);
	free(labels);
	return found;
}

static bool is_one_host(const struct group *group)
{
	/* The last has a domain, if any has. */
	const struct node *last = group->list[group->count - 1].node;

	for_each_in(one, group)
		if (!same_host_name(one->node->name, last->name))
			return false;
	return !has_duplicate_label(group);
}

static void join_host(const struct group *group, enum likeness likeness,
		      struct node **next)
{
	struct node *before = group->list[group->count - 1].node;
	struct span name = { "" };

	/* Of several spellings it takes the last in order, which is lower case. */
	for_each_in(one, group) {
		struct span own = likeness == SAME_BARE_NAME ? one->bare :
							       one->word;

		if (span_order(own, name, false) > 0)
			name = own;
	}
	for_each_in(one, group) {
		one->node->host = must(strndup(name.text, name.len));
		next[before->index] = one->node;
		before = one->node;
	}
}

/* If names that match loosely cannot be of one host, it splits them by domain and then by letter case. */
// NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than there are likenesses
static void find_hosts(struct group all, enum likeness likeness,
		       struct node **next)
{
	while (all.count && likeness < N_LIKENESSES) {
		struct group like = { all.list, 1 };

		while (like.count < all.count &&
		       !likeness_order(like.list, &like.list[like.count],
				       likeness))
			like.count++;
		if (is_one_host(&like))
			join_host(&like, likeness, next);
		else
			find_hosts(like, likeness + 1, next);
		all.list += like.count;
		all.count -= like.count;
	}
}

struct node **group_hosts(const struct fabric *fabric)
{
	struct node **next = NEW_ARRAY(struct node *, fabric->count);
	struct group all = { 0 };

	for_each_node(node, fabric) {
		next[node->index] = node;
		free(node->host);
		node->host = NULL;
		if (is_adapter(node) && !name_is_factory_set(node->name))
			*PUSH(&all) = split_name(node);
	}
	SORT(all.list, all.count, by_first_word);
	find_hosts(all, SAME_BARE_NAME, next);
	free(all.list);
	return next;
}

bool has_several_cables(struct node *one, struct node *const *hosts)
{
	size_t cables = 0;

	for_each_adapter(adapter, one, hosts)
		for_each_port(port, adapter)
			cables += port_is_cabled(port);
	return cables > 1;
}
