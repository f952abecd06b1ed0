/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What both ends of the socket agree on; see ibwatch-protocol(7). */
#ifndef IBWATCH_PROTOCOL_H
#define IBWATCH_PROTOCOL_H

#define PROTOCOL_VERSION 1
#define DEFAULT_SOCKET "/run/ibwatch/ibwatch.sock"

#define REQUEST_LIMIT 65536 /* bytes in a request */
#define FILTER_NAMES_LIMIT 256
#define FILTER_GUIDS_LIMIT 2048

/* A new node is read in its second sweep, so one miss means nothing. */
#define MISSES_TO_REPORT 2

#endif
