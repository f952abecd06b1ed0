/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What each address answers. */
#ifndef IBWATCH_REQUESTS_H
#define IBWATCH_REQUESTS_H

#include "tools/ibwatchd/daemon.h"
#include "tools/names/selection.h"

#define ARGUMENT_LIMIT 256

/* Each lane has a thread, so that no slow request holds up a quicker kind. */
enum lane {
	QUICK, /* it only filters the latest judgement */
	BULKY, /* it writes out the whole fabric, or names much of it */
	SLOW, /* it reads the history */
	JOBS, /* so does this, and many come at once */
	N_LANES
};

struct request {
	struct daemon *daemon;
	struct argument {
		const char *key, *value;
	} arguments[ARGUMENT_LIMIT];
	size_t n_arguments;

	const char *path;
	const struct route *route; /* NULL for a file of the page */
	const char *nodes[ARGUMENT_LIMIT];
	size_t n_nodes;
	struct selection selection;

	/* The reply. */
	FILE *out;
	struct fault refusal; /* its whole text, or "" */
	unsigned int code;
	const char *type;
	int status; /* of a diagnosis, as an exit status; or -1 */
	struct buf marks; /* the ids of those that bear on the answer */
};

/* Looks at a GET of this path. Returns the lane in which to serve() it. */
enum lane route(struct request *request, const char *path);
/* Writes the reply to `out`. */
void serve(struct request *request);
/* Makes the reply a line of text. Nothing may have been written. */
void refuse(struct request *request, unsigned int code, const char *why);

/* page.c: writes the page's file at this path, and returns its media type; or NULL. */
const char *write_page_file(FILE *out, const char *path);

/* map.c: all nodes and cables as they are now, for the page. */

struct judgement_tag {
	char s[24];
};

/* Differs between any two judgements, also across a restart, and while one is in doubt. */
struct judgement_tag judgement_tag(const struct published *published,
				   bool is_in_doubt);

json_t *map_json(struct daemon *daemon, const struct published *published);

/*
 * cable_history.c: all that the page shows of one cable in a window: its plot, its
 * modules and what befell it. NULL if there is nothing to read them from.
 */
json_t *cable_history_json(struct daemon *daemon,
			   const struct published *published,
			   const struct port *port, const struct window *times,
			   int64_t now, struct fault *fault);

#endif
