// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "client.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "feed.h"
#include "listing.h"
#include "protocol.h"
#include "record.h"
#include "status.h"

/* Output is prepared up to this size, plus the record that crosses it. */
#define OUTPUT_BATCH 49152
#define BATCHES_PER_TURN 8

struct client {
	struct watch *watch;
	int fd;
	struct buf in, out;
	bool input_ended; /* it may go on listening */
	bool closing; /* once the output is sent */
	struct feed feed;
	bool replying;
	struct request request;
	uint64_t next_guid; /* of a listing */
	uint64_t replay_end; /* the seq that completes a subscription */
};

struct client *client_create(struct watch *w, int fd)
{
	struct client *c = calloc(1, sizeof(*c));

	if (!c)
		return NULL;
	c->watch = w;
	c->fd = fd;
	feed_init(&c->feed, &w->events);
	record_begin(&c->out, "hello", NULL);
	put_number(&c->out, "protocol", PROTOCOL_VERSION);
	put_word(&c->out, "run", w->events.run);
	put_number(&c->out, "seq", w->events.seq);
	put_guid(&c->out, "sm_guid", sm_status(w->osm).guid);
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
		put_word(&c->out, "message", fault);
	record_end(&c->out);
	request_free(&c->request);
	c->replying = false;
}

static void begin_reply(struct client *c, const char *line, size_t len)
{
	const char *fault = request_parse(&c->request, line, len);

	c->replying = true;
	c->next_guid = 0;
	c->replay_end = c->watch->events.seq;
	if (fault) {
		end_reply(c, fault);
	} else if (c->request.op == SUBSCRIBE) {
		feed_subscribe(&c->feed, &c->request);
	} else if (c->request.op == STATUS) {
		status_write(c->watch, c->request.id, &c->out);
		end_reply(c, NULL);
	}
}

static void continue_reply(struct client *c)
{
	bool done;

	if (c->request.op == SUBSCRIBE)
		done = feed_has_passed(&c->feed, c->replay_end);
	else
		done = listing_write(&c->watch->fabric, &c->request,
				     &c->next_guid, &c->out, OUTPUT_BATCH);
	if (done)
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
	/* There is no telling where the next request would start. */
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
			feed_write(&c->feed, &c->out, OUTPUT_BATCH);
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
	return feed_catch_up(&c->feed);
}

struct pollfd client_pollfd(const struct client *c)
{
	bool has_output = c->out.len || c->out.failed || c->replying ||
			  next_request(c) || feed_has_news(&c->feed);

	return (struct pollfd){
		.fd = c->fd,
		.events = (short)((wants_input(c) ? POLLIN : 0) |
				  (has_output ? POLLOUT : 0)),
	};
}

bool client_wants(const struct client *c, enum event_type type)
{
	return c->feed.types & BIT(type);
}
