// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Whatever the readers accept, the writers must turn into JSON again. */
#include <jansson.h>

#include "event.h"
#include "forwarding.h"
#include "fuzz.h"
#include "node_record.h"

static bool is_listed(const struct port *port)
{
	return port->listed;
}

static void must_be_json(struct buf *record)
{
	json_t *json = json_loads(buf_text(record), 0, NULL);

	assert(json);
	json_decref(json);
	buf_free(record);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct record_options all = { "1", is_listed, ALL_COUNTERS,
					    true };
	struct fabric fabric = { 0 };
	struct node_reader reader = { &fabric };
	char *text = as_text(data, size);
	struct buf record = { 0 };
	struct routes *routes;
	struct event event;

	if (event_read(&reader.json, text, &event) &&
	    event.type != EVENT_OTHER) {
		event_write(&record, &event);
		must_be_json(&record);
	}
	if (node_record_read(&reader, text)) {
		node_reader_connect(&reader);
		for_each_node(node, &fabric) {
			node_record_write(&record, node, &all);
			must_be_json(&record);
		}
	}
	if ((routes = routes_read(&reader.json, text))) {
		routes_write(&record, routes, NULL);
		must_be_json(&record);
	}
	free(routes);
	node_reader_free(&reader);
	fabric_free(&fabric);
	free(text);
	return 0;
}
