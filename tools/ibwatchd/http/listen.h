/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The socket that the HTTP server listens on. */
#ifndef IBWATCH_LISTEN_H
#define IBWATCH_LISTEN_H

/* HOST:PORT, [IPv6]:PORT, or :PORT for every address. Says where, or dies. */
int listen_on(const char *address);

#endif
