// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "order.h"

#include "hosts.h"

struct shortened {
	char *name;
	struct node *node;
};

static int by_short_name(const void *a, const void *b)
{
	return strcasecmp(((const struct shortened *)a)->name,
			  ((const struct shortened *)b)->name);
}

/* The one word that matches a node where a NODE is typed. */
static struct port_phrase word_for(const struct node *node)
{
	struct managed_name managed;
	struct port_phrase w;

	if (parse_managed_name(node->name, &managed))
		snprintf(w.s, sizeof(w.s), "%.*s", (int)managed.own.len,
			 managed.own.text);
	else
		name_host(node->name, w.s);
	return w;
}

/* A switch keeps its whole name if the short one would match another node too. */
static void find_short_clashes(struct node *const *sorted, size_t n)
{
	struct shortened *list = NULL;
	size_t count = 0;

	for (size_t i = 0; i < n; i++) {
		struct port_phrase name = shorten(sorted[i]->name);

		if (strcmp(name.s, sorted[i]->name) != 0)
			*APPEND(list, count) =
				(struct shortened){ format("%s", name.s),
						    sorted[i] };
	}
	SORT(list, count, by_short_name);
	for (size_t i = 1; i < count; i++)
		if (!by_short_name(&list[i - 1], &list[i]))
			list[i - 1].node->has_namesake =
				list[i].node->has_namesake = true;
	for (size_t i = 0; count && i < n; i++) {
		struct port_phrase word = word_for(sorted[i]);
		const struct shortened key = { word.s };
		const struct shortened *same =
			SEARCH(&key, list, count, by_short_name);

		if (same && same->node != sorted[i])
			same->node->has_namesake = true;
	}
	while (count)
		free(list[--count].name);
	free(list);
}

void find_namesakes(struct node *const *sorted, size_t n)
{
	for (size_t i = 0; i < n; i++)
		sorted[i]->has_namesake = false;
	for (size_t i = 1; i < n; i++)
		if (!strcmp(sorted[i - 1]->name, sorted[i]->name))
			sorted[i - 1]->has_namesake = sorted[i]->has_namesake =
				true;
	find_short_clashes(sorted, n);
}
