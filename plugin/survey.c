// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "survey.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "thread.h"

#define RETRY_DELAY (20 * MS)

struct survey {
	struct osm_opensm *osm;
	struct intake *intake;
	pthread_t thread;
	sem_t wake;
	atomic_bool requested, need_ports, stop;
};

static void take_snapshot(struct survey *survey)
{
	const struct timespec delay = { .tv_nsec = RETRY_DELAY };
	bool need_ports = false;

	while (!survey->stop) {
		struct snapshot *snapshot;

		survey->requested = false;
		need_ports |= atomic_exchange(&survey->need_ports, false);
		snapshot = sm_survey(survey->osm, need_ports);
		if (snapshot) {
			intake_add_snapshot(survey->intake, snapshot);
			return;
		}
		nanosleep(&delay, NULL);
	}
}

static void *run(void *context)
{
	struct survey *survey = context;

	while (!survey->stop)
		if (!sem_wait(&survey->wake) && survey->requested)
			take_snapshot(survey);
	return NULL;
}

struct survey *survey_create(struct osm_opensm *osm, struct intake *intake)
{
	struct survey *survey = calloc(1, sizeof(*survey));

	if (!survey)
		return NULL;
	survey->osm = osm;
	survey->intake = intake;
	sem_init(&survey->wake, 0, 0);
	if (!thread_start(&survey->thread, "ibwatch-survey", run, survey)) {
		free(survey);
		return NULL;
	}
	return survey;
}

void survey_destroy(struct survey *survey)
{
	if (!survey)
		return;
	survey->stop = true;
	sem_post(&survey->wake);
	pthread_join(survey->thread, NULL);
	sem_destroy(&survey->wake);
	free(survey);
}

void survey_request(struct survey *survey)
{
	if (!atomic_exchange(&survey->requested, true))
		sem_post(&survey->wake);
}

void survey_request_topology(struct survey *survey)
{
	survey->need_ports = true;
	survey_request(survey);
}
