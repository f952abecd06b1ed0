// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "hostlist.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

#define DIGITS "0123456789"
#define DIGITS_LIMIT 18

#define TOO_LONG "a name is longer than 1024 bytes"

bool is_glob(const char *name)
{
	return strpbrk(name, "*?[");
}

bool hostlist_next(struct span *list, const char *separators,
		   struct span *piece)
{
	const char *at = list->text, *end = at + list->len;
	bool inside = false;

	while (at < end &&
	       (strchr(separators, *at) || strchr(BETWEEN_WORDS, *at)))
		at++;
	piece->text = at;
	for (; at < end && (inside || !strchr(separators, *at)); at++)
		if (*at == '[' || *at == ']')
			inside = *at == '[';
	*list = (struct span){ at, (size_t)(end - at) };
	while (at > piece->text && strchr(BETWEEN_WORDS, at[-1]))
		at--;
	piece->len = (size_t)(at - piece->text);
	return piece->len;
}

/* The next group of numbers in brackets, or else the end. */
static const char *find_group(const char *at, const char *end)
{
	for (; (at = memchr(at, '[', (size_t)(end - at))); at++) {
		size_t len = strspn(at + 1, DIGITS ",- \r\n");

		if (len && at + 1 + len < end && at[1 + len] == ']')
			return at;
	}
	return end;
}

/* Returns the number of digits, or 0 if they are none or too many. */
static int read_number(const char **at, unsigned long long *number)
{
	size_t digits;

	*at += strspn(*at, " \r\n");
	digits = strspn(*at, DIGITS);
	*number = digits ? strtoull(*at, NULL, 10) : 0;
	*at += digits;
	*at += strspn(*at, " \r\n");
	return digits > DIGITS_LIMIT ? 0 : (int)digits;
}

static bool refuse(struct expansion *e, const char *fault)
{
	e->fault = fault;
	return false;
}

static bool give(struct expansion *e, const char *name)
{
	if (++e->names > HOSTLIST_LIMIT)
		return refuse(e, "more than 100000 names");
	if (is_glob(name) && ++e->globs > GLOB_LIMIT)
		return refuse(e, "more than 1024 globs");
	return !e->take || e->take(e->context, name);
}

/* An item's text up to each group, and the numbers of that group. */
struct group {
	struct span before;
	const char *numbers; /* from the bracket on; NULL after the last text */
};

/* NOLINTNEXTLINE(misc-no-recursion): as deep as HOSTLIST_DEPTH */
static bool expand(struct expansion *e, char *name, size_t len,
		   const struct group *g)
{
	if (len + g->before.len > NAME_LIMIT)
		return refuse(e, TOO_LONG);
	*(char *)mempcpy(name + len, g->before.text, g->before.len) = '\0';
	len += g->before.len;
	if (!g->numbers)
		return give(e, name);
	for (const char *at = g->numbers; *at++ != ']';) {
		unsigned long long low, high;
		int width = read_number(&at, &low);

		high = low;
		if (*at == '-' && (at++, !read_number(&at, &high)))
			width = 0;
		if (!width || high < low || !strchr(",]", *at))
			return refuse(e, "a range must rise, as in [1-8]");
		for (; low <= high; low++) {
			int n = sprintf(name + len, "%0*llu", width, low);

			if (!expand(e, name, len + (size_t)n, g + 1))
				return false;
		}
	}
	return true;
}

bool hostlist_expand(struct expansion *e, struct span item)
{
	const char *at = item.text, *end = at + item.len;
	char name[NAME_LIMIT + DIGITS_LIMIT + 1];
	struct group groups[HOSTLIST_DEPTH + 1];

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		const char *numbers = find_group(at, end);

		groups[i] = (struct group){ { at, (size_t)(numbers - at) },
					    numbers < end ? numbers : NULL };
		if (numbers == end)
			return expand(e, name, 0, groups);
		at = strchr(numbers, ']') + 1;
	}
	return refuse(e, "more than 8 bracket groups in a name");
}

bool hostlist_check(struct expansion *e, const char *list)
{
	struct span rest = { list, strlen(list) }, word;

	while (hostlist_next(&rest, BETWEEN_ITEMS BETWEEN_WORDS, &word))
		if (!hostlist_expand(e, word))
			return false;
	return true;
}
