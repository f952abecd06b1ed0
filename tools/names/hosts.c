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

int host_order(const struct node *x, const struct node *y)
{
	const char *a = x->name, *b = y->name;
	size_t len;

	a += strspn(a, " ");
	b += strspn(b, " ");
	len = strcspn(a, " ");
	return len == strcspn(b, " ") ? strncasecmp(a, b, len) :
					COMPARE(len, strcspn(b, " "));
}

static int by_host(const void *a, const void *b)
{
	return host_order(*(struct node *const *)a, *(struct node *const *)b);
}

struct node **group_hosts(const struct fabric *fabric)
{
	struct node **next = NEW_ARRAY(struct node *, fabric->count),
		    **named = NULL;
	size_t n = 0;

	for_each_node(node, fabric) {
		next[node->index] = node;
		if (name_tells_host(node))
			*APPEND(named, n) = node;
	}
	SORT(named, n, by_host);
	for (size_t i = 1; i < n; i++) {
		if (by_host(&named[i - 1], &named[i]))
			continue;
		next[named[i]->index] = next[named[i - 1]->index];
		next[named[i - 1]->index] = named[i];
	}
	free(named);
	return next;
}
