// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Runs the poller in this process for a while, dumps what its collector knows,
 * and judges that dump. The collector's socket is in a private directory.
 */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "command.h"
#include "poller/poller.h"
#include "tools/util/files.h"
#include "tools/util/phrases.h"

#define USUAL_TIME "1m"
#define LONGEST_TIME_MS (24LL * 3600 * 1000)
#define PASS_INTERVAL_S 10
#define PROGRESS_PERIOD (200 * MS)
#define CLEAR_LINE "\r\033[K"

/* Static, as the signal handler and the cleaning up at exit need it. */
static struct scan {
	struct poller poller;
	bool reads_cables, reads_routes, shows_progress;
	int64_t end, progress_shown; /* monotonic */
	/* Not under $TMPDIR, as a socket's path has room for only 107 bytes. */
	char directory[sizeof("/tmp/ibwatch-XXXXXX")];
	char socket[sizeof("/tmp/ibwatch-XXXXXX/socket")];
	atomic_bool is_dumped;
} scan;

static void remove_directory(void)
{
	unlink(scan.socket);
	rmdir(scan.directory);
}

static void make_directory(void)
{
	if (!mkdtemp(strcpy(scan.directory, "/tmp/ibwatch-XXXXXX")))
		die("cannot make a directory in /tmp: %s", strerror(errno));
	snprintf(scan.socket, sizeof(scan.socket), "%s/socket", scan.directory);
	atexit(remove_directory);
}

/* The first Ctrl-C ends the polling. A second one, or another signal, ends all. */
static void on_signal(int number)
{
	if (number == SIGINT && !scan.poller.must_stop) {
		scan.poller.must_stop = true;
		return;
	}
	remove_directory();
	signal(number, SIG_DFL);
	raise(number);
}

static void catch_signals(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT,
				       SIGPIPE };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (signal(signals[i], on_signal) == SIG_IGN)
			signal(signals[i], SIG_IGN);
}

/* The port, the key and the limits of the judgement stay as the site has them. */
static void adjust_settings(void *context, struct settings *s)
{
	s->to = 0;
	s->socket_path = scan.socket;
	s->socket_group = NULL;
	s->socket_mode = 0600;
	s->poller.interval = PASS_INTERVAL_S;
	s->poller.reads_phy = scan.reads_cables;
	s->poller.reads_routes &= scan.reads_routes;
	s->poller.phy_interval = LONGEST_TIME_MS / 1000;
	/* Like ibnetdiscover, a scan is held back by its window, and not by a rate. */
	if (!s->poller.has_query_rate)
		s->poller.queries_per_second = 0;
}

static void show_progress(void *context)
{
	const struct poller *p = &scan.poller;
	int64_t now = now_ns();

	if (!scan.shows_progress || now - scan.progress_shown < PROGRESS_PERIOD)
		return;
	scan.progress_shown = now;
	fprintf(stderr, CLEAR_LINE "Pass %u, %zu nodes: %s", p->passes,
		p->map.count,
		p->inspector.visiting ? "reading cables" :
					activity_names[p->activity]);
	if (scan.end > now)
		fprintf(stderr, "; %s left, or Ctrl-C",
			duration_text((double)(scan.end - now) / SECOND).s);
}

static void make_pass(struct poller *p)
{
	const char *fault = poller_pass(p, ROUTINE);

	if (fault)
		die("%s", fault);
}

/* An error rate takes two readings, so cables are read at the start and the end. */
static void poll_for(struct poller *p, int64_t duration)
{
	make_pass(p);
	poller_read_all_registers(p);
	scan.end = now_ns() + duration;
	if (!duration || p->trouble)
		return;
	do {
		poller_rest(p, scan.end);
		if (!p->must_stop)
			make_pass(p);
	} while (!p->must_stop && p->pass_began < scan.end);
	poller_read_all_registers(p);
}

static void *serve(void *context)
{
	while (!scan.is_dumped)
		collector_serve(scan.poller.collector, -1, 10);
	return NULL;
}

/* Returns a file in memory. Meanwhile a thread serves the collector's socket. */
static FILE *make_dump(void)
{
	int fd = memfd_create("dump", MFD_CLOEXEC);
	struct client client;
	pthread_t thread;
	FILE *dump;
	bool is_whole;

	if (fd < 0 || (errno = pthread_create(&thread, NULL, serve, NULL)))
		die("cannot make the dump: %s", strerror(errno));
	dump = must(fdopen(fd, "w+"));
	is_whole = client_connect(&client, scan.socket) &&
		   write_dump(&client, dump);
	scan.is_dumped = true;
	pthread_join(thread, NULL);
	if (!is_whole)
		die("%s", client.fault.text);
	if (fflush(dump))
		die("cannot make the dump: %s", strerror(errno));
	client_close(&client);
	return dump;
}

/* So that a wrong path shows before the scan, and not after it. */
static void check_output(const char *path)
{
	struct output out;
	struct fault fault;

	if (!strcmp(path, "-"))
		die("-o takes a file, since standard output is for the findings");
	if (!output_open(&out, path, &fault))
		die("%s", fault.text);
	output_close(&out, false, &fault);
}

static bool save(FILE *dump, const char *path, struct fault *fault)
{
	char block[65536];
	struct output out;
	size_t size;

	if (!output_open(&out, path, fault))
		return false;
	rewind(dump);
	while ((size = fread(block, 1, sizeof(block), dump)))
		fwrite(block, 1, size, out.file);
	return output_close(&out, true, fault);
}

static int diagnose_dump(const struct call *asked, FILE *dump)
{
	char path[32];
	static char no_database[] = "";
	size_t at = 0;
	struct given options[] = { { "from", path },
				   { "db", no_database },
				   { "format",
				     option_next(asked, "format", &at) } };
	struct call call = { &diagnose_command, .options = options,
			     .n_options = options[2].value ? 3 : 2,
			     .json = asked->json };

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fileno(dump));
	return diagnose_command.run(&call);
}

static int64_t chosen_duration(const struct call *call)
{
	const char *text = option(call, "for") ? option(call, "for") :
						 USUAL_TIME;
	int64_t ms = 0;

	if ((strcmp(text, "0") != 0 && !parse_duration(text, &ms)) ||
	    ms > LONGEST_TIME_MS)
		die("--for takes a time of up to a day, such as 0, 90s or 5m, not \"%s\"",
		    text);
	return ms * MS;
}

static int run(struct call *call)
{
	int64_t duration = chosen_duration(call);
	struct poller *p = &scan.poller;
	const char *output = option(call, "output"), *wrong;
	struct fault fault;
	FILE *dump;
	int status;

	if (option(call, "socket") || option(call, "from"))
		die("scan reads the fabric itself, so it takes neither --socket nor --from");
	chosen_form(call);
	if (output)
		check_output(output);
	scan.reads_cables = option(call, "cables");
	/* One look cannot tell a broken route from one that is being mended. */
	scan.reads_routes = duration || output;
	scan.shows_progress = isatty(STDERR_FILENO);
	p->options = (struct poller_options){ option(call, "config"),
					      option(call, "record"), true,
					      adjust_settings, show_progress };
	catch_signals();
	make_directory();
	if ((wrong = poller_open(p)))
		die("%s", wrong);
	poll_for(p, duration);
	if (scan.shows_progress)
		fputs(CLEAR_LINE, stderr);
	dump = make_dump();
	poller_close(p);
	remove_directory();
	status = diagnose_dump(call, dump);
	if (output && !save(dump, output, &fault))
		die("%s", fault.text);
	fclose(dump);
	return status;
}

const struct command scan_command = {
	.name = "scan",
	.operands = "",
	.answers = "What is wrong now? It polls the fabric itself",
	.example = "scan --for 5m -o fabric.dump",
	.options = {
		{ "for", 0, "TIME", "how long to watch the counters; a minute by default" },
		{ "cables", 0, NULL, "read NVIDIA's error rates and cable data too" },
		{ "output", 'o', "DUMP", "keep what it has read, for --from" },
		{ "format", 0, "FORMAT", "text (the default), json, report or csv" },
		{ "config", 0, "FILE", "settings such as the port and the M_Key" },
		{ "record", 0, "FILE", "save every query and reply, without keys" },
	},
	.run = run,
};
