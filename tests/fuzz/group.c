// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/metrics/group.h"

#include <math.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const double values[VARIABLE_LIMIT] = { 1, 2, NAN, 1e308, -1 };
	struct group group = { .path = format("group") };
	struct fault fault;

	buf_add(&group.text, data, size);
	if (group_parse(&group, &fault))
		for (size_t i = 0; i < group.n_metrics; i++)
			assert(!isinf(formula_value(&group.metrics[i].formula,
						    values)));
	group_free(&group);
	return 0;
}
