/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * What the threads of ibwatchd share. The watcher follows the collectors and
 * publishes judgements; the recorder, the notifier and HTTP each take the latest.
 */
#ifndef IBWATCH_DAEMON_H
#define IBWATCH_DAEMON_H

#include <pthread.h>

#include "tools/store/database.h"
#include "journal.h"
#include "plan_files.h"
#include "tools/ingest/sampler.h"
#include "tools/judge/inquiry.h"

/* Nothing in it ever changes, and it points to nothing that does. */
struct published {
	struct judgement judgement;
	struct memory memory; /* as it was adopted */
	uint64_t changes; /* see number_changes() */
	struct inventory inventory;
	struct marks lapsed; /* whose ends the database has yet to show */
	struct steps steps;
	struct placed_spans spans; /* of the watcher's timeline */
	struct plans *plans; /* or NULL */
	bool knows_history; /* or else it must not be stored in place of that */
	const char *file; /* of --from, or NULL */
	struct texts troubles; /* as in struct intake */
	struct fault
		faults[SOURCE_LIMIT]; /* of the collectors that gave no answer */
	uint64_t serial;
	struct time_gaps gaps; /* of the feed */
	uint64_t sweeps; /* that had ended before its snapshot was taken */
	double seconds; /* that it took to make */
	int64_t made; /* monotonic */
	size_t users;
};

struct recorder_state {
	bool is_recording; /* the database is keeping up with the socket */
	bool is_damaged; /* and so is not written to */
	bool lacks_room; /* for traffic and routes */
	bool is_outdated; /* its schema is, so it takes no marks */
	uint64_t first_unsaved; /* change of an incident; see number_changes() */
	unsigned int files; /* how many databases have been opened */
	unsigned int edits; /* rises whenever the stored marks may have changed */
};

struct notifier_state {
	size_t batches; /* that wait for the program of --notify */
	int64_t stuck_since; /* when that first refused the oldest, or 0 */
};

struct daemon {
	const char *sockets[SOURCE_LIMIT];
	size_t n_sockets;
	struct client
		file; /* if `dump` is set, it stands in for the one socket */
	const char *db; /* NULL to keep no history */
	const char *notify; /* or NULL */
	struct keep keep;
	struct plan_files plan_files; /* the watcher's */
	struct journal journal;

	/* Each of those below has one thread that sets it. The others get a copy. */
	pthread_mutex_t lock; /* also for the users of what is published */
	pthread_cond_t has_published;
	bool is_stopping; /* the main thread's */
	struct recorder_state recorder;
	struct notifier_state notifier;
	/* The watcher's. */
	struct published *latest;
	struct shared_routing *routing; /* NULL while it fetches new tables */
	struct status *status; /* newer than the latest judgement's, or NULL */
	int64_t told; /* when that was asked for; monotonic */
	int64_t heartbeat; /* monotonic */
	int64_t awaited_since; /* an answer of the only collector; monotonic, or 0 */
	int64_t promised; /* the next judgement is worth waiting for until then */
};

void daemon_init(struct daemon *d);
void daemon_free(struct daemon *d);

void daemon_stop(struct daemon *d);
bool daemon_is_stopping(struct daemon *d);
void daemon_set_recorder_state(struct daemon *d, struct recorder_state state);
struct recorder_state daemon_recorder_state(struct daemon *d);
void daemon_set_notifier_state(struct daemon *d, struct notifier_state state);
struct notifier_state daemon_notifier_state(struct daemon *d);

/* For the watcher. Only what is published is given; the rest is lent. */
void daemon_set_routing(struct daemon *d, struct shared_routing *routing);
void daemon_beat(struct daemon *d, const struct status *status, int64_t told);
void daemon_promise(struct daemon *d);
void daemon_awaits_collector(void *daemon, int64_t since);
void daemon_publish(struct daemon *d, struct published *published);

/* The latest, after a short wait if a newer one is about to come. */
struct published *published_take(struct daemon *d);
/* The latest, after a wait of up to `ms` for one after this serial. */
struct published *published_await(struct daemon *d, uint64_t serial, int ms);
void published_release(struct daemon *d, struct published *published);

/* The present forwarding tables, or NULL. The caller releases them. */
struct shared_routing *daemon_routing(struct daemon *d);
/* A copy of the collector's latest status, or NULL. */
struct status *daemon_status(struct daemon *d);
/* The time by the collector's clock, which for a file stands still. */
int64_t daemon_now(struct daemon *d);
/* Why a judgement that was right may no longer be; or NULL. */
const char *daemon_doubt(struct daemon *d, const struct published *published);

/* A closed client for each socket. */
void clients_init(const struct daemon *d, struct client clients[SOURCE_LIMIT]);
/* The same, with those opened whose collector answered for this judgement. */
void clients_open(struct daemon *d, const struct published *published,
		  struct client clients[SOURCE_LIMIT]);
void clients_close(const struct daemon *d, struct client clients[SOURCE_LIMIT]);
/* Makes an inquiry whose question is set. The caller closes the clients. */
void daemon_inquire(struct daemon *d, const struct published *published,
		    struct inquiry *inquiry,
		    struct client clients[SOURCE_LIMIT]);

/* The threads. Each runs until the daemon stops. */

void start_thread(pthread_t *thread, void *(*run)(void *), void *context);

/*
 * watcher.c keeps the fabric and a day of its past in memory, and judges them.
 * Creating it reads the database, and publishes a first judgement.
 */
struct watcher *watcher_create(struct daemon *daemon);
/* It destroys the watcher at its end. */
void *watcher_run(void *watcher);
/* Looks and judges once, for a caller that keeps its own time. */
void watcher_step(struct watcher *watcher);
void watcher_destroy(struct watcher *watcher);

/* remember.c */

bool sees_enough_to_remember(const struct judgement *j);
/*
 * Takes over a judgement's incidents, if it does, for no longer than the database keeps
 * them. None is forgotten sooner while it has a change from `first_unsaved` on.
 */
void adopt_memory(struct memory *memory, const struct judgement *j,
		  int64_t keep_ms, uint64_t first_unsaved);
/* Ends the marks that a judgement of them has found lapsed, and adds those to a list. */
void end_lapsed_marks(struct marks *marks, struct marks *lapsed,
		      const struct judgement *j);
/* Keeps an incident open while a collector is lost. */
void follow_collectors(struct memory *memory, const struct judgement *j,
		       size_t n_sockets);
/* Gives this number to each incident that is to be stored again. */
void number_changes(struct memory *memory, uint64_t change);
/*
 * Ends the cables of the hosts and switches that were retired before a time. A single
 * rail or trunk stays, since it tells why its host or switch is unlike its peers.
 */
void end_retired_cables(struct inventory *inv, const struct judgement *j,
			int64_t before);

/*
 * recorder.c stores the journal and what is published. Creating it opens the
 * database, and dies if that is not ours or nothing of it can be read.
 */
struct recorder *recorder_create(struct daemon *daemon);
void *recorder_run(void *recorder);
/* Stores all that waits, for a caller that keeps its own time. */
void recorder_flush(struct recorder *recorder);
/* Saves the last judgement. No other thread may have the database open. */
void recorder_destroy(struct recorder *recorder);

/* notify/ logs each change of an incident, and hands it to the program of --notify. */
void *notifier_run(void *daemon);

/* HOST:PORT, [IPv6]:PORT, or :PORT for every address. Says where, or dies. */
int listen_on(const char *address);
/* http/ serves such a socket, on threads of its own. The daemon must have a judgement. */
void http_start(struct daemon *daemon, int listener);
void http_stop(void);

#endif
