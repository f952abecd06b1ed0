// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Linked around the real plugin. The first allocation at site number $FAIL_SITE
 * fails, where a site is a chain of callers. The file "clock.step" puts the
 * wall clock back by its size in seconds. "faulty.report" gets the number of
 * sites seen and of blocks not freed.
 */
#include <execinfo.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <jansson.h>

#include "util.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__real_realloc(void *block, size_t size);
void __real_free(void *block);
int __real_clock_gettime(clockid_t clock, struct timespec *time);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t n, size_t size);
void *__wrap_realloc(void *block, size_t size);
char *__wrap_strdup(const char *text);
void __wrap_free(void *block);
int __wrap_clock_gettime(clockid_t clock, struct timespec *time);

#define DEPTH 5

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *sites[1024][DEPTH];
static size_t n_sites;
static atomic_long blocks;

static bool must_fail(void)
{
	const char *chosen = getenv("FAIL_SITE");
	void *callers[DEPTH] = { 0 };
	size_t i = 0;
	bool fail;

	backtrace(callers, DEPTH);
	pthread_mutex_lock(&lock);
	while (i < n_sites && memcmp(sites[i], callers, sizeof(callers)) != 0)
		i++;
	fail = i == n_sites && chosen && i == strtoul(chosen, NULL, 10);
	if (i == n_sites && i < ARRAY_SIZE(sites))
		memcpy(sites[n_sites++], callers, sizeof(callers));
	pthread_mutex_unlock(&lock);
	return fail;
}

void *__wrap_realloc(void *block, size_t size)
{
	if (must_fail())
		return NULL;
	blocks += !block;
	return __real_realloc(block, size);
}

void *__wrap_malloc(size_t size)
{
	return __wrap_realloc(NULL, size);
}

void *__wrap_calloc(size_t n, size_t size)
{
	void *block = __wrap_realloc(NULL, n * size);

	return block ? memset(block, 0, n * size) : NULL;
}

char *__wrap_strdup(const char *text)
{
	char *copy = __wrap_realloc(NULL, strlen(text) + 1);

	return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

void __wrap_free(void *block)
{
	blocks -= !!block;
	__real_free(block);
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	int result = __real_clock_gettime(clock, time);
	struct stat step;

	if (clock == CLOCK_REALTIME && !stat("clock.step", &step))
		time->tv_sec -= step.st_size;
	return result;
}

__attribute__((constructor)) static void load(void)
{
	json_set_alloc_funcs(__wrap_malloc, __wrap_free);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

__attribute__((destructor)) static void unload(void)
{
	FILE *report = fopen("faulty.report", "w");

	fprintf(report, "%zu %ld\n", n_sites, blocks);
	fclose(report);
}
