/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The contents of ibwatch.conf. */
#ifndef IBWATCH_SETTINGS_H
#define IBWATCH_SETTINGS_H

#include <sys/types.h>

#include "buf.h"
#include "counters.h"
#include "rate.h"
#include "tolerance.h"

#define SETTINGS_SIZE_LIMIT (1 << 20)
#define EXPECT_LIMIT 1024
#define THRESHOLD_OFF UINT64_MAX

enum { TO_SYSLOG = 1, TO_OPENSM = 2 };

extern const char *const destination_names[4];
extern const char *const facility_names[24];
extern const char *const check_names[2];

struct expectation {
	const char *glob;
	struct rate rate; /* unknown, which any rate meets, for "off" */
};

struct settings {
	int to, facility; /* indexes into the names above */
	uint64_t max_lines_per_sweep;
	uint64_t threshold[BANK_SIZE];
	int check_supported;
	struct expectation expect[EXPECT_LIMIT];
	uint16_t n_expect;
	double tolerance[N_TOLERANCES];
	const char *socket_path;
	const char *socket_group; /* NULL for the default, which may be absent */
	mode_t socket_mode;
	struct buf text; /* the file, which the strings above point into */
};

typedef void complain_fn(void *context, unsigned int line, const char *cause);

/* Sets the defaults, then applies settings->text, skipping what is wrong. */
void settings_parse(struct settings *settings, complain_fn *complain,
		    void *context);

/* The first rule that matches a name, or n_expect. */
uint16_t settings_find_rule(const struct settings *settings, const char *name);

#endif
