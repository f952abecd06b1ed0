// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "wire.h"

#include <endian.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <unistd.h>

#include "map.h"
#include "port_info.h"

/*
 * Switches have little room for SMPs, and no flow control. A query that is late
 * stops counting against the first limit, so that a silent node holds up nobody.
 */
#define WINDOW 16
#define WINDOW_WITH_LATE 128
#define WINDOW_OF_NODE 2
#define LATE (10 * MS)
#define TIMEOUT_MS 200 /* of the first try; it doubles with each */
#define REGISTER_TIMEOUT_MS 1000
#define BUSY_PAUSE (20 * MS)
#define TRIES 3
#define SLICE (5 * MS)
#define BURST (10 * MS) /* of the rate limit */

/* The layout of a management packet. */
enum {
	BASE_VERSION,
	CLASS,
	CLASS_VERSION,
	METHOD,
	STATUS,
	HOP_COUNT = 7,
	TRANSACTION = 12, /* its low half; the kernel takes the high one */
	ATTRIBUTE = 16,
	MODIFIER = 20,
	M_KEY = 24,
	DIRECTED_LIDS = 32,
	REGISTER = 36,
	REGISTER_FLAGS = REGISTER + 4,
	DATA = 64,
	PORT_SELECT = DATA + 1,
	PATH = 128,
	PACKET_SIZE = 256,
};
/* In ClassPortInfo. */
enum {
	REDIRECT_LEVEL = 25,
	REDIRECT_LID = 28,
	REDIRECT_PAIR = 33,
	REDIRECT_KEY = 36
};

#define GET 0x01
#define GET_RESPONSE 0x81
#define BUSY 1
#define REDIRECT 2
#define RETURNING 0x8000 /* in the status of a directed route */
#define PERMISSIVE_LID 0xffff
#define USUAL_QUEUE_KEY 0x80010000
#define CLASS_PORT_INFO 1
#define CLEAR_COUNTERS 0x80 /* of REGISTER_FLAGS, even in a Get */

static const uint8_t classes[] = {
	[BY_PATH] = 0x81, [BY_LID] = 0x01, [TO_AGENT] = 0x04, [TO_VENDOR] = 0x0a
};

struct job {
	struct query query;
	struct target *target;
	struct job *next;
	int64_t sent, deadline; /* monotonic */
	uint32_t transaction;
	int tries;
};

struct wire {
	int ports[2]; /* for SMPs and for the rest; often the same */
	int agents[ARRAY_SIZE(classes)];
	void *packet;
	uint64_t m_key;
	int64_t spacing, next_send; /* of the rate limit */
	uint32_t transaction;
	STAILQ_HEAD(, target) ready; /* those with a query that may be sent */
	struct job *flying[WINDOW_WITH_LATE]; /* oldest first */
	size_t n_flying;
	uint64_t sent;
	bool is_broken;
};

static int port_of(const struct wire *w, enum query_kind kind)
{
	return w->ports[kind >= TO_AGENT];
}

struct wire *wire_open(const struct port_access *a)
{
	struct wire *w = must(calloc(1, sizeof(*w)));
	bool apart = strcmp(a->smi.device, a->gsi.device) != 0 ||
		     a->smi.num != a->gsi.num;
	int result;

	STAILQ_INIT(&w->ready);
	w->ports[0] = umad_open_port(a->smi.device, a->smi.num);
	w->ports[1] = apart ? umad_open_port(a->gsi.device, a->gsi.num) :
			      w->ports[0];
	result = w->ports[0] < 0 ? w->ports[0] : w->ports[1];
	/* With no methods, an agent gets nothing but the replies to its own queries. */
	for (int kind = BY_PATH; kind <= TO_AGENT && result >= 0; kind++)
		result = w->agents[kind] =
			umad_register(port_of(w, (enum query_kind)kind),
				      classes[kind], 1, 0, NULL);
	/* Without this one, registers go unanswered, and all else works. */
	if (result >= 0)
		w->agents[TO_VENDOR] = umad_register(
			port_of(w, TO_VENDOR), classes[TO_VENDOR], 1, 0, NULL);
	w->packet = must(calloc(1, umad_size() + PACKET_SIZE));
	if (result >= 0)
		return w;
	wire_close(w);
	errno = -result;
	return NULL;
}

void wire_close(struct wire *w)
{
	if (w->ports[1] >= 0 && w->ports[1] != w->ports[0])
		umad_close_port(w->ports[1]);
	if (w->ports[0] >= 0)
		umad_close_port(w->ports[0]);
	free(w->packet);
	free(w);
}

void wire_configure(struct wire *w, uint64_t m_key, uint64_t queries_per_second)
{
	w->m_key = m_key;
	/* A little wider, so that a burst too stays within any one second's share. */
	w->spacing =
		queries_per_second ?
			(SECOND + BURST) / (int64_t)queries_per_second + 1 :
			0;
}

uint64_t wire_sent(const struct wire *w)
{
	return w->sent;
}

bool wire_is_broken(const struct wire *w)
{
	return w->is_broken;
}

static int timeout_ms(const struct job *job)
{
	return job->query.kind == TO_VENDOR ? REGISTER_TIMEOUT_MS :
					      TIMEOUT_MS << (job->tries - 1);
}

static void offer(struct wire *w, struct target *t)
{
	if (t->is_ready || !t->first || t->in_flight >= WINDOW_OF_NODE)
		return;
	t->is_ready = true;
	STAILQ_INSERT_TAIL(&w->ready, t, link);
}

static void enqueue(struct wire *w, struct job *job)
{
	struct target *t = job->target;

	job->next = NULL;
	*(t->first ? &t->last->next : &t->first) = job;
	t->last = job;
	offer(w, t);
}

void wire_ask(struct wire *w, struct target *target, struct query query)
{
	struct job *job = must(malloc(sizeof(*job)));

	*job = (struct job){ query, target };
	enqueue(w, job);
}

static void put_big_endian(uint8_t *bytes, size_t size, uint64_t value)
{
	for (; size--; value >>= 8)
		bytes[size] = (uint8_t)value;
}

static void address(struct wire *w, uint8_t *mad, const struct query *q)
{
	const struct agent_address *a = q->address;

	put_big_endian(mad + MODIFIER, 4,
		       q->kind == TO_AGENT ? 0 : q->port | q->modifier);
	if (q->kind == TO_AGENT && q->attribute != CLASS_PORT_INFO)
		mad[PORT_SELECT] = q->port;
	if (q->kind == TO_VENDOR) {
		memcpy(mad + REGISTER, q->request, sizeof(q->request));
		mad[REGISTER_FLAGS] &= (uint8_t)~CLEAR_COUNTERS;
	}
	if (q->kind >= TO_AGENT) {
		umad_set_addr(w->packet, a->lid,
			      a->queue_pair ? (int)a->queue_pair : 1,
			      a->service_level,
			      (int)(a->queue_pair ? a->queue_key :
						    USUAL_QUEUE_KEY));
		return;
	}
	put_big_endian(mad + M_KEY, 8, w->m_key);
	umad_set_addr(w->packet, q->kind == BY_LID ? a->lid : PERMISSIVE_LID, 0,
		      0, 0);
	if (q->kind == BY_LID)
		return;
	put_big_endian(mad + DIRECTED_LIDS, 4, UINT32_MAX);
	memcpy(mad + PATH, q->path->hop, q->path->length + 1U);
	mad[HOP_COUNT] = q->path->length;
	if (q->last_hop)
		mad[PATH + ++mad[HOP_COUNT]] = q->last_hop;
}

/* The only function that sends. A packet that cannot be sent times out. */
static void send_get(struct wire *w, struct job *job)
{
	const struct query *q = &job->query;
	uint8_t *mad =
		umad_get_mad(memset(w->packet, 0, umad_size() + PACKET_SIZE));

	mad[BASE_VERSION] = mad[CLASS_VERSION] = 1;
	mad[CLASS] = classes[q->kind];
	mad[METHOD] = GET;
	put_big_endian(mad + TRANSACTION, 4,
		       job->transaction = ++w->transaction);
	put_big_endian(mad + ATTRIBUTE, 2, q->attribute);
	address(w, mad, q);
	w->is_broken = umad_send(port_of(w, q->kind), w->agents[q->kind],
				 w->packet, PACKET_SIZE, timeout_ms(job),
				 0) < 0;
	w->sent++;
}

static bool has_room(const struct wire *w, int64_t now)
{
	return w->n_flying < WINDOW ||
	       (w->n_flying < WINDOW_WITH_LATE &&
		now - w->flying[w->n_flying - WINDOW]->sent > LATE);
}

static void send_some(struct wire *w, int64_t now)
{
	struct target *t;

	while ((t = STAILQ_FIRST(&w->ready)) && has_room(w, now) &&
	       now >= w->next_send) {
		struct job *job = t->first;

		STAILQ_REMOVE_HEAD(&w->ready, link);
		t->is_ready = false;
		t->first = job->next;
		t->in_flight++;
		offer(w, t);
		job->sent = now;
		job->tries++;
		/* The kernel should tell of a timeout before that. */
		job->deadline = now + (timeout_ms(job) + TIMEOUT_MS) * MS;
		w->flying[w->n_flying++] = job;
		w->next_send = (w->next_send > now - BURST ? w->next_send :
							     now - BURST) +
			       w->spacing;
		send_get(w, job);
	}
}

static struct job *land(struct wire *w, size_t at)
{
	struct job *job = w->flying[at];

	memmove(w->flying + at, w->flying + at + 1,
		(--w->n_flying - at) * sizeof(job));
	job->target->in_flight--;
	offer(w, job->target);
	return job;
}

static void finish(struct job *job, const uint8_t *data)
{
	job->query.done(&job->query, data);
	free(job);
}

static void try_again(struct wire *w, struct job *job)
{
	if (job->tries < TRIES && job->query.kind != TO_VENDOR)
		enqueue(w, job);
	else
		finish(job, NULL);
}

static void follow_redirection(struct agent_address *a, const uint8_t *data)
{
	if (big_endian(data + REDIRECT_LID, 2))
		a->lid = (uint16_t)big_endian(data + REDIRECT_LID, 2);
	a->service_level = data[REDIRECT_LEVEL] >> 4;
	a->queue_pair = (uint32_t)big_endian(data + REDIRECT_PAIR, 3);
	a->queue_key = (uint32_t)big_endian(data + REDIRECT_KEY, 4);
}

static bool is_about_the_same(const struct query *q, const uint8_t *mad)
{
	return big_endian(mad + ATTRIBUTE, 2) == q->attribute &&
	       (q->kind != TO_AGENT || q->attribute == CLASS_PORT_INFO ||
		mad[PORT_SELECT] == q->port);
}

static void take_reply(struct wire *w)
{
	const uint8_t *mad = umad_get_mad(w->packet);
	uint64_t status = big_endian(mad + STATUS, 2) & ~(uint64_t)RETURNING;
	struct query *q;
	struct job *job;
	size_t at = 0;

	while (at < w->n_flying &&
	       w->flying[at]->transaction != big_endian(mad + TRANSACTION, 4))
		at++;
	if (at == w->n_flying)
		return;
	w->flying[at]->query.status = umad_status(w->packet) ? 0 :
							       (uint16_t)status;
	if (w->flying[at]->query.status == BUSY) {
		w->flying[at]->deadline = now_ns() + BUSY_PAUSE;
		return;
	}
	job = land(w, at);
	q = &job->query;
	if (umad_status(w->packet) || mad[METHOD] != GET_RESPONSE ||
	    mad[CLASS] != classes[q->kind]) {
		try_again(w, job);
	} else if (status == REDIRECT && q->kind == TO_AGENT) {
		follow_redirection(q->address, mad + DATA);
		try_again(w, job);
	} else {
		q->refused = status || !is_about_the_same(q, mad);
		finish(job,
		       q->refused ?
			       NULL :
			       mad + (q->kind == TO_VENDOR ? REGISTER : DATA));
	}
}

static bool receive(struct wire *w)
{
	/* Each is waited for alone, as the simulator can poll no two together. */
	for (size_t i = 0; i < w->n_flying; i++) {
		int port = port_of(w, w->flying[i]->query.kind),
		    size = PACKET_SIZE;

		if (i && port == port_of(w, w->flying[0]->query.kind))
			continue;
		if (umad_recv(port, w->packet, &size, 1) >= 0) {
			take_reply(w);
			return true;
		}
		if (errno != ETIMEDOUT) /* the device has gone */
			usleep(1000);
		if (i)
			break;
	}
	return false;
}

static void retry_overdue(struct wire *w, int64_t now)
{
	for (size_t at = w->n_flying; at--;)
		if (now > w->flying[at]->deadline)
			try_again(w, land(w, at));
}

bool wire_work(struct wire *w)
{
	for (int64_t now = now_ns(), end = now + SLICE; now < end;
	     now = now_ns()) {
		send_some(w, now);
		if (!w->n_flying && STAILQ_EMPTY(&w->ready))
			return false;
		if (!w->n_flying)
			usleep(1000);
		else if (!receive(w))
			retry_overdue(w, now);
	}
	return true;
}

void wire_abandon(struct wire *w)
{
	struct target *t;

	/* The simulator's library crashes on a reply that comes as we exit. */
	for (int64_t end = now_ns() + TIMEOUT_MS * MS;
	     w->n_flying && now_ns() < end;)
		receive(w);
	while (w->n_flying)
		free(land(w, 0));
	while ((t = STAILQ_FIRST(&w->ready))) {
		STAILQ_REMOVE_HEAD(&w->ready, link);
		for (struct job *job = t->first, *next; job; job = next) {
			next = job->next;
			free(job);
		}
		*t = (struct target){ 0 };
	}
}
