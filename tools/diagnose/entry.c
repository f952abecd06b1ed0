// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "entry.h"

#include <inttypes.h>
#include <stdlib.h>

#include "identity.h"
#include "marked.h"
#include "tools/plan/layout.h"

#define PORTS_TO_NAME 8

/* FNV-1a, so that every program gives a place the same id. */
struct finding_id id_of_place(struct place p)
{
	uint64_t hash = 0xcbf29ce484222325;
	struct finding_id id;

	for (int end = 0; end < 2; end++) {
		for (int shift = 0; shift < 64; shift += 8)
			hash = (hash ^ (p.guid[end] >> shift & 255)) *
			       0x100000001b3;
		hash = (hash ^ p.num[end]) * 0x100000001b3;
	}
	sprintf(id.s, "f%015" PRIx64, hash >> 4);
	return id;
}

enum severity record_severity(const json_t *record)
{
	int severity = FIND_WORD(severity_names, get_text(record, "severity"));

	return severity < 0 ? INFO : (enum severity)severity;
}

bool record_is_marked(const json_t *record, enum mark_kind kind)
{
	return !strcmp(get_text(json_object_get(record, "mark"), "kind"),
		       mark_names[kind]);
}

static const struct port *peer_of(const struct finding *f)
{
	return port_is_cabled(f->port) ? f->port->peer : NULL;
}

/* The summary as a sentence. */
static void add_sentence(struct buf *b, const struct finding *f)
{
	const char *text = f->summary.data;

	buf_str(b, *text == 't' ? "T" : "");
	buf_str(b, text + (*text == 't'));
	buf_str(b, ".");
}

static json_t *sentence(const struct finding *f)
{
	struct buf b = { 0 };
	json_t *text;

	add_sentence(&b, f);
	text = json_string(buf_text(&b));
	buf_free(&b);
	return text;
}

static void add_evidence(struct buf *b, const struct finding *f, bool lesser)
{
	/* An admin needs each host that is cut off, but not each bystander. */
	size_t shown = f->cause == CAUSE_SWITCH_DOWN ? SIZE_MAX : PORTS_TO_NAME;

	buf_str(b, "  ");
	if (lesser)
		buf_printf(b, "Also %s: ", cause_names[f->cause]);
	add_sentence(b, f);
	buf_str(b, "\n");
	for (size_t i = 0; i < f->n_affected && i < shown; i++)
		buf_printf(b, "    %s\n", port_text(f->affected[i]).s);
	if (f->n_affected > shown)
		buf_printf(b, "    and %zu more\n", f->n_affected - shown);
}

static void add_mark(struct buf *b, const struct mark *m)
{
	buf_printf(b, "  Marked %s by %s at %s", mark_names[m->kind], m->who,
		   time_text(m->time).s);
	if (m->until)
		buf_printf(b, ", until %s", time_text(m->until).s);
	buf_printf(b, "%s%s\n", *m->message ? ": " : "", m->message);
}

/* What to fetch. The module at the finding's own end comes first. */
static const struct module_label *spare_of(const struct evidence *e,
					   const struct finding *f)
{
	const struct module_label *label = label_at(e, f->port);

	return label || !peer_of(f) ? label : label_at(e, peer_of(f));
}

static void add_whereabouts(struct buf *b, const struct evidence *e,
			    const struct finding *f)
{
	const struct port *ends[] = { f->port, peer_of(f) };

	for (int end = 0; end < 2; end++)
		if (ends[end] && *panel_label(ends[end]).s)
			buf_printf(b, "  On the front panel, %s is %s.\n",
				   port_text(ends[end]).s,
				   panel_label(ends[end]).s);
	if (f->pairs_unit)
		buf_printf(b,
			   "  %" PRIu64 " of the fabric's %" PRIu64
			   " %s are routed across it.\n",
			   f->pairs, f->all_pairs, f->pairs_unit);
	if (spare_of(e, f))
		buf_printf(b, "  Cable: %s.\n", label_text(spare_of(e, f)).s);
}

static void add_cable_members(json_t *record, const struct evidence *e,
			      const struct findings *group)
{
	const struct finding *f = group->list;
	const struct module_label *l = spare_of(e, f);

	if (*panel_label(f->port).s)
		json_object_set_new(record, "label",
				    json_string(panel_label(f->port).s));
	if (peer_of(f) && *panel_label(peer_of(f)).s)
		json_object_set_new(record, "peer_label",
				    json_string(panel_label(peer_of(f)).s));
	if (f->pairs_unit)
		json_object_set_new(record, "pairs",
				    json_integer((json_int_t)f->pairs));
	if (l)
		json_object_set_new(
			record, "cable",
			json_pack("{ss ss ss ss so}", "vendor", l->vendor,
				  "part", l->part, "serial", l->serial,
				  "technology", medium_names[l->medium],
				  "length",
				  isnan(l->length) ?
					  json_null() :
					  json_real(round(10.0 * l->length) /
						    10)));
	for_each_finding(g, group) {
		if (g->down_code)
			json_object_set_new(
				record, "down_reason",
				json_string(down_text(g->down_code).s));
		if (g->planned_peer && g->port == f->port)
			json_object_set_new(record, "planned_peer",
					    planned_port_json(g->planned_peer));
	}
}

static json_t *text_json(const struct evidence *e, const struct findings *group)
{
	struct finding *f = group->list;
	struct buf b = { 0 };
	json_t *text;

	if (f->port->num)
		buf_printf(&b, "%s to %s\n", port_text(f->port).s,
			   port_text(peer_of(f)).s);
	else
		buf_printf(&b, "switch \"%s\" (0x%016" PRIx64 ")\n",
			   f->port->node->name, f->port->node->info.guid);
	for_each_finding(g, group)
		add_evidence(&b, g, g != f);
	add_whereabouts(&b, e, f);
	if (f->mark)
		add_mark(&b, f->mark);
	buf_printf(&b, "  -> %s\n", buf_text(&f->action));
	text = json_string(buf_text(&b));
	buf_free(&b);
	return text;
}

/* It stays as it was, unless mere information has given way to something else. */
static int64_t opened(const struct evidence *e, const struct finding *f,
		      const char *id)
{
	const json_t *was = json_object_get(
		json_object_get(e->memory->findings, id), "record");
	int64_t time = get_ms(was, "opened"), now = e->snapshot->now;

	if (time && time <= now && time <= e->until &&
	    (record_severity(was) > INFO ||
	     record_is_marked(was, MAINTENANCE) ||
	     !strcmp(get_text(was, "cause"), cause_names[f->cause])))
		return time;
	return f->began ? f->began : now;
}

static json_t *wording(const struct evidence *e, const struct findings *group,
		       bool drain)
{
	json_t *affected = json_array(), *also = json_array(), *json;
	struct finding *f = group->list;
	struct finding_id id = id_of_place(place_of(f->port));

	for_each_finding(g, group) {
		for (size_t i = 0; i < g->n_affected; i++)
			json_array_append_new(affected,
					      port_json(g->affected[i]));
		if (g != f)
			json_array_append_new(
				also, json_pack("{ss ss so}", "severity",
						severity_names[g->severity],
						"cause", cause_names[g->cause],
						"summary", sentence(g)));
	}
	json = json_pack("{s{ss ss ss so so so ss so so so ss so sb so so} so}",
			 "record", "type", "finding", "severity",
			 severity_names[f->severity], "cause",
			 cause_names[f->cause], "port", port_json(f->port),
			 "peer", port_json(peer_of(f)), "summary", sentence(f),
			 "action", buf_text(&f->action), "time",
			 time_json(f->time), "affected", affected, "also", also,
			 "id", id.s, "opened", time_json(opened(e, f, id.s)),
			 "drain", drain, "mark",
			 f->mark ? mark_json(f->mark) : json_null(), "repairs",
			 repairs_json(e, f->port), "text", text_json(e, group));
	add_cable_members(json_object_get(json, "record"), e, group);
	return json;
}

static bool touch(json_t *nodes, const struct node *node)
{
	json_array_append_new(nodes, guid_json(node->info.guid));
	return is_adapter(node);
}

/* Returns whether a host is among them. */
static bool list_touched(json_t *nodes, const struct finding *f)
{
	bool host = touch(nodes, f->port->node);

	if (f->port->num)
		return (peer_of(f) && touch(nodes, peer_of(f)->node)) || host;
	for (size_t i = 0; i <= f->n_behind; i++) {
		struct node *node = i ? f->behind[i - 1] : f->port->node;

		for_each_port(port, node)
			if (port_is_cabled(port))
				host |= touch(nodes, port->peer->node);
	}
	return host;
}

json_t *entry_json(const struct evidence *e, struct findings *group)
{
	json_t *nodes = json_array(), *entry;
	bool touches_host = list_touched(nodes, group->list);
	bool drain = false, differs = false;
	const struct mark *mark;

	mark_if_known(e, group);
	mark = group->list->mark;
	for_each_finding(f, group)
		touches_host |= f->lacking && touch(nodes, f->lacking);
	for_each_finding(f, group) {
		drain |= touches_host && f->for_its_host > INFO &&
			 (DRAINING_CAUSES & BIT(f->cause));
		differs |= f->for_its_host != f->severity;
	}
	entry = must(wording(e, group, drain));
	json_object_set_new(entry, "nodes", nodes);
	if (!differs)
		return entry;
	for_each_finding(f, group) {
		f->severity = f->for_its_host;
		f->mark = mark;
	}
	SORT(group->list, group->count, worst_first);
	json_object_set_new(entry, "asked", wording(e, group, drain));
	return entry;
}
