// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/ibwatchd/daemon.h"

#include <errno.h>
#include <netdb.h>
#include <stdlib.h>

#include "tools/util/fail.h"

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

int listen_on(const char *address)
{
	struct addrinfo *a = resolve(address);
	int fd = socket(a->ai_family,
			SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
	    on = 1;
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
