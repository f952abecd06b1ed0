// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <inttypes.h>

#include "command.h"
#include "health.h"

struct printer {
	bool json;
	json_t *types; /* NULL for the plugin's default */
	uint64_t since;
};

static void put_end(struct buf *line, const char *lead, const json_t *event,
		    const char *key)
{
	const json_t *end = json_object_get(event, key);

	if (json_is_object(end))
		buf_printf(line, "%s%s", lead, end_text(end).s);
}

static void describe_link(struct buf *line, const json_t *event)
{
	struct rate rate = get_rate(event);

	buf_printf(line, ": %s", get_text(event, "event"));
	if (rate.width || rate.speed)
		buf_printf(line, ", %s", rate_text(rate).s);
	put_end(line, ", was on ", event, "was");
	if (json_object_get(event, "could_be"))
		buf_printf(
			line, ", could be %s (%s)",
			rate_parts(get_rate(json_object_get(event, "could_be")))
				.s,
			get_text(event, "reason"));
}

static void describe(struct buf *line, const json_t *event)
{
	uint64_t amounts[N_COUNTERS];

	put_end(line, "", event, "port");
	put_end(line, " to ", event, "peer");
	if (is_type(event, "link")) {
		describe_link(line, event);
	} else if (is_type(event, "sweep")) {
		buf_printf(line,
			   "number %" PRIu64 ": %" PRIu64
			   " ports read, %" PRIu64 " missing",
			   get_count(event, "number"),
			   get_count(event, "ports"),
			   get_count(event, "ports_missing"));
	} else if (is_type(event, "gap") && get_count(event, "lost")) {
		buf_printf(line, "%" PRIu64 " events missed",
			   get_count(event, "lost"));
	} else if (is_type(event, "gap")) {
		buf_str(line, "an unknown number of events missed");
	} else {
		get_counters(event,
			     is_type(event, "baseline") ? "counters" : "delta",
			     amounts);
		buf_str(line, ": ");
		put_amounts(line, amounts, ALL_COUNTERS);
		put_tags(line, get_flags(event, "flags"));
	}
}

/* The plugin applies these filters itself, but a dump does not. */
static bool is_wanted(const struct printer *p, const json_t *event)
{
	if (is_type(event, "gap"))
		return true;
	if (json_object_get(event, "seq") &&
	    get_count(event, "seq") <= p->since)
		return false;
	for (size_t i = 0; i < json_array_size(p->types); i++)
		if (is_type(event,
			    json_string_value(json_array_get(p->types, i))))
			return true;
	return !p->types;
}

static void print(json_t *event, void *context)
{
	const struct printer *p = context;
	struct buf line = { 0 };

	if (!is_wanted(p, event))
		return;
	if (p->json) {
		emit(json_incref(event));
		return;
	}
	buf_printf(&line, "%s %-9s", time_text(get_ms(event, "time")).s,
		   get_text(event, "type"));
	describe(&line, event);
	puts(text_clean(buf_text(&line)));
	buf_free(&line);
}

static json_t *read_types(const struct call *call)
{
	static const char *const known[] = { "errors", "baseline", "traffic",
					     "link", "sweep" };
	json_t *types = option(call, "type") ? json_array() : NULL;
	char *list, *word;
	size_t at = 0;

	while ((list = option_next(call, "type", &at))) {
		while ((word = strsep(&list, ","))) {
			int type = FIND_WORD(known, text_trim(word));

			if (type < 0)
				die("\"%s\" is not errors, baseline, traffic, "
				    "link or sweep",
				    word);
			json_array_append_new(types, json_string(known[type]));
		}
	}
	return types;
}

static _Noreturn void follow(struct source *source, struct printer *p)
{
	for (;;) {
		json_t *event = source_next(source, 0);

		if (!event && !source->fault.text[0] && !fflush(stdout))
			event = source_next(source, -1);
		if (ferror(stdout))
			die("cannot write the output");
		if (source->fault.text[0])
			die("%s", source->fault.text);
		if (event)
			print(event, p);
		json_decref(event);
	}
}

static int run(struct call *call)
{
	struct printer p = { .json = call->json, .types = read_types(call) };
	bool once = option(call, "backlog") || option(call, "from");
	struct source *source = need_source(call);
	json_t *status = source_status(source);
	struct fault why;

	if (status && is_stale(status) && !counters_are_current(status, &why))
		note("%s", why.text);
	json_decref(status);
	if (option(call, "since"))
		p.since = whole_number("--since", option(call, "since"),
				       INT64_MAX);
	else if (!once)
		p.since = get_count(source->hello, "seq");
	if (!once && p.since > get_count(source->hello, "seq"))
		die("this run of OpenSM has had only %" PRIu64 " events",
		    get_count(source->hello, "seq"));
	if (!source_ask(source,
			json_pack("{ss sO? sI}", "op", "subscribe", "types",
				  p.types, "since", (json_int_t)p.since),
			print, &p))
		die("%s", source->fault.text);
	if (!once)
		follow(source, &p);
	json_decref(p.types);
	return EXIT_FINE;
}

const struct command events_command = {
	.name = "events",
	.operands = "",
	.answers = "What is happening now?",
	.example = "events --type errors,link",
	.options = {
		{ "type", 't', "LIST", "of errors, baseline, traffic, link and sweep" },
		{ "since", 0, "SEQ", "start after this event; 0 for all that are kept" },
		{ "backlog", 'b', NULL, "print the events that are kept, and exit" },
	},
	.run = run,
};
