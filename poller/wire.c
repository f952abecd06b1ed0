// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "wire.h"

#include <errno.h>
#include <infiniband/umad_sm.h>
#include <unistd.h>

#include "access.h"
#include "must.h"
#include "packet.h"

/*
 * SMPs have no flow control, and we share the switches' few buffers for them
 * with the subnet manager. Their window halves at a timeout, and then grows by
 * one after so many replies.
 */
#define SMP_WINDOW 4
#define LEAST_SMP_WINDOW 2
#define REPLIES_TO_GROW 32
/* SMPs to nodes that are known to drop them wait in a window of their own. */
#define SILENT_WINDOW 8
/* Other packets have flow control, so one that is late makes room for another. */
#define GENERAL_WINDOW 16
#define GENERAL_WINDOW_WITH_LATE 128
#define LATE (10 * MS)
#define NODE_WINDOW 2

#define TIMEOUT_MS 200 /* of the first try; it doubles with each */
#define VENDOR_TIMEOUT_MS 1000
#define TRIES 3
#define BUSY_PAUSE (20 * MS)
#define SLICE (5 * MS)
#define BURST (10 * MS) /* of a rate limit */

enum { SMPS, SILENT_SMPS, GENERAL, N_WINDOWS };

struct wire_job {
	struct mad_query query;
	struct target *target;
	struct wire_job *next;
	struct window *window;
	struct addressee to;
	uint64_t m_key;
	int64_t sent, deadline; /* monotonic */
	uint32_t transaction;
	int tries;
	bool was_busy;
};

struct window {
	size_t size;
	STAILQ_HEAD(, target) ready; /* those with a query that may be sent */
	struct wire_job *flying[GENERAL_WINDOW_WITH_LATE]; /* oldest first */
	size_t n_flying;
};

struct rate_limit {
	int64_t spacing, next_send;
};

struct wire {
	struct local_port port;
	int smi, gsi; /* descriptors, often the same; negative without a port */
	int agents[ARRAY_SIZE(packet_classes)];
	int p_key_index;
	struct keys keys;
	struct backoff backoff;
	void *packet;
	struct recording *recording;
	struct window windows[N_WINDOWS];
	struct rate_limit all_rate, smp_rate;
	int64_t last_answered; /* when the newest SMP that has its reply was sent */
	unsigned int replies; /* to SMPs, since their window changed */
	uint64_t sent;
	bool is_broken;
};

#define for_each_window(window, w)                 \
	for (struct window *window = (w)->windows; \
	     window < (w)->windows + N_WINDOWS; window++)

static bool is_smp(enum query_kind kind)
{
	return kind == BY_PATH || kind == BY_LID;
}

static int descriptor(const struct wire *w, enum query_kind kind)
{
	return is_smp(kind) ? w->smi : w->gsi;
}

struct wire *wire_create(struct recording *recording)
{
	struct wire *w = must(calloc(1, sizeof(*w)));

	w->smi = w->gsi = -1;
	w->recording = recording;
	/* umad_size() tells the final size only once a port is open. */
	w->packet = must(calloc(1, sizeof(ib_user_mad_t) + PACKET_SIZE));
	w->windows[SMPS].size = SMP_WINDOW;
	w->windows[SILENT_SMPS].size = SILENT_WINDOW;
	w->windows[GENERAL].size = GENERAL_WINDOW;
	for_each_window(window, w)
		STAILQ_INIT(&window->ready);
	return w;
}

static void close_port(struct wire *w)
{
	if (w->gsi >= 0 && w->gsi != w->smi)
		umad_close_port(w->gsi);
	if (w->smi >= 0)
		umad_close_port(w->smi);
	w->smi = w->gsi = -1;
}

void wire_destroy(struct wire *w)
{
	if (!w)
		return;
	close_port(w);
	keys_free(&w->keys);
	backoff_forget_all(&w->backoff);
	free(w->packet);
	free(w);
}

/* With no methods, an agent gets nothing but the replies to its own queries. */
static int register_agent(struct wire *w, enum query_kind kind)
{
	return w->agents[kind] = umad_register(
		       descriptor(w, kind), packet_classes[kind], 1, 0, NULL);
}

const char *wire_open(struct wire *w, const struct local_port *port)
{
	bool apart = strcmp(port->smi.device, port->gsi.device) != 0;
	int result;

	close_port(w);
	w->port = *port;
	w->smi = umad_open_port(port->smi.device, port->smi.num);
	w->gsi = apart ? umad_open_port(port->gsi.device, port->gsi.num) :
			 w->smi;
	result = w->smi < 0 ? w->smi : w->gsi;
	for (int kind = BY_PATH; kind <= TO_AGENT && result >= 0; kind++)
		result = register_agent(w, (enum query_kind)kind);
	if (result < 0) {
		close_port(w);
		return fault_text(
			"cannot open %s port %d; that takes access to /dev/infiniband/umad*: %s",
			port->smi.device, port->smi.num, strerror(-result));
	}
	/* If this fails, NVIDIA's class goes unanswered, and all else works. */
	register_agent(w, TO_VENDOR);
	return NULL;
}

static void set_rate(struct rate_limit *rate, uint64_t per_second)
{
	/* A little wider, so that a burst too stays within any one second's share. */
	rate->spacing =
		per_second ? (SECOND + BURST) / (int64_t)per_second + 1 : 0;
}

static void count_toward(struct rate_limit *rate, int64_t now)
{
	if (rate->next_send < now - BURST)
		rate->next_send = now - BURST;
	rate->next_send += rate->spacing;
}

const char *wire_configure(struct wire *w,
			   const struct poller_settings *settings)
{
	set_rate(&w->all_rate, settings->queries_per_second);
	set_rate(&w->smp_rate, smp_rate_of(settings));
	return keys_read(&w->keys, settings);
}

struct backoff *wire_backoff(struct wire *w)
{
	return &w->backoff;
}

bool wire_has_port_keys(const struct wire *w)
{
	return w->keys.directory;
}

bool wire_lacks_keys(const struct wire *w)
{
	return w->keys.directory && !w->keys.is_complete;
}

bool wire_refresh_p_key(struct wire *w)
{
	struct membership membership = local_port_membership(&w->port);

	w->p_key_index = membership.p_key_index;
	return membership.is_limited;
}

uint64_t wire_sent(const struct wire *w)
{
	return w->sent;
}

bool wire_is_broken(const struct wire *w)
{
	return w->is_broken;
}

static int timeout_ms(const struct wire_job *job)
{
	return job->query.kind == TO_VENDOR ? VENDOR_TIMEOUT_MS :
					      TIMEOUT_MS << (job->tries - 1);
}

/* Lets a target wait for room in the window of its next query. */
static void offer(struct wire *w, struct target *t)
{
	enum query_kind kind;
	int window;

	if (t->is_ready || !t->first || t->in_flight >= NODE_WINDOW)
		return;
	kind = t->first->query.kind;
	window = !is_smp(kind)	       ? GENERAL :
		 t->silent & BIT(kind) ? SILENT_SMPS :
					 SMPS;
	t->is_ready = true;
	STAILQ_INSERT_TAIL(&w->windows[window].ready, t, link);
}

static void enqueue(struct wire *w, struct wire_job *job)
{
	struct target *t = job->target;

	job->next = NULL;
	*(t->first ? &t->last->next : &t->first) = job;
	t->last = job;
	offer(w, t);
}

static struct addressee addressee_of(const struct wire *w,
				     const struct mad_query *q)
{
	if (q->kind != BY_PATH)
		return (struct addressee){ q->address->guid };
	return (struct addressee){ q->path->guid ? q->path->guid : w->port.guid,
				   q->last_hop };
}

/* Whether it is a NodeInfo by a directed route, which is the first SMP that a node gets. */
static bool is_first_contact(const struct mad_query *q)
{
	return q->kind == BY_PATH && q->attribute == UMAD_SM_ATTR_NODE_INFO;
}

void wire_ask(struct wire *w, struct target *target, struct mad_query query)
{
	struct wire_job *job = must(malloc(sizeof(*job)));

	*job = (struct wire_job){ query, target };
	enqueue(w, job);
}

static void set_address(struct wire *w, const struct mad_query *q)
{
	const struct agent_address *a = q->address;

	if (is_smp(q->kind)) {
		umad_set_addr(w->packet, packet_lid(q), 0, 0, 0);
		return;
	}
	umad_set_addr(w->packet, a->lid, a->queue_pair ? (int)a->queue_pair : 1,
		      a->service_level,
		      (int)(a->queue_pair ? a->queue_key : UMAD_QKEY));
	umad_set_pkey(w->packet, w->p_key_index);
}

/* The only function that sends. A packet that cannot be sent times out. */
static void send_get(struct wire *w, struct wire_job *job)
{
	const struct mad_query *q = &job->query;

	job->transaction = (uint32_t)++w->sent;
	memset(w->packet, 0, umad_size());
	packet_write(umad_get_mad(w->packet), q, job->transaction, job->m_key);
	set_address(w, q);
	w->is_broken = umad_send(descriptor(w, q->kind), w->agents[q->kind],
				 w->packet, PACKET_SIZE, timeout_ms(job),
				 0) < 0;
}

static bool may_send(const struct wire *w, const struct window *window,
		     int64_t now)
{
	size_t n = window->n_flying;

	if (STAILQ_EMPTY(&window->ready) || now < w->all_rate.next_send)
		return false;
	if (window != &w->windows[GENERAL])
		return n < window->size && now >= w->smp_rate.next_send;
	return n < window->size ||
	       (n < GENERAL_WINDOW_WITH_LATE &&
		now - window->flying[n - window->size]->sent > LATE);
}

static void finish(struct wire_job *job, const uint8_t *data)
{
	job->query.done(&job->query, data);
	free(job);
}

static void send_next(struct wire *w, struct window *window, int64_t now)
{
	struct target *t = STAILQ_FIRST(&window->ready);
	struct wire_job *job = t->first;

	STAILQ_REMOVE_HEAD(&window->ready, link);
	t->is_ready = false;
	t->first = job->next;
	job->to = addressee_of(w, &job->query);
	job->m_key = keys_find(&w->keys, job->to);
	if (is_first_contact(&job->query) &&
	    !backoff_allows(&w->backoff, job->to, job->m_key)) {
		offer(w, t);
		finish(job, NULL);
		return;
	}
	t->in_flight++;
	offer(w, t);
	job->window = window;
	job->sent = now;
	job->tries++;
	job->was_busy = false;
	/* The kernel should tell of a timeout before that. */
	job->deadline = now + (timeout_ms(job) + TIMEOUT_MS) * MS;
	window->flying[window->n_flying++] = job;
	count_toward(&w->all_rate, now);
	if (is_smp(job->query.kind))
		count_toward(&w->smp_rate, now);
	send_get(w, job);
}

/* Takes a job out of its window. */
static void land(struct wire *w, struct wire_job *job)
{
	struct window *window = job->window;
	size_t at = 0;

	while (window->flying[at] != job)
		at++;
	memmove(window->flying + at, window->flying + at + 1,
		(--window->n_flying - at) * sizeof(job));
	job->target->in_flight--;
	offer(w, job->target);
}

static void try_again(struct wire *w, struct wire_job *job)
{
	land(w, job);
	if (job->tries < TRIES && job->query.kind != TO_VENDOR)
		enqueue(w, job);
	else
		finish(job, NULL);
}

static void record(struct wire *w, const struct wire_job *job,
		   const uint8_t *reply)
{
	uint8_t query[PACKET_SIZE];

	if (!w->recording || !w->recording->file)
		return;
	packet_write(query, &job->query, job->transaction, 0);
	recording_add(w->recording, packet_lid(&job->query), query, reply);
}

/*
 * An SMP that a later one has overtaken was not waiting in a queue, but dropped.
 * One that fails at once holds up no other, so it needs no room of its own.
 */
static bool shows_silence(const struct wire *w, const struct wire_job *job)
{
	return (w->last_answered > job->sent || job->tries == TRIES) &&
	       now_ns() - job->sent > TIMEOUT_MS * MS / 2;
}

static void take_timeout(struct wire *w, struct wire_job *job)
{
	struct window *smps = &w->windows[SMPS];

	record(w, job, NULL);
	job->query.status = 0;
	if (job->tries == TRIES && is_first_contact(&job->query))
		backoff_note_silence(&w->backoff, job->to, job->m_key);
	if (job->window == smps) {
		smps->size = LEAST_SMP_WINDOW;
		w->replies = 0;
		if (shows_silence(w, job))
			job->target->silent |= (uint8_t)BIT(job->query.kind);
	}
	try_again(w, job);
}

static void count_smp_reply(struct wire *w, struct wire_job *job)
{
	struct window *smps = &w->windows[SMPS];

	job->target->silent &= (uint8_t)~BIT(job->query.kind);
	backoff_forget(&w->backoff, job->to);
	if (job->sent > w->last_answered)
		w->last_answered = job->sent;
	if (smps->size < SMP_WINDOW && ++w->replies == REPLIES_TO_GROW) {
		smps->size++;
		w->replies = 0;
	}
}

static void take_reply(struct wire *w, struct wire_job *job, const uint8_t *mad)
{
	struct mad_query *q = &job->query;
	const uint8_t *data = packet_attribute(mad, q);

	record(w, job, mad);
	if (is_smp(q->kind))
		count_smp_reply(w, job);
	q->status = packet_status(mad);
	if (q->status == UMAD_STATUS_BUSY) {
		job->was_busy = true;
		job->deadline = now_ns() + BUSY_PAUSE;
	} else if (q->status == UMAD_STATUS_REDIRECT && q->kind == TO_AGENT) {
		packet_redirect(mad, q->address);
		try_again(w, job);
	} else {
		q->refused = !data;
		land(w, job);
		finish(job, data);
	}
}

static struct wire_job *find_job(struct wire *w, uint32_t transaction)
{
	for_each_window(window, w)
		for (size_t at = 0; at < window->n_flying; at++)
			if (window->flying[at]->transaction == transaction)
				return window->flying[at];
	return NULL;
}

static bool receive_from(struct wire *w, int port, int wait_ms)
{
	const uint8_t *mad = umad_get_mad(w->packet);
	int size = PACKET_SIZE;
	struct wire_job *job;

	if (umad_recv(port, w->packet, &size, wait_ms) < 0) {
		if (wait_ms && errno != ETIMEDOUT) /* the device has gone */
			usleep(1000);
		return false;
	}
	job = find_job(w, packet_transaction(mad));
	if (job && umad_status(w->packet))
		take_timeout(w, job);
	else if (job && packet_is_reply(mad))
		take_reply(w, job, mad);
	return true;
}

static size_t smps_in_flight(const struct wire *w)
{
	return w->windows[SMPS].n_flying + w->windows[SILENT_SMPS].n_flying;
}

static bool has_flying(const struct wire *w)
{
	return smps_in_flight(w) || w->windows[GENERAL].n_flying;
}

/* Each descriptor is waited for alone, as the simulator can poll no two together. */
static bool receive(struct wire *w)
{
	if (w->smi == w->gsi || !w->windows[GENERAL].n_flying)
		return receive_from(w, w->smi, 1);
	if (!smps_in_flight(w))
		return receive_from(w, w->gsi, 1);
	return receive_from(w, w->smi, 0) || receive_from(w, w->gsi, 1);
}

static void retry_overdue(struct wire *w, int64_t now)
{
	for_each_window(window, w) {
		for (size_t at = window->n_flying; at--;) {
			struct wire_job *job = window->flying[at];

			if (now > job->deadline)
				(job->was_busy ? try_again : take_timeout)(w,
									   job);
		}
	}
}

bool wire_work(struct wire *w)
{
	for (int64_t now = now_ns(), end = now + SLICE; now < end;
	     now = now_ns()) {
		bool has_waiting = false;

		for_each_window(window, w)
			while (may_send(w, window, now))
				send_next(w, window, now);
		for_each_window(window, w)
			has_waiting |= !STAILQ_EMPTY(&window->ready);
		if (!has_flying(w) && !has_waiting)
			return false;
		if (!has_flying(w))
			usleep(1000);
		else if (!receive(w))
			retry_overdue(w, now);
	}
	return true;
}

static void forget_waiting(struct window *window)
{
	struct target *t;

	while ((t = STAILQ_FIRST(&window->ready))) {
		STAILQ_REMOVE_HEAD(&window->ready, link);
		for (struct wire_job *job = t->first, *next; job; job = next) {
			next = job->next;
			free(job);
		}
		*t = (struct target){ 0 };
	}
}

void wire_abandon(struct wire *w)
{
	/* The simulator's library crashes on a reply that comes as we exit. */
	for (int64_t end = now_ns() + TIMEOUT_MS * MS;
	     has_flying(w) && now_ns() < end;)
		receive(w);
	for_each_window(window, w) {
		while (window->n_flying) {
			struct wire_job *job = window->flying[0];

			land(w, job);
			free(job);
		}
	}
	for_each_window(window, w)
		forget_waiting(window);
}

static void keep_reply(const struct mad_query *q, const uint8_t *data)
{
	struct mad_query *asked = q->owner;
	size_t size = q->kind == TO_VENDOR ? REPLY_SIZE :
		      q->kind == TO_AGENT  ? UMAD_LEN_DM_DATA :
					     UMAD_LEN_SMP_DATA;

	asked->status = q->status;
	asked->refused = q->refused;
	asked->subject = data ? memcpy(q->subject, data, size) : NULL;
}

bool wire_get(struct wire *w, struct mad_query *query,
	      uint8_t reply[REPLY_SIZE])
{
	struct target target = { 0 };

	query->done = keep_reply;
	query->owner = query;
	query->subject = reply;
	wire_ask(w, &target, *query);
	while (wire_work(w))
		;
	return query->subject;
}
