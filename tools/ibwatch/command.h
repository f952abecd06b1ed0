/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What a command is, and what it is given. */
#ifndef IBWATCH_COMMAND_H
#define IBWATCH_COMMAND_H

#include "tools/client/merge.h"
#include "tools/judge/inquiry.h"
#include "tools/report/report.h"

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

/* Tries to open a client for each --socket, or the usual one. Returns how many. */
size_t open_clients(struct call *call, struct client clients[SOURCE_LIMIT]);
/* Makes an inquiry of those clients, and of the usual database unless it names one. */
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

#endif
