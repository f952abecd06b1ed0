// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <jansson.h>

#include "collector/serve/request.h"
#include "fuzz.h"

static struct json_reader reader;

static bool is_json(const char *text)
{
	json_reader_start(&reader, text);
	skip_value(&reader);
	return json_reader_done(&reader);
}

/* Whatever jansson takes for a shallow object, we must read alike. */
static void compare_with_jansson(const char *text)
{
	json_t *json = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
	const char *run = json_string_value(json_object_get(json, "run"));
	size_t brackets = 0;

	for (const char *p = text; *p; p++)
		brackets += *p == '[' || *p == '{';
	if (json_is_object(json) && brackets <= JSON_DEPTH_LIMIT) {
		const char *ours;

		if (!is_json(text))
			abort();
		ours = seek_member(&reader, "run") ? take_string(&reader) :
						     NULL;
		assert(run ? ours && !strcmp(ours, run) : !ours);
	}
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
	if (!is_json(request.id))
		abort();
	request_free(&request);
	compare_with_jansson(text);
	free(text);
	return 0;
}
