// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Reads the options, and runs the threads until a signal. */
#include <getopt.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>

#include "tools/util/phrases.h"
#include "daemon.h"

#define DEFAULT_ADDRESS "127.0.0.1:19315"
#define DEFAULT_KEEP "400d"
#define DEFAULT_KEEP_TRAFFIC "14d"

static const char usage[] =
	"Usage: ibwatchd [OPTION...]\n"
	"Keeps the history, judges the fabric, and serves a page, /check, /drain,\n"
	"/diagnose, /job and /metrics.\n\n"
	"Options:\n"
	"      --socket PATH       a collector's socket, or $IBWATCH_SOCKET; repeatable\n"
	"      --from FILE         show a dump or another tool's file, instead; repeatable\n"
	"      --db FILE           keep the history in this file\n"
	"      --keep TIME         forget what is older; " DEFAULT_KEEP
	" by default\n"
	"      --keep-traffic TIME the same for load, routes and error rates; " DEFAULT_KEEP_TRAFFIC
	"\n"
	"      --listen HOST:PORT  " DEFAULT_ADDRESS " by default\n"
	"      --notify PROGRAM    run it with each batch of changed findings\n"
	"      --plan FILE         hold the cabling to this plan; repeatable\n"
	"  -h, --help              print this help\n"
	"  -V, --version           print the version\n\n"
	"Example:\n"
	"  ibwatchd --db /var/lib/ibwatch/history.db";

static void add_socket(struct daemon *d, const char *path)
{
	for (size_t i = 0; i < d->n_sockets; i++)
		if (!strcmp(d->sockets[i], path))
			return;
	if (d->n_sockets == SOURCE_LIMIT)
		die("there may be %d sockets", SOURCE_LIMIT);
	d->sockets[d->n_sockets++] = path;
}

/* They are read once, so that all answers are about the same contents. */
static void open_files(struct daemon *d, const char *const *paths, size_t n)
{
	if (d->n_sockets || d->db || d->notify)
		die("--from shows what the files hold, so it takes no --socket, --db or --notify");
	if (!client_open_dump(&d->file, paths, n))
		die("%s", d->file.fault.text);
	add_socket(d, paths[0]);
}

/* Returns the address to listen on. */
static const char *read_options(struct daemon *d, int argc, char **argv)
{
	static const struct option options[] = {
		{ "socket", required_argument, NULL, 's' },
		{ "from", required_argument, NULL, 'f' },
		{ "db", required_argument, NULL, 'd' },
		{ "keep", required_argument, NULL, 'k' },
		{ "keep-traffic", required_argument, NULL, 't' },
		{ "listen", required_argument, NULL, 'l' },
		{ "notify", required_argument, NULL, 'n' },
		{ "plan", required_argument, NULL, 'p' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	const char *address = DEFAULT_ADDRESS, *keep = DEFAULT_KEEP;
	const char *keep_traffic = DEFAULT_KEEP_TRAFFIC;
	const char **from = NEW_ARRAY(const char *, (size_t)argc);
	size_t n_from = 0;
	int key;

	while ((key = getopt_long(argc, argv, "hV", options, NULL)) != -1) {
		switch (key) {
		case 's':
			add_socket(d, optarg);
			break;
		case 'f':
			from[n_from++] = optarg;
			break;
		case 'd':
			d->db = optarg;
			break;
		case 'k':
			keep = optarg;
			break;
		case 't':
			keep_traffic = optarg;
			break;
		case 'l':
			address = optarg;
			break;
		case 'n':
			d->notify = optarg;
			break;
		case 'p':
			if (d->plan_files.count == PLAN_FILE_LIMIT)
				die("there may be %d plans", PLAN_FILE_LIMIT);
			d->plan_files.paths[d->plan_files.count++] = optarg;
			break;
		case 'h':
		case 'V':
			puts(key == 'h' ? usage : "ibwatchd " PACKAGE_VERSION);
			quit(EXIT_FINE);
		default:
			die("see --help");
		}
	}
	if (n_from)
		open_files(d, from, n_from);
	free(from);
	if (!d->n_sockets)
		add_socket(d, default_socket());
	if (optind < argc)
		die("\"%s\" is not an option; see --help", argv[optind]);
	if (!parse_duration(keep, &d->keep.events_ms))
		die("--keep takes a time such as 90d, not \"%s\"", keep);
	if (!parse_duration(keep_traffic, &d->keep.series_ms))
		die("--keep-traffic takes a time such as 7d, not \"%s\"",
		    keep_traffic);
	if (d->keep.series_ms > d->keep.events_ms)
		d->keep.series_ms = d->keep.events_ms;
	return address;
}

int main(int argc, char **argv)
{
	struct daemon daemon = { 0 };
	const char *address = read_options(&daemon, argc, argv);
	struct recorder *recorder = NULL;
	pthread_t threads[3];
	sigset_t stops;
	int listener, number;

	sigemptyset(&stops);
	sigaddset(&stops, SIGTERM);
	sigaddset(&stops, SIGINT);
	pthread_sigmask(SIG_BLOCK, &stops, NULL);
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	json_object_seed(0); /* before there are threads */
	/* Or each thread's heap would keep the most that it ever held. */
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, 1 << 20);
	daemon_init(&daemon);
	if (daemon.db)
		recorder = recorder_create(&daemon);
	/* Requests wait in its queue until there is a first judgement. */
	listener = listen_on(address);
	start_thread(&threads[0], watcher_run, watcher_create(&daemon));
	start_thread(&threads[1], notifier_run, &daemon);
	if (recorder)
		start_thread(&threads[2], recorder_run, recorder);
	http_start(&daemon, listener);

	sigwait(&stops, &number);
	daemon_stop(&daemon);
	http_stop();
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
	if (recorder) {
		pthread_join(threads[2], NULL);
		recorder_destroy(recorder);
	}
	daemon_free(&daemon);
	return EXIT_FINE;
}
