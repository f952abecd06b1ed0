// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/import/ibdiagnet.h"

#include "fuzz.h"

/* What is read must come out as lines of JSON. A form feed starts the error rates. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = as_text(data, size), *rest = strchrnul(text, '\f'), *line;
	struct capture capture = { .time = 1000 };
	struct text_file first, second;
	struct buf out = { 0 };
	struct fault fault;

	if (*rest)
		*rest++ = '\0';
	first = text_file_of("first", text, &fault);
	second = text_file_of("second", rest, &fault);
	while (first.at < first.count &&
	       !capture_format_of(first.lines[first.at]))
		first.at++;
	if (first.at < first.count && capture_read(&capture, &first) &&
	    capture.format != DUMP && read_error_rates(&capture, &second)) {
		capture_follow(&capture, NULL);
		capture_write(&out, &capture);
	}
	for (struct lines lines = { buf_text(&out) };
	     (line = lines_next(&lines));) {
		json_t *record = json_loads(line, 0, NULL);

		assert(record);
		json_decref(record);
	}
	buf_free(&out);
	capture_free(&capture);
	free(first.lines);
	free(second.lines);
	free(text);
	return 0;
}
