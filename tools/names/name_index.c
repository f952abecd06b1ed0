// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "name_index.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "text.h"
#include "tools/util/fail.h"

enum form {
	AS_GIVEN, /* the whole name, or its first word */
	SHORTENED, /* leaf2 for MF0;leaf2:MQM8700/U1 */
	WITHOUT_DOMAIN,
};

struct alias {
	char *name;
	const struct node *node;
	enum form form;
};

bool parse_any_guid(const char *word, uint64_t *guid)
{
	char prefixed[19] = "0x";

	if (strlen(word) != 16 || guid_parse(word, guid))
		return guid_parse(word, guid);
	stpcpy(prefixed + 2, word);
	return guid_parse(prefixed, guid);
}

/* The length of a host name without its domain. An address has none. */
static size_t without_domain(const char *host)
{
	size_t len = strcspn(host, ".");

	return len == strspn(host, "0123456789") ? strlen(host) : len;
}

static void add(struct name_index *index, const struct node *node,
		enum form form, const char *name, size_t len)
{
	*APPEND(index->aliases, index->count) =
		(struct alias){ must(strndup(name, len)), node, form };
}

static int by_name(const void *a, const void *b)
{
	return strcasecmp(((const struct alias *)a)->name,
			  ((const struct alias *)b)->name);
}

void name_index_init(struct name_index *index, const struct fabric *fabric)
{
	*index = (struct name_index){ fabric };
	for_each_node(node, fabric) {
		const char *managed = strchr(node->name, ';');
		char host[NAME_LIMIT + 1];

		name_host(node->name, host);
		add(index, node, AS_GIVEN, node->name, NAME_LIMIT);
		if (strcmp(host, node->name) != 0)
			add(index, node, AS_GIVEN, host, NAME_LIMIT);
		if (managed && !strncmp(node->name, "MF", 2))
			add(index, node, SHORTENED, managed + 1,
			    strcspn(managed + 1, ":"));
		else if (host[without_domain(host)])
			add(index, node, WITHOUT_DOMAIN, host,
			    without_domain(host));
	}
	SORT(index->aliases, index->count, by_name);
}

void name_index_free(struct name_index *index)
{
	while (index->count)
		free(index->aliases[--index->count].name);
	free(index->aliases);
}

static bool same_host(const struct node *a, const struct node *b)
{
	char x[NAME_LIMIT + 1], y[NAME_LIMIT + 1];

	name_host(a->name, x);
	name_host(b->name, y);
	return !strcasecmp(x, y);
}

/* Matches the aliases of one form. */
static enum match match_form(const struct name_index *index, const char *name,
			     enum form form, bool any_case, bool *chosen)
{
	const struct alias key = { (char *)name };
	const struct alias *first =
		SEARCH(&key, index->aliases, index->count, by_name);
	const struct alias *end = first, *found = NULL;

	if (!first)
		return NO_MATCH;
	while (first > index->aliases && !by_name(first - 1, &key))
		first--;
	while (end < index->aliases + index->count && !by_name(end, &key))
		end++;
	for (const struct alias *a = first; form == WITHOUT_DOMAIN && a < end;
	     a++) {
		if (a->form == form && found &&
		    !same_host(found->node, a->node))
			return AMBIGUOUS;
		found = a->form == form ? a : found;
	}
	for (const struct alias *a = first; a < end; a++) {
		if (a->form == form && (any_case || !strcmp(a->name, name))) {
			chosen[a->node->index] = true;
			found = a;
		}
	}
	return found ? MATCH : NO_MATCH;
}

bool match_exactly(const struct name_index *index, const char *name,
		   bool *chosen)
{
	return match_form(index, name, AS_GIVEN, false, chosen);
}

/* A LID passes from a node that has left to a new one, so only these count. */
static bool has_lid(const struct port *port, unsigned long lid)
{
	return port->node->present && port->info.lid && lid >= port->info.lid &&
	       lid < port->info.lid + (1UL << port->info.lmc);
}

static bool match_address(const struct fabric *fabric, const char *word,
			  bool *chosen)
{
	unsigned long lid = 0;
	uint64_t guid = 0;
	char *end;

	if (!strncasecmp(word, "lid:", 4)) {
		lid = strtoul(word + 4, &end,
			      strncasecmp(word + 4, "0x", 2) ? 10 : 16);
		if (*end)
			return false;
	} else if (!parse_any_guid(word, &guid)) {
		return false;
	}
	if (fabric_find(fabric, guid))
		return chosen[fabric_find(fabric, guid)->index] = true;
	for_each_node(node, fabric)
		for_each_port(port, node)
			if (port->listed && (guid ? port->info.guid == guid :
						    has_lid(port, lid)))
				return chosen[node->index] = true;
	return false;
}

enum match match_name(const struct name_index *index, const char *name,
		      bool *chosen)
{
	char host[NAME_LIMIT + 1];

	if (match_exactly(index, name, chosen) ||
	    match_address(index->fabric, name, chosen) ||
	    match_form(index, name, AS_GIVEN, true, chosen) ||
	    match_form(index, name, SHORTENED, true, chosen))
		return MATCH;
	if (!name[without_domain(name)])
		return match_form(index, name, WITHOUT_DOMAIN, true, chosen);
	/* "cn002.example.org mlx5_0" stands for "cn002 mlx5_0". */
	snprintf(host, sizeof(host), "%.*s%s", (int)without_domain(name), name,
		 strchrnul(name + without_domain(name), ' '));
	return match_form(index, host, AS_GIVEN, true, chosen);
}

bool match_glob(const struct name_index *index, const char *glob, bool *chosen)
{
	bool any = false;

	for_each_node(node, index->fabric)
		if (name_matches(glob, node->name))
			any = chosen[node->index] = true;
	if (any)
		return true;
	for (size_t i = 0; i < index->count; i++)
		if (!fnmatch(glob, index->aliases[i].name, FNM_CASEFOLD))
			any = chosen[index->aliases[i].node->index] = true;
	return any;
}
