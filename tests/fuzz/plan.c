// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/ibwatch/plan.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = as_text(data, size);
	struct fabric plan = { 0 };
	struct fault fault;

	if (plan_parse(&plan, "plan", text, &fault))
		for_each_node(node, &plan)
			for_each_port(port, node)
				assert(!port->peer || port_is_cabled(port));
	fabric_free(&plan);
	free(text);
	return 0;
}
