/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the readers of the parts of one run of ibdiagnet share. */
#ifndef IBWATCH_IBDIAGNET_H
#define IBWATCH_IBDIAGNET_H

#include "capture.h"
#include "sections.h"

#define DB_CSV ".db_csv"
#define NET_DUMP_EXT ".net_dump_ext"

/* That of the comment "# Running timestamp" or "# Timestamp" at the top of a file, or 0. */
int64_t run_time_of(const struct text_file *file);

/* The columns of a section that say which port a row is about. */
struct port_columns {
	int guid, num;
};

struct port_columns need_port_columns(struct section *t);
/* Fails the section, and returns NULL, if NODES did not list it. */
struct port *port_of_row(struct capture *c, struct section *t,
			 struct port_columns columns);

/* PM_INFO and PM_DELTA. The devices' start times must have been read. */
bool read_counters(struct capture *c, struct text_file *file);

/* What ibdiagnet itself has flagged. Damage there is only remarked on. */
void read_checks(struct capture *c, const struct text_file *file);

/* Adds the rates of the .net_dump_ext beside a .db_csv, if it is of the same run. */
bool add_error_rates(struct capture *c, const char *db_csv_path,
		     struct fault *fault);
bool read_error_rates(struct capture *c, struct text_file *file);

#endif
