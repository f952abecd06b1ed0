// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The plugin's threads, with a stand-in for OpenSM whose lock we can hold. */
#include "pair.h"
#include "plugin/worker.h"
#include "tools/client/client.h"

#define SWITCHES 500

static pthread_mutex_t opensm_lock = PTHREAD_MUTEX_INITIALIZER;

struct topology *sm_fetch_topology(struct osm_opensm *osm, bool need_ports,
				   struct routes_memory *routes)
{
	pthread_mutex_lock(&opensm_lock);
	pthread_mutex_unlock(&opensm_lock);
	return pairs(SWITCHES);
}

struct host_state sm_state(const struct osm_opensm *osm)
{
	return (struct host_state){ .sweeping_on = true, .sweep_time = 30 };
}

bool sm_is_querying(const struct osm_opensm *osm)
{
	return false;
}

unsigned int sm_role(const struct osm_opensm *osm)
{
	return 0;
}

bool sm_look_at_managers(struct osm_opensm *osm, struct manager_memory *memory)
{
	return false;
}

void sm_log(struct osm_opensm *osm, const char *line)
{
}

/* All of a sweep's readings pile up while the topology cannot be had. */
static void sweep_under_lock(struct worker *w, uint64_t number)
{
	pthread_mutex_lock(&opensm_lock);
	for (unsigned int i = 0; i < SWITCHES * RADIX * N_BANKS; i++) {
		unsigned int port = i / N_BANKS, bank = i % N_BANKS;
		struct reading r = { port / RADIX + 1, now_ns(),
				     BANK_COUNTERS(bank),
				     .num = (uint8_t)(port % RADIX + 1),
				     .bank = (uint8_t)bank };

		for_each_counter(c, BANK_COUNTERS(DATA_BANK))
			r.value[c] = number << 36;
		r.value[SYMBOL_ERRORS] = r.value[RCV_ERRORS] = number;
		queue_add_reading(w->queue, &r);
	}
	pthread_mutex_unlock(&opensm_lock);
}

/* Reads to the end of a sweep, and counts the events of each type. */
static void read_sweep(struct client *client, size_t count[EVENT_OTHER])
{
	const char *line;

	memset(count, 0, EVENT_OTHER * sizeof(*count));
	while (!count[EVENT_SWEEP]) {
		assert_non_null(line = client_next(client, 60000));
		for (int type = 0; type < EVENT_OTHER; type++)
			count[type] += !strncmp(line + strlen("{\"type\":\""),
						event_names[type],
						strlen(event_names[type]));
	}
}

static void subscribe(struct client *client, const char *path, json_t *types)
{
	while (!client_connect(client, path))
		client_close(client);
	assert_true(client_ask(
		client, json_pack("{ss so}", "op", "subscribe", "types", types),
		NULL, NULL));
}

static void a_client_that_pauses_gets_all_of_a_held_up_sweep(void **state)
{
	struct client prompt, pausing;
	size_t count[EVENT_OTHER];
	struct scratch scratch;
	struct worker *w;

	scratch_make(&scratch, "[log]\nto = none\n");
	w = must(worker_create(NULL, scratch.settings));
	queue_add_topology(w->queue, pairs(SWITCHES));
	subscribe(&prompt, scratch.socket, json_pack("[s]", "sweep"));
	subscribe(&pausing, scratch.socket,
		  json_pack("[sss]", "errors", "traffic", "sweep"));
	for (uint64_t number = 0; number < 2; number++) {
		sweep_under_lock(w, number);
		read_sweep(&prompt, count);
		read_sweep(&pausing, count);
	}
	assert_int_equal(count[EVENT_GAP], 0);
	assert_int_equal(count[EVENT_ERRORS], SWITCHES * RADIX);
	assert_int_equal(count[EVENT_TRAFFIC], SWITCHES * RADIX);
	client_close(&prompt);
	client_close(&pausing);
	worker_destroy(w);
	scratch_remove(&scratch);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_client_that_pauses_gets_all_of_a_held_up_sweep),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
