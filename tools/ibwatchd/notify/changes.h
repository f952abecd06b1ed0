/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Follows each warning or worse from one judgement to the next, as an incident. */
#ifndef IBWATCH_CHANGES_H
#define IBWATCH_CHANGES_H

#include "tools/judge/judgement.h"
#include "tools/store/incident_table.h"

/* How bad a finding is, for telling whether it has become worse. */
struct grade {
	enum severity severity;
	enum cause cause;
	bool is_down;
};

struct tracked {
	struct incident incident;
	struct place place; /* WHOLE_FABRIC for news of the watching itself */
	struct grade worst, told;
	bool is_unsaved;
};

/* A zeroed one knows of none. */
struct tracker {
	struct {
		struct tracked *
			list; /* the open ones, and closed ones until they are saved */
		size_t count;
	} incidents;
	json_t *managers; /* what each socket last said of its subnet's; the owner's */
	int64_t last_look; /* at the findings */
	bool saw_all; /* at the last look of any kind */
};

/* Takes over incidents that were stored as open, also after it has begun to look. */
void tracker_resume(struct tracker *t, struct incidents stored);
/* Appends a record to a JSON list for each change that is to be told. */
void tracker_look(struct tracker *t, const struct judgement *j,
		  const struct inventory *inventory, const char *const *sockets,
		  size_t n_sockets, json_t *changes);
/* After those that were unsaved have been stored, or need not be. */
void tracker_saved(struct tracker *t);
void tracker_free(struct tracker *t);

#endif
