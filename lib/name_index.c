// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "name_index.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "search.h"
#include "text.h"

#define ALIASES_PER_NODE 4

enum form {
	AS_GIVEN, /* the whole name, or its first word */
	SHORTENED, /* leaf2 for MF0;leaf2:MQM8700/U1 */
	WITHOUT_DOMAIN,
	OF_HOST, /* the one name of its host, however its adapters spell that */
};

struct alias {
	struct span name;
	struct node *node;
	enum form form;
};

/* A port's GUID, or its first LID. */
struct address {
	uint64_t value;
	const struct port *port;
	bool is_lid;
};

bool parse_any_guid(const char *word, uint64_t *guid)
{
	char plain[20] = "0x";
	size_t len = 2;

	if (guid_parse(word, guid))
		return true;
	if (!strncasecmp(word, "0x", 2))
		word += 2;
	for (; *word && len < sizeof(plain) - 1; word++)
		if (*word != ':' || len % 2)
			plain[len++] = *word;
	return len == 18 && guid_parse(plain, guid);
}

static void add_alias(struct name_index *index, struct node *node,
		      enum form form, const char *name, size_t len)
{
	index->aliases[index->n_aliases++] =
		(struct alias){ { name, len }, node, form };
}

static void add_aliases(struct name_index *index, struct node *node)
{
	const char *name = node->name;
	const char *first = name + strspn(name, " ");
	struct managed_name managed;
	char host[NAME_LIMIT + 1];

	name_host(name, host);
	add_alias(index, node, AS_GIVEN, name, strlen(name));
	if (strcmp(host, name) != 0)
		add_alias(index, node, AS_GIVEN, first, strlen(host));
	if (node->host)
		add_alias(index, node, OF_HOST, node->host, strlen(node->host));
	if (parse_managed_name(name, &managed))
		add_alias(index, node, SHORTENED, managed.own.text,
			  managed.own.len);
	else if (host[without_domain(host)])
		add_alias(index, node, WITHOUT_DOMAIN, first,
			  without_domain(host));
}

static void add_addresses(struct name_index *index, struct node *node)
{
	const struct port_info *last = &(const struct port_info){ 0 };

	for_each_port(port, node) {
		if (!port->listed)
			continue;
		if (port->info.guid && port->info.guid != last->guid)
			index->addresses[index->n_addresses++] =
				(struct address){ port->info.guid, port };
		/* A LID passes from a node that has left to a new one. */
		if (port->info.lid && port->info.lid != last->lid &&
		    node->present)
			index->addresses[index->n_addresses++] =
				(struct address){ port->info.lid, port, true };
		last = &port->info;
	}
}

static int by_name(const void *x, const void *y)
{
	const struct span *a = &((const struct alias *)x)->name;
	const struct span *b = &((const struct alias *)y)->name;

	return a->len == b->len ? strncasecmp(a->text, b->text, a->len) :
				  COMPARE(a->len, b->len);
}

static int by_address(const void *x, const void *y)
{
	const struct address *a = x, *b = y;

	return a->is_lid == b->is_lid ? COMPARE(a->value, b->value) :
					COMPARE(a->is_lid, b->is_lid);
}

bool name_index_init(struct name_index *index, const struct fabric *fabric)
{
	size_t ports = 0;

	for_each_node(node, fabric)
		ports += node_ports(node);
	*index = (struct name_index){
		fabric,
		malloc((ALIASES_PER_NODE * fabric->count + 1) *
		       sizeof(struct alias)),
		malloc((2 * ports + 1) * sizeof(struct address)),
	};
	if (!index->aliases || !index->addresses) {
		name_index_free(index);
		return false;
	}
	for_each_node(node, fabric) {
		add_aliases(index, node);
		add_addresses(index, node);
	}
	qsort(index->aliases, index->n_aliases, sizeof(struct alias), by_name);
	qsort(index->addresses, index->n_addresses, sizeof(struct address),
	      by_address);
	return true;
}

void name_index_free(struct name_index *index)
{
	free(index->aliases);
	free(index->addresses);
	*index = (struct name_index){ 0 };
}

static bool tell(struct search *s, struct node *node)
{
	if (s->found)
		s->found(s->context, node);
	return true;
}

struct aliases {
	const struct alias *first, *end;
};

/* Those that are spelt like a name, in any letter case. */
static struct aliases aliases_like(const struct name_index *index,
				   const char *name)
{
	const struct alias key = { { name, strlen(name) } };
	const struct alias *all = index->aliases;
	struct aliases like;

	like.first = all + LOWER_BOUND(&key, all, index->n_aliases, by_name);
	like.end = like.first;
	while (like.end < all + index->n_aliases && !by_name(like.end, &key))
		like.end++;
	return like;
}

/* Tells a node that was matched by its host's name, and its host's other adapters. */
static bool tell_host(struct search *s, struct node *node)
{
	struct aliases like;

	if (!node->host)
		return tell(s, node);
	like = aliases_like(s->index, node->host);
	for (const struct alias *a = like.first; a < like.end; a++)
		if (a->form == OF_HOST && !strcmp(a->node->host, node->host))
			tell(s, a->node);
	return true;
}

/* Matches the aliases of one form. */
static enum match match_form(struct search *s, const char *name, enum form form,
			     bool any_case)
{
	const struct aliases like = aliases_like(s->index, name);
	const struct alias *found = NULL;

	for (const struct alias *a = like.first;
	     form == WITHOUT_DOMAIN && a < like.end; a++) {
		if (a->form == form && found &&
		    !same_host_name(found->node->name, a->node->name))
			return AMBIGUOUS;
		found = a->form == form ? a : found;
	}
	for (const struct alias *a = like.first; a < like.end; a++) {
		if (a->form == form &&
		    (any_case || !strncmp(a->name.text, name, a->name.len))) {
			(strchr(name, ' ') ? tell : tell_host)(s, a->node);
			found = a;
		}
	}
	return found ? MATCH : NO_MATCH;
}

/* "big/L06/U2" for MF0;big:MCS8500/L06/U2, or "" for a name of another form. */
static void name_chip(const struct node *node, char name[NAME_LIMIT + 1])
{
	struct managed_name m;

	*name = '\0';
	if (parse_managed_name(node->name, &m))
		snprintf(name, NAME_LIMIT + 1, "%.*s%.*s", (int)m.own.len,
			 m.own.text, (int)m.chip.len, m.chip.text);
}

struct chip_search {
	struct search *search;
	const char *name;
	bool any;
};

static void consider_chip(void *context, struct node *node)
{
	struct chip_search *c = context;
	char name[NAME_LIMIT + 1];

	name_chip(node, name);
	if (!strcasecmp(name, c->name))
		c->any = tell(c->search, node);
}

static bool match_chip(struct search *s, const char *name)
{
	struct chip_search c = { s, name };
	char own[NAME_LIMIT + 1];

	if (!strchr(name, '/'))
		return false;
	snprintf(own, sizeof(own), "%.*s", (int)strcspn(name, "/"), name);
	match_form(&(struct search){ s->index, consider_chip, NULL, &c }, own,
		   SHORTENED, true);
	return c.any;
}

static const struct port *find_address(const struct name_index *index,
				       uint64_t value, bool is_lid)
{
	const struct address key = { value, NULL, is_lid };
	const struct address *found = bsearch(&key, index->addresses,
					      index->n_addresses, sizeof(key),
					      by_address);

	return found ? found->port : NULL;
}

uint16_t parse_lid(const char *text)
{
	char *end;
	unsigned long lid =
		strtoul(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);

	return *end || lid > UINT16_MAX ? 0 : (uint16_t)lid;
}

/* With an LMC, a port has a block of up to 128 LIDs. */
static const struct port *find_lid(const struct name_index *index, uint64_t lid)
{
	for (uint64_t back = 0; back < 128 && back < lid; back++) {
		const struct port *port = find_address(index, lid - back, true);

		if (port)
			return back >> (port->info.lmc & 7) ? NULL : port;
	}
	return NULL;
}

static bool match_address(struct search *s, const char *word)
{
	const struct port *port = NULL;
	uint64_t guid;

	if (!strncasecmp(word, "lid:", 4)) {
		port = find_lid(s->index, parse_lid(word + 4));
	} else if (parse_any_guid(word, &guid)) {
		struct node *node = fabric_find(s->index->fabric, guid);

		port = node ? node->ports : find_address(s->index, guid, false);
	}
	return port && tell(s, port->node);
}

enum match search_name(struct search *s, const char *name)
{
	char host[NAME_LIMIT + 1];

	if (match_form(s, name, AS_GIVEN, false) || match_address(s, name) ||
	    match_form(s, name, AS_GIVEN, true) ||
	    match_form(s, name, SHORTENED, true) || match_chip(s, name))
		return MATCH;
	if (!name[without_domain(name)])
		return match_form(s, name, WITHOUT_DOMAIN, true);
	/* "cn002.example.org mlx5_0" stands for "cn002 mlx5_0". */
	snprintf(host, sizeof(host), "%.*s%s", (int)without_domain(name), name,
		 strchrnul(name + without_domain(name), ' '));
	return match_form(s, host, AS_GIVEN, true);
}

static bool match_glob_exactly(struct search *s, const char *glob)
{
	bool any = false;

	for_each_node(node, s->index->fabric) {
		char host[NAME_LIMIT + 1];

		if (!name_matches(glob, node->name))
			continue;
		name_host(node->name, host);
		any = (name_matches(glob, host) ? tell_host : tell)(s, node);
	}
	return any;
}

static bool match_glob(struct search *s, const char *glob)
{
	bool any = false;

	if (match_glob_exactly(s, glob))
		return true;
	for (size_t i = 0; i < s->index->n_aliases; i++) {
		const struct alias *a = &s->index->aliases[i];
		char name[NAME_LIMIT + 1];

		snprintf(name, sizeof(name), "%.*s", (int)a->name.len,
			 a->name.text);
		if (a->form == SHORTENED && strchr(glob, '/'))
			name_chip(a->node, name);
		if (!fnmatch(glob, name, FNM_CASEFOLD))
			any = tell(s, a->node);
	}
	return any;
}

struct tally {
	struct search *search;
	bool any, has_names;
};

static bool take_name(void *context, const char *name)
{
	struct tally *t = context;
	struct search *s = t->search;
	enum match match = is_glob(name) ? (enum match)match_glob(s, name) :
					   search_name(s, name);

	t->any |= match == MATCH;
	t->has_names |= !is_glob(name);
	if (match != MATCH && !is_glob(name) && s->missed)
		s->missed(s->context, name, match);
	return true;
}

static bool take_first_name(void *context, const char *name)
{
	return !take_name(context, name);
}

static bool first_name_matches(struct search *s, struct span item)
{
	struct search quiet = { s->index };
	struct tally tally = { &quiet };

	hostlist_expand(&(struct expansion){ take_first_name, &tally }, item);
	return tally.any;
}

/* "cn001 mlx5_0" is one name, and "cn001 cn002" two. */
static bool is_several(struct search *s, struct span item)
{
	struct span rest = item, word;
	bool any = false;

	hostlist_next(&rest, BETWEEN_WORDS, &word);
	if (!rest.len || first_name_matches(s, item))
		return false;
	while (!any && hostlist_next(&rest, BETWEEN_WORDS, &word))
		any = first_name_matches(s, word);
	return any;
}

bool search_nodes(struct search *s, const char *word)
{
	struct span list = { word, strlen(word) }, item, piece;
	struct tally tally = { s };

	if (match_form(s, word, AS_GIVEN, false))
		return true;
	s->expansion.take = take_name;
	s->expansion.context = &tally;
	while (!s->expansion.fault &&
	       hostlist_next(&list, BETWEEN_ITEMS, &item)) {
		const char *between = is_several(s, item) ? BETWEEN_WORDS : "";

		while (hostlist_next(&item, between, &piece) &&
		       hostlist_expand(&s->expansion, piece))
			;
	}
	s->expansion.context = NULL;
	/* Each name of a list must match, but only one of its globs. */
	if (!tally.any && !tally.has_names && s->missed)
		s->missed(s->context, word, NO_MATCH);
	return tally.any;
}

/* [10-12] and [8,10] make no sense in a glob. */
static bool has_long_numbers(const char *key)
{
	while ((key = strchr(key, '['))) {
		size_t len = strspn(++key, "0123456789,-");

		for (size_t i = 1; strcspn(key, ",-") < len && i < len; i++)
			if (isdigit(key[i - 1]) && isdigit(key[i]))
				return true;
	}
	return false;
}

bool search_rule(struct search *s, const char *key)
{
	return (is_glob(key) && !has_long_numbers(key) &&
		match_glob_exactly(s, key)) ||
	       search_nodes(s, key);
}
