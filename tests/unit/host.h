/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A collector with a host that is no subnet manager, and clients in the same thread. */
#ifndef IBWATCH_HOST_H
#define IBWATCH_HOST_H

#include <jansson.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "collector/collector.h"
#include "node_record.h"
#include "pair.h"

#define assert_has(text, part) assert_non_null(strstr(text, part))
#define TEST(name) cmocka_unit_test_setup_teardown(name, start, stop)

static struct scratch scratch;
static struct collector *collector;
static struct buf lines; /* that it has logged */
static struct buf received;
static struct fabric table;

static inline struct host_state host_state(void *context)
{
	return (struct host_state){ .sweeping_on = true,
				    .sweep_time = 30,
				    .log_ready = true };
}

static inline void host_log(void *context, const char *line)
{
	buf_printf(&lines, "%s\n", line);
}

static inline void offer(struct topology *topology)
{
	assert_true(collector_take_topology(collector, topology));
	free(topology);
}

static inline int start(void **state)
{
	const struct collector_host host = { "the host", "host", NULL,
					     host_state, host_log };

	scratch_make(&scratch, "[log]\nto = host\nmax_lines_per_sweep = 3\n"
			       "[phy]\nread = on\n");
	collector = must(collector_create(&host, scratch.settings));
	offer(pairs(2));
	return 0;
}

static inline int stop(void **state)
{
	collector_destroy(collector);
	scratch_remove(&scratch);
	buf_free(&lines);
	buf_free(&received);
	fabric_free(&table);
	return 0;
}

static inline int open_client(void)
{
	struct sockaddr_un address = { AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	stpcpy(address.sun_path, scratch.socket);
	assert_int_equal(connect(fd, (void *)&address, sizeof(address)), 0);
	collector_serve(collector, -1, 0);
	return fd;
}

/* Sends a request without an id, and returns all lines up to its reply's end. */
static inline char *ask_on(int fd, const char *request)
{
	static const char end[] = "{\"type\":\"end\",\"id\":null}\n";
	size_t len = strlen(end);
	bool ended = false;

	dprintf(fd, "%s\n", request);
	buf_clear(&received);
	while (!ended || received.data[received.len - 1] != '\n') {
		size_t searched = received.len > len ? received.len - len : 0;
		char data[65536];
		ssize_t n;

		collector_serve(collector, -1, 0);
		while ((n = recv(fd, data, sizeof(data), MSG_DONTWAIT)) > 0)
			buf_add(&received, data, (size_t)n);
		assert_int_not_equal(n, 0);
		ended |= !!strstr(buf_text(&received) + searched, end);
	}
	return buf_text(&received);
}

/* The same on a connection of its own, less the `hello`. */
static inline char *ask(const char *request)
{
	int fd = open_client();
	char *reply = ask_on(fd, request);

	close(fd);
	return strchr(reply, '\n') + 1;
}

#define for_each_line(line, text)                                   \
	for (char *rest, *line = strtok_r(text, "\n", &rest); line; \
	     line = strtok_r(NULL, "\n", &rest))

/* A node as a client gets it, valid until the next call. */
static inline struct node *fetch_node(uint64_t guid)
{
	struct node_reader reader = { &table };

	fabric_free(&table);
	for_each_line(line, ask("{\"op\":\"nodes\",\"raw\":true}"))
		node_record_read(&reader, line);
	node_reader_connect(&reader);
	node_reader_free(&reader);
	return must(fabric_find(&table, guid));
}

/* A count in `status`; within an object there, if `inner` is not NULL. */
static inline json_int_t status_count(const char *key, const char *inner)
{
	json_t *status = json_loads(ask("{\"op\":\"status\"}"),
				    JSON_DISABLE_EOF_CHECK, NULL);
	json_t *value = json_object_get(status, key);
	json_int_t count;

	value = inner ? json_object_get(value, inner) : value;
	assert_true(json_is_integer(value));
	count = json_integer_value(value);
	json_decref(status);
	return count;
}

/* A reading of the error counters of a port of pairs(), all 0. */
static inline struct reading blank_reading(size_t port)
{
	return (struct reading){ port / RADIX + 1, now_ns(),
				 BANK_COUNTERS(ERROR_BANK),
				 .num = (uint8_t)(port % RADIX + 1) };
}

/* Takes a cable of pairs() down at both ends. */
static inline void unplug(struct topology *t, size_t node, uint8_t num)
{
	for (size_t i = 0; i < 2; i++) {
		struct topology_port *ports = (void *)t->nodes[node ^ i].ports;

		ports[num - 1] =
			(struct topology_port){ .info.port_state = PORT_DOWN,
						.num = num };
	}
}

#endif
