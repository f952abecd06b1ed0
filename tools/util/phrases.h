/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Numbers, times and ports as people read them. */
#ifndef IBWATCH_PHRASES_H
#define IBWATCH_PHRASES_H

#include "event.h"
#include "fail.h"
#include "text.h"
#include <stdio.h>

struct phrase {
	char s[48];
};

struct port_phrase {
	char s[NAME_LIMIT + 64];
};

/* "45 s", "12 min", "3 h", "2 d". */
struct phrase duration_text(double seconds);
/* "once", "twice", "3 times". */
struct phrase times_text(uint64_t n);
/* Local date and time. */
struct phrase time_text(int64_t unix_ms);
/* Four significant digits, or "no value" for NaN. */
struct phrase value_text(double value);

/* A share as "12.5%", with a + if it is at least that; "-" for NaN. */
struct phrase percent_text(double share, bool at_least);

/* Whether a shell and Slurm both take this for the name of one host, and no more. */
bool is_plain_host_name(const char *name);

/* leaf2 for MF0;leaf2:MQM8700/U1, and big/L06/U2 for a director's chip. */
struct port_phrase shorten(const char *name);
/* For tables: shortened, unless another node would then be called the same. */
struct port_phrase short_name(const struct node *node);
/* That in quotes, with its GUID if another node may have the same name. */
struct port_phrase node_text(const struct node *node);
/* The same, and "port 1". */
struct port_phrase end_text(struct end end);
struct port_phrase port_text(const struct port *port);
/* The same for a finding's end, where port 0 stands for a whole switch or host. */
struct port_phrase subject_text(struct end end);

/* What the front panel calls a port, where that is not its number; or "". */
struct phrase panel_label(const struct port *port);
/* "Mellanox MCP1650-H002E26, passive copper, 2 m, serial MT2119VS01234". */
struct port_phrase label_text(const struct module_label *label);

/* The command that clears those of a port's error counters that stand full. */
struct phrase clear_command(const struct port *port);

/* "SymbolErrorCounter 17, VL15Dropped 2", for those that are not zero. */
void add_amounts(struct buf *b, const uint64_t value[N_COUNTERS],
		 counter_set set);

/* "90m" or "7d" before `now`, a local date with optional time, or "@UNIXTIME". */
bool parse_time(const char *text, int64_t now, int64_t *time);
bool parse_duration(const char *text, int64_t *ms);

/* spreadsheet.c: cells of a CSV file, which stay text when a spreadsheet opens it. */

/* Each starts with its comma. A name stays text even if it looks like a number. */
void put_cell(FILE *out, const char *text, bool is_name);
/* Three cells: the name, the port's number and the GUID. */
void put_end_cells(FILE *out, struct end end);

#endif
