// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "command.h"
#include "dumpfile.h"

static int run(struct call *call)
{
	struct source *source = need_source(call);
	struct output out;

	if (!output_open(&out, call->n_operands ? call->operands[0] : NULL,
			 &source->fault) ||
	    !output_close(&out, dumpfile_write(source, out.file),
			  &source->fault))
		die("%s", source->fault.text);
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
