/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The port table as `node` and `port` records; see ibwatch-protocol(7). */
#ifndef IBWATCH_NODE_RECORD_H
#define IBWATCH_NODE_RECORD_H

#include "fabric.h"
#include "json_reader.h"

/* What a client has asked to see. */
struct record_options {
	const char *id; /* as JSON */
	bool (*shows)(const struct port *port);
	counter_set counters;
	bool raw;
	bool only_counters; /* and what is needed to tell whose they are */
	uint64_t seq; /* of the latest event, which `raw` also asks for */
};

/* Returns how many of its ports are shown. */
size_t node_record_write(struct buf *b, struct node *node,
			 const struct record_options *options);
/* A `port` record for each port that is shown. */
void port_records_write(struct buf *b, struct node *node,
			const struct record_options *options);

/* A port's peer by its numbers, until that node has been read too. */
struct loose_end {
	struct port *port;
	uint64_t guid;
	uint8_t num;
};

/* Start it with only the fabric set. */
struct node_reader {
	struct fabric *fabric;
	struct json_reader json;
	struct loose_end *ends;
	size_t n_ends, ends_size;
};

/*
 * Adds a node to the fabric, or its ports to a node that is in the sorted table.
 * Fails if it is not a `node` record, or memory ran out. The fabric is then fit
 * only to be freed.
 */
bool node_record_read(struct node_reader *reader, const char *line);
/* Sorts the table, and gives each port its peer if that has been read. */
void node_reader_connect(struct node_reader *reader);
void node_reader_free(struct node_reader *reader);

#endif
