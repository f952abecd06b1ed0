// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "collector/settings/settings.h"

#include "fuzz.h"

static void complain(void *context, unsigned int line, const char *cause)
{
	assert(line && !strpbrk(cause, "\n\033"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct settings settings;

	settings_init(&settings, "opensm");
	buf_add(&settings.text, data, size);
	settings_parse(&settings, complain, NULL);
	assert(facility_names[settings.facility]);
	buf_free(&settings.text);
	return 0;
}
