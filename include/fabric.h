/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The port table. The collector keeps the original, and the tools rebuild the
 * part that they need from its `node` records.
 */
#ifndef IBWATCH_FABRIC_H
#define IBWATCH_FABRIC_H

#include "meter.h"
#include "phy.h"
#include "protocol.h"

enum node_kind { HOST = 1, SWITCH, ROUTER, N_KINDS };
enum link_state { LINK_UNREACHABLE, LINK_DOWN, LINK_UP, N_STATES };
enum reason { SOUND, EXPECTED, TRAINING, HISTORY, SETTINGS, N_REASONS };

extern const char *const kind_names[N_KINDS];
extern const char *const state_names[N_STATES];
extern const char *const reason_names[N_REASONS];

/* Values of PortInfo's PortState. */
enum { PORT_UNSEEN, PORT_DOWN, PORT_INIT, PORT_ARMED, PORT_ACTIVE };

/* What was last learnt of a port. A switch's ports share GUID and LID. */
struct port_info {
	uint64_t guid;
	uint16_t lid, lmc;
	uint16_t port_state, physical_state;
	uint16_t width, widths_enabled, widths_supported;
	uint16_t speed, speeds_enabled, speeds_supported;
	uint16_t hoq_life, vl_stall_count;
};

/* The outcome of the link check. could_be has only the parts that fall short. */
struct rate_check {
	uint8_t reason;
	struct rate rate, could_be;
};

struct port {
	struct node *node;
	struct port *peer; /* the last one known */
	struct port_info info;
	uint8_t num;
	uint8_t state; /* enum link_state */
	uint8_t missed; /* sweeps in a row that failed to read it */
	uint8_t settling; /* sweeps for which it may yet be Initialize or Armed */
	bool ran_faster; /* its reason is TRAINING, and it was once faster */
	bool listed; /* it has been seen at some time */
	struct rate_check rate_check;
	int64_t state_time, error_time; /* Unix time in ms, or 0 */
	struct meter *meter;
	struct phy *phy; /* NULL if unknown; freed with the node */
};

struct node_info {
	uint64_t guid, system_guid;
	uint32_t vendor;
	uint16_t device;
	uint8_t kind;
	uint8_t last_port;
	bool enhanced_port0;
};

/* What a device tells of itself. A text that it does not tell is empty. */
struct device_report {
	char firmware[24], psid[17];
	int64_t booted; /* Unix time in ms, or 0 if it is not known */
};

struct node {
	struct node_info info;
	char *name; /* after the name map and text_clean() */
	char *description; /* as the node gives it; may be NULL if the same */
	char *host; /* that an adapter is in, or NULL; see group_hosts() */
	bool present; /* in the collector's sight */
	bool has_namesake; /* another node is known to have its name */
	size_t index; /* its place in the sorted table, for arrays beside it */
	uint64_t seq; /* in a copy: the last event that its totals include, or 0 */
	struct routes *routes; /* only the collector's; freed with the node */
	struct device_report *report; /* NULL if unknown; freed with the node */
	void *own; /* private to the table's owner; freed with the node */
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
	size_t n_ports; /* of all nodes together */
	/* Saves most of the memory: all ports share one empty, read-only meter. */
	bool without_counters;
};

#define for_each_node(n, fabric)                                           \
	for (size_t n##_at = 0, n##_go = 1;                                \
	     n##_go && n##_at < (fabric)->count; n##_at++)                 \
		for (struct node *n =                                      \
			     (n##_go = 0, (fabric)->entries[n##_at].node); \
		     !n##_go; n##_go = 1)

#define for_each_port(p, n) \
	for (struct port *p = (n)->ports; p < (n)->ports + node_ports(n); p++)

static inline struct node *node_at(const struct fabric *fabric, size_t index)
{
	return fabric->entries[index].node;
}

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
/* Frees the nodes that pass a test. Their peers are left with none. */
void fabric_remove(struct fabric *fabric, bool (*test)(const struct node *));
void fabric_free(struct fabric *fabric);

/* Whether the port and its peer still name each other. */
static inline bool port_is_cabled(const struct port *port)
{
	return port->peer && port->peer->peer == port;
}

static inline bool port_is_up(const struct port *port)
{
	return port->state == LINK_UP && port->peer;
}

/* Whether the last sweep read its counters. */
static inline bool port_was_just_read(const struct port *port)
{
	return port->meter->known && !port->missed;
}

/* Whether so many sweeps have missed it that this is worth telling. */
static inline bool port_is_missed(const struct port *port)
{
	return port->missed >= MISSES_TO_REPORT;
}

static inline bool port_is_read(const struct port *port)
{
	return port->meter->known && !port_is_missed(port);
}

/* Whether its link has trained, but carries no traffic yet. */
static inline bool port_is_inactive(const struct port_info *info)
{
	return info->port_state == PORT_INIT || info->port_state == PORT_ARMED;
}

static inline struct rate port_rate(const struct port *port)
{
	return (struct rate){ (uint8_t)port->info.width,
			      (uint8_t)port->info.speed };
}

/*
 * The rate of a link that is up. Unknown if its ends disagree, which means
 * that it retrained between the looks at them.
 */
struct rate link_rate(const struct port *port);
/* The outcome for a rate that is narrower or slower than a goal; or else SOUND. */
struct rate_check short_of(struct rate rate, struct rate goal,
			   enum reason reason);
/* The best rate that both ends of a cabled port support. */
struct rate port_supported_rate(const struct port *port);

/* The bytes of link time that a tick of a port's PortXmitWait is taken for. */
unsigned int wait_tick_bytes(const struct port *port);
/* The seconds that such ticks stand for, or 0 at an unknown rate. */
double stall_seconds(const struct port *port, uint64_t ticks);

/* Whether a comes first when a cable is named: switches, then low numbers. */
bool port_leads(const struct port *a, const struct port *b);

#endif
