/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* All that is wrong with one cable, module or switch. It points into its judgement. */
#ifndef IBWATCH_FINDING_H
#define IBWATCH_FINDING_H

#include "symptom.h"
#include "tools/survey/impact.h"

/* A mark, or else a new serial. */
struct repair {
	int64_t time;
	const struct mark *mark;
	const struct port *port; /* that told of it first */
	bool is_module; /* and no whole cable */
	char serial[MODULE_TEXT_SIZE], old_serial[MODULE_TEXT_SIZE];
};

struct repairs {
	struct repair *list; /* oldest first */
	size_t count;
};

struct finding {
	struct place place;
	struct finding_id id;
	struct incident *incident; /* or NULL */
	enum part part; /* to act on next */
	/* The next step of a repair, or none; and the port at which it is done, or NULL. */
	enum work work;
	const struct port *work_at;
	struct symptoms symptoms; /* worst first */
	const struct symptom *worst_for_host;
	int64_t opened;
	/* Since when it has called for its hosts to be drained, or 0. */
	int64_t drains_since;
	bool drain; /* it does, and drain_limit has spared none of them */
	const char *doubt; /* of any of its symptoms, or NULL */
	struct nodes nodes; /* that it touches */
	struct texts hosts; /* the names of those among them */
	const struct mark *mark; /* or NULL */
	struct repairs repairs;
	bool has_pull; /* it is about a cable */
	enum pull pull;
	struct texts
		drain_first; /* the hosts that pulling it takes a rail from */
	bool knows_cable;
	struct module_label cable; /* what to fetch */
	const char *location[2]; /* of its port and of that one's peer; or NULL */
};

struct findings {
	struct finding *list; /* worst first */
	size_t count;
	/* Each place that has a symptom, in order. */
	struct {
		struct placed_finding {
			struct place place;
			const struct finding *finding;
		} * list;
		size_t count;
	} index;
};

/* Sorts the symptoms, and makes a finding of each cable's, module's or switch's. */
struct findings group_symptoms(struct symptoms *symptoms,
			       const struct incidents *incidents);
void findings_free(struct findings *findings);

/* The finding that has the symptoms of a place, or NULL. */
const struct finding *finding_at(const struct findings *findings,
				 struct place place);

static inline bool is_marked(const struct finding *f, enum mark_kind kind)
{
	return f->mark && f->mark->kind == kind;
}

static inline const struct port *peer_of(const struct port *port)
{
	return port && port_is_cabled(port) ? port->peer : NULL;
}

/* The two ends that a symptom names. A host has port 0, like a switch, and no peer. */
static inline struct end subject_of(const struct symptom *s, int end)
{
	struct end host = { 0 };

	if (!s->host)
		return port_end(end ? peer_of(s->port) : s->port);
	if (!end)
		host = port_end(s->host->ports);
	host.num = 0;
	return host;
}

/* Where the plan has one of its two ports, or "". */
static inline const char *location_of(const struct finding *f,
				      const struct port *port)
{
	const char *location = f->location[port != f->symptoms.list->port];

	return location ? location : "";
}

/*
 * A finding as it reads for the whole fabric, or for someone who asks about its
 * host, to whom a host that is off or in maintenance is no small matter.
 */
struct view {
	const struct finding *finding;
	bool is_for_host;
};

static inline const struct symptom *lead_of(struct view v)
{
	return v.is_for_host ? v.finding->worst_for_host :
			       v.finding->symptoms.list;
}

static inline enum severity severity_in(struct view v, const struct symptom *s)
{
	return v.is_for_host ? s->for_its_host : s->severity;
}

static inline enum severity severity_of_view(struct view v)
{
	return severity_in(v, lead_of(v));
}

#endif
