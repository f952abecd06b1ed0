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

static int by_host(const void *x, const void *y)
{
	const char *a = (*(struct node *const *)x)->name;
	const char *b = (*(struct node *const *)y)->name;
	size_t len;

	a += strspn(a, " ");
	b += strspn(b, " ");
	len = strcspn(a, " ");
	return len == strcspn(b, " ") ? strncasecmp(a, b, len) :
					COMPARE(len, strcspn(b, " "));
}

struct node **group_hosts(const struct fabric *fabric)
{
	struct node **next = NEW_ARRAY(struct node *, fabric->count),
		    **named = NULL;
	size_t n = 0;

	for_each_node(node, fabric) {
		next[node->index] = node;
		if (is_adapter(node) && !name_is_factory_set(node->name))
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
