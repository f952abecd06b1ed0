// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/names/hostlist.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = as_text(data, size);
	struct hostlist list = { 0 };
	struct fault fault;

	hostlist_expand(&list, text, &fault);
	assert(list.count <= HOSTLIST_LIMIT);
	hostlist_free(&list);
	free(text);
	return 0;
}
