// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "daemon.h"

#include "clocks.h"

/*
 * One of several collectors is given up after this silence. The only one is given
 * longer, as a slow one is better than none, but its verdict is in doubt meanwhile.
 */
#define SILENCE_LIMIT_S 3
#define SILENT \
	"the collector has stopped answering; is OpenSM stopped, or the poller?"
#define PROMISE (300 * MS)
#define HEARTBEAT_LIMIT (30 * SECOND)

void daemon_init(struct daemon *d)
{
	monotonic_cond_init(&d->has_published);
	pthread_mutex_init(&d->lock, NULL);
	journal_init(&d->journal);
}

void daemon_free(struct daemon *d)
{
	published_release(d, d->latest);
	routing_release(d->routing);
	status_free(d->status);
	if (d->file.dump)
		client_close(&d->file);
	journal_free(&d->journal);
	plan_files_free(&d->plan_files);
}

void daemon_stop(struct daemon *d)
{
	pthread_mutex_lock(&d->lock);
	d->is_stopping = true;
	pthread_mutex_unlock(&d->lock);
}

bool daemon_is_stopping(struct daemon *d)
{
	bool copy;

	pthread_mutex_lock(&d->lock);
	copy = d->is_stopping;
	pthread_mutex_unlock(&d->lock);
	return copy;
}

void daemon_set_recorder_state(struct daemon *d, struct recorder_state state)
{
	pthread_mutex_lock(&d->lock);
	d->recorder = state;
	pthread_mutex_unlock(&d->lock);
}

struct recorder_state daemon_recorder_state(struct daemon *d)
{
	struct recorder_state copy;

	pthread_mutex_lock(&d->lock);
	copy = d->recorder;
	pthread_mutex_unlock(&d->lock);
	return copy;
}

void daemon_set_notifier_state(struct daemon *d, struct notifier_state state)
{
	pthread_mutex_lock(&d->lock);
	d->notifier = state;
	pthread_mutex_unlock(&d->lock);
}

struct notifier_state daemon_notifier_state(struct daemon *d)
{
	struct notifier_state copy;

	pthread_mutex_lock(&d->lock);
	copy = d->notifier;
	pthread_mutex_unlock(&d->lock);
	return copy;
}

void daemon_set_routing(struct daemon *d, struct shared_routing *routing)
{
	struct shared_routing *old;

	pthread_mutex_lock(&d->lock);
	old = d->routing;
	d->routing = routing_share(routing);
	pthread_mutex_unlock(&d->lock);
	routing_release(old);
}

struct shared_routing *daemon_routing(struct daemon *d)
{
	struct shared_routing *routing;

	pthread_mutex_lock(&d->lock);
	routing = routing_share(d->routing);
	pthread_mutex_unlock(&d->lock);
	return routing;
}

void daemon_awaits_collector(void *daemon, int64_t since)
{
	struct daemon *d = daemon;

	pthread_mutex_lock(&d->lock);
	d->awaited_since = since;
	pthread_mutex_unlock(&d->lock);
}

void daemon_beat(struct daemon *d, const struct status *status, int64_t told)
{
	struct status *old, *copy = status_copy(status);

	pthread_mutex_lock(&d->lock);
	old = d->status;
	d->status = copy;
	d->told = told;
	d->heartbeat = now_ns();
	pthread_mutex_unlock(&d->lock);
	status_free(old);
}

void daemon_promise(struct daemon *d)
{
	pthread_mutex_lock(&d->lock);
	if (!d->promised)
		d->promised = now_ns() + PROMISE;
	pthread_mutex_unlock(&d->lock);
}

void daemon_publish(struct daemon *d, struct published *published)
{
	struct published *old;

	daemon_beat(d, published->judgement.snapshot.status,
		    published->made - (int64_t)(published->seconds * SECOND));
	pthread_mutex_lock(&d->lock);
	old = d->latest;
	published->serial = old ? old->serial + 1 : 1;
	published->users++;
	d->latest = published;
	d->promised = 0;
	pthread_cond_broadcast(&d->has_published);
	pthread_mutex_unlock(&d->lock);
	published_release(d, old);
}

/* The caller has taken the lock, and this releases it. */
static struct published *take_after(struct daemon *d, uint64_t serial,
				    int64_t deadline)
{
	struct published *published;

	while (d->latest->serial == serial &&
	       wait_until(&d->has_published, &d->lock, deadline))
		;
	published = d->latest;
	published->users++;
	pthread_mutex_unlock(&d->lock);
	return published;
}

struct published *published_take(struct daemon *d)
{
	pthread_mutex_lock(&d->lock);
	return take_after(d, d->latest->serial, d->promised);
}

struct published *published_await(struct daemon *d, uint64_t serial, int ms)
{
	pthread_mutex_lock(&d->lock);
	return take_after(d, serial, now_ns() + ms * MS);
}

void published_release(struct daemon *d, struct published *published)
{
	bool last;

	pthread_mutex_lock(&d->lock);
	last = published && !--published->users;
	pthread_mutex_unlock(&d->lock);
	if (!last)
		return;
	judgement_free(&published->judgement);
	memory_free(&published->memory);
	marks_free(&published->lapsed);
	free(published->gaps.list);
	inventory_free(&published->inventory);
	plans_release(published->plans);
	texts_free(&published->troubles);
	steps_free(&published->steps);
	free(published->spans.list);
	free(published);
}

struct status *daemon_status(struct daemon *d)
{
	struct status *status;

	pthread_mutex_lock(&d->lock);
	status = status_copy(d->status);
	pthread_mutex_unlock(&d->lock);
	return status;
}

int64_t daemon_now(struct daemon *d)
{
	int64_t now = unix_ms();

	pthread_mutex_lock(&d->lock);
	if (d->status)
		now = d->status->time +
		      (d->file.dump ? 0 : (now_ns() - d->told) / MS);
	pthread_mutex_unlock(&d->lock);
	return now;
}

static bool is_silent(struct daemon *d)
{
	int64_t since;

	pthread_mutex_lock(&d->lock);
	since = d->awaited_since;
	pthread_mutex_unlock(&d->lock);
	return since && now_ns() - since > SILENCE_LIMIT_S * SECOND;
}

const char *daemon_doubt(struct daemon *d, const struct published *published)
{
	bool judging;

	pthread_mutex_lock(&d->lock);
	judging = now_ns() - d->heartbeat < HEARTBEAT_LIMIT;
	pthread_mutex_unlock(&d->lock);
	if (published->judgement.snapshot.status && is_silent(d))
		return SILENT;
	return judging ? NULL : "ibwatchd has stopped judging";
}

void clients_init(const struct daemon *d, struct client clients[SOURCE_LIMIT])
{
	for (size_t i = 0; i < d->n_sockets; i++)
		clients[i] = (struct client){
			d->sockets[i], -1, d->file.dump,
			.patience_s = d->n_sockets > 1 ? SILENCE_LIMIT_S : 0
		};
}

void clients_open(struct daemon *d, const struct published *published,
		  struct client clients[SOURCE_LIMIT])
{
	clients_init(d, clients);
	for (size_t i = 0; i < d->n_sockets; i++) {
		if (!published->judgement.snapshot.sources[i])
			clients[i].fault = published->faults[i];
		else if (is_silent(d))
			fail(&clients[i].fault, "%s", SILENT);
		else
			client_keep_trying(&clients[i]);
	}
}

void clients_close(const struct daemon *d, struct client clients[SOURCE_LIMIT])
{
	for (size_t i = 0; i < d->n_sockets; i++)
		client_close(&clients[i]);
}

void daemon_inquire(struct daemon *d, const struct published *published,
		    struct inquiry *q, struct client clients[SOURCE_LIMIT])
{
	q->db = d->db;
	if (published->knows_history)
		q->known = (struct knowledge){ &published->memory,
					       &published->inventory,
					       &published->lapsed,
					       &published->troubles };
	clients_open(d, published, clients);
	inquiry_init(q, clients, d->n_sockets);
	q->intake.plans = plans_share(published->plans);
	inquire(q);
}

void start_thread(pthread_t *thread, void *(*run)(void *), void *context)
{
	int error = pthread_create(thread, NULL, run, context);

	if (error)
		die("cannot start a thread: %s", strerror(error));
}
