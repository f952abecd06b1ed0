/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The latest events, written once as JSON, and each client's place in them. It
 * grows to hold a noisy sweep, so that nobody has to wait for a client.
 */
#ifndef IBWATCH_SERVE_BACKLOG_H
#define IBWATCH_SERVE_BACKLOG_H

#include "event.h"
#include "ring.h"

/* An entry's stamp is its seq; for traffic, the seq of the event before it. */
struct backlog {
	char run[9];
	uint64_t seq;
	struct ring numbered, traffic;
	/* Replays have the noisiest recent sweep, and 4 MiB of other events. */
	uint64_t replay_start, sweep_start; /* offsets in `numbered` */
	uint64_t noisiest_start, noisiest_size;
	struct buf record;
};

/* Whatever this returns, the backlog must be freed. */
bool backlog_init(struct backlog *backlog);
void backlog_free(struct backlog *backlog);
/* The backlog's limit depends on the number of ports in the fabric. */
void backlog_add(struct backlog *backlog, const struct event *event,
		 size_t ports);

/* A place in each of the two rings. */
struct backlog_offsets {
	uint64_t numbered, traffic;
};

/* Discards what comes before `needed`, unless it is kept for replays. */
void backlog_trim(struct backlog *backlog, struct backlog_offsets needed);

struct subscription {
	const struct backlog *backlog;
	unsigned int types;
	struct ring_cursor numbered, traffic;
	uint64_t lost; /* to be told in a gap, unless 0; or UNKNOWN_LOSS */
};

/* Starts after the latest event, with every type but traffic. */
void subscription_init(struct subscription *s, const struct backlog *backlog);
/* Goes back to after a seq. `run` is the one that the client means, or NULL. */
void subscription_rewind(struct subscription *s, uint64_t seq, const char *run);

/* Returns how many events were newly missed. */
uint64_t subscription_catch_up(struct subscription *s);
bool subscription_has_news(const struct subscription *s);
bool subscription_has_passed(const struct subscription *s, uint64_t seq);
/* Moves `needed` back to include what this one has yet to send. */
void subscription_reserve(const struct subscription *s,
			  struct backlog_offsets *needed);
/* Appends events, in order, until out holds `enough`. */
void subscription_write(struct subscription *s, struct buf *out, size_t enough);

#endif
