// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Which part is at fault, and the one next step. The suspects come in order: what the
 * links share, what the light points to, and then the usual ladder from the cheapest up.
 * The next step is the first that has not been tried.
 */
#include "incidents.h"

#include <math.h>

#include "tools/names/parts.h"

/* A sound fibre with its connectors loses up to 3 dB, and like transmitters differ by as much. */
#define TOO_DIM_DB 4

struct suspect {
	enum work work;
	const struct port *at; /* NULL for the whole link */
	const char *why; /* or NULL */
	bool is_known_bad; /* and still there, whatever was tried before it came */
};

struct inquest {
	const struct evidence *evidence;
	const struct incident *incident, *before; /* either may be NULL */
	const struct port *ends[2]; /* the first has counted the errors */
	enum cause cause;
	struct suspect list[20];
	size_t count;
};

static void suspect(struct inquest *q, enum work work, const struct port *at,
		    const char *why)
{
	q->list[q->count++] = (struct suspect){ work, at, why };
}

static enum medium medium_at(const struct inquest *q, int end)
{
	const struct module_label *label = label_at(q->evidence, q->ends[end]);

	if (label)
		return label->medium;
	return q->ends[end]->phy ? q->ends[end]->phy->module.label.medium :
				   UNKNOWN_MEDIUM;
}

/* Of one end's weakest lane, in dBm. All are NaN if it has not been read since the last repair. */
struct light {
	float sent, got;
	float least_sent, least_got; /* by the module's own limits */
};

static struct light light_at(const struct inquest *q, int end)
{
	const struct port *port = q->ends[end];
	const struct phy *phy = port->phy;

	if (!phy || !port_is_up(port) ||
	    phy->time < last_repair(link_at(q->evidence, port)))
		return (struct light){ NAN, NAN, NAN, NAN };
	return (struct light){ lowest_power(phy->module.tx_power),
			       lowest_power(phy->module.rx_power),
			       phy->module.tx_limits[LOW],
			       phy->module.rx_limits[LOW] };
}

/* A module that gives a limit of 0 has given none. `usual` is what the other end sends. */
static bool is_dim(float dbm, float limit, float usual)
{
	return (limit != 0 && dbm < limit) || usual - dbm >= TOO_DIM_DB;
}

/* Returns whether the light is known, and all of it is normal. */
static bool suspect_by_light(struct inquest *q)
{
	const struct light light[] = { light_at(q, 0), light_at(q, 1) };
	bool is_whole = medium_at(q, 0) ==
			ACTIVE_OPTICAL; /* with its modules */
	size_t before = q->count;
	int dim_ends = 0;

	for (int end = 0; end < 2; end++) {
		const struct light *own = &light[end];

		if (is_dim(own->sent, own->least_sent, light[!end].sent))
			suspect(q, is_whole ? NEW_CABLE : NEW_MODULE,
				q->ends[end],
				"one end sends little light, so its transmitter is probably failing");
		dim_ends += is_dim(own->got, own->least_got, light[!end].sent);
	}
	if (q->count > before)
		return false;
	if (dim_ends == 2)
		suspect(q, NEW_CABLE, NULL,
			"little light arrives in both directions, so the fibre is probably bent or damaged");
	else if (dim_ends && is_whole)
		suspect(q, NEW_CABLE, NULL,
			"little light arrives in one direction, and this fibre cannot be cleaned");
	else if (dim_ends)
		suspect(q, CLEANED, NULL,
			"little light arrives in one direction, so a connector is probably dirty");
	return !dim_ends && !isnan(light[0].got) && !isnan(light[1].got);
}

static const struct port *end_on(const struct inquest *q, enum node_kind kind)
{
	return q->ends[q->ends[0]->node->info.kind != kind];
}

/* The end whose module other links of the incident share. */
static const struct port *shared_module(const struct inquest *q)
{
	const struct mates mates = module_mates(q->ends[0]);

	for (size_t i = 0; i < mates.count; i++)
		if (has_place(&q->incident->links, place_of(mates.list[i])))
			return q->ends[0];
	return q->ends[1];
}

static void suspect_shared(struct inquest *q, const struct symptom *lead)
{
	const char *one_module = "links that share it have failed together";
	bool has_one_adapter = lead->host &&
			       q->evidence->hosts[lead->host->index] ==
				       lead->host;

	switch (q->incident ? q->incident->shared : NO_PART) {
	case PART_SWITCH:
		suspect(q, NEW_SWITCH, lead->port,
			"cables rarely fail together, so it is probably at fault; first rule out its power, its fans and anyone's hands at its ports");
		break;
	case PART_HOST:
		suspect(q, has_one_adapter ? NEW_ADAPTER : NO_WORK,
			end_on(q, HOST),
			"cables rarely fail together, so it is probably at fault");
		break;
	case PART_MODULE:
		suspect(q, RESEATED, shared_module(q), one_module);
		suspect(q, NEW_MODULE, shared_module(q), one_module);
		break;
	default:
		break;
	}
}

static void suspect_for_sure(struct inquest *q, enum work work,
			     const struct port *at, const char *why)
{
	q->list[q->count++] = (struct suspect){ work, at, why, true };
}

/* Whether an earlier fault ended when this serial or port was given up. */
static bool was_found_bad(const struct inquest *q, const char *name)
{
	for_each_in(one, q->evidence->incidents)
		if (*name && bad_part_of(one) &&
		    texts_have(&bad_part_of(one)->left, name))
			return true;
	return false;
}

static void suspect_known_parts(struct inquest *q, const struct port *end)
{
	const struct module_label *label = label_at(q->evidence, end);
	char *port = port_name(end->node->info.guid, end->num);

	if (label && was_found_bad(q, label->serial))
		suspect_for_sure(q,
				 label->medium == TRANSCEIVER ? NEW_MODULE :
								NEW_CABLE,
				 end, "it has failed in two places");
	if (was_found_bad(q, port))
		suspect_for_sure(q, NEW_PORT, end,
				 "this is the second link to fail in it");
	free(port);
}

static void list_suspects(struct inquest *q, const struct symptom *lead)
{
	bool has_modules = medium_at(q, 0) == TRANSCEIVER,
	     is_trunk = end_on(q, HOST)->node->info.kind != HOST;
	bool has_normal_light;

	suspect_shared(q, lead);
	suspect_known_parts(q, q->ends[0]);
	suspect_known_parts(q, q->ends[1]);
	has_normal_light = suspect_by_light(q);
	if (has_normal_light && has_modules && q->cause == CAUSE_PHYSICAL) {
		suspect(q, CLEANED, q->ends[0],
			"the light is normal, so the module that counts the errors is probably loose or bad");
		suspect(q, NEW_MODULE, q->ends[0], NULL);
	}
	suspect(q, has_modules ? CLEANED : RESEATED, NULL, NULL);
	suspect(q, NEW_CABLE, NULL, NULL);
	suspect(q, NEW_PORT, end_on(q, SWITCH), NULL);
	suspect(q, is_trunk ? NEW_PORT : NEW_ADAPTER, end_on(q, SWITCH)->peer,
		NULL);
	suspect(q, NEW_SWITCH, end_on(q, SWITCH), NULL);
}

/* Whether a step has done all that this work would. Each unplugs the cable, and so reseats it. */
static bool has_covered(const struct inquest *q, const struct repair_step *step,
			const struct suspect *s)
{
	unsigned int done = step->included | BIT(step->did.work);
	bool is_there = !s->at || step->did.node == s->at->node->info.guid ||
			!step->did.node;

	switch (s->work) {
	case NO_WORK:
	case RESEATED:
		return true;
	case CLEANED:
		return done & (BIT(CLEANED) | BIT(NEW_CABLE) | BIT(NEW_MODULE));
	case NEW_MODULE:
		return (done & BIT(NEW_CABLE)) ||
		       ((done & BIT(NEW_MODULE)) && is_there);
	case NEW_PORT:
		return (done & BIT(NEW_PORT)) &&
		       (is_there || end_on(q, HOST)->node->info.kind == HOST);
	default:
		return done & BIT(s->work);
	}
}

static size_t times_tried(const struct inquest *q, const struct suspect *s)
{
	const struct incident *both[] = { q->incident, q->before };
	size_t n = 0;

	if (s->is_known_bad)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(both); i++)
		for (size_t k = 0; both[i] && k < both[i]->steps.count; k++)
			n += both[i]->steps.list[k].failed &&
			     has_covered(q, &both[i]->steps.list[k], s);
	return n;
}

/* When all have been tried it starts again, since a new part can be bad too. */
static const struct suspect *least_tried(const struct inquest *q)
{
	const struct suspect *best = q->list;

	for (const struct suspect *s = q->list; s < q->list + q->count; s++)
		if (times_tried(q, s) < times_tried(q, best))
			best = s;
	return best;
}

static const struct repair_step *last_failure(const struct inquest *q)
{
	const struct incident *one =
		q->incident && count_failures(q->incident) ? q->incident :
							     q->before;

	for (size_t n = one ? one->steps.count : 0; n--;)
		if (one->steps.list[n].failed)
			return &one->steps.list[n];
	return NULL;
}

static void word_work(struct buf *b, const struct inquest *q,
		      const struct suspect *s)
{
	const struct node *device = (s->at ? s->at : q->ends[0])->node;

	switch (s->work) {
	case RESEATED:
		if (s->at)
			buf_printf(b, "Reseat the module in %s",
				   port_text(s->at).s);
		else
			buf_printf(b, "Reseat the cable at both ends%s",
				   medium_at(q, 0) ?
					   "" :
					   ", and clean it if it is a fibre");
		break;
	case CLEANED:
		if (s->at)
			buf_printf(
				b,
				"Reseat the module in %s, and clean the fibre at both ends",
				port_text(s->at).s);
		else
			buf_str(b,
				"Clean the fibre and reseat it at both ends");
		break;
	case NEW_CABLE:
		buf_printf(b, "Replace the cable%s",
			   medium_at(q, 0) == TRANSCEIVER ?
				   " with both of its modules" :
				   "");
		break;
	case NEW_MODULE:
		buf_printf(b, "Replace the module in %s", port_text(s->at).s);
		break;
	case NEW_PORT:
		buf_printf(b,
			   "Move the cable from %s to another port of a switch",
			   port_text(s->at).s);
		break;
	case NEW_ADAPTER:
		buf_printf(b, "Replace the adapter %s", node_text(device).s);
		break;
	case NEW_SWITCH:
		buf_printf(b, "Replace the switch %s", node_text(device).s);
		break;
	default:
		buf_str(b, "Check the host's power, cooling and PCIe slots");
	}
}

static void word_reason(struct buf *b, const struct suspect *s,
			const struct repair_step *failure)
{
	static const char *const failures[N_WORKS] = {
		[NO_WORK] = "the last repair did not help",
		[RESEATED] = "reseating did not help",
		[CLEANED] = "cleaning and reseating did not help",
		[NEW_CABLE] = "the fault has outlived a new cable",
		[NEW_MODULE] = "the fault has outlived a new module",
		[NEW_PORT] = "the fault has followed the link to another port",
		[NEW_ADAPTER] = "the fault has outlived a new adapter",
		[NEW_SWITCH] = "the fault has outlived a new switch",
	};

	if (s->why)
		buf_printf(b, ", since %s", s->why);
	else if (failure)
		buf_printf(b, ", since %s; it is probably at fault",
			   failures[failure->did.work]);
	else
		buf_str(b, "; that is the quickest thing to try");
	buf_str(b, ".");
}

static void advise_on_inner_link(struct finding *f, const struct port *port,
				 struct buf *action)
{
	switch (inner_link_at(port)) {
	case A_CABLE:
		break;
	case TO_AGGREGATION_NODE:
		buf_str(action,
			"There is no cable; this is the aggregation node inside the switch.");
		break;
	case DIRECTOR_BACKPLANE:
		f->part = PART_MODULE;
		buf_printf(
			action,
			"Reseat the director's %s or its %s, and replace the one that the fault follows. There is no cable between them.",
			director_module(port->node).s,
			director_module(port->peer->node).s);
		break;
	case MANAGEMENT_RING:
		f->part = PART_SWITCH;
		buf_str(action,
			"Report the switch to its vendor. There is no cable: this link joins its chips for management, and no job crosses it.");
	}
}

static void find_next_step(struct inquest *q, struct finding *f,
			   const struct symptom *lead, struct buf *action)
{
	const struct suspect *next;

	list_suspects(q, lead);
	next = least_tried(q);
	f->work = next->work;
	f->work_at = next->at;
	f->part = next->work == NO_WORK		    ? PART_HOST :
		  next->at && next->work <= CLEANED ? PART_MODULE :
						      part_of_work(next->work);
	if (f->part == PART_MODULE && label_at(q->evidence, next->at))
		f->cable = *label_at(q->evidence, next->at);
	/* A link that is down or slow has first words of its own. */
	if (lead->is_state && !next->why && !last_failure(q))
		return;
	word_work(action, q, next);
	word_reason(action, next, last_failure(q));
	if (q->incident && q->incident->shared && !next->why)
		buf_str(action, " Do the like for each of its links.");
}

static bool calls_for_repair(const struct symptom *s)
{
	return s->blames_cable && s->severity > INFO;
}

/* The first symptom that is about a link of its own; or else the first of the incident's links. */
static const struct port *link_to_repair(const struct finding *f)
{
	for_each_in(s, &f->symptoms)
		if (calls_for_repair(s) && peer_of(s->port))
			return s->port;
	for_each_in(s, &f->symptoms)
		if (calls_for_repair(s) && s->affected.count &&
		    peer_of(s->affected.list[0]))
			return s->affected.list[0];
	return NULL;
}

void advise_on(const struct evidence *e, const struct incidents *all,
	       struct finding *f)
{
	const struct symptom *lead = f->symptoms.list;
	const struct port *port = link_to_repair(f);
	struct buf action = { 0 };

	f->part = lead->part || !(lead->blames_cable || lead->moves_cable) ?
			  lead->part :
			  PART_CABLE;
	if (peer_of(lead->port) && inner_link_at(lead->port) &&
	    (f->part || port ||
	     inner_link_at(lead->port) == TO_AGGREGATION_NODE)) {
		f->part = NO_PART;
		advise_on_inner_link(f, lead->port, &action);
	} else if (port) {
		struct inquest q = { e, f->incident,
				     .ends = { port, port->peer },
				     lead->cause };

		if (f->incident)
			q.before = incident_before(all, f->incident);
		/* What was tried for a fault that was mended tells nothing of this one. */
		if (q.before && cure_of(q.before))
			q.before = NULL;
		find_next_step(&q, f, lead, &action);
	}
	for_each_in(s, &f->symptoms)
		if (action.len &&
		    (calls_for_repair(s) ||
		     (s == lead && (!port || s->cause >= CAUSE_MODULE))))
			advise(s, "%s", buf_text(&action));
	buf_free(&action);
	if (!f->incident || f->incident->closed)
		return;
	f->incident->part = f->part;
	if (port)
		f->incident->advised = (struct task){
			f->work, f->work_at ? f->work_at->node->info.guid : 0
		};
}
