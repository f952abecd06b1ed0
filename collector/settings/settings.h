/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The contents of ibwatch.conf. */
#ifndef IBWATCH_SETTINGS_H
#define IBWATCH_SETTINGS_H

#include <sys/types.h>

#include "buf.h"
#include "counters.h"
#include "hostlist.h"
#include "rate.h"
#include "tolerance.h"

#define SETTINGS_SIZE_LIMIT (1 << 20)
#define EXPECT_LIMIT 1024
#define THRESHOLD_OFF UINT64_MAX

enum { TO_SYSLOG = 1, TO_HOST = 2 };

extern const char *const facility_names[24];
extern const char *const check_names[2];

struct expectation {
	const char *nodes;
	struct rate rate; /* unknown, which any rate meets, for "off" */
};

/* Only the poller uses these. A text is NULL, and the port 0, unless it is set. */
struct poller_settings {
	uint64_t interval; /* seconds */
	uint64_t queries_per_second; /* 0 for no limit */
	uint64_t smps_per_second; /* the same, but see smp_rate_of() */
	bool has_query_rate, has_smp_rate; /* whether the file sets them */
	uint64_t phy_interval; /* seconds */
	bool reads_phy, reads_routes;
	uint64_t port;
	const char *ca, *m_key, *keys, *name_map;
};

/* A poller that is told to have no limit on queries has none on SMPs either. */
static inline uint64_t smp_rate_of(const struct poller_settings *p)
{
	return p->queries_per_second || p->has_smp_rate ? p->smps_per_second :
							  0;
}

struct settings {
	const char *destination_names[4];
	int to, facility; /* indexes into their names */
	uint64_t max_lines_per_sweep;
	uint64_t threshold[N_COUNTERS];
	int check_supported;
	struct expectation expect[EXPECT_LIMIT];
	uint16_t n_expect;
	struct expansion expected; /* counts the names of all rules */
	double tolerance[N_TOLERANCES];
	struct drain_limit drain_limit;
	const char *socket_path;
	const char *socket_group; /* NULL for the default, which may be absent */
	mode_t socket_mode;
	struct poller_settings poller;
	struct buf text; /* the file, which the strings above point into */
};

/* Sets the defaults. host_log is what [log] to calls the host's own log. */
void settings_init(struct settings *settings, const char *host_log);

typedef void wrong_line_fn(void *context, unsigned int line, const char *cause);

/* Goes back to the defaults, and applies settings->text but for wrong lines. */
void settings_parse(struct settings *settings, wrong_line_fn *complain,
		    void *context);

#endif
