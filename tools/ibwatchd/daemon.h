/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * What the threads of ibwatchd share. The watcher follows the collectors and
 * publishes judgements; the recorder, the notifier and HTTP each take the latest.
 */
#ifndef IBWATCH_DAEMON_H
#define IBWATCH_DAEMON_H

#include <pthread.h>

#include "tools/store/housekeeping.h"
#include "journal.h"
#include "plan_files.h"
#include "tools/ingest/sampler.h"
#include "tools/judge/inquiry.h"

/* Nothing in it ever changes, and it points to nothing that does. */
struct published {
	struct judgement judgement;
	struct inventory inventory;
	struct steps steps;
	struct placed_spans spans; /* of the watcher's timeline */
	struct plans *plans; /* or NULL */
	bool knows_history; /* or else it must not be stored in place of that */
	const char *file; /* of --from, or NULL */
	struct texts troubles; /* as in struct intake */
	struct fault
		faults[SOURCE_LIMIT]; /* of the collectors that gave no answer */
	uint64_t serial;
	uint64_t sweeps; /* that had ended before its snapshot was taken */
	double seconds; /* that it took to make */
	int64_t made; /* monotonic */
	size_t users;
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

	atomic_bool stop;
	_Atomic int64_t
		silent_since; /* of the only collector; see struct client */
	atomic_bool recording; /* the database is keeping up with the socket */
	atomic_bool damaged; /* and so is not written to */
	_Atomic uint64_t
		recorded; /* the serial of the last judgement that is stored */
	/* For the recorder to take, or NULL. They are too large to keep old ones. */
	struct shared_routing *_Atomic routing;
	atomic_bool is_outdated; /* its schema is, so it takes no marks */
	atomic_uint edits; /* rises whenever the stored marks may have changed */
	atomic_uint files; /* how many databases have been opened */
	atomic_size_t batches; /* that wait for the notify program */
	_Atomic int64_t stuck_since; /* when it first refused the oldest, or 0 */

	pthread_mutex_t
		lock; /* for all below, and the users of what is published */
	pthread_cond_t has_published;
	struct published *latest;
	struct status *status; /* newer than the latest judgement's, or NULL */
	int64_t told; /* when that was asked for; monotonic */
	int64_t heartbeat; /* of the watcher; monotonic */
	int64_t promised; /* the next judgement is worth waiting for until then */
};

void daemon_init(struct daemon *d);
void daemon_free(struct daemon *d);

/* For the watcher. The status is lent, and the rest is given. */
void daemon_beat(struct daemon *d, const struct status *status, int64_t told);
void daemon_promise(struct daemon *d);
void daemon_publish(struct daemon *d, struct published *published);

/* The latest, after a short wait if a newer one is about to come. */
struct published *published_take(struct daemon *d);
/* The latest, after a wait of up to `ms` for one after this serial. */
struct published *published_await(struct daemon *d, uint64_t serial, int ms);
void published_release(struct daemon *d, struct published *published);

/* A copy of the collector's latest status, or NULL. */
struct status *daemon_status(struct daemon *d);
/* The time by the collector's clock, which for a file stands still. */
int64_t daemon_now(struct daemon *d);
/* Why a judgement that was right may no longer be; or NULL. */
const char *daemon_doubt(struct daemon *d, const struct published *published);

/* A closed client for each socket. */
void clients_init(const struct daemon *d, struct client clients[SOURCE_LIMIT]);
/* The same, with those opened whose collector answered for this judgement. */
void clients_open(const struct daemon *d, const struct published *published,
		  struct client clients[SOURCE_LIMIT]);
void clients_close(const struct daemon *d, struct client clients[SOURCE_LIMIT]);
/* Makes an inquiry whose question is set. The caller closes the clients. */
void daemon_inquire(const struct daemon *d, const struct published *published,
		    struct inquiry *inquiry,
		    struct client clients[SOURCE_LIMIT]);

void start_thread(pthread_t *thread, void *(*run)(void *), void *context);

#endif
