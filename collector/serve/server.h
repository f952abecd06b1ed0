/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The socket: accepts clients, and gives each a turn when it is ready. */
#ifndef IBWATCH_SERVE_SERVER_H
#define IBWATCH_SERVE_SERVER_H

#include <poll.h>

#include "collector/settings/settings.h"
#include "event.h"
#include "owner.h"

#define CLIENT_LIMIT 64
#define SERVER_FDS (1 + CLIENT_LIMIT)

struct server_status {
	const char *run, *path;
	unsigned int mode;
	uint64_t seq;
	size_t clients;
	uint64_t clients_refused, events_dropped;
};

struct server;

/* If there can be no socket, it complains and goes on without one. */
struct server *server_create(const struct settings *settings,
			     const struct fabric *fabric,
			     const struct server_owner *owner);
void server_destroy(struct server *server);
struct server_status server_status(const struct server *server);

/* Gives the event its seq and time, and keeps it for the clients. */
void server_publish(struct server *server, const struct event *event);
bool server_wants_traffic(const struct server *server);

/* Fills in what to poll for, and returns how many there are. */
size_t server_pollfds(struct server *server, struct pollfd fds[SERVER_FDS]);
void server_serve(struct server *server, const struct pollfd fds[SERVER_FDS]);

#endif
