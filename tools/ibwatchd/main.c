// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Reads the options, and runs the server and the recorder until a signal. */
#include <getopt.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>

#include "http.h"
#include "recorder.h"
#include "tools/util/phrases.h"

#define DEFAULT_ADDRESS "127.0.0.1:19315"
#define DEFAULT_KEEP "400d"

static const char usage[] =
	"Usage: ibwatchd [OPTION...]\n"
	"Keeps the history, and serves a page, /metrics and /diagnose.\n\n"
	"Options:\n"
	"      --socket PATH       the plugin's socket; also $IBWATCH_SOCKET\n"
	"      --db FILE           keep the history in this file\n"
	"      --keep TIME         forget what is older; " DEFAULT_KEEP
	" by default\n"
	"      --listen HOST:PORT  " DEFAULT_ADDRESS " by default\n"
	"  -h, --help              print this help\n"
	"  -V, --version           print the version\n\n"
	"Example:\n"
	"  ibwatchd --db /var/lib/ibwatch/history.db";

static atomic_bool stop;

static void on_signal(int number)
{
	stop = true;
}

/* Returns the address to listen on. */
static const char *read_options(struct daemon *d, int argc, char **argv)
{
	static const struct option options[] = {
		{ "socket", required_argument, NULL, 's' },
		{ "db", required_argument, NULL, 'd' },
		{ "keep", required_argument, NULL, 'k' },
		{ "listen", required_argument, NULL, 'l' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	const char *address = DEFAULT_ADDRESS, *keep = DEFAULT_KEEP;
	int key;

	while ((key = getopt_long(argc, argv, "hV", options, NULL)) != -1) {
		switch (key) {
		case 's':
			d->socket = optarg;
			break;
		case 'd':
			d->db = optarg;
			break;
		case 'k':
			keep = optarg;
			break;
		case 'l':
			address = optarg;
			break;
		case 'h':
		case 'V':
			puts(key == 'h' ? usage : "ibwatchd " PACKAGE_VERSION);
			exit(EXIT_FINE);
		default:
			die("see --help");
		}
	}
	if (optind < argc)
		die("\"%s\" is not an option; see --help", argv[optind]);
	if (!parse_duration(keep, &d->keep_ms))
		die("--keep takes a time such as 90d, not \"%s\"", keep);
	return address;
}

int main(int argc, char **argv)
{
	struct daemon daemon = { .socket = default_socket() };
	const char *address = read_options(&daemon, argc, argv);
	struct database db = { .lock = -1 };
	struct MHD_Daemon *server;

	signal(SIGTERM, on_signal);
	signal(SIGINT, on_signal);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	json_object_seed(0); /* before there are threads */
	if (daemon.db && !database_open(&db, daemon.db, true))
		die("%s", db.fault.text);
	server = http_start(&daemon, address);
	if (daemon.db)
		record_history(&daemon, &db, &stop);
	while (!stop)
		poll(NULL, 0, 500);
	http_stop(server);
	database_close(&db);
	return EXIT_FINE;
}
