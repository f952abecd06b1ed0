// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "finding_record.h"

static unsigned int warning_of(const json_t *symptom)
{
	enum cause cause = cause_named(get_text(symptom, "cause"));

	return severity_named(get_text(symptom, "severity")) > INFO ?
		       BIT(cause) :
		       0;
}

static const char *cable_text(const json_t *json, const char *key)
{
	return json_string_value(
		json_object_get(json_object_get(json, "cable"), key));
}

struct finding_record read_finding(const json_t *json)
{
	const json_t *also = json_object_get(json, "also");
	const char *mark = get_text(json_object_get(json, "mark"), "kind");
	struct finding_record r = {
		.json = json,
		.id = get_text(json, "id"),
		.summary = get_text(json, "summary"),
		.severity = severity_named(get_text(json, "severity")),
		.cause = cause_named(get_text(json, "cause")),
		.cause_name = get_text(json, "cause"),
		.warnings = warning_of(json),
		.port = get_end(json_object_get(json, "port")),
		.peer = get_end(json_object_get(json, "peer")),
		.opened = get_ms(json, "opened"),
		.is_in_maintenance = !strcmp(mark, mark_names[MAINTENANCE]),
		.n_repairs = json_array_size(json_object_get(json, "repairs")),
		.n_affected =
			json_array_size(json_object_get(json, "affected")),
		.cable = { cable_text(json, "vendor"), cable_text(json, "part"),
			   cable_text(json, "serial") },
	};

	for (size_t i = 0; i < json_array_size(also); i++)
		r.warnings |= warning_of(json_array_get(also, i));
	return r;
}

struct end affected_port(const struct finding_record *r, size_t i)
{
	return get_end(json_array_get(json_object_get(r->json, "affected"), i));
}
