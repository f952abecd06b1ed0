// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "group.h"

#include <stdlib.h>

#include "text.h"

#define BLANKS " \t"

enum section { NONE, SHORT, EVENTSET, METRICS, LONG, LUA, NOHT, N_SECTIONS };

struct reader {
	struct group *group;
	struct fault *fault;
	struct lines lines;
	const char *line_start;
	enum section section;
	unsigned int opened; /* the set of sections so far */
	bool has_entries, ended;
};

bool group_fault(const struct group *group, struct file_position place,
		 struct fault *fault, const char *cause)
{
	char *hint =
		group->stray_line ?
			format(" (a blank line ends the section before line %u)",
			       group->stray_line) :
			NULL;

	fail(fault, "%s:%u:%u: %s%s", group->path, place.line, place.column,
	     cause, hint ? hint : "");
	free(hint);
	return false;
}

static struct file_position place_of(const struct reader *r, const char *at)
{
	return (struct file_position){ r->lines.number,
				       (unsigned int)(at - r->line_start) + 1 };
}

static bool fault_at(const struct reader *r, const char *at, const char *cause)
{
	return group_fault(r->group, place_of(r, at), r->fault, cause);
}

/* "Long wait [s] W/time" is a metric, and LONG's prose may start with anything. */
static enum section opens(const struct reader *r, const char *line)
{
	static const char *const keywords[N_SECTIONS] = {
		"",	"SHORT", "EVENTSET",	 "METRICS",
		"LONG", "LUA",	 "REQUIRE_NOHT",
	};
	size_t len = strcspn(line, BLANKS);
	bool in_text = r->section > SHORT && !r->ended;

	for (enum section s = SHORT; s < N_SECTIONS; s++) {
		if (len != strlen(keywords[s]) ||
		    strncasecmp(line, keywords[s], len) != 0)
			continue;
		if (r->section == LONG && (r->opened & BIT(s)))
			return NONE;
		if (!line[len] || !in_text || !strncmp(line, keywords[s], len))
			return s;
	}
	return NONE;
}

static bool read_event(struct reader *r, char *line)
{
	struct group *g = r->group;
	char *name = line + strcspn(line, BLANKS);

	if (!*name)
		return fault_at(r, name, "expected COUNTER EVENT");
	*name++ = '\0';
	name += strspn(name, BLANKS);
	name[strcspn(name, BLANKS)] = '\0';
	if (find_word(g->variables.names, g->variables.count, line) >= 0)
		return fault_at(r, line, "this counter's name is taken");
	if (g->n_events == GROUP_EVENT_LIMIT)
		return fault_at(r, line, "more than 512 events");
	*APPEND(g->variables.names, g->variables.count) = text_clean(line);
	*APPEND(g->events, g->n_events) =
		(struct group_event){ text_clean(name), place_of(r, name), -1 };
	return true;
}

static bool ends_in_variable(const struct reader *r, const char *start,
			     const char *end)
{
	const struct group *g = r->group;
	const char *word = end;

	while (word > start && !strchr(BLANKS "+-*/^%(", word[-1]))
		word--;
	for (size_t i = 0; word > start && i < g->variables.count; i++)
		if (!strncmp(g->variables.names[i], word,
			     (size_t)(end - word)) &&
		    !g->variables.names[i][end - word])
			return true;
	return false;
}

/* Whether the formula began before its last word, as in "Total TX + RX". */
static bool is_split_formula(const struct reader *r, const char *name,
			     const char *source)
{
	const char *end = name + strlen(name), *word = end;
	size_t open = 0, closed = 0;

	for (const char *at = source; *at; at++) {
		open += *at == '(';
		closed += *at == ')';
	}
	if (closed > open && strchr(name, '('))
		return true;
	if (strchr("+*/^", *source))
		return true;
	if (!strchr("+-*/^%", end[-1]))
		return *source == '-' && ends_in_variable(r, name, end);
	/* "Load %" and "Hits +/-" are names. */
	for (word--; word > name && strchr(BLANKS, word[-1]);)
		word--;
	return ends_in_variable(r, name, word) ||
	       (word < end - 1 && strchr("+*/^", end[-1]));
}

static bool read_metric(struct reader *r, char *line)
{
	struct group *g = r->group;
	char *source = line + strlen(line);

	while (source > line && !strchr(BLANKS, source[-1]))
		source--;
	if (source == line)
		return fault_at(r, line, "expected a name, then a formula");
	if (g->n_metrics == GROUP_METRIC_LIMIT)
		return fault_at(r, line, "more than 512 metrics");
	source[-1] = '\0';
	if (is_split_formula(r, text_trim(line), source))
		return fault_at(
			r, source,
			"the formula is the line's last word, so it may have no blanks");
	*APPEND(g->metrics, g->n_metrics) =
		(struct metric){ text_clean(line), source,
				 place_of(r, source) };
	return true;
}

static bool read_line(struct reader *r, char *line)
{
	enum section section = opens(r, line);
	struct group *g = r->group;

	if (section) {
		r->section = section == NOHT ? NONE : section;
		r->opened |= BIT(section);
		r->has_entries = r->ended = false;
		line = text_trim(line + strcspn(line, BLANKS));
		if (section == SHORT)
			g->summary = text_clean(line);
		if (section != LONG || !*line)
			return true;
	}
	if (r->section == LONG)
		buf_printf(&g->explanation, "%s\n", text_clean(line));
	if ((r->section != EVENTSET && r->section != METRICS) || *line == '#')
		return true;
	r->ended |= !*line && r->has_entries;
	if (*line && r->ended && !g->stray_line)
		g->stray_line = r->lines.number;
	if (!*line || r->ended)
		return true;
	r->has_entries = true;
	return r->section == EVENTSET ? read_event(r, line) :
					read_metric(r, line);
}

static bool compile(struct group *g, struct metric *metric, struct fault *fault)
{
	struct file_position place = metric->place;
	struct fault cause;
	size_t offset;

	if (formula_compile(&metric->formula, metric->source, &g->variables,
			    &offset, &cause))
		return true;
	place.column += (unsigned int)offset;
	return group_fault(g, place, fault, cause.text);
}

bool group_parse(struct group *g, struct fault *fault)
{
	static const char *const builtins[N_BUILTINS] = {
		"time",
		"link_rate",
		"link_width",
		"link_best_rate",
		"link_wait_tick",
		"link_raw_ber",
		"link_effective_ber",
		"link_symbol_ber",
		"link_effective_limit",
		"link_temperature",
		"link_rx_power",
		"inverseClock",
		"num_sockets",
		"num_numadomains",
	};
	struct reader r = { g, fault, .lines.rest = buf_text(&g->text) };
	char *line;

	g->summary = "";
	for (size_t i = 0; i < N_BUILTINS; i++)
		*APPEND(g->variables.names, g->variables.count) = builtins[i];
	while ((line = lines_next(&r.lines))) {
		r.line_start = line;
		if (*line != '#' && !read_line(&r, text_trim(line)))
			return false;
	}
	if (!(r.opened & (BIT(EVENTSET) | BIT(METRICS))))
		return group_fault(g, (struct file_position){ 1, 1 }, fault,
				   "not a group: no EVENTSET and no METRICS");
	for (size_t i = 0; i < g->n_metrics; i++)
		if (!compile(g, &g->metrics[i], fault))
			return false;
	return true;
}

void group_free(struct group *g)
{
	for (size_t i = 0; i < g->n_metrics; i++)
		formula_free(&g->metrics[i].formula);
	free(g->metrics);
	free(g->events);
	free(g->variables.names);
	free(g->name);
	free(g->path);
	buf_free(&g->text);
	buf_free(&g->explanation);
	*g = (struct group){ 0 };
}
