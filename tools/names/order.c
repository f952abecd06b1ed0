// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "order.h"

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* Compares the numbers that two texts begin with, and passes them if they are equal. */
static int number_order(const char **x, const char **y)
{
	const char *a = *x, *b = *y;
	int order = 0;

	while (*a == '0')
		a++;
	while (*b == '0')
		b++;
	for (; is_digit(*a) && is_digit(*b); a++, b++)
		order = order ? order : *a - *b;
	*x = a, *y = b;
	return is_digit(*a) || is_digit(*b) ? is_digit(*a) - is_digit(*b) :
					      order;
}

/* strverscmp() would take the 010 of cn010 for a fraction. */
int natural_order(const char *a, const char *b)
{
	int order = 0;

	while (!order && (*a || *b)) {
		if (is_digit(*a) && is_digit(*b))
			order = number_order(&a, &b);
		else
			order = (unsigned char)*a++ - (unsigned char)*b++;
	}
	return order;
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
