// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "selection.h"

#include <stdlib.h>

#include "protocol.h"
#include "text.h"

#define GLOB_LIMIT 1024
#define NAMES_TO_TELL 8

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

		if (parse_any_guid(pattern, &guid))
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

struct misses {
	struct buf text;
	size_t count;
};

static void add_miss(struct misses *m, const char *name, enum match match)
{
	if (m->count++ < NAMES_TO_TELL)
		buf_printf(&m->text, "%s\"%.80s\"%s", m->text.len ? ", " : "",
			   name,
			   match == AMBIGUOUS ? " alone (add its domain)" : "");
}

/* Each name of a list must match, but only one of a word's globs. */
static void match_word(const struct selection *s, size_t word,
		       const struct name_index *index, bool *chosen,
		       struct misses *misses)
{
	bool any = false;

	if (match_exactly(index, s->words[word], chosen))
		return;
	for (size_t i = word ? s->ends[word - 1] : 0; i < s->ends[word]; i++) {
		const char *pattern = s->patterns.names[i];
		enum match match;

		if (is_glob(pattern)) {
			any |= match_glob(index, pattern, chosen);
			continue;
		}
		any = true;
		match = match_name(index, pattern, chosen);
		if (match != MATCH)
			add_miss(misses, pattern, match);
	}
	if (!any)
		add_miss(misses, s->words[word], NO_MATCH);
}

bool selection_match(const struct selection *s, const struct name_index *index,
		     bool *chosen, struct fault *fault)
{
	struct misses misses = { 0 };

	memset(chosen, !s->n_words, index->fabric->count);
	for (size_t i = 0; i < s->n_words; i++)
		match_word(s, i, index, chosen, &misses);
	if (misses.count > NAMES_TO_TELL)
		buf_printf(&misses.text, " and %zu more",
			   misses.count - NAMES_TO_TELL);
	if (misses.count)
		fail(fault, "no node matches %s", buf_text(&misses.text));
	buf_free(&misses.text);
	return !misses.count;
}
