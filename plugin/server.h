/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Accepts clients, and gives each a turn when its socket is ready. */
#ifndef IBWATCH_SERVER_H
#define IBWATCH_SERVER_H

#include "client.h"
#include "listener.h"

#define CLIENT_LIMIT 64
#define SERVER_FDS (1 + CLIENT_LIMIT)

struct server {
	struct watch *watch;
	struct listener listener;
	int64_t paused_until; /* after running out of descriptors */
	struct client *clients[CLIENT_LIMIT];
	size_t n_clients;
	uint64_t clients_refused, events_dropped;
};

struct server *server_create(struct watch *watch);
void server_destroy(struct server *server);

/* Fills in what to poll for, and returns how many there are. */
size_t server_pollfds(struct server *server, struct pollfd fds[SERVER_FDS]);
void server_serve(struct server *server, const struct pollfd fds[SERVER_FDS]);

#endif
