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

bool name_tells_host(const struct node *node)
{
	return is_adapter(node) && !node->shares_host_name &&
	       !name_is_factory_set(node->name);
}

struct port_phrase host_name(const struct node *node)
{
	struct port_phrase w = { "" };

	if (name_tells_host(node)) {
		name_host(node->name, w.s);
		w.s[without_domain(w.s)] = '\0';
	}
	return w;
}

/* An adapter, and the first word of its name. */
struct named {
	struct span host;
	struct node *node;
};

static struct span first_word(const char *name)
{
	name += strspn(name, " ");
	return (struct span){ name, strcspn(name, " ") };
}

static int by_word(const void *x, const void *y)
{
	const struct span *a = x, *b = y;

	return a->len == b->len ? strncasecmp(a->text, b->text, a->len) :
				  COMPARE(a->len, b->len);
}

int host_order(const struct node *x, const struct node *y)
{
	const struct span a = first_word(x->name), b = first_word(y->name);

	return by_word(&a, &b);
}

struct node **group_hosts(const struct fabric *fabric)
{
	struct node **next = NEW_ARRAY(struct node *, fabric->count);
	struct named *named = NULL;
	size_t n = 0;

	for_each_node(node, fabric) {
		next[node->index] = node;
		if (name_tells_host(node))
			*APPEND(named, n) =
				(struct named){ first_word(node->name), node };
	}
	SORT(named, n, by_word);
	for (size_t i = 1; i < n; i++) {
		if (by_word(&named[i - 1], &named[i]))
			continue;
		next[named[i].node->index] = next[named[i - 1].node->index];
		next[named[i - 1].node->index] = named[i].node;
	}
	free(named);
	return next;
}
