// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "request.h"

#include <jansson.h>

#include "fuzz.h"
#include "scan.h"

/* Whatever jansson takes for a shallow object, we must read alike. */
static void compare_with_jansson(const char *text)
{
	json_t *json = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
	const char *run = json_string_value(json_object_get(json, "run"));
	char *space = must(malloc(strlen(text) + 1)), *pool = space;
	size_t brackets = 0;

	for (const char *p = text; *p; p++)
		brackets += *p == '[' || *p == '{';
	if (json_is_object(json) && brackets <= SCAN_DEPTH_LIMIT) {
		const char *object = scan_object(text), *ours;

		assert(object);
		ours = scan_string(scan_member(object, "run"), &pool);
		assert(!ours || (run && !strcmp(ours, run)));
	}
	free(space);
	json_decref(json);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static char name[] = "cn001 mlx5_0";
	static struct node node = { .name = name };
	static struct request request;
	char *text = as_text(data, size);

	if (!request_parse(&request, (const char *)data, size))
		request_selects(&request, &node);
	/* The id goes into replies as it is. */
	assert(scan_length(request.id) == strlen(request.id));
	request_free(&request);
	compare_with_jansson(text);
	free(text);
	return 0;
}
