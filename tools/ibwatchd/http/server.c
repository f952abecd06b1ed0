// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * libmicrohttpd's one thread moves all bytes, and serves the quick lane. For the
 * other lanes a connection is suspended until their thread has the reply.
 */
#include "tools/ibwatchd/daemon.h"

#include <microhttpd.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "requests.h"
#include "body.h"

#define CONNECTION_LIMIT 2048
#define SPARE_DESCRIPTORS 64
#define IDLE_LIMIT_S 30
#define ARGUMENTS_SIZE_LIMIT (256 << 10)
/* For a request and its reply's header. Only the part that is used takes memory. */
#define CONNECTION_MEMORY (2 * ARGUMENTS_SIZE_LIMIT)
#define SEND_BLOCK 32768
/* For all replies that are being sent. Past it, the oldest is broken off. */
#define REPLY_MEMORY_LIMIT (32 << 20)

#if MHD_VERSION < 0x00097002
typedef int result;
#else
typedef enum MHD_Result result;
#endif

struct exchange {
	struct request request;
	struct MHD_Connection *connection;
	int fd; /* of that connection */
	bool gzip;
	struct body *body; /* NULL before it is made, and once it is broken off */
	bool is_being_sent;
	TAILQ_ENTRY(exchange)
	link; /* in its lane, and then among the replies */
};

struct lane_thread {
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t work;
	TAILQ_HEAD(, exchange) waiting;
	unsigned int n_waiting, limit;
	bool closed;
};

/* Only libmicrohttpd's thread touches these. */
struct caller {
	int fd;
	bool idle, dismissed;
	TAILQ_ENTRY(caller) link;
};

static struct {
	struct daemon *daemon;
	struct MHD_Daemon *mhd;
	struct lane_thread lanes[N_LANES];
	TAILQ_HEAD(, caller) callers; /* the one that asked longest ago first */
	unsigned int n_callers, limit;
	TAILQ_HEAD(, exchange) replies; /* that are being sent, oldest first */
	size_t reply_memory;
} server;

static int descriptor_of(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection,
				       MHD_CONNECTION_INFO_CONNECTION_FD)
		->connect_fd;
}

/* So that there is always room for one more, the longest idle has to go. */
static void dismiss_a_caller(void)
{
	struct caller *c;

	TAILQ_FOREACH(c, &server.callers, link)
		if (c->idle)
			break;
	if (!c || !TAILQ_NEXT(c, link))
		c = TAILQ_FIRST(&server.callers);
	shutdown(c->fd, SHUT_RDWR);
	c->dismissed = true;
	TAILQ_REMOVE(&server.callers, c, link);
	server.n_callers--;
}

static void note_caller(void *unused, struct MHD_Connection *connection,
			void **context,
			enum MHD_ConnectionNotificationCode code)
{
	struct caller *c = *context;

	if (code == MHD_CONNECTION_NOTIFY_STARTED) {
		*context = c = must(calloc(1, sizeof(*c)));
		c->fd = descriptor_of(connection);
		c->idle = true;
		TAILQ_INSERT_TAIL(&server.callers, c, link);
		if (++server.n_callers > server.limit)
			dismiss_a_caller();
		return;
	}
	if (c && !c->dismissed) {
		TAILQ_REMOVE(&server.callers, c, link);
		server.n_callers--;
	}
	free(c);
	*context = NULL;
}

static void set_idle(struct MHD_Connection *connection, bool idle)
{
	struct caller *c =
		MHD_get_connection_info(connection,
					MHD_CONNECTION_INFO_SOCKET_CONTEXT)
			->socket_context;

	if (!c || c->dismissed)
		return;
	c->idle = idle;
	TAILQ_REMOVE(&server.callers, c, link);
	TAILQ_INSERT_TAIL(&server.callers, c, link);
}

static result add_argument(void *context, enum MHD_ValueKind kind,
			   const char *key, const char *value)
{
	struct request *r = context;

	if (r->n_arguments == ARGUMENT_LIMIT)
		return MHD_NO;
	r->arguments[r->n_arguments++] =
		(struct argument){ key, value ? value : "" };
	return MHD_YES;
}

static size_t size_of_arguments(const struct request *r)
{
	size_t size = 0;

	for (size_t i = 0; i < r->n_arguments; i++)
		size += strlen(r->arguments[i].value);
	return size;
}

static bool accepts_gzip(struct MHD_Connection *connection)
{
	const char *list = MHD_lookup_connection_value(
		connection, MHD_HEADER_KIND, "Accept-Encoding");
	const char *at = list ? strcasestr(list, "gzip") : NULL;

	if (!at)
		return false;
	at += strlen("gzip");
	at += strspn(at, "; ");
	return strncasecmp(at, "q=", 2) != 0 || strtod(at + 2, NULL) > 0;
}

static void make_reply(struct exchange *x)
{
	x->body = body_create(&x->request.out, x->gzip);
	serve(&x->request);
	fclose(x->request.out);
}

static void drop_body(struct exchange *x)
{
	if (x->is_being_sent) {
		server.reply_memory -= body_memory(x->body);
		TAILQ_REMOVE(&server.replies, x, link);
	}
	body_destroy(x->body);
	x->body = NULL;
	x->is_being_sent = false;
}

static void make_room_for(struct exchange *x)
{
	server.reply_memory += body_memory(x->body);
	while (server.reply_memory > REPLY_MEMORY_LIMIT &&
	       !TAILQ_EMPTY(&server.replies))
		drop_body(TAILQ_FIRST(&server.replies));
	TAILQ_INSERT_TAIL(&server.replies, x, link);
	x->is_being_sent = true;
}

static ssize_t read_reply(void *exchange, uint64_t offset, char *to,
			  size_t room)
{
	struct exchange *x = exchange;
	size_t len = x->body ? body_read(x->body, to, room) : 0;

	return len ? (ssize_t)len : MHD_CONTENT_READER_END_WITH_ERROR;
}

static result send_reply(struct exchange *x)
{
	struct request *r = &x->request;
	const char status[] = { (char)('0' + r->status), '\0' };
	const char *const headers[][2] = {
		{ "Content-Type", r->type },
		{ "Content-Encoding", x->gzip ? "gzip" : NULL },
		/* To keep it open, libmicrohttpd would clear all of its memory. */
		{ "Connection", "close" },
		{ "Vary", "Accept-Encoding" },
		{ "Cache-Control", "no-store" },
		{ "Content-Security-Policy",
		  "default-src 'self'; img-src data:" },
		{ "X-Content-Type-Options", "nosniff" },
		{ "Allow", "GET, HEAD" },
		{ "Ibwatch-Status", r->status < 0 ? NULL : status },
		{ "Ibwatch-Marks", r->marks.len ? buf_text(&r->marks) : NULL },
	};
	struct MHD_Response *response = must(MHD_create_response_from_callback(
		body_length(x->body), SEND_BLOCK, read_reply, x, NULL));
	result queued;

	make_room_for(x);
	for (size_t i = 0; i < ARRAY_SIZE(headers); i++)
		if (headers[i][1])
			MHD_add_response_header(response, headers[i][0],
						headers[i][1]);
	queued = MHD_queue_response(x->connection, r->code, response);
	MHD_destroy_response(response);
	return queued;
}

/* Returns NULL once the lane is closed and empty. */
static struct exchange *next_in_lane(struct lane_thread *lane)
{
	struct exchange *x;

	pthread_mutex_lock(&lane->lock);
	while (!(x = TAILQ_FIRST(&lane->waiting)) && !lane->closed)
		pthread_cond_wait(&lane->work, &lane->lock);
	if (x) {
		TAILQ_REMOVE(&lane->waiting, x, link);
		lane->n_waiting--;
	}
	pthread_mutex_unlock(&lane->lock);
	return x;
}

static bool caller_has_left(const struct exchange *x)
{
	struct pollfd hangup = { x->fd, POLLRDHUP };

	return poll(&hangup, 1, 0) > 0;
}

static void *run_lane(void *context)
{
	struct lane_thread *lane = context;
	struct exchange *x;

	while ((x = next_in_lane(lane))) {
		if (daemon_is_stopping(server.daemon))
			refuse(&x->request, MHD_HTTP_SERVICE_UNAVAILABLE,
			       "ibwatchd is stopping");
		else if (caller_has_left(x))
			refuse(&x->request, MHD_HTTP_SERVICE_UNAVAILABLE,
			       "the request was given up");
		make_reply(x);
		MHD_resume_connection(x->connection);
	}
	return NULL;
}

static bool join_lane(struct lane_thread *lane, struct exchange *x)
{
	bool is_open;

	pthread_mutex_lock(&lane->lock);
	is_open = !lane->closed && lane->n_waiting < lane->limit;
	if (is_open) {
		MHD_suspend_connection(x->connection);
		TAILQ_INSERT_TAIL(&lane->waiting, x, link);
		lane->n_waiting++;
		pthread_cond_signal(&lane->work);
	}
	pthread_mutex_unlock(&lane->lock);
	return is_open;
}

static result answer(void *unused, struct MHD_Connection *connection,
		     const char *path, const char *method, const char *version,
		     const char *upload, size_t *upload_size, void **state)
{
	struct exchange *x = *state;
	enum lane lane = QUICK;
	struct request *r;

	if (x) /* back from a lane */
		return send_reply(x);
	*state = x = must(calloc(1, sizeof(*x)));
	r = &x->request;
	r->daemon = server.daemon;
	r->code = MHD_HTTP_OK;
	r->status = -1;
	x->connection = connection;
	x->fd = descriptor_of(connection);
	x->gzip = accepts_gzip(connection);
	set_idle(connection, false);

	if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
		refuse(r, MHD_HTTP_METHOD_NOT_ALLOWED, "ibwatchd is read-only");
	else if (MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND,
					   add_argument, r) > ARGUMENT_LIMIT)
		refuse(r, MHD_HTTP_BAD_REQUEST,
		       "more than 256 arguments; use a host list");
	else if (size_of_arguments(r) > ARGUMENTS_SIZE_LIMIT)
		refuse(r, MHD_HTTP_URI_TOO_LONG,
		       "the arguments are longer than 256 KiB; write the hosts as ranges, such as cn[0001-5000]");
	else
		lane = route(r, path);
	if (lane != QUICK && join_lane(&server.lanes[lane], x))
		return MHD_YES;
	if (lane != QUICK)
		refuse(r, MHD_HTTP_SERVICE_UNAVAILABLE,
		       "ibwatchd is busy or stopping; try again");
	make_reply(x);
	return send_reply(x);
}

static void end_exchange(void *unused, struct MHD_Connection *connection,
			 void **state, enum MHD_RequestTerminationCode how)
{
	struct exchange *x = *state;

	if (!x)
		return;
	set_idle(connection, true);
	drop_body(x);
	buf_free(&x->request.marks);
	free(x);
	*state = NULL;
}

static unsigned int connection_limit(void)
{
	struct rlimit files = { 0 };

	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	getrlimit(RLIMIT_NOFILE, &files);
	if (files.rlim_cur >= CONNECTION_LIMIT + 2 * SPARE_DESCRIPTORS)
		return CONNECTION_LIMIT;
	return (unsigned int)files.rlim_cur * 3 / 4;
}

void http_start(struct daemon *daemon, int listener)
{
	server.daemon = daemon;
	server.limit = connection_limit();
	TAILQ_INIT(&server.callers);
	TAILQ_INIT(&server.replies);
	for (struct lane_thread *lane = &server.lanes[QUICK + 1];
	     lane < server.lanes + N_LANES; lane++) {
		pthread_mutex_init(&lane->lock, NULL);
		pthread_cond_init(&lane->work, NULL);
		TAILQ_INIT(&lane->waiting);
		/* A request that waits keeps its connection, and /check needs some too. */
		lane->limit =
			server.limit / (lane == &server.lanes[JOBS] ? 2 : 8);
		start_thread(&lane->thread, run_lane, lane);
	}
	server.mhd = MHD_start_daemon(
		MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0,
		NULL, NULL, answer, NULL, MHD_OPTION_LISTEN_SOCKET, listener,
		MHD_OPTION_CONNECTION_LIMIT, server.limit + SPARE_DESCRIPTORS,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_LIMIT_S,
		MHD_OPTION_NOTIFY_CONNECTION, note_caller, NULL,
		MHD_OPTION_NOTIFY_COMPLETED, end_exchange, NULL,
		MHD_OPTION_END);
	if (!server.mhd)
		die("cannot start the HTTP server");
}

void http_stop(void)
{
	for (struct lane_thread *lane = &server.lanes[QUICK + 1];
	     lane < server.lanes + N_LANES; lane++) {
		pthread_mutex_lock(&lane->lock);
		lane->closed = true;
		pthread_cond_signal(&lane->work);
		pthread_mutex_unlock(&lane->lock);
		pthread_join(lane->thread, NULL);
	}
	MHD_stop_daemon(server.mhd);
}
