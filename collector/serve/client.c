// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "client.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "json_writer.h"
#include "request.h"
#include "forwarding.h"

/* Output is prepared up to this size, plus the record that crosses it. */
#define OUTPUT_BATCH 49152
#define BATCHES_PER_TURN 8
#define MATCHES_PER_BATCH 8192 /* of a name with a glob */
/* A client that has taken nothing for this long has stopped reading. */
#define STALLED (30 * SECOND)

struct client {
	const struct server_owner *owner;
	const struct fabric *fabric;
	int fd;
	struct buf in, out;
	bool input_ended; /* the client sends no more, but may still read */
	bool closing; /* once the output is sent */
	int64_t waiting_since; /* for it to take any of the output; or 0 */
	struct subscription events;
	bool replying;
	struct request request;
	uint64_t next_guid; /* in a reply with nodes or ports */
	uint64_t replay_end; /* the seq that completes a subscription */
};

struct client *client_create(int fd, const struct server_owner *owner,
			     const struct fabric *fabric,
			     const struct backlog *backlog)
{
	struct client *c = calloc(1, sizeof(*c));

	if (!c)
		return NULL;
	c->owner = owner;
	c->fabric = fabric;
	c->fd = fd;
	subscription_init(&c->events, backlog);
	record_begin(&c->out, "hello", NULL);
	put_number(&c->out, "protocol", PROTOCOL_VERSION);
	put_string(&c->out, "run", backlog->run);
	put_number(&c->out, "seq", backlog->seq);
	put_guid(&c->out, "sm_guid", owner->port_guid(owner->context));
	record_end(&c->out);
	return c;
}

void client_destroy(struct client *c)
{
	close(c->fd);
	request_free(&c->request);
	buf_free(&c->in);
	buf_free(&c->out);
	free(c);
}

static void end_reply(struct client *c, const char *fault)
{
	record_begin(&c->out, fault ? "error" : "end", c->request.id);
	if (fault)
		put_string(&c->out, "message", fault);
	record_end(&c->out);
	request_free(&c->request);
	c->replying = false;
}

static void begin_reply(struct client *c, const char *line, size_t len)
{
	struct request *r = &c->request;
	const char *fault = request_parse(r, line, len);

	c->replying = true;
	c->next_guid = 0;
	c->replay_end = c->events.backlog->seq;
	if (fault) {
		end_reply(c, fault);
	} else if (r->op == SUBSCRIBE) {
		c->events.types = r->types;
		if (r->replay)
			subscription_rewind(&c->events, r->since, r->run);
	} else if (r->op == STATUS) {
		c->owner->write_status(c->owner->context, r->id, &c->out);
		end_reply(c, NULL);
	}
}

static void write_node(struct client *c, struct node *node)
{
	const struct request *r = &c->request;
	size_t start = c->out.len;

	if (r->op == ROUTES) {
		if (node->routes)
			routes_write(&c->out, node->routes, r->id);
		return;
	}
	if (r->op == PORTS)
		port_records_write(&c->out, node, &r->options);
	/* A node that was asked for by name is an answer even without ports. */
	else if (!node_record_write(&c->out, node, &r->options) &&
		 r->all_nodes && r->only_some_ports)
		c->out.len = start;
}

/*
 * Writes one batch of the nodes, and returns true after the last. The table may
 * change between two batches, so the place in it is kept as a GUID.
 */
static bool write_nodes(struct client *c)
{
	const struct fabric *fabric = c->fabric;
	size_t share = MATCHES_PER_BATCH / (1 + c->request.n_names);

	c->request.options.seq = c->events.backlog->seq;
	for (size_t i = fabric_seek(fabric, c->next_guid); i < fabric->count;
	     i++) {
		struct node *node = fabric->entries[i].node;

		c->next_guid = node->info.guid;
		if (c->out.len >= OUTPUT_BATCH || !share--)
			return false;
		if (request_selects(&c->request, node))
			write_node(c, node);
	}
	return true;
}

static void continue_reply(struct client *c)
{
	if (c->request.op == SUBSCRIBE ?
		    subscription_has_passed(&c->events, c->replay_end) :
		    write_nodes(c))
		end_reply(c, NULL);
}

/* The length of the first request in the input, or 0 if it is not whole. */
static size_t next_request(const struct client *c)
{
	const char *end = c->in.len ? memchr(c->in.data, '\n', c->in.len) :
				      NULL;

	if (end)
		return (size_t)(end - c->in.data) + 1;
	return c->input_ended || c->in.len > REQUEST_LIMIT ? c->in.len : 0;
}

static void take_request(struct client *c)
{
	size_t len = next_request(c);

	if (!len)
		return;
	if (strspn(buf_text(&c->in), " \t\r\n") < len)
		begin_reply(c, c->in.data, len);
	/* After a request that is too long, the start of the next is unknown. */
	c->closing = len > REQUEST_LIMIT;
	buf_consume(&c->in, len);
}

static bool wants_input(const struct client *c)
{
	return !c->input_ended && !c->closing && !next_request(c);
}

static bool receive(struct client *c)
{
	char data[4096];
	ssize_t n = recv(c->fd, data, sizeof(data), 0);

	if (n < 0)
		return errno == EAGAIN;
	c->input_ended = !n;
	buf_add(&c->in, data, (size_t)n);
	return !c->in.failed;
}

static bool transmit(struct client *c)
{
	ssize_t n;

	if (c->out.failed)
		return false;
	n = c->out.len ? send(c->fd, c->out.data, c->out.len, MSG_NOSIGNAL) : 0;
	if (n < 0)
		return errno == EAGAIN;
	c->waiting_since = 0;
	buf_consume(&c->out, (size_t)n);
	return true;
}

bool client_serve(struct client *c, short revents)
{
	if (revents & (POLLHUP | POLLERR | POLLNVAL))
		return false;
	if ((revents & POLLIN) && !receive(c))
		return false;
	if (!c->replying && !c->closing && c->out.len < OUTPUT_BATCH)
		take_request(c);
	for (int i = 0; i < BATCHES_PER_TURN; i++) {
		size_t prepared;

		if (!c->closing)
			subscription_write(&c->events, &c->out, OUTPUT_BATCH);
		if (c->replying)
			continue_reply(c);
		prepared = c->out.len;
		if (!transmit(c))
			return false;
		if (c->out.len || prepared < OUTPUT_BATCH)
			break;
	}
	return !c->closing || c->out.len;
}

uint64_t client_catch_up(struct client *c)
{
	return subscription_catch_up(&c->events);
}

struct pollfd client_pollfd(const struct client *c)
{
	bool has_output = c->out.len || c->out.failed || c->replying ||
			  next_request(c) || subscription_has_news(&c->events);

	return (struct pollfd){
		.fd = c->fd,
		.events = (short)((wants_input(c) ? POLLIN : 0) |
				  (has_output ? POLLOUT : 0)),
	};
}

bool client_wants(const struct client *c, enum event_type type)
{
	return c->events.types & BIT(type);
}

void client_reserve_events(struct client *c, struct backlog_offsets *needed)
{
	if (!c->waiting_since &&
	    (c->out.len || subscription_has_news(&c->events)))
		c->waiting_since = now_ns();
	if (!c->waiting_since || now_ns() - c->waiting_since < STALLED)
		subscription_reserve(&c->events, needed);
}
