// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* ibwatch-poller: its options and signals, and a pass every interval. */
#include <getopt.h>

#include "poller.h"

#define CANNOT_WORK 3

static const char usage[] =
	"Usage: ibwatch-poller [OPTION...]\n"
	"Reads the counters and cabling of a fabric, beside any subnet manager.\n\n"
	"Options:\n"
	"      --config FILE       the settings, in place of the plugin's usual file\n"
	"      --record FILE       save every query and reply there, without keys\n"
	"      --try LID[:PORT]    print one port's registers, raw and decoded, and exit\n"
	"  -h, --help              print this help\n"
	"  -V, --version           print the version";

static struct poller poller;
static volatile sig_atomic_t wants_everything;

void *must(void *allocated)
{
	if (allocated)
		return allocated;
	fputs("ibwatch-poller: out of memory\n", stderr);
	exit(CANNOT_WORK);
}

static void on_signal(int number)
{
	if (number == SIGTERM || number == SIGINT)
		poller.must_stop = true;
	if (number == SIGHUP)
		wants_everything = true;
	poller.must_wake = true;
}

/* This and the next return NULL, or what has gone wrong. */
static const char *watch(struct poller *p)
{
	static const int signals[] = { SIGTERM, SIGINT, SIGHUP, SIGUSR1 };
	const char *fault;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		signal(signals[i], on_signal);
	signal(SIGPIPE, SIG_IGN);
	fault = poller_open(p);
	while (!fault && !p->must_stop) {
		enum effort effort = ROUTINE;

		p->must_wake = false;
		if (wants_everything) {
			wants_everything = false;
			effort = EVERYTHING;
		}
		if (!(fault = poller_pass(p, effort)))
			poller_rest(p, INT64_MAX);
	}
	return fault;
}

/* It has no collector, so that it can run beside the service. */
static const char *try_one(struct poller *p, const char *where)
{
	char *end;
	unsigned long lid = strtoul(where, &end, 0);
	unsigned long num = *end == ':' ? strtoul(end + 1, &end, 10) : 0;
	const char *fault;

	if (*end || lid > UINT16_MAX || !is_unicast((uint16_t)lid) ||
	    num > UINT8_MAX)
		return "--try takes a LID and for a switch a port, as in 17:3";
	fault = poller_open_wire(p);
	return fault ? fault : try_port(p->wire, (uint16_t)lid, (uint8_t)num);
}

static const char *run(struct poller *p, int argc, char **argv)
{
	static const struct option options[] = {
		{ "config", required_argument, NULL, 'c' },
		{ "record", required_argument, NULL, 'r' },
		{ "try", required_argument, NULL, 't' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	const char *trial = NULL;
	int key;

	while ((key = getopt_long(argc, argv, "hV", options, NULL)) != -1) {
		switch (key) {
		case 'c':
			p->options.settings_path = optarg;
			break;
		case 'r':
			p->options.record_path = optarg;
			break;
		case 't':
			trial = optarg;
			break;
		case 'h':
			puts(usage);
			return NULL;
		case 'V':
			puts("ibwatch-poller " PACKAGE_VERSION);
			return NULL;
		default:
			return "see --help";
		}
	}
	if (optind < argc)
		return "see --help";
	return trial ? try_one(p, trial) : watch(p);
}

int main(int argc, char **argv)
{
	const char *fault = run(&poller, argc, argv);

	if (fault)
		fprintf(stderr, "ibwatch-poller: %s\n", fault);
	poller_close(&poller);
	return fault ? CANNOT_WORK : 0;
}
