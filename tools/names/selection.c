// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "selection.h"

#include <stdlib.h>

#include "protocol.h"
#include "text.h"

#define GLOB_LIMIT 1024

/* The diagnostic tools print GUIDs with 0x, or as sixteen bare digits. */
static bool is_guid(const char *word, uint64_t *guid)
{
	char prefixed[19] = "0x";

	if (strlen(word) != 16 || guid_parse(word, guid))
		return guid_parse(word, guid);
	stpcpy(prefixed + 2, word);
	return guid_parse(prefixed, guid);
}

static bool is_glob(const char *pattern)
{
	return strpbrk(pattern, "*?[");
}

bool selection_parse(struct selection *s, char *const *words, size_t n,
		     struct fault *fault)
{
	size_t globs = 0;

	*s = (struct selection){ .words = words, .n_words = n };
	s->ends = must(calloc(n + 1, sizeof(*s->ends)));
	for (size_t i = 0; i < n; i++) {
		struct fault cause;

		if (!hostlist_expand(&s->patterns, words[i], &cause))
			return fail(fault, "%.100s: %s", words[i], cause.text);
		s->ends[i] = s->patterns.count;
	}
	for (size_t i = 0; i < s->patterns.count; i++)
		globs += is_glob(s->patterns.names[i]);
	return globs <= GLOB_LIMIT ||
	       fail(fault, "more than %d globs", GLOB_LIMIT);
}

void selection_free(struct selection *s)
{
	hostlist_free(&s->patterns);
	free(s->ends);
}

void selection_filter(const struct selection *s, json_t *request)
{
	json_t *names = json_array(), *guids = json_array();
	size_t size = 0;

	for (size_t i = 0; i < s->patterns.count; i++) {
		const char *pattern = s->patterns.names[i];
		uint64_t guid;

		if (is_guid(pattern, &guid))
			json_array_append_new(guids, guid_json(guid));
		json_array_append_new(names, json_string(pattern));
		size += 6 * strlen(pattern) + 32;
	}
	/* A word that looks like a list may yet be one node's whole name. */
	for (size_t i = 0; i < s->n_words; i++) {
		if (strlen(s->words[i]) > NAME_LIMIT ||
		    !strpbrk(s->words[i], ",[ "))
			continue;
		json_array_append_new(names, json_string(s->words[i]));
		size += 6 * strlen(s->words[i]) + 4;
	}
	if (s->n_words && json_array_size(names) <= FILTER_NAMES_LIMIT &&
	    size < REQUEST_LIMIT - 256) {
		json_object_set(request, "names", names);
		json_object_set(request, "guids", guids);
	}
	json_decref(names);
	json_decref(guids);
}

/* Each node twice, by its whole name and by its first word. */
struct index {
	struct alias {
		char *name;
		struct node *node;
	} * aliases;
	size_t count;
	const struct fabric *fabric;
	bool *chosen;
};

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct alias *)a)->name,
		      ((const struct alias *)b)->name);
}

static struct index index_names(const struct fabric *fabric, bool *chosen)
{
	struct index index = { .fabric = fabric, .chosen = chosen };

	for_each_node(node, fabric) {
		char host[NAME_LIMIT + 1];

		name_host(node->name, host);
		*APPEND(index.aliases, index.count) =
			(struct alias){ must(strdup(host)), node };
		*APPEND(index.aliases, index.count) =
			(struct alias){ must(strdup(node->name)), node };
	}
	SORT(index.aliases, index.count, by_name);
	return index;
}

static bool mark_name(const struct index *index, char *name)
{
	const struct alias key = { .name = name }, *first = index->aliases;
	const struct alias *at = first ? bsearch(&key, first, index->count,
						 sizeof(key), by_name) :
					 NULL;

	if (!at)
		return false;
	while (at > first && !by_name(at - 1, &key))
		at--;
	for (; at < first + index->count && !by_name(at, &key); at++)
		index->chosen[at->node->index] = true;
	return true;
}

static bool mark_guid(const struct index *index, const char *word)
{
	struct node *named;
	uint64_t guid;

	if (!is_guid(word, &guid))
		return false;
	named = fabric_find(index->fabric, guid);
	if (named)
		return index->chosen[named->index] = true;
	for_each_node(node, index->fabric)
		for_each_port(port, node)
			if (port->listed && port->info.guid == guid)
				return index->chosen[node->index] = true;
	return false;
}

static bool mark_glob(const struct index *index, const char *glob)
{
	bool any = false;

	for_each_node(node, index->fabric)
		if (name_matches(glob, node->name))
			any = index->chosen[node->index] = true;
	return any;
}

/* Returns what matches nothing: one name of a list, or all globs of a word. */
static const char *mark_word(const struct selection *s, size_t word,
			     const struct index *index)
{
	bool any = false;

	if (mark_name(index, s->words[word]))
		return NULL;
	for (size_t i = word ? s->ends[word - 1] : 0; i < s->ends[word]; i++) {
		char *pattern = s->patterns.names[i];

		if (is_glob(pattern))
			any |= mark_glob(index, pattern);
		else if (mark_name(index, pattern) || mark_guid(index, pattern))
			any = true;
		else
			return pattern;
	}
	return any ? NULL : s->words[word];
}

bool *selection_match(const struct selection *s, const struct fabric *fabric,
		      struct fault *fault)
{
	bool *chosen = NEW_ARRAY(bool, fabric->count);
	const char *unmatched = NULL;
	struct index index;

	if (!s->n_words)
		return memset(chosen, true, fabric->count);
	index = index_names(fabric, chosen);
	for (size_t i = 0; i < s->n_words && !unmatched; i++)
		unmatched = mark_word(s, i, &index);
	while (index.count)
		free(index.aliases[--index.count].name);
	free(index.aliases);
	if (!unmatched)
		return chosen;
	fail(fault, "no node matches \"%.200s\"", unmatched);
	free(chosen);
	return NULL;
}
