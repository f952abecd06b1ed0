// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "symptom.h"

#include <inttypes.h>
#include <stdlib.h>

#define DRAINING_CAUSES                                                       \
	(BIT(CAUSE_SWITCH_DOWN) | BIT(CAUSE_PHYSICAL) | BIT(CAUSE_FLAPPING) | \
	 BIT(CAUSE_LINK_DOWN) | BIT(CAUSE_DEGRADED) | BIT(CAUSE_SHAPE) |      \
	 BIT(CAUSE_ROUTING))

struct symptom *symptom_add(struct symptoms *symptoms, enum cause cause,
			    enum severity severity, const struct port *port,
			    const char *action)
{
	struct symptom *f = APPEND(symptoms->list, symptoms->count);

	*f = (struct symptom){ cause, severity, severity, port,
			       .place = place_of(port) };
	f->drains = DRAINING_CAUSES & BIT(cause);
	advise(f, "%s", action);
	return f;
}

void say(struct symptom *f, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buf_vprintf(&f->summary, format, args);
	va_end(args);
}

void say_tally(struct symptom *f, struct tally tally, const char *what)
{
	const char *bound = "";

	if (tally.flags & BIT(FLAG_UNCERTAIN))
		bound = "perhaps ";
	else if (tally.flags & (BIT(FLAG_SATURATED) | BIT(FLAG_CLEARED)))
		bound = "at least ";
	say(f, "%s%" PRIu64 " %s%s", bound, tally.sum, what, plural(tally.sum));
	if (tally.last > f->time)
		f->time = tally.last;
	if (!f->began || tally.first < f->began)
		f->began = tally.first;
}

void advise(struct symptom *f, const char *format, ...)
{
	va_list args;

	buf_clear(&f->action);
	va_start(args, format);
	buf_vprintf(&f->action, format, args);
	va_end(args);
	buf_text(&f->action); /* so that readers need not add the terminator */
}

void doubt_hosts(struct symptom *f, const char *format, ...)
{
	va_list args;

	f->drains = false;
	va_start(args, format);
	buf_vprintf(&f->doubt, format, args);
	va_end(args);
	buf_text(&f->doubt);
}

enum severity severity_of(double amount, double limit)
{
	return amount >= 10 * limit ? CRITICAL :
	       amount >= limit	    ? WARNING :
				      INFO;
}

int worst_first(const void *x, const void *y)
{
	const struct symptom *a = x, *b = y;

	if (a->severity != b->severity)
		return COMPARE(b->severity, a->severity);
	if (a->is_summary != b->is_summary && same_place(a->place, b->place))
		return COMPARE(b->is_summary, a->is_summary);
	if (!a->port || !b->port)
		return COMPARE(!b->port, !a->port);
	/* A dead switch has no routes, and yet comes first. */
	if (a->pairs != b->pairs && a->cause != CAUSE_SWITCH_DOWN &&
	    b->cause != CAUSE_SWITCH_DOWN)
		return COMPARE(b->pairs, a->pairs);
	if (a->cause != b->cause)
		return COMPARE(a->cause, b->cause);
	if (a->weight != b->weight)
		return COMPARE(b->weight, a->weight);
	return port_order(a->port, b->port);
}

static struct buf buf_copy(const struct buf *b)
{
	struct buf copy = { 0 };

	if (b->len)
		buf_printf(&copy, "%.*s", (int)b->len, b->data);
	return copy;
}

struct symptom symptom_copy(const struct symptom *s)
{
	struct symptom copy = *s;

	copy.summary = buf_copy(&s->summary);
	copy.action = buf_copy(&s->action);
	copy.doubt = buf_copy(&s->doubt);
	copy.affected.list = COPY_LIST(&s->affected);
	copy.also_touched.list = COPY_LIST(&s->also_touched);
	return copy;
}

void symptoms_move(struct symptoms *to, struct symptoms *from)
{
	for_each_in(s, from)
		*PUSH(to) = *s;
	free(from->list);
	*from = (struct symptoms){ 0 };
}

void symptoms_free(struct symptoms *symptoms)
{
	for_each_in(f, symptoms) {
		buf_free(&f->summary);
		buf_free(&f->action);
		buf_free(&f->doubt);
		free(f->affected.list);
		free(f->also_touched.list);
	}
	free(symptoms->list);
}

bool add_touched(struct nodes *nodes, const struct symptom *s)
{
	size_t first = nodes->count;
	bool has_host = false;

	if (s->port) {
		*PUSH(nodes) = s->port->node;
		for_each_port(port, s->port->node)
			if ((port == s->port || !s->port->num) &&
			    port_is_cabled(port) && !s->touches_only_listed)
				*PUSH(nodes) = port->peer->node;
	}
	for_each_in(node, &s->also_touched)
		*PUSH(nodes) = *node;
	for (size_t i = first; i < nodes->count; i++)
		has_host |= is_adapter(nodes->list[i]);
	return has_host;
}

char *summary_sentence(const struct symptom *s)
{
	char *text = format("%.*s.", (int)s->summary.len, s->summary.data);

	/* A summary starts with a word of ours, or with a name in quotes. */
	if (*text >= 'a' && *text <= 'z')
		*text = (char)(*text - 'a' + 'A');
	return text;
}
