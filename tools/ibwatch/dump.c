// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "command.h"
#include "tools/client/client.h"

struct writer {
	FILE *out;
	json_int_t records;
};

static bool write_record(const char *line, void *context)
{
	json_t *record = json_loads(line, 0, NULL);
	struct writer *w = context;

	if (!record)
		return false;
	json_object_del(record, "id");
	emit_to(w->out, record);
	w->records++;
	return true;
}

bool write_dump(struct client *client, FILE *out)
{
	struct writer w = { .out = out };
	struct status *status = client_status(client);
	bool has_routes = status && status->routes;

	status_free(status);

	emit_to(out,
		json_pack("{ss si}", "type", "dump", "version", DUMP_VERSION));
	if (!client_ask(client, json_pack("{ss}", "op", "status"), write_record,
			&w) ||
	    !client_ask(client,
			json_pack("{ss sb}", "op", "nodes", "raw", true),
			write_record, &w) ||
	    (has_routes &&
	     !client_ask(client, json_pack("{ss}", "op", "routes"),
			 write_record, &w)) ||
	    !client_backlog(client, 0, write_record, &w))
		return false;
	emit_to(out, json_pack("{ss sI}", "type", "end", "records", w.records));
	return true;
}

static int run(struct call *call)
{
	struct client *client = need_client(call);
	struct output out;

	if (!output_open(&out, call->n_operands ? call->operands[0] : NULL,
			 &client->fault) ||
	    !output_close(&out, write_dump(client, out.file), &client->fault))
		die("%s", client->fault.text);
	return EXIT_FINE;
}

const struct command dump_command = {
	.name = "dump",
	.operands = "[FILE]",
	.max_operands = 1,
	.answers = "Everything, for --from on another machine",
	.example = "dump fabric.dump && ibwatch --from fabric.dump errors",
	.run = run,
};
