// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "report.h"

static json_t *step_json(const struct repair_step *s)
{
	return json_pack("{so ss? so so ss? ss? so so}", "time",
			 time_json(s->time), "did", work_names[s->did.work],
			 "left", texts_json(&s->left), "came",
			 texts_json(&s->came), "who", s->who, "message",
			 s->message, "proven", time_json(s->proven), "failed",
			 time_json(s->failed));
}

static json_t *steps_json(const struct incident *one)
{
	json_t *list = json_array();

	for_each_in(step, &one->steps)
		json_array_append_new(list, step_json(step));
	return list;
}

void set_incident_members(json_t *record, const struct incident *one)
{
	json_object_set_new(
		record, "state",
		text_json(one ? incident_state_names[state_of(one)] : NULL));
	json_object_set_new(record, "steps",
			    one ? steps_json(one) : json_array());
	if (!one || !one->closed)
		return;
	json_object_set_new(record, "closed", time_json(one->closed));
	json_object_set_new(record, "outcome",
			    text_json(outcome_names[one->outcome]));
}

json_t *collector_json(const struct incident *one)
{
	return watching_json(one->id.s, one->worst.severity,
			     json_string(one->worst.summary),
			     "Run \"ibwatch status\" on the collector's host.",
			     one->opened);
}

/* The steps once more, each in the shape of a mark. */
static json_t *repairs_json(const struct incident *one)
{
	json_t *list = json_array();

	for_each_in(s, &one->steps) {
		json_t *message =
			s->message || !s->came.count || !s->left.count ?
				json_string(s->message ? s->message : "") :
				json_sprintf("%s%s in place of %s",
					     s->did.work <= NEW_MODULE ?
						     "serial " :
						     "",
					     s->came.list[0], s->left.list[0]);

		json_array_append_new(
			list,
			json_pack("{so ss so sn ss so}", "id",
				  s->mark ? json_integer(s->mark) : json_null(),
				  "kind", mark_names[REPAIRED], "time",
				  time_json(s->time), "until", "who",
				  s->who ? s->who : "ibwatch", "message",
				  message));
	}
	return list;
}

json_t *incident_json(const struct incident *one)
{
	const struct description *d = &one->worst;

	return json_pack(
		"{ss ss so so ss ss? ss? so so ss ss ss? ss? so so so so sf}",
		"type", "incident", "id", one->id.s, "opened",
		time_json(one->opened), "closed", time_json(one->closed),
		"state", incident_state_names[state_of(one)], "outcome",
		outcome_names[one->outcome], "part", part_names[one->part],
		"port", end_json(d->port), "peer", end_json(d->peer), "cause",
		cause_names[d->cause], "severity", severity_names[d->severity],
		"summary", d->summary, "readings", d->readings, "hosts",
		texts_json(&d->hosts), "cable",
		*d->cable.part || *d->cable.serial ? label_json(&d->cable) :
						     json_null(),
		"steps", steps_json(one), "repairs", repairs_json(one),
		"host_hours", (double)one->drained_ms / HOUR_MS);
}

static void print_parts(FILE *out, const char *what, const struct texts *parts)
{
	for_each_in(part, parts)
		fprintf(out, "%s%s", part == parts->list ? what : " and ",
			*part);
}

void print_step(FILE *out, const struct repair_step *s)
{
	static const char *const deeds[N_WORKS] = {
		[NO_WORK] = "Repaired",
		[RESEATED] = "Reseated",
		[CLEANED] = "Cleaned",
		[NEW_CABLE] = "New cable",
		[NEW_MODULE] = "New module",
		[NEW_PORT] = "Moved to another port",
		[NEW_ADAPTER] = "New adapter",
		[NEW_SWITCH] = "New switch",
	};

	fprintf(out, "  %s at %s", deeds[s->did.work], time_text(s->time).s);
	print_parts(out, ", with ", &s->came);
	print_parts(out, " in place of ", &s->left);
	if (s->failed)
		fprintf(out, "; the fault was back at %s",
			time_text(s->failed).s);
	fputs(".\n", out);
}
