/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A judgement made on the spot, from a collector and a database. */
#ifndef IBWATCH_INQUIRY_H
#define IBWATCH_INQUIRY_H

#include "judgement.h"

#define USUAL_WINDOW_MS DAY_MS

struct inquiry {
	/* What is asked. Each may be NULL. */
	const char *since, *until; /* as the user typed them */
	const char *db;
	bool db_is_optional; /* nobody named it */
	bool is_about_traffic; /* so that it needs all counters */

	/* What is found. */
	struct judgement judgement;
	struct memory memory;
	struct past past;
	struct window window;
	struct client *clients;
	size_t n_clients;
	struct routing routing;
	bool has_routing;
	bool misasked; /* the times are at fault, and judgement.why says how */
};

/* If none of the clients could be opened, it gives the last known findings. */
void inquire(struct inquiry *inquiry, struct client *clients, size_t n);
/* The collectors' present routes. The clients must still be open. */
struct routing *inquiry_routing(struct inquiry *inquiry);
void inquiry_free(struct inquiry *inquiry);

#endif
