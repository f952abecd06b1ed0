/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The socket's place in the file system. */
#ifndef IBWATCH_LISTENER_H
#define IBWATCH_LISTENER_H

#include <sys/stat.h>
#include <sys/un.h>

#include "collector/settings/settings.h"
#include "owner.h"

struct listener {
	int fd; /* -1 if there is no socket */
	struct sockaddr_un address;
	struct stat stat; /* of the file that we made */
};

/* Follows [socket]. After a failure, which it complains of, fd is -1. */
void listener_open(struct listener *listener, const struct settings *settings,
		   const struct server_owner *owner);
void listener_close(struct listener *listener);

#endif
