// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "source.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "dumpfile.h"
#include "protocol.h"

#define PATIENCE_S 10
#define RECORD_LIMIT (16 << 20)

static bool explain(struct source *s, int error)
{
	const char *advice = "";

	if (error == ENOENT)
		advice =
			"; is OpenSM running on this host with "
			"\"event_plugin_name ibwatch\"? --socket names another "
			"path";
	else if (error == ECONNREFUSED)
		advice =
			"; the OpenSM that made it has died, so start it again";
	else if (error == EACCES)
		advice = "; join the socket's group (ibwatch by default), or "
			 "run as root";
	return fail(&s->fault, "%s at %s: %s%s",
		    error == ENOENT ? "no socket" : "cannot use the socket",
		    s->path, strerror(error), advice);
}

static bool receive(struct source *s, int timeout_ms)
{
	struct pollfd ready = { .fd = s->fd, .events = POLLIN };
	ssize_t n;

	buf_consume(&s->text, s->taken);
	s->taken = 0;
	if (s->text.len > RECORD_LIMIT || !buf_reserve(&s->text, 65536))
		return fail(&s->fault, "%s: a record is too long", s->path);
	if (poll(&ready, 1, timeout_ms) <= 0)
		return false;
	n = recv(s->fd, s->text.data + s->text.len, 65536, 0);
	if (n <= 0)
		return fail(&s->fault, "%s: OpenSM closed the connection",
			    s->path);
	s->text.len += (size_t)n;
	return true;
}

static char *next_line(struct source *s, int timeout_ms)
{
	s->fault.text[0] = '\0';
	do {
		char *line = buf_text(&s->text) + s->taken;
		char *end = memchr(line, '\n', s->text.len - s->taken);

		if (end) {
			*end = '\0';
			s->taken += (size_t)(end - line) + 1;
			return line;
		}
	} while (receive(s, timeout_ms));
	return NULL;
}

static json_t *parse(struct source *s, const char *line)
{
	json_t *record = json_loads(line, 0, NULL);

	if (!json_is_object(record))
		fail(&s->fault, "%s does not speak ibwatch's protocol",
		     s->path);
	else if (is_type(record, "error"))
		fail(&s->fault, "the plugin refuses: %s",
		     get_text(record, "message"));
	else
		return record;
	json_decref(record);
	return NULL;
}

json_t *source_next(struct source *s, int timeout_ms)
{
	const char *line = next_line(s, timeout_ms);

	return line ? parse(s, line) : NULL;
}

static json_t *await(struct source *s, void *context)
{
	const char *line;

	do
		line = next_line(s, PATIENCE_S * 1000);
	while (line && context && s->sieve && strstr(line, "\"seq\":") &&
	       !s->sieve(line, context));
	if (!line && !s->fault.text[0])
		fail(&s->fault, "%s: no answer in %d s; is OpenSM stopped?",
		     s->path, PATIENCE_S);
	return line ? parse(s, line) : NULL;
}

static bool send_request(struct source *s, const json_t *request)
{
	char *text = must(json_dumps(request, JSON_COMPACT));
	size_t len = strlen(text);
	ssize_t sent;

	text[len++] = '\n';
	sent = send(s->fd, text, len, MSG_NOSIGNAL);
	free(text);
	return sent == (ssize_t)len || explain(s, errno);
}

static bool ask_socket(struct source *s, const json_t *request, record_fn *take,
		       void *context)
{
	json_t *record;

	if (!send_request(s, request))
		return false;
	while ((record = await(s, context))) {
		bool done = is_type(record, "end");

		if (!done && take)
			take(record, context);
		json_decref(record);
		if (done)
			return true;
	}
	return false;
}

bool source_ask(struct source *s, json_t *request, record_fn *take,
		void *context)
{
	bool ok;

	json_object_set_new(must(request), "id", json_integer(1));
	if (s->fd < 0)
		ok = dumpfile_ask(s, get_text(request, "op"), take, context);
	else
		ok = ask_socket(s, request, take, context);
	json_decref(request);
	return ok;
}

/* After this no event gets between the records of a reply. */
static bool mute(struct source *s)
{
	return s->fd < 0 ||
	       source_ask(s, json_pack("{ss s[]}", "op", "subscribe", "types"),
			  NULL, NULL);
}

const char *default_socket(void)
{
	const char *path = getenv("IBWATCH_SOCKET");

	return path && *path ? path : DEFAULT_SOCKET;
}

bool source_connect(struct source *s, const char *path)
{
	const struct timeval patience = { .tv_sec = PATIENCE_S };
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	*s = (struct source){ .path = path };
	s->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (strlen(path) >= sizeof(address.sun_path))
		return explain(s, ENAMETOOLONG);
	stpcpy(address.sun_path, path);
	if (s->fd < 0 ||
	    setsockopt(s->fd, SOL_SOCKET, SO_SNDTIMEO, &patience,
		       sizeof(patience)) ||
	    connect(s->fd, (void *)&address, sizeof(address)))
		return explain(s, errno);
	s->hello = await(s, NULL);
	if (!s->hello)
		return false;
	if (get_count(s->hello, "protocol") != PROTOCOL_VERSION)
		return fail(&s->fault, "%s does not speak protocol %d", path,
			    PROTOCOL_VERSION);
	return mute(s);
}

bool source_open_dump(struct source *s, const char *path)
{
	*s = (struct source){ .path = path, .fd = -1 };
	return dumpfile_read(s);
}

void source_close(struct source *s)
{
	if (s->fd >= 0)
		close(s->fd);
	s->fd = -1;
	buf_free(&s->text);
	json_decref(s->hello);
	s->hello = NULL;
}

static void keep_status(json_t *record, void *context)
{
	json_t **status = context;

	if (!*status && is_type(record, "status"))
		*status = json_incref(record);
}

json_t *source_status(struct source *s)
{
	json_t *status = NULL;

	if (!source_ask(s, json_pack("{ss}", "op", "status"), keep_status,
			&status)) {
		json_decref(status);
		return NULL;
	}
	if (!status)
		fail(&s->fault, "%s gives no status", s->path);
	json_object_del(status, "id");
	return status;
}

bool source_backlog(struct source *s, uint64_t since, record_fn *take,
		    void *context)
{
	return source_ask(s,
			  json_pack("{ss sI}", "op", "subscribe", "since",
				    (json_int_t)since),
			  take, context) &&
	       mute(s);
}

bool source_follow(struct source *s, const struct position *after)
{
	json_t *request = json_pack("{si ss sI}", "id", 1, "op", "subscribe",
				    "since", (json_int_t)after->seq);
	bool ok;

	if (after->run[0])
		json_object_set_new(request, "run", json_string(after->run));
	ok = send_request(s, request);
	json_decref(request);
	return ok;
}
