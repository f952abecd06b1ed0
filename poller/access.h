/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The poller's small files, and the settings that it shares with infiniband-diags. */
#ifndef IBWATCH_ACCESS_H
#define IBWATCH_ACCESS_H

#include "collector/settings/settings.h"

#define DIAGS_VALUE_SIZE 32

/* Formats what is wrong, in a text that the next call replaces. */
const char *fault_text(const char *format, ...) PRINTF(1, 2);

/* Reads a small text file, and fails with errno. */
bool read_file(const char *path, struct buf *text);
/* Says why that has just failed, as fault_text() does. */
const char *file_fault(const char *path);

/* Copies the value of a `key=value` line of infiniband-diags, or "". */
void diags_setting(const char *key, char value[DIAGS_VALUE_SIZE]);

#endif
