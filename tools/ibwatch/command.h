/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What a command is, and what it is given. */
#ifndef IBWATCH_COMMAND_H
#define IBWATCH_COMMAND_H

#include "tools/client/merge.h"
#include "tools/judge/inquiry.h"
#include "tools/report/report.h"
#include "tools/util/fail.h"
#include "tools/ingest/feed.h"
#include "tools/client/status.h"
#include "tools/util/json_tree.h"
#include "tools/util/phrases.h"
#include "tools/client/snapshot.h"
#include <libsmartcols/libsmartcols.h>

#define OPTIONS_LIMIT 8 /* of one command */

struct option_spec {
	const char *name;
	char letter;
	const char *argument; /* its name in the help, or NULL for none */
	const char *help;
};

struct call {
	const struct command *command;
	char **operands;
	size_t n_operands;
	struct given {
		const char *name;
		char *value;
	} * options;
	size_t n_options;
	bool json;
	struct client client;
	struct snapshot snapshot;
};

struct command {
	const char *name, *operands, *answers, *example;
	size_t min_operands, max_operands;
	struct option_spec options[OPTIONS_LIMIT];
	int (*run)(struct call *call); /* returns the exit status */
};

#define ANY_NUMBER SIZE_MAX

extern const struct command status_command, events_command, errors_command,
	links_command, topology_command, diff_command, port_command,
	top_command, group_command, metrics_command, diagnose_command,
	mark_command, dump_command, cables_command, path_command, job_command,
	scan_command, inventory_command, accept_command, incidents_command,
	impact_command;

/* What `dump` writes. Fails with client->fault. */
bool write_dump(struct client *client, FILE *out);

/* An option's last value, "" if it takes none, or NULL if it was not given. */
const char *option(const struct call *call, const char *name);
/* Walks all values of an option. *at starts at 0. */
char *option_next(const struct call *call, const char *name, size_t *at);
/* Dies unless the text is a whole number up to max. */
uint64_t whole_number(const char *what, const char *text, uint64_t max);

/*
 * --db, else $IBWATCH_DB, else the packaged database if the socket is the usual
 * one, which makes it *optional; or NULL.
 */
const char *usual_db(const struct call *call, bool *optional);

/* By --format and --json. */
enum form chosen_form(const struct call *call);
/* Prints there what an answer in this form has left out. */
void note_doubts(const struct answer *answer, enum form form);

/* Makes an inquiry of each --socket, and of the usual database unless it names one. */
void need_judgement(struct call *call, struct inquiry *inquiry);
/* Opens and loads the usual database, or dies. `what` is as in "past traffic is". */
void need_past(struct call *call, struct intake *in, const char *what);

/* Opens call->client. */
bool try_client(struct call *call);
/* These three die if they fail. The last has all sockets, and chooses the operands. */
struct client *need_client(struct call *call);
struct snapshot *need_snapshot(struct call *call, const struct query *query);
struct snapshot *need_combined_snapshot(struct call *call, const char *wanted);

/* The exit status of a listing: says so if `check` finds the data not current. */
int exit_status(const struct call *call,
		bool (*check)(const struct status *status, struct fault *why));

enum colour { PLAIN, BOLD, RED, YELLOW, GREEN };

/* The escape code that starts a colour; "" if colour is not wanted. */
const char *paint(enum colour colour);

/* table.c: aligned columns. */

/* Headings end with NULL. One that starts with '>' is aligned to the right. */
struct libscols_table *table_create(const char *const *headings);
/* One text for each column. */
void table_add(struct libscols_table *table, const char *const *cells);
/* Prints the table, never cutting a name short, and frees it. */
void table_print(struct libscols_table *table);

#define CELLS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* history.c: the events that --since, --until and --db ask for. */

/*
 * Chooses the nodes in call->snapshot, among them those that only the history
 * knows, and passes on at least their events. With --db it does without the
 * socket. Says what the answer lacks, and returns false if that is for damage.
 */
bool read_history(struct call *call, event_fn *take, void *context,
		  bool in_order);

/* Whether an end's node is chosen. */
bool end_is_chosen(const struct call *call, struct end end);

/* cables.c: what the registers say of one end, for `port`. */

void print_phy(const struct port *port);

/* live.c: reads ports now, as the poller does. It only ever sends Get. */

/*
 * Reads the ports twice, a second apart, and puts the readings and increments
 * in their meters. details[i] gets an object with the finer counters that port
 * i has, or NULL if it did not answer. The queries leave from the collector's
 * port if that is a local one, with the key of its settings.
 */
bool read_live(struct port *const *ports, size_t n, const struct status *status,
	       json_t **details, struct fault *fault);

/* sacct.c: a job's hosts and times, from Slurm's accounting. */

struct slurm_job {
	char **lists; /* of hosts */
	size_t n_lists;
	struct phrase since, until; /* as a WHEN; `until` is "" while it runs */
};

/* The parts of an array, and the runs of a requeued job, are taken together. */
bool ask_sacct(const char *id, struct slurm_job *job, struct fault *fault);

/* slurm_tree.c: the fabric as a tree, in the form of Slurm's topology.conf. */

/* Lists the hosts of the chosen adapters. The snapshot must have all nodes. */
void print_slurm_tree(const struct snapshot *snapshot);

/* The incidents that `incidents` was asked for. */
struct listing {
	struct call *call;
	enum form form;
	struct intake intake;
	const char *serial; /* that was named, or NULL */
	struct incidents incidents;
};

/* incident_sums.c: prints a row for each part number, switch, host or cause. */
void sum_up_incidents(const struct listing *listing, const char *by);

#endif
