/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A judgement that is made for one question, from the collectors and a database. */
#ifndef IBWATCH_INQUIRY_H
#define IBWATCH_INQUIRY_H

#include "judgement.h"

/* It loads so much more than its window, to know what came just after. */
#define INQUIRY_MARGIN_MS 30000

/* What a daemon knows, and its database may not have yet. */
struct knowledge {
	const struct memory *memory;
	const struct inventory *inventory;
	const struct marks *lapsed;
	const struct texts *troubles;
};

struct inquiry {
	/* What is asked. Each may be NULL. */
	const char *since, *until; /* as the user typed them */
	const char *db;
	bool db_is_optional; /* nobody named it */
	bool is_about_traffic; /* so that it needs all counters */

	bool is_of_a_job;
	struct knowledge known; /* zeroed unless a daemon asks */

	/* What is found. */
	struct window asked, window; /* the second is what is judged */
	struct question question;
	struct checked_routes routes;
	struct intake intake;
	struct judgement judgement;
	bool misasked; /* the times are at fault, and judgement.why says how */
};

/* The clients must stay open for as long as routes may be asked for. */
void inquiry_init(struct inquiry *inquiry, struct client *clients, size_t n);
/* Loads the window and judges it. If nothing can be judged, the judgement says why. */
void inquire(struct inquiry *inquiry);
void inquiry_free(struct inquiry *inquiry);

#endif
