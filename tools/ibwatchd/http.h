/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The HTTP server, on threads of its own. */
#ifndef IBWATCH_HTTP_H
#define IBWATCH_HTTP_H

#include "daemon.h"

/* Listens on HOST:PORT, and says where. Dies if it cannot. */
struct MHD_Daemon *http_start(const struct daemon *daemon, const char *address);
void http_stop(struct MHD_Daemon *server);

#endif
