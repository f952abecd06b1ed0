// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "fuzz.h"
#include "name_index.h"
#include "text.h"

static void check_name(void *context, const char *name, enum match match)
{
	assert(name == context || strlen(name) <= NAME_LIMIT);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct fabric fabric = { .without_counters = true };
	char *text = as_text(data, size);
	struct name_index index;

	fabric_add(&fabric, &(struct node_info){ 1, .kind = SWITCH })->name =
		strdup("cn1 mlx5_0");
	fabric_sort(&fabric);
	name_index_init(&index, &fabric);
	if (hostlist_check(&(struct expansion){ 0 }, text))
		search_rule(&(struct search){ &index, NULL, check_name, text },
			    text);
	name_index_free(&index);
	fabric_free(&fabric);
	free(text);
	return 0;
}
