/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * One connection. It costs two bounded buffers however slow it is: events stay
 * in the shared rings, and a reply is written only as the client reads it.
 */
#ifndef IBWATCH_CLIENT_H
#define IBWATCH_CLIENT_H

#include <poll.h>

#include "backlog.h"
#include "owner.h"

struct client;

/* Takes over fd, unless it fails. */
struct client *client_create(int fd, const struct server_owner *owner,
			     const struct fabric *fabric,
			     const struct backlog *backlog);
void client_destroy(struct client *client);

/* Returns how many events the client has newly missed. Do this first. */
uint64_t client_catch_up(struct client *client);
struct pollfd client_pollfd(const struct client *client);
/* Does a bounded amount of work. Returns false when the connection is over. */
bool client_serve(struct client *client, short revents);
bool client_wants(const struct client *client, enum event_type type);
/* Adds the events that it has yet to get, unless it has stopped reading. */
void client_reserve_events(struct client *client,
			   struct backlog_offsets *needed);

#endif
