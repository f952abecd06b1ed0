/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What each address answers. Handlers run on several threads at once. */
#ifndef IBWATCH_ROUTES_H
#define IBWATCH_ROUTES_H

#include "daemon.h"
#include "tools/client/snapshot.h"

#define ARGUMENT_LIMIT 256

struct request {
	const struct daemon *daemon;
	struct argument {
		const char *key, *value;
	} arguments[ARGUMENT_LIMIT];
	size_t n_arguments;
	struct client client;
	struct snapshot snapshot;

	/* The reply. */
	FILE *out;
	unsigned int code;
	const char *type;
	int status; /* of a diagnosis, as an exit status; or -1 */
};

#define TEXT "text/plain; charset=utf-8"

/* Writes the reply to a GET of this path. */
void route(struct request *request, const char *path);
/* Replies with a line of text. */
void refuse(struct request *request, unsigned int code, const char *why);

#endif
