/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The port table. The plugin keeps the original, and the tools rebuild the
 * part that they need from its `node` records.
 */
#ifndef IBWATCH_FABRIC_H
#define IBWATCH_FABRIC_H

#include "counters.h"
#include "rate.h"

enum node_kind { HOST = 1, SWITCH, ROUTER, N_KINDS };
enum link_state { LINK_UNREACHABLE, LINK_DOWN, LINK_UP, N_STATES };
enum reason { SOUND, EXPECTED, TRAINING, HISTORY, SETTINGS, N_REASONS };

extern const char *const kind_names[N_KINDS];
extern const char *const state_names[N_STATES];
extern const char *const reason_names[N_REASONS];

/* Values of PortInfo's PortState. */
enum { PORT_UNSEEN, PORT_DOWN, PORT_INIT, PORT_ARMED, PORT_ACTIVE };

/* What OpenSM last learnt of a port. A switch's ports share GUID and LID. */
struct port_info {
	uint64_t guid;
	uint16_t lid, lmc;
	uint16_t port_state, physical_state;
	uint16_t width, widths_enabled, widths_supported;
	uint16_t speed, speeds_enabled, speeds_supported;
	uint16_t hoq_life, vl_stall_count;
};

/* The 16-bit members above, by their names in a `node` record. */
struct info_field {
	const char *name;
	size_t offset;
	uint16_t max;
};

#define N_INFO_FIELDS 12
extern const struct info_field info_fields[N_INFO_FIELDS];

static inline uint16_t info_get(const struct port_info *info,
				const struct info_field *field)
{
	return *(const uint16_t *)((const char *)info + field->offset);
}

/* The latest reading of one bank of counters. */
struct bank {
	int64_t time; /* monotonic */
	uint32_t interval_ms; /* since the one before; 0 if there was none */
	uint32_t sweep;
	uint8_t flags;
	bool narrow; /* the data counters have 32 bits */
	bool clear_due; /* it made OpenSM clear the bank */
	bool zeroed; /* it was all zeros, unexplained; raw is the one before */
};

struct meter {
	uint64_t raw[N_COUNTERS]; /* in the hardware's units */
	uint64_t last[N_COUNTERS]; /* the rise at the latest reading */
	uint64_t total[N_COUNTERS];
	uint16_t baseline[N_ERRORS];
	uint32_t known; /* counters that have been read */
	uint32_t saturated; /* counters whose `last` is a lower bound */
	uint8_t total_flags; /* flags that any part of the error totals had */
	struct bank bank[N_BANKS];
};

/* The outcome of the link check. could_be has only the parts that fall short. */
struct verdict {
	uint8_t reason;
	struct rate rate, could_be;
};

struct port {
	struct node *node;
	struct port *peer; /* the last one known */
	struct port_info info;
	uint8_t num;
	uint8_t state; /* enum link_state */
	uint8_t missed; /* sweeps in a row that should have read it */
	bool listed; /* OpenSM has seen it at some time */
	bool linked; /* the latest topology has its peer */
	bool was_down; /* seen down, and not connected since */
	uint8_t moved; /* the banks not read since its peer changed */
	struct rate best; /* with this peer */
	struct verdict verdict;
	int64_t state_time, error_time; /* Unix time in ms, or 0 */
	struct meter meter;
};

struct node_info {
	uint64_t guid, system_guid;
	uint32_t vendor;
	uint16_t device;
	uint8_t kind;
	uint8_t last_port;
	bool enhanced_port0;
};

struct node {
	struct node_info info;
	char *name; /* after the name map and text_clean() */
	char *description; /* as the node itself gives it */
	char *json_name; /* the name as a JSON string, in the plugin */
	bool present; /* in the subnet manager's sight */
	bool marked; /* for whoever is walking the table */
	uint16_t rule; /* the first [expect] rule that matches, in the plugin */
	int64_t seen; /* monotonic, in the plugin */
	struct port ports[];
};

struct fabric_entry {
	uint64_t guid;
	struct node *node;
};

/* A zeroed fabric is empty. Entries are in order of GUID. */
struct fabric {
	struct fabric_entry *entries;
	size_t count, sorted, size;
};

#define for_each_node(n, fabric)                                           \
	for (size_t n##_at = 0, n##_go = 1;                                \
	     n##_go && n##_at < (fabric)->count; n##_at++)                 \
		for (struct node *n =                                      \
			     (n##_go = 0, (fabric)->entries[n##_at].node); \
		     !n##_go; n##_go = 1)

#define for_each_port(p, n) \
	for (struct port *p = (n)->ports; p < (n)->ports + node_ports(n); p++)

/* Only a switch has a port 0. */
static inline unsigned int node_ports(const struct node *node)
{
	return node->info.last_port + (node->info.kind == SWITCH ? 1U : 0U);
}

/* A node's port of this number, or NULL; also for no node. */
struct port *node_port(struct node *node, unsigned int num);

/* Adds a node without a name, which is found only after fabric_sort(). */
struct node *fabric_add(struct fabric *fabric, const struct node_info *info);
void fabric_sort(struct fabric *fabric);
/* The index of the first entry whose GUID is at least this one. */
size_t fabric_seek(const struct fabric *fabric, uint64_t guid);
struct node *fabric_find(const struct fabric *fabric, uint64_t guid);
/* Frees the marked nodes. Ports that had one as their peer then have none. */
void fabric_remove_marked(struct fabric *fabric);
void fabric_free(struct fabric *fabric);

/* Whether the port and its peer still name each other. */
static inline bool port_is_cabled(const struct port *port)
{
	return port->peer && port->peer->peer == port;
}

static inline struct rate port_rate(const struct port *port)
{
	return (struct rate){ (uint8_t)port->info.width,
			      (uint8_t)port->info.speed };
}

/* The best rate that both ends of a cabled port support. */
struct rate port_supported_rate(const struct port *port);

/* Whether a comes first when a cable is named: switches, then low numbers. */
bool port_leads(const struct port *a, const struct port *b);

#endif
