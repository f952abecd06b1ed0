/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Node names, which any host can set, and lines of files that people edit. */
#ifndef IBWATCH_TEXT_H
#define IBWATCH_TEXT_H

#include "hostlist.h"

/* Four times what OpenSM reads from a line of its name map. */
#define NAME_LIMIT 1024

/*
 * Makes text safe for JSON and terminals, in place. Control codes become
 * blanks, and so do Unicode's invisible and bidirectional controls. If it is not
 * UTF-8, bytes outside ASCII become question marks.
 */
char *text_clean(char *text);

/* Cuts white space from both ends, in place. */
char *text_trim(char *text);

/* In any letter case. */
bool ends_with(const char *text, const char *end);

/* Copies the first word of a node's name, which by habit is its host name. */
void name_host(const char *name, char host[NAME_LIMIT + 1]);
/* The length of a host name without its domain. An address has none. */
size_t without_domain(const char *host);
/*
 * Whether two nodes' names may tell of one host. Letter case does not matter, and
 * nor does a domain that only one of them has.
 */
bool same_host_name(const char *a, const char *b);

/* The parts of a name such as MF0;big:MCS8500/L06/U2, which a switch's software sets. */
struct managed_name {
	struct span own; /* big */
	struct span model; /* MCS8500 */
	struct span chip; /* /L06/U2, or empty */
};

bool parse_managed_name(const char *name, struct managed_name *parts);

/* What a node is called until it has told its name. */
#define UNKNOWN_NAME "<unknown>"

/* Whether nobody chose this name, so that any number of nodes may have it. */
bool name_is_factory_set(const char *name);

/* Whether this describes the part of a switch that does collectives. */
bool names_aggregation_node(const char *description);

/* Whether a glob matches a whole name or its first word. */
bool name_matches(const char *glob, const char *name);

/* Parses 0x and up to sixteen hexadecimal digits, and nothing else. */
bool guid_parse(const char *text, uint64_t *guid);

/* Takes a line about something that is wrong. */
typedef void complain_fn(void *context, const char *line);

void complainf(complain_fn *complain, void *context, const char *format, ...)
	PRINTF(3, 4);

/* Walks the lines of a text, which it cuts up in place. */
struct lines {
	char *rest;
	unsigned int number;
};

/* The next line without its ending or byte-order mark, or NULL. */
char *lines_next(struct lines *lines);

#endif
