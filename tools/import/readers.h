/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The readers of each format, and what they fill a capture with. */
#ifndef IBWATCH_READERS_H
#define IBWATCH_READERS_H

#include "capture.h"

bool is_dump_line(const char *line), is_db_csv_line(const char *line),
	is_netdiscover_line(const char *line);
bool read_dump(struct capture *c, struct text_file *f),
	read_db_csv(struct capture *c, struct text_file *f),
	read_netdiscover(struct capture *c, struct text_file *f);

/* What is kept of a node and its ports only while the files are read. */
struct node_notes {
	uint8_t chip; /* in nm, or 0 */
	struct port_notes {
		unsigned int line; /* see capture_line() */
		uint8_t fec;
		bool has_row; /* in the .net_dump_ext */
		/* Uncorrectable FEC blocks: in all, and during the run. */
		bool has_blocks;
		uint64_t blocks, new_blocks;
		/* These go on from run to run. */
		bool was_down; /* when its link was last in sight */
		struct rate best; /* of its cable, at the leading end */
		int64_t read_at; /* the last reading of its counters, or 0 */
	} ports[]; /* by number */
};

static inline struct node_notes *node_notes(const struct node *node)
{
	return node->own;
}

static inline struct port_notes *port_notes(const struct port *port)
{
	return &node_notes(port->node)->ports[port->num];
}

static inline bool has_own_address(const struct port *port)
{
	return port->node->info.kind != SWITCH || !port->num;
}

/* Adds a node with empty notes. */
struct node *add_noted_node(struct fabric *fabric,
			    const struct node_info *info);
/* Adds the node that the current line describes. Fails with NULL. */
struct node *capture_add_node(struct capture *c, struct text_file *f,
			      struct node_info info, uint64_t ports);
/* Sorts the nodes, and fails if one is there twice. */
bool capture_end_nodes(struct capture *c, struct text_file *f);
/*
 * Gives each port its state, and a switch's ports the addresses of its port 0. Finds
 * the LIDs that are used twice.
 */
void capture_end_ports(struct capture *c);
/* Its time is the run's, unless it is set. The address is valid until the next. */
struct complaint *capture_complain(struct capture *c, const struct port *port,
				   enum complaint_kind kind);
void capture_remark(struct capture *c, const char *format, ...) PRINTF(2, 3);

#endif
