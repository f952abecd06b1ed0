/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the collector and its users agree on; see ibwatch-protocol(7). */
#ifndef IBWATCH_PROTOCOL_H
#define IBWATCH_PROTOCOL_H

#define PROTOCOL_VERSION 1
#define DEFAULT_SOCKET "/run/ibwatch/ibwatch.sock"
#define DEFAULT_SETTINGS SYSCONFDIR "/opensm/ibwatch.conf"

/* Error lines start as OpenSM's own do, so that the same scrapers read them. */
#define ERROR_LINE_START "perfmgr_log_errors: ERR"

#define REQUEST_LIMIT 65536 /* bytes in a request */
#define FILTER_NAMES_LIMIT 256
#define FILTER_GUIDS_LIMIT 2048

/* A new node is read in its second sweep, so one miss means nothing. */
#define MISSES_TO_REPORT 2

#endif
