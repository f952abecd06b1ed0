// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "server.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client.h"
#include "listener.h"

#define ACCEPTS_PER_TURN 16
#define ACCEPT_PAUSE (200 * MS)

struct server {
	struct server_owner owner;
	const struct fabric *fabric;
	struct backlog backlog;
	struct listener listener;
	int64_t paused_until; /* after running out of descriptors */
	struct client *clients[CLIENT_LIMIT];
	size_t n_clients;
	bool traffic_wanted;
	uint64_t clients_refused, events_dropped;
};

struct server *server_create(const struct settings *settings,
			     const struct fabric *fabric,
			     const struct server_owner *owner)
{
	struct server *server = calloc(1, sizeof(*server));

	if (!server)
		return NULL;
	*server = (struct server){ *owner, fabric, .listener.fd = -1 };
	if (!backlog_init(&server->backlog)) {
		server_destroy(server);
		return NULL;
	}
	listener_open(&server->listener, settings, owner);
	return server;
}

void server_destroy(struct server *server)
{
	if (!server)
		return;
	listener_close(&server->listener);
	for (size_t i = 0; i < server->n_clients; i++) {
		client_serve(server->clients[i], 0);
		client_destroy(server->clients[i]);
	}
	backlog_free(&server->backlog);
	free(server);
}

struct server_status server_status(const struct server *server)
{
	return (struct server_status){
		.run = server->backlog.run,
		.path = server->listener.address.sun_path,
		.mode = server->listener.stat.st_mode & 0777,
		.seq = server->backlog.seq,
		.clients = server->n_clients,
		.clients_refused = server->clients_refused,
		.events_dropped = server->events_dropped,
	};
}

void server_publish(struct server *server, const struct event *event)
{
	backlog_add(&server->backlog, event, server->fabric->n_ports);
}

bool server_wants_traffic(const struct server *server)
{
	return server->traffic_wanted;
}

size_t server_pollfds(struct server *server, struct pollfd fds[SERVER_FDS])
{
	fds[0] = (struct pollfd){
		.fd = now_ns() < server->paused_until ? -1 :
							server->listener.fd,
		.events = POLLIN,
	};
	for (size_t i = 0; i < server->n_clients; i++) {
		server->events_dropped += client_catch_up(server->clients[i]);
		fds[1 + i] = client_pollfd(server->clients[i]);
	}
	return 1 + server->n_clients;
}

static void refuse(struct server *server, int fd)
{
	static const char line[] = "{\"type\":\"error\",\"id\":null,"
				   "\"message\":\"too many clients\"}\n";

	send(fd, line, sizeof(line) - 1, MSG_NOSIGNAL);
	close(fd);
	server->clients_refused++;
}

static void accept_clients(struct server *server)
{
	for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
		int fd = accept4(server->listener.fd, NULL, NULL,
				 SOCK_NONBLOCK | SOCK_CLOEXEC);
		struct client *client = NULL;

		if (fd < 0) {
			if (errno != EAGAIN && errno != ECONNABORTED)
				server->paused_until = now_ns() + ACCEPT_PAUSE;
			return;
		}
		if (server->n_clients < CLIENT_LIMIT)
			client = client_create(fd, &server->owner,
					       server->fabric,
					       &server->backlog);
		if (client)
			server->clients[server->n_clients++] = client;
		else
			refuse(server, fd);
	}
}

static void trim_backlog(struct server *server)
{
	struct backlog_offsets needed = { UINT64_MAX, UINT64_MAX };

	for (size_t i = 0; i < server->n_clients; i++)
		client_reserve_events(server->clients[i], &needed);
	backlog_trim(&server->backlog, needed);
}

void server_serve(struct server *server, const struct pollfd fds[SERVER_FDS])
{
	bool traffic_wanted = false;

	/* Backwards, since the last client takes the place of one that leaves. */
	for (size_t i = server->n_clients; i--;) {
		struct client *client = server->clients[i];
		short ready = fds[1 + i].revents;

		if (!ready || client_serve(client, ready)) {
			traffic_wanted |= client_wants(client, EVENT_TRAFFIC);
			continue;
		}
		client_destroy(client);
		server->clients[i] = server->clients[--server->n_clients];
	}
	server->traffic_wanted = traffic_wanted;
	trim_backlog(server);
	if (fds[0].revents)
		accept_clients(server);
}
