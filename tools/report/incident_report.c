// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "report.h"

#include "tools/model/timeline.h"

json_t *incident_json(const struct incident *one)
{
	static const char *const members[] = { "id",	"port",	    "peer",
					       "cause", "severity", "summary",
					       "hosts", "repairs",  "cable" };
	json_t *json = json_pack("{ss so so sf}", "type", "incident", "opened",
				 time_json(one->opened), "closed",
				 time_json(one->closed), "host_hours",
				 (double)one->drained_ms / HOUR_MS);

	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		json_t *value = json_object_get(one->record, members[i]);

		json_object_set(json, members[i], value ? value : json_null());
	}
	return json;
}
