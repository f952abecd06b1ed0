// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "hostlist.h"

#include <stdlib.h>

#include "text.h"

#define DIGITS "0123456789"
#define DIGITS_LIMIT 18

struct expansion {
	struct hostlist *list;
	struct fault *fault;
	char name[NAME_LIMIT + DIGITS_LIMIT * HOSTLIST_DEPTH + 1];
};

/* The next group of numbers in brackets, or NULL. */
static const char *find_group(const char *text)
{
	for (; (text = strchr(text, '[')); text++) {
		size_t len = strspn(text + 1, DIGITS ",- ");

		if (len && text[1 + len] == ']')
			return text;
	}
	return NULL;
}

/* Returns the number of digits, or 0 if they are none or too many. */
static int read_number(const char **at, unsigned long long *number)
{
	size_t digits;

	*at += strspn(*at, " ");
	digits = strspn(*at, DIGITS);
	*number = strtoull(*at, NULL, 10);
	*at += digits;
	*at += strspn(*at, " ");
	return digits > DIGITS_LIMIT ? 0 : (int)digits;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as HOSTLIST_DEPTH */
static bool expand(struct expansion *e, size_t len, const char *rest, int depth)
{
	const char *at = find_group(rest), *after;

	if (!at) {
		if (e->list->count == HOSTLIST_LIMIT)
			return fail(e->fault, "more than %d names",
				    HOSTLIST_LIMIT);
		*APPEND(e->list->names, e->list->count) =
			format("%.*s%s", (int)len, e->name, rest);
		return true;
	}
	if (depth == HOSTLIST_DEPTH)
		return fail(e->fault, "more than %d bracket groups in a name",
			    HOSTLIST_DEPTH);
	memcpy(e->name + len, rest, (size_t)(at - rest));
	len += (size_t)(at - rest);
	after = strchr(at, ']') + 1;
	while (++at < after) {
		unsigned long long low, high;
		int width = read_number(&at, &low);

		high = low;
		if (*at == '-' && (at++, !read_number(&at, &high)))
			width = 0;
		if (!width || high < low || !strchr(",]", *at))
			return fail(e->fault, "a range must rise, as in [1-8]");
		for (; low <= high; low++) {
			int n = sprintf(e->name + len, "%0*llu", width, low);

			if (!expand(e, len + (size_t)n, after, depth + 1))
				return false;
		}
	}
	return true;
}

/* The length of the first item: up to a comma outside brackets. */
static size_t item_length(const char *text)
{
	bool inside = false;
	size_t len = 0;

	for (; text[len] && (inside || text[len] != ','); len++)
		if (text[len] == '[' || text[len] == ']')
			inside = text[len] == '[';
	return len;
}

bool hostlist_expand(struct hostlist *list, const char *text,
		     struct fault *fault)
{
	struct expansion e = { .list = list, .fault = fault };

	while (*text) {
		size_t len = item_length(text);
		char copy[NAME_LIMIT + 1], *item;

		if (len > NAME_LIMIT)
			return fail(fault, "a name is longer than %d bytes",
				    NAME_LIMIT);
		memcpy(copy, text, len);
		copy[len] = '\0';
		item = text_trim(copy);
		if (*item && !expand(&e, 0, item, 0))
			return false;
		text += len + (text[len] == ',');
	}
	return true;
}

void hostlist_free(struct hostlist *list)
{
	while (list->count)
		free(list->names[--list->count]);
	free(list->names);
	list->names = NULL;
}
