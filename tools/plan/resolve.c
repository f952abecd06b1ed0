// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "resolve.h"

#include <ctype.h>
#include <inttypes.h>

#include "hash_table.h"
#include "text.h"
#include "tools/util/panel.h"
#include "tools/util/phrases.h"

/* What an end asks for, once its label is understood. */
struct wanted {
	char name[2 * NAME_LIMIT + 2];
	char chip[24]; /* of a director, as its description ends: "/L06/U2" */
	unsigned int num; /* 0 for whichever port the adapter uses */
	bool by_panel, is_adapter;

	struct node *found[2]; /* two of the nodes that fit best */
	int best;
};

static uint64_t make_up_guid(const char *name)
{
	uint64_t hash = HASH_SEED;

	for (; *name; name++)
		hash = hash_bytes(
			hash, &(char){ (char)tolower((unsigned char)*name) },
			1);
	return hash | 0xffULL << 56;
}

/* "cn001 mlx5_2" or "mlx5_2", perhaps with "/1" or ":1" for the port. */
static void want_adapter(struct wanted *w, const struct plan_end *end)
{
	size_t host = strcspn(end->name, " .");
	const char *label = end->label;
	char *mark;

	w->is_adapter = true;
	if (strchr(label, ' ') && !strncasecmp(label, end->name, host))
		sprintf(w->name, "%s", label);
	else if (!strchr(end->name, ' ') && strcasecmp(label, end->name) != 0)
		sprintf(w->name, "%s %s", end->name, label);
	mark = strpbrk(w->name + strcspn(w->name, " "), "/:");
	if (mark && scan_label(mark + 1, "#", &w->num))
		*mark = '\0';
}

static void want(struct wanted *w, const struct plan_end *end)
{
	const char *label = end->label;
	unsigned int n[3];

	w->num = end->num;
	if (end->port_guid)
		sprintf(w->name, "0x%016" PRIx64, end->port_guid);
	else
		sprintf(w->name, "%s", end->name);
	if (!label)
		return;
	if (scan_label(label, " blade # port #/#", n) ||
	    scan_label(label, "port blade # port #/#", n)) {
		sprintf(w->chip, "/L%02u/U%u", n[0] % 100000, n[1] % 100000);
		w->num = n[2] ? n[2] : UINT16_MAX;
	} else if (guess_port_number(label) >= 0) {
		w->by_panel = true;
		w->num = (unsigned int)guess_port_number(label);
	} else if (!end->port_guid) {
		want_adapter(w, end);
	}
}

/* A node that has left gives way to a namesake that is there. */
static void consider(void *context, struct node *node)
{
	struct wanted *w = context;
	int score = 1 + node->present;

	if (!ends_with(node->name, w->chip) || score < w->best)
		return;
	if (score > w->best)
		w->found[0] = w->found[1] = NULL;
	w->best = score;
	if (node != w->found[0])
		w->found[!!w->found[0]] = node;
}

static enum match look_up(const struct resolver *r, struct wanted *w)
{
	return search_name(&(struct search){ &r->names, consider, NULL, w },
			   w->name);
}

/* Whether a label that names no adapter was meant for a port of a switch. */
static bool names_switch(const struct resolver *r, const struct plan_end *end)
{
	struct wanted w = { 0 };

	sprintf(w.name, "%s", end->name);
	look_up(r, &w);
	return w.found[0] && w.found[0]->info.kind == SWITCH;
}

/* A file may lack the ports' GUIDs, and then only the name can tell. */
static void fall_back_to_name(const struct resolver *r,
			      const struct plan_end *end, struct wanted *w)
{
	const struct port *port;

	sprintf(w->name, "%s", end->name);
	look_up(r, w);
	port = node_port(w->found[0], end->num);
	if (!w->found[1] && w->found[0] &&
	    (guid_is_made_up(w->found[0]->info.guid) ||
	     (port && !port->info.guid && port->node->info.kind != SWITCH)))
		return;
	w->found[0] = w->found[1] = NULL;
}

/* What a label means depends on the model, and on whether its ports are split. */
static void fit_label(const struct resolver *r, const char *label,
		      struct wanted *w)
{
	int num = port_number(&w->found[0]->info, label);

	if (num >= 0)
		w->num = (unsigned int)num;
	else if (!r->is_sketch)
		w->num = UINT16_MAX;
}

static bool has_port(const struct resolver *r, const struct plan_end *end,
		     const struct wanted *w)
{
	const struct node *node = w->found[0];
	bool is_understood = w->num && (node || !w->is_adapter);

	if (w->num > UINT8_MAX ||
	    (end->label && !is_understood && names_switch(r, end)))
		return false;
	return !node || r->is_sketch || w->num <= node->info.last_port;
}

static bool fail_as_ambiguous(const struct wanted *w, struct origin at,
			      struct fault *fault)
{
	const struct node *a = w->found[0], *b = w->found[1];

	if (!strcmp(a->name, b->name))
		return fail_at(fault, at,
			       "\"%s\" is ambiguous: 0x%016" PRIx64
			       " and 0x%016" PRIx64
			       " both have that name; give the GUID",
			       w->name, a->info.guid, b->info.guid);
	return fail_at(
		fault, at,
		"\"%s\" is ambiguous: it may be %s or %s; give the whole name or the GUID",
		w->name, node_text(a).s, node_text(b).s);
}

static bool resolve_end(const struct resolver *r, const struct plan_end *end,
			struct origin at, struct resolved *to,
			struct fault *fault)
{
	struct wanted w = { 0 };

	*to = (struct resolved){ { end->guid, .kind = end->kind,
				   .last_port = end->last_port },
				 .port_guid = end->port_guid,
				 .num = end->num,
				 .by_name = !end->guid && !end->port_guid };
	if (end->guid) {
		to->name = format("%s", end->name);
		return true;
	}
	want(&w, end);
	if (look_up(r, &w) == AMBIGUOUS)
		return fail_at(
			fault, at,
			"\"%s\" is ambiguous: hosts of several domains have that name",
			w.name);
	if (!w.found[0] && end->port_guid && r->is_sketch)
		fall_back_to_name(r, end, &w);
	if (w.found[0] && w.found[1])
		return fail_as_ambiguous(&w, at, fault);
	if (w.found[0] && w.by_panel)
		fit_label(r, end->label, &w);
	if (!has_port(r, end, &w))
		return end->label ?
			       fail_at(fault, at, "\"%s\" has no port \"%s\"",
				       end->name, end->label) :
			       fail_at(fault, at, "\"%s\" has no port %u",
				       end->name, end->num);
	to->num = (uint8_t)w.num;
	if (w.found[0]) {
		to->info = w.found[0]->info;
		to->name = format("%s", w.found[0]->name);
		return true;
	}
	to->name = format("%.*s%s", NAME_LIMIT - (int)sizeof(w.chip),
			  to->by_name ? w.name : end->name, w.chip);
	to->info.guid = to->by_name ? make_up_guid(to->name) : end->port_guid;
	if (w.is_adapter)
		to->info.kind = HOST;
	return true;
}

/* The port of an adapter that is cabled as planned, or else at all, or else 1. */
static uint8_t port_in_use(const struct fabric *fabric,
			   const struct resolved *end,
			   const struct resolved *other)
{
	struct node *node = fabric_find(fabric, end->info.guid);
	uint8_t num = 0;

	if (!node)
		return 1;
	for_each_port(port, node) {
		if (!port_is_cabled(port))
			continue;
		if (port->peer->node->info.guid == other->info.guid &&
		    port->peer->num == other->num)
			return port->num;
		num = num ? num : port->num;
	}
	return num ? num : 1;
}

bool resolve_cable(const struct resolver *r, const struct plan_cable *cable,
		   struct resolved ends[2], struct fault *fault)
{
	ends[0] = ends[1] = (struct resolved){ 0 };
	for (int i = 0; i < 2 && cable->ends[i].name; i++)
		if (!resolve_end(r, &cable->ends[i], cable->origin, &ends[i],
				 fault))
			return false;
	for (int i = 0; i < 2; i++)
		if (ends[i].name && !ends[i].num)
			ends[i].num = port_in_use(r->names.fabric, &ends[i],
						  &ends[!i]);
	return true;
}
