/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Compares the incidents with what has been told of them. */
#ifndef IBWATCH_CHANGES_H
#define IBWATCH_CHANGES_H

#include "tools/ibwatchd/daemon.h"

/* A zeroed one has told nothing. */
struct tracker {
	struct {
		struct told {
			struct finding_id id;
			int64_t opened;
			json_t *record; /* that was sent last, and is sent again as it closes */
		} * list;
		size_t count;
	} told;
	struct {
		struct master {
			char *socket;
			char *name; /* what that last said of its subnet's master */
		} * list;
		size_t count;
	} masters;
	bool is_unsaved;
};

/* Appends a record to a JSON list for each change that is to be told. */
void tracker_look(struct tracker *t, const struct published *published,
		  const char *const *sockets, size_t n_sockets,
		  json_t *changes);
/* Both work on the members `told` and `managers` of a note. What it has learnt meanwhile stays. */
void tracker_load(struct tracker *t, const json_t *note);
void tracker_save(const struct tracker *t, json_t *note);
void tracker_free(struct tracker *t);

#endif
