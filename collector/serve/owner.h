/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the server asks of whoever created it. */
#ifndef IBWATCH_SERVE_OWNER_H
#define IBWATCH_SERVE_OWNER_H

#include "buf.h"
#include "text.h"

struct server_owner {
	void *context;
	const char *name; /* of the program, for messages */
	void (*write_status)(void *context, const char *id, struct buf *out);
	uint64_t (*port_guid)(void *context);
	complain_fn *complain;
};

#endif
