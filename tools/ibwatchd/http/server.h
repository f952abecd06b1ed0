/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The HTTP server, on threads of its own. There is one in a program. */
#ifndef IBWATCH_SERVER_H
#define IBWATCH_SERVER_H

#include "tools/ibwatchd/daemon.h"

/* Serves a socket that is listening. The daemon must have a judgement. */
void http_start(struct daemon *daemon, int listener);
void http_stop(void);

#endif
