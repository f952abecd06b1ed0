/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#ifndef IBWATCH_FUZZ_H
#define IBWATCH_FUZZ_H

#include <assert.h>

#include "tools/util/fail.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline char *as_text(const uint8_t *data, size_t size)
{
	return must(strndup((const char *)data, size));
}

#endif
