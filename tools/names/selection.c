// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "selection.h"

#include <ctype.h>

#include "protocol.h"
#include "tools/util/panel.h"
#include "tools/util/phrases.h"

#define NAMES_TO_TELL 8

bool selection_parse(struct selection *s, char *const *words, size_t n,
		     struct fault *fault)
{
	struct expansion all = { 0 };

	*s = (struct selection){ words, n };
	for (size_t i = 0; i < n; i++)
		if (!hostlist_check(&all, words[i]))
			return fail(fault, "%.100s: %s", words[i], all.fault);
	return true;
}

struct filter {
	json_t *names, *guids, *lids;
	size_t size; /* in a request, at most */
};

static void add_name(struct filter *f, const char *name)
{
	json_array_append_new(f->names, json_string(name));
	f->size += 6 * strlen(name) + 32;
}

/*
 * The collector's filter matches letter by letter. For gpu02 this adds globs that
 * also match GPU02 and gpu02.example.org, which may be adapters of the same host.
 */
static void add_spellings(struct filter *f, const char *name)
{
	size_t len = without_domain(name);
	struct buf glob = { 0 };

	for (size_t i = 0; i < len; i++) {
		int c = (unsigned char)name[i];

		if (isascii(c) && isalpha(c) && !strchr(name, '['))
			buf_printf(&glob, "[%c%c]", tolower(c), toupper(c));
		else
			buf_add(&glob, &name[i], 1);
	}
	add_name(f, buf_text(&glob));
	buf_str(&glob, ".*");
	add_name(f, buf_text(&glob));
	buf_free(&glob);
}

static bool add_to_filter(void *context, const char *name)
{
	struct filter *f = context;
	uint64_t guid;

	if (parse_any_guid(name, &guid))
		json_array_append_new(f->guids, guid_json(guid));
	if (!strncasecmp(name, "lid:", 4) && parse_lid(name + 4))
		json_array_append_new(f->lids,
				      json_integer(parse_lid(name + 4)));
	add_name(f, name);
	if (!strpbrk(name, " ,") && 4 * strlen(name) < NAME_LIMIT)
		add_spellings(f, name);
	return json_array_size(f->names) <= FILTER_NAMES_LIMIT &&
	       f->size < REQUEST_LIMIT - 256;
}

void selection_filter(const struct selection *s, json_t *request)
{
	struct filter f = { json_array(), json_array(), json_array() };
	struct expansion expansion = { add_to_filter, &f };
	bool fits = s->n_words;

	for (size_t i = 0; fits && i < s->n_words; i++) {
		const char *word = s->words[i];
		struct span list = { word, strlen(word) }, item;

		/* A word that looks like a list may yet be one node's whole name. */
		if (list.len <= NAME_LIMIT && strpbrk(word, ",[ "))
			fits = add_to_filter(&f, word);
		while (fits && hostlist_next(&list, BETWEEN_ITEMS, &item))
			fits = hostlist_expand(&expansion, item);
	}
	if (fits) {
		json_object_set(request, "names", f.names);
		json_object_set(request, "guids", f.guids);
		json_object_set(request, "lids", f.lids);
	}
	json_decref(f.names);
	json_decref(f.guids);
	json_decref(f.lids);
}

struct choice {
	bool *chosen;
	struct buf misses;
	size_t n_misses;
};

static void choose(void *context, struct node *node)
{
	((struct choice *)context)->chosen[node->index] = true;
}

static void add_miss(void *context, const char *name, enum match match)
{
	struct choice *c = context;

	if (c->n_misses++ < NAMES_TO_TELL)
		buf_printf(&c->misses, "%s\"%.80s\"%s",
			   c->misses.len ? ", " : "", name,
			   match == AMBIGUOUS ? " alone (add its domain)" : "");
}

bool selection_match(const struct selection *s, const struct name_index *index,
		     bool *chosen, struct fault *fault)
{
	struct choice c = { chosen };
	struct search search = { index, choose, add_miss, &c };

	memset(chosen, !s->n_words, index->fabric->count);
	for (size_t i = 0; i < s->n_words; i++)
		search_nodes(&search, s->words[i]);
	if (c.n_misses > NAMES_TO_TELL)
		buf_printf(&c.misses, " and %zu more",
			   c.n_misses - NAMES_TO_TELL);
	if (search.expansion.fault)
		fail(fault, "%s", search.expansion.fault);
	else if (c.n_misses)
		fail(fault, "no node matches %s", buf_text(&c.misses));
	buf_free(&c.misses);
	return !c.n_misses && !search.expansion.fault;
}

void index_names(struct name_index *index, const struct fabric *fabric)
{
	name_index_init(index, fabric);
	must(index->aliases);
}

struct port *find_typed_port(struct node *node, const char *text,
			     struct fault *fault)
{
	int num = port_number(&node->info, text);
	struct port *port = num < 0 ? NULL : node_port(node, (unsigned int)num);

	if (!port)
		fail(fault, "%s has no port \"%.80s\"; its last is %u",
		     node_text(node).s, text, node->info.last_port);
	return port;
}
