/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A client's request, checked and taken apart. */
#ifndef IBWATCH_REQUEST_H
#define IBWATCH_REQUEST_H

#include "node_record.h"
#include "protocol.h"

enum op { SUBSCRIBE, STATUS, PORTS, NODES, ROUTES, N_OPS };

struct request {
	struct json_reader json; /* which the strings below point into */
	char id[129]; /* as JSON */
	enum op op;

	unsigned int types;
	bool replay;
	uint64_t since;
	const char *run;

	bool all_nodes;
	const char *names[FILTER_NAMES_LIMIT];
	uint64_t guids[FILTER_GUIDS_LIMIT]; /* sorted */
	uint64_t lids[FILTER_NAMES_LIMIT];
	size_t n_names, n_guids, n_lids;
	bool only_some_ports;
	struct record_options options;
};

/*
 * Returns NULL, or what is wrong in words that need no escaping. Either way the
 * request has an id, and must be freed.
 */
const char *request_parse(struct request *request, const char *line,
			  size_t len);
void request_free(struct request *request);

bool request_selects(const struct request *request, const struct node *node);

#endif
