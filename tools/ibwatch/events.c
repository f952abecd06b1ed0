// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <inttypes.h>

#include "command.h"
#include "tools/client/health.h"

struct printer {
	const struct call *call;
	unsigned int types; /* a set of event types, or 0 for the default */
	uint64_t since;
	struct json_reader reader;
};

static void add_end(struct buf *line, const char *lead, struct end end)
{
	if (end.name)
		buf_printf(line, "%s%s", lead, end_text(end).s);
}

static void describe_link(struct buf *line, const struct event *event)
{
	const struct rate_check *v = &event->rate_check;

	buf_printf(line, ": %s", link_change_names[event->change]);
	if (v->rate.width || v->rate.speed)
		buf_printf(line, ", %s", rate_text(v->rate).s);
	add_end(line, ", was on ", event->was);
	if (v->reason)
		buf_printf(line, ", could be %s (%s)",
			   rate_parts(v->could_be).s, reason_names[v->reason]);
}

static void describe_phy(struct buf *line, const struct event *event)
{
	const char *separator = ": ";

	for (int ber = 0; ber < N_BERS; ber++) {
		if (isnan(event->ber[ber]))
			continue;
		buf_printf(line, "%s%s bit error rate %.2g (limit %.0e)",
			   separator, ber_names[ber], event->ber[ber],
			   event->ber_limit[ber]);
		separator = ", ";
	}
	if (event->down_code)
		buf_printf(line, "%swent down: %s", separator,
			   down_text(event->down_code).s);
}

static void describe(struct buf *line, const struct event *event)
{
	add_end(line, "", event->port);
	add_end(line, " to ", event->peer);
	if (event->type == EVENT_LINK) {
		describe_link(line, event);
	} else if (event->type == EVENT_PHY) {
		describe_phy(line, event);
	} else if (event->type == EVENT_SWEEP) {
		buf_printf(line,
			   "number %" PRIu64 ": %" PRIu64
			   " ports read, %" PRIu64 " missing",
			   event->number, event->ports, event->ports_missing);
	} else if (event->type != EVENT_GAP) {
		buf_str(line, ": ");
		add_amounts(line, event->amount, ALL_COUNTERS);
		add_flag_tags(line, event->flags);
	} else if (event->lost && event->lost != UNKNOWN_LOSS) {
		buf_printf(line, "%" PRIu64 " events missed", event->lost);
	} else {
		buf_str(line, "an unknown number of events missed");
	}
}

/* The collector applies these filters itself, but a dump does not. */
static bool is_wanted(const struct printer *p, const struct event *event)
{
	if (event->type == EVENT_GAP)
		return true;
	return event->type != EVENT_OTHER &&
	       (end_is_chosen(p->call, event->port) ||
		end_is_chosen(p->call, event->peer)) &&
	       (!event->seq || event->seq > p->since) &&
	       (!p->types || (p->types & BIT(event->type)));
}

static void print_event(const struct event *event, void *context)
{
	const struct printer *p = context;
	struct buf line = { 0 };

	if (!is_wanted(p, event))
		return;
	if (p->call->json) {
		event_write(&line, event);
		fputs(buf_text(&line), stdout);
	} else {
		buf_printf(&line, "%s %-9s", time_text(event->time).s,
			   event_names[event->type]);
		describe(&line, event);
		puts(buf_text(&line));
	}
	buf_free(&line);
}

static bool print(const char *record, void *context)
{
	struct printer *p = context;
	struct event event;

	if (!event_read(&p->reader, record, &event))
		return false;
	print_event(&event, p);
	return true;
}

static unsigned int read_types(const struct call *call)
{
	unsigned int types = 0;
	char *list, *word;
	size_t at = 0;

	while ((list = option_next(call, "type", &at))) {
		while ((word = strsep(&list, ","))) {
			int type = find_word(event_names, N_SUBSCRIBABLE,
					     text_trim(word));

			if (type < 0)
				die("\"%s\" is not errors, baseline, traffic, "
				    "link, phy or sweep",
				    word);
			types |= BIT(type);
		}
	}
	return types;
}

static json_t *subscription(const struct printer *p)
{
	json_t *types = p->types ? json_array() : NULL;

	for (unsigned int type = 0; type < N_SUBSCRIBABLE; type++)
		if (p->types & BIT(type))
			json_array_append_new(types,
					      json_string(event_names[type]));
	return json_pack("{ss so? sI}", "op", "subscribe", "types", types,
			 "since", (json_int_t)p->since);
}

static _Noreturn void follow(struct client *client, struct printer *p)
{
	for (;;) {
		const char *event = client_next(client, 0);

		if (!event && !client->fault.text[0] && !fflush(stdout))
			event = client_next(client, -1);
		if (ferror(stdout))
			die("cannot write the output");
		if (client->fault.text[0])
			die("%s", client->fault.text);
		if (event)
			print(event, p);
	}
}

static int print_live(struct call *call, struct printer p)
{
	bool once = option(call, "backlog") || option(call, "from");
	struct client *client = need_client(call);
	struct status *status = client_status(client);
	struct fault why;

	if (call->n_operands)
		need_snapshot(call,
			      &(struct query){ call->operands, call->n_operands,
					       .counters = "none" });
	if (status && is_stale(status) && !counters_are_current(status, &why))
		note("%s", why.text);
	status_free(status);
	if (option(call, "since"))
		p.since = whole_number("--since", option(call, "since"),
				       INT64_MAX);
	else if (!once)
		p.since = client->hello.seq;
	if (!once && p.since > client->hello.seq)
		die("this run of the collector has had only %" PRIu64 " events",
		    client->hello.seq);
	if (!client_ask(client, subscription(&p), print, &p))
		die("%s", client->fault.text);
	if (!once)
		follow(client, &p);
	json_reader_free(&p.reader);
	return EXIT_FINE;
}

static int run(struct call *call)
{
	struct printer p = { call, .types = read_types(call) };
	const char *since = option(call, "since");

	if (!option(call, "db") && !option(call, "until") &&
	    !(since && parse_time(since, 0, &(int64_t){ 0 })))
		return print_live(call, p);
	/* A history has no sweeps, so the backlog behind it should show none. */
	p.types = p.types ? p.types : NUMBERED_EVENTS & ~BIT(EVENT_SWEEP);
	return read_history(call, print_event, &p, true) ? EXIT_FINE :
							   EXIT_UNKNOWN;
}

const struct command events_command = {
	.name = "events",
	.operands = "[NODE...]",
	.max_operands = ANY_NUMBER,
	.answers = "What is happening now, or happened then?",
	.example = "events --type errors,link",
	.options = {
		{ "type", 't', "LIST", "of errors, baseline, traffic, link, phy and sweep" },
		{ "since", 0, "WHEN", "print the past from then; or start after this seq" },
		{ "until", 0, "WHEN", "print the past until then" },
		{ "db", 0, "FILE", "print the past, with the history that ibwatchd keeps" },
		{ "backlog", 'b', NULL, "print the events that are kept, and exit" },
	},
	.run = run,
};
