// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "order.h"

#include <ctype.h>

/* strverscmp() would take the 010 of cn010 for a fraction. */
int natural_order(const char *a, const char *b)
{
	size_t same = 0;

	/* What both begin with is passed quickly, up to the number that it ends in. */
	while (a[same] && a[same] == b[same])
		same++;
	while (same && isdigit((unsigned char)a[same - 1]))
		same--;
	a += same, b += same;
	while (*a && *b) {
		size_t x, y;
		int order;

		if (!isdigit((unsigned char)*a) ||
		    !isdigit((unsigned char)*b)) {
			if (*a != *b)
				break;
			a++, b++;
			continue;
		}
		a += strspn(a, "0");
		b += strspn(b, "0");
		x = strspn(a, "0123456789");
		y = strspn(b, "0123456789");
		order = x == y ? strncmp(a, b, x) : COMPARE(x, y);
		if (order)
			return order;
		a += x, b += y;
	}
	return COMPARE((unsigned char)*a, (unsigned char)*b);
}

int node_order(const struct node *a, const struct node *b)
{
	int order = natural_order(a->name, b->name);

	return order ? order : COMPARE(a->info.guid, b->info.guid);
}

int port_order(const struct port *a, const struct port *b)
{
	int order = node_order(a->node, b->node);

	return order ? order : COMPARE(a->num, b->num);
}

static int by_text(const void *x, const void *y)
{
	const char *a = *(char *const *)x, *b = *(char *const *)y;
	int order = natural_order(a, b);

	return order ? order : strcmp(a, b);
}

void sort_unique(struct texts *texts)
{
	size_t kept = 0;

	SORT(texts->list, texts->count, by_text);
	for_each_in(text, texts) {
		if (kept && !strcmp(texts->list[kept - 1], *text))
			free(*text);
		else
			texts->list[kept++] = *text;
	}
	texts->count = kept;
}
