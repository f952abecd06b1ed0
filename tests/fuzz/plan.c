// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/plan/compare.h"

#include "fuzz.h"

/* Whatever is read is laid out, found again in its own layout, and compared. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = as_text(data, size);
	struct layout first, second;
	struct plan plan = { 0 };
	struct differences found;
	struct fault fault;

	if (plan_parse(&plan, "plan", text, &fault)) {
		lay_out(&first, &plan, &(struct fabric){ 0 }, true);
		for_each_node(node, &first.fabric)
			for_each_port(port, node)
				assert(!port->peer || port_is_cabled(port));
		lay_out(&second, &plan, &first.fabric, size % 2);
		found = compare_plan(&second, &first.fabric);
		for (size_t i = 0; i < found.count; i++)
			free(difference_text(&found.list[i]));
		free(found.list);
		layout_free(&first);
		layout_free(&second);
	}
	plan_free(&plan);
	free(text);
	return 0;
}
