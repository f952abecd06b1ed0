// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "devlog.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* What fits in the smallest send buffer, with its header. */
#define LINE_LIMIT 4000
#define RECONNECT_DELAY (500 * MS)
#define LAST_CHANCE (500 * MS)

bool devlog_init(struct devlog *log)
{
	*log = (struct devlog){ .fd = -1 };
	return ring_init(&log->queue, DEVLOG_QUEUE) &&
	       buf_reserve(&log->datagram, LINE_LIMIT + 64);
}

static void disconnect(struct devlog *log)
{
	if (log->fd >= 0)
		close(log->fd);
	log->fd = -1;
}

static bool connected(struct devlog *log)
{
	const struct sockaddr_un address = { AF_UNIX, "/dev/log" };
	/* The smallest buffer leaves room for the host in the daemon's queue. */
	const int smallest = 1;

	if (log->fd >= 0 || now_ns() < log->retry_time)
		return log->fd >= 0;
	log->retry_time = now_ns() + RECONNECT_DELAY;
	log->fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (log->fd < 0 ||
	    setsockopt(log->fd, SOL_SOCKET, SO_SNDBUF, &smallest,
		       sizeof(smallest)) ||
	    connect(log->fd, (const void *)&address, sizeof(address)))
		disconnect(log);
	return log->fd >= 0;
}

void devlog_add(struct devlog *log, int priority, const char *line)
{
	time_t now = time(NULL);
	char stamp[32] = "";
	struct tm local;

	if (localtime_r(&now, &local))
		strftime(stamp, sizeof(stamp), "%b %e %T ", &local);
	buf_clear(&log->datagram);
	buf_printf(&log->datagram, "<%d>%sibwatch: %.*s", priority, stamp,
		   LINE_LIMIT, line);
	ring_push(&log->queue, 0, 0, &log->datagram);
	log->dropped += ring_catch_up(&log->queue, &log->next, ~0U);
}

void devlog_send(struct devlog *log)
{
	struct ring_entry entry;

	while (ring_peek(&log->queue, &log->next, &entry) && connected(log)) {
		struct ring_cursor after = log->next;

		buf_clear(&log->datagram);
		ring_pass(&log->queue, &after, &entry, &log->datagram);
		if (send(log->fd, log->datagram.data, log->datagram.len,
			 MSG_NOSIGNAL) >= 0)
			log->next = after;
		else if (errno == EAGAIN)
			break;
		else
			disconnect(log);
	}
	ring_discard(&log->queue, log->next.offset);
}

uint64_t devlog_waiting(const struct devlog *log)
{
	return ring_count(&log->queue.end, ~0U) - ring_count(&log->next, ~0U);
}

struct pollfd devlog_pollfd(const struct devlog *log)
{
	return (struct pollfd){ .fd = devlog_waiting(log) ? log->fd : -1,
				.events = POLLOUT };
}

void devlog_free(struct devlog *log)
{
	int64_t deadline = now_ns() + LAST_CHANCE;
	struct pollfd writable;

	do {
		devlog_send(log);
		writable = devlog_pollfd(log);
	} while (writable.fd >= 0 && now_ns() < deadline &&
		 poll(&writable, 1, 100) > 0);
	disconnect(log);
	ring_free(&log->queue);
	buf_free(&log->datagram);
}
