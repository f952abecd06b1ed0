/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A finding as it is stored and notified. Only this file reads that JSON. */
#ifndef IBWATCH_FINDING_RECORD_H
#define IBWATCH_FINDING_RECORD_H

#include "tools/model/marks.h"
#include "tools/util/json_tree.h"

/* Its texts point into the JSON. A text that it lacks is "", or NULL in `cable`. */
struct finding_record {
	const json_t *json;
	const char *id, *summary;
	enum severity severity;
	enum cause cause;
	const char *cause_name; /* news of the watching itself has no other */
	unsigned int warnings; /* a bit for the cause of each warning or worse */
	struct end port, peer;
	int64_t opened;
	bool is_in_maintenance;
	size_t n_repairs, n_affected;
	struct {
		const char *vendor, *part, *serial;
	} cable;
};

/* It accepts NULL. */
struct finding_record read_finding(const json_t *json);
struct end affected_port(const struct finding_record *record, size_t i);

#endif
