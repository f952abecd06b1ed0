// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "http.h"

#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <sys/socket.h>

#include <microhttpd.h>

#include "routes.h"

/* Each thread holds at most one of the plugin's 64 places for clients. */
#define THREADS 4
#define CONNECTION_LIMIT 512
#define IDLE_LIMIT_S 30

#if MHD_VERSION < 0x00097002
typedef int result;
#else
typedef enum MHD_Result result;
#endif

static result add_argument(void *context, enum MHD_ValueKind kind,
			   const char *key, const char *value)
{
	struct request *r = context;

	if (r->n_arguments == ARGUMENT_LIMIT)
		return MHD_NO;
	r->arguments[r->n_arguments++] =
		(struct argument){ key, value ? value : "" };
	return MHD_YES;
}

static result send_reply(struct MHD_Connection *connection,
			 const struct request *r, char *body, size_t size)
{
	const char status[] = { (char)('0' + r->status), '\0' };
	const char *const headers[][2] = {
		{ "Content-Type", r->type },
		{ "Cache-Control", "no-store" },
		{ "Content-Security-Policy",
		  "default-src 'self'; img-src data:" },
		{ "X-Content-Type-Options", "nosniff" },
		{ "Allow", "GET, HEAD" },
		{ "Ibwatch-Status", r->status < 0 ? NULL : status },
	};
	struct MHD_Response *response = must(MHD_create_response_from_buffer(
		size, body, MHD_RESPMEM_MUST_FREE));
	result queued;

	for (size_t i = 0; i < ARRAY_SIZE(headers); i++)
		if (headers[i][1])
			MHD_add_response_header(response, headers[i][0],
						headers[i][1]);
	queued = MHD_queue_response(connection, r->code, response);
	MHD_destroy_response(response);
	return queued;
}

static result answer(void *daemon, struct MHD_Connection *connection,
		     const char *path, const char *method, const char *version,
		     const char *upload, size_t *upload_size, void **state)
{
	struct request r = { daemon, .client.fd = -1, .code = MHD_HTTP_OK,
			     .status = -1 };
	size_t size;
	char *body;

	r.out = must(open_memstream(&body, &size));
	if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
		refuse(&r, MHD_HTTP_METHOD_NOT_ALLOWED,
		       "ibwatchd is read-only");
	else if (MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND,
					   add_argument, &r) > ARGUMENT_LIMIT)
		refuse(&r, MHD_HTTP_BAD_REQUEST,
		       "more than 256 arguments; use a host list");
	else
		route(&r, path);
	snapshot_free(&r.snapshot);
	client_close(&r.client);
	if (fclose(r.out))
		die("out of memory");
	return send_reply(connection, &r, body, size);
}

/* HOST:PORT, [IPv6]:PORT, or :PORT for every address. */
static struct addrinfo *resolve(const char *address)
{
	const struct addrinfo hints = { .ai_flags = AI_PASSIVE | AI_NUMERICSERV,
					.ai_socktype = SOCK_STREAM };
	char *copy = must(strdup(address)), *host = copy + (*copy == '[');
	char *port = strrchr(copy, ':');
	struct addrinfo *found;
	int error;

	if (!port || !port[1] || strtoul(port + 1, NULL, 10) > UINT16_MAX)
		die("--listen takes HOST:PORT, not \"%s\"", address);
	*port++ = '\0';
	host[strcspn(host, "]")] = '\0';
	error = getaddrinfo(*host ? host : NULL, port, &hints, &found);
	if (error)
		die("cannot listen on %s: %s", address, gai_strerror(error));
	free(copy);
	return found;
}

static int listen_on(const char *address)
{
	struct addrinfo *a = resolve(address);
	int fd = socket(a->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), on = 1;
	char host[NI_MAXHOST], port[NI_MAXSERV];

	if (fd < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ||
	    bind(fd, a->ai_addr, a->ai_addrlen) || listen(fd, SOMAXCONN) ||
	    getsockname(fd, a->ai_addr, &a->ai_addrlen) ||
	    getnameinfo(a->ai_addr, a->ai_addrlen, host, sizeof(host), port,
			sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV))
		die("cannot listen on %s: %s", address, strerror(errno));
	if (a->ai_family == AF_INET6)
		note("listening on http://[%s]:%s/", host, port);
	else
		note("listening on http://%s:%s/", host, port);
	freeaddrinfo(a);
	return fd;
}

struct MHD_Daemon *http_start(const struct daemon *daemon, const char *address)
{
	struct MHD_Daemon *server = MHD_start_daemon(
		MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
		answer, (void *)daemon, MHD_OPTION_LISTEN_SOCKET,
		listen_on(address), MHD_OPTION_THREAD_POOL_SIZE, THREADS,
		MHD_OPTION_CONNECTION_LIMIT, CONNECTION_LIMIT,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_LIMIT_S, MHD_OPTION_END);

	if (!server)
		die("cannot start the HTTP server");
	return server;
}

void http_stop(struct MHD_Daemon *server)
{
	MHD_stop_daemon(server);
}
