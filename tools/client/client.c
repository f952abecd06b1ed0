// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "client.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "protocol.h"

#define PATIENCE_S 10
#define RECORD_LIMIT (16 << 20)

static bool explain(struct client *c, int error)
{
	const char *advice = "";

	if (error == ENOENT)
		advice =
			"; is OpenSM running on this host with "
			"\"event_plugin_name ibwatch\", or ibwatch-poller? --socket names another "
			"path";
	else if (error == ECONNREFUSED)
		advice =
			"; the OpenSM or poller that made it has died, so start it again";
	else if (error == EACCES)
		advice = "; join the socket's group (ibwatch by default), or "
			 "run as root";
	return fail(&c->fault, "%s at %s: %s%s",
		    error == ENOENT ? "no socket" : "cannot use the socket",
		    c->path, strerror(error), advice);
}

static bool receive(struct client *c, int timeout_ms)
{
	struct pollfd ready = { .fd = c->fd, .events = POLLIN };
	ssize_t n;

	buf_consume(&c->text, c->taken);
	c->taken = 0;
	if (c->text.len > RECORD_LIMIT || !buf_reserve(&c->text, 65536))
		return fail(&c->fault, "%s: a record is too long", c->path);
	if (poll(&ready, 1, timeout_ms) <= 0)
		return false;
	n = recv(c->fd, c->text.data + c->text.len, 65536, 0);
	if (n <= 0)
		return fail(&c->fault,
			    "%s: the collector closed the connection", c->path);
	c->text.len += (size_t)n;
	return true;
}

static char *next_line(struct client *c, int timeout_ms)
{
	c->fault.text[0] = '\0';
	do {
		char *line = buf_text(&c->text) + c->taken;
		char *end = memchr(line, '\n', c->text.len - c->taken);

		if (end) {
			*end = '\0';
			c->taken += (size_t)(end - line) + 1;
			return line;
		}
	} while (receive(c, timeout_ms));
	return NULL;
}

/* A text member of a record, valid until the next call; "" if it has none. */
static const char *member(struct client *c, const char *line, const char *key)
{
	const char *text;

	json_reader_start(&c->json, line);
	text = seek_member(&c->json, key) ? take_string(&c->json) : NULL;
	return text ? text : "";
}

static bool speaks_nonsense(struct client *c)
{
	return fail(&c->fault, "%s does not speak ibwatch's protocol", c->path);
}

const char *client_next(struct client *c, int timeout_ms)
{
	const char *line = next_line(c, timeout_ms), *type;

	if (!line)
		return NULL;
	type = member(c, line, "type");
	if (!*type)
		speaks_nonsense(c);
	else if (!strcmp(type, "error"))
		fail(&c->fault, "the collector refuses: %s",
		     member(c, line, "message"));
	return c->fault.text[0] ? NULL : line;
}

bool client_has_record(const struct client *c)
{
	return c->text.len > c->taken &&
	       memchr(c->text.data + c->taken, '\n', c->text.len - c->taken);
}

static int patience_of(const struct client *c)
{
	return c->patience_s ? c->patience_s : PATIENCE_S;
}

static bool gives_no_answer(struct client *c)
{
	return fail(&c->fault,
		    "%s: no answer in %d s; is OpenSM stopped, or the poller?",
		    c->path, patience_of(c));
}

static const char *await(struct client *c)
{
	const char *line;

	if (c->on_wait && !client_has_record(c))
		c->on_wait(c->context, now_ns());
	line = client_next(c, patience_of(c) * 1000);
	if (line && c->on_wait)
		c->on_wait(c->context, 0);
	if (!line && !c->fault.text[0])
		gives_no_answer(c);
	return line;
}

static bool send_request(struct client *c, const json_t *request)
{
	char *text = must(json_dumps(request, JSON_COMPACT));
	size_t len = strlen(text);
	ssize_t sent;

	text[len++] = '\n';
	sent = send(c->fd, text, len, MSG_NOSIGNAL);
	free(text);
	return sent == (ssize_t)len || explain(c, errno);
}

static bool ask_socket(struct client *c, const json_t *request, line_fn *take,
		       void *context)
{
	const char *line;

	if (!send_request(c, request))
		return false;
	while ((line = await(c))) {
		if (!strcmp(member(c, line, "type"), "end"))
			return true;
		if (take && !take(line, context))
			return speaks_nonsense(c);
	}
	return false;
}

/* The request that a type of record answers. */
static const char *op_of(const char *type)
{
	if (!strcmp(type, "dump") || !strcmp(type, "end"))
		return "";
	if (!strcmp(type, "status") || !strcmp(type, "routes"))
		return type;
	return strcmp(type, "node") ? "subscribe" : "nodes";
}

static bool ask_dump(struct client *c, const char *op, line_fn *take,
		     void *context)
{
	size_t number = 1;

	for (const char *line = c->dump->data;
	     line < c->dump->data + c->dump->len;
	     line += strlen(line) + 1, number++) {
		const char *type = member(c, line, "type");

		if (!*type ||
		    (!strcmp(op_of(type), op) && !take(line, context)))
			return fail(&c->fault, "%s: record %zu is damaged",
				    c->path, number);
	}
	return true;
}

bool client_ask(struct client *c, json_t *request, line_fn *take, void *context)
{
	bool ok;

	json_object_set_new(must(request), "id", json_integer(1));
	if (c->dump)
		ok = ask_dump(c, get_text(request, "op"), take, context);
	else
		ok = ask_socket(c, request, take, context);
	json_decref(request);
	return ok;
}

/* After this no event gets between the records of a reply. */
static bool mute(struct client *c)
{
	return c->dump ||
	       client_ask(c, json_pack("{ss s[]}", "op", "subscribe", "types"),
			  NULL, NULL);
}

const char *default_socket(void)
{
	const char *path = getenv("IBWATCH_SOCKET");

	return path && *path ? path : DEFAULT_SOCKET;
}

static bool read_hello(struct client *c)
{
	const char *line = await(c);
	uint64_t protocol;
	json_t *hello;

	if (!line)
		return false;
	hello = json_loads(line, 0, NULL);
	protocol = get_count(hello, "protocol");
	snprintf(c->hello.run, sizeof(c->hello.run), "%s",
		 get_text(hello, "run"));
	c->hello.seq = get_count(hello, "seq");
	json_decref(hello);
	return protocol == PROTOCOL_VERSION ||
	       fail(&c->fault, "%s does not speak protocol %d", c->path,
		    PROTOCOL_VERSION);
}

static bool dial(struct client *c)
{
	const struct timeval patience = { .tv_sec = patience_of(c) };
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	c->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (strlen(c->path) >= sizeof(address.sun_path))
		return explain(c, ENAMETOOLONG);
	stpcpy(address.sun_path, c->path);
	if (c->fd < 0 ||
	    setsockopt(c->fd, SOL_SOCKET, SO_SNDTIMEO, &patience,
		       sizeof(patience)) ||
	    connect(c->fd, (void *)&address, sizeof(address)))
		return explain(c, errno);
	return true;
}

bool client_connect(struct client *c, const char *path)
{
	*c = (struct client){ path };
	return c->is_ready = dial(c) && read_hello(c) && mute(c);
}

bool client_keep_trying(struct client *c)
{
	bool first = c->fd < 0;

	if (c->is_ready || c->dump)
		return c->is_ready = true;
	if (!first || dial(c)) {
		struct pollfd hello = { c->fd, POLLIN };

		if (poll(&hello, 1, first ? patience_of(c) * 1000 : 0) < 1)
			return gives_no_answer(c);
		c->is_ready = read_hello(c) && mute(c);
	}
	if (!c->is_ready)
		client_close(c);
	return c->is_ready;
}

bool client_open_dump(struct client *c, const char *const *paths, size_t n)
{
	*c = (struct client){ paths[0], -1, &c->text };
	return c->is_ready = dump_read(paths, n, &c->text, &c->fault);
}

void client_close(struct client *c)
{
	if (c->fd >= 0)
		close(c->fd);
	c->fd = -1;
	c->is_ready = false;
	c->taken = 0;
	buf_free(&c->text);
	json_reader_free(&c->json);
}

static bool keep_status(const char *line, void *context)
{
	struct status **status = context;

	if (!*status)
		*status = status_read(line);
	return *status;
}

struct status *client_status(struct client *c)
{
	struct status *status = NULL;

	if (!client_ask(c, json_pack("{ss}", "op", "status"), keep_status,
			&status)) {
		status_free(status);
		return NULL;
	}
	if (!status)
		fail(&c->fault, "%s gives no status", c->path);
	return status;
}

bool client_backlog(struct client *c, uint64_t since, line_fn *take,
		    void *context)
{
	return client_ask(c,
			  json_pack("{ss sI}", "op", "subscribe", "since",
				    (json_int_t)since),
			  take, context) &&
	       mute(c);
}

bool client_follow(struct client *c, const struct position *after)
{
	json_t *request = json_pack("{si ss sI}", "id", 1, "op", "subscribe",
				    "since", (json_int_t)after->seq);
	bool ok;

	if (after->run[0])
		json_object_set_new(request, "run", json_string(after->run));
	ok = send_request(c, request);
	json_decref(request);
	return ok;
}
