/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#ifndef IBWATCH_THREAD_H
#define IBWATCH_THREAD_H

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* Starts a thread that takes none of OpenSM's signals. Fails with errno. */
static inline bool thread_start(pthread_t *thread, const char *name,
				void *(*run)(void *), void *context)
{
	sigset_t all, before;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(thread, NULL, run, context);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!error)
		pthread_setname_np(*thread, name);
	errno = error;
	return !error;
}

#endif
