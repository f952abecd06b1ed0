/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the libraries that are preloaded under the poller share. */
#ifndef IBWATCH_PRELOAD_H
#define IBWATCH_PRELOAD_H

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#define HANDLE_STEP 100000 /* see sysfs.c */

#endif
