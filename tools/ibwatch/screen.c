// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* top on a terminal. */
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

#include "ranking.h"
#include "tools/client/health.h"

#define VALUE_WIDTH 10
#define KEYS "g group  s sort by  r reverse  / filter  q quit"
#define RELOAD_MS 10000 /* without a sweep, so that staleness shows */

struct screen {
	struct ranking *ranking;
	struct call *call;
	bool typing; /* the filter */
	struct fault message;
};

static struct termios cooked;

static void leave_screen(void)
{
	fputs("\033[?25h\033[?7h\033[?1049l", stdout);
	fflush(stdout);
	tcsetattr(STDIN_FILENO, TCSANOW, &cooked);
}

/* The second screen, with no cursor and no wrapping; keys come one by one. */
static void enter_screen(void)
{
	struct termios raw = cooked;

	raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	raw.c_cc[VSUSP] = _POSIX_VDISABLE;
	raw.c_cc[VMIN] = 1;
	tcsetattr(STDIN_FILENO, TCSANOW, &raw);
	fputs("\033[?1049h\033[?7l\033[?25l", stdout);
}

/* name:port in so many columns. A ~ shows that the name was cut. */
static void print_end(const struct port *port, int width)
{
	const char *name = port->node->name;
	char number[8];
	int room = width - sprintf(number, ":%u", port->num);
	bool cut = (int)strlen(name) > room;
	mbstate_t state = { 0 };

	for (room -= cut; *name;) {
		wchar_t c;
		size_t len = mbrtowc(&c, name, strlen(name), &state);
		int columns = len <= MB_CUR_MAX ? wcwidth(c) : -1;

		if (room < (columns < 0 ? 1 : columns))
			break;
		if (columns < 0)
			putchar('?');
		else
			fwrite(name, 1, len, stdout);
		room -= columns < 0 ? 1 : columns;
		name += columns < 0 ? 1 : len;
	}
	printf("%s%s%*s", *name ? "~" : "", number, room + (cut && !*name) + 1,
	       "");
}

static void draw_heading(const struct screen *s)
{
	const struct ranking *r = s->ranking;
	const struct status *status = s->call->snapshot.status;
	struct fault why = s->message;

	printf("\033[H%s%s%s by %s, %s first\033[K\n", paint(BOLD),
	       r->group.name, paint(PLAIN), r->group.metrics[r->metric].name,
	       r->lowest_first ? "lowest" : "highest");
	if (why.text[0] || !counters_are_current(status, &why))
		printf("%s%s%s\033[K\n", paint(RED), why.text, paint(PLAIN));
	else
		printf("%zu links, sweep %" PRIu64 " at %s\033[K\n", r->count,
		       status->sweeps,
		       time_text(s->call->snapshot.now - status->sweep_age).s);
}

/* The metric that ranks comes first, and then as many more as fit. */
static void draw_table(const struct ranking *r, int rows, int columns)
{
	const struct group *g = &r->group;
	int fit = columns < 56 + VALUE_WIDTH ?
			  1 :
			  (columns - 44) / (VALUE_WIDTH + 1);
	size_t shown = (size_t)fit < g->n_metrics ? (size_t)fit : g->n_metrics;
	int width = (columns - (int)shown * (VALUE_WIDTH + 1)) / 2 - 1;

	width = width < 8 ? 8 : width > 44 ? 44 : width;
	for (int line = 0; line < 2; line++) {
		printf("%s%-*s %-*s ", paint(BOLD), width, line ? "PORT" : "",
		       width, line ? "PEER" : "");
		for (size_t i = 0; i < shown; i++) {
			const char *name =
				g->metrics[(r->metric + i) % g->n_metrics].name;
			int words = (int)strcspn(name, "[");
			const char *unit = name + words;

			words -= words && name[words - 1] == ' ';
			printf(" %*.*s", VALUE_WIDTH,
			       line || words > VALUE_WIDTH ? VALUE_WIDTH :
							     words,
			       line ? unit : name);
		}
		printf("%s\033[K\n", paint(PLAIN));
	}
	for (size_t k = 0; k < r->count && (int)k < rows; k++) {
		const struct port *port = r->ranks[k].port;
		struct inputs inputs;

		inputs_of_port(&inputs, g, port);
		print_end(port, width);
		print_end(port->peer, width);
		fputs("\033[K", stdout);
		for (size_t i = 0; i < shown; i++)
			printf(" %*s", VALUE_WIDTH,
			       result_text(metric_value(g,
							(r->metric + i) %
								g->n_metrics,
							&inputs))
				       .s);
		putchar('\n');
	}
}

static void draw(const struct screen *s)
{
	const char *filter = s->ranking->filter;
	struct winsize size = { 0 };

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) || !size.ws_row)
		size = (struct winsize){ 24, 80 };
	draw_heading(s);
	draw_table(s->ranking, size.ws_row - 5, size.ws_col);
	printf("\033[J\033[%u;1H%s%s%s%s", size.ws_row,
	       s->typing ? "" : KEYS "  ",
	       s->typing || *filter ? "filter: " : "", filter,
	       s->typing ? "_" : "");
	fflush(stdout);
}

static void next_group(struct screen *s)
{
	struct catalogue c = catalogue_read();
	struct ranking *r = s->ranking;
	size_t at = 0;

	while (at < c.count &&
	       strcasecmp(c.groups[at].name, r->group.name) <= 0)
		at++;
	/* A group with a mistake is passed over, and the mistake is shown. */
	for (size_t tried = 0; tried < c.count; tried++, at++) {
		struct group g;

		if (group_load_for_ports(&g, c.groups[at % c.count].name, false,
					 &s->message)) {
			group_free(&r->group);
			r->group = g;
			r->metric = 0;
			break;
		}
		group_free(&g);
	}
	catalogue_free(&c);
}

static void edit_filter(struct screen *s, char key)
{
	char *filter = s->ranking->filter;
	size_t len = strlen(filter);

	s->typing = key != '\n' && key != '\033';
	if (key == '\033')
		filter[0] = '\0';
	else if ((key == '\b' || key == 0x7f) && len)
		filter[len - 1] = '\0';
	else if (key >= ' ' && key < 0x7f &&
		 len + 1 < sizeof(s->ranking->filter))
		stpcpy(filter + len, (char[]){ key, 0 });
}

/* Returns false to quit. */
static bool read_key(struct screen *s)
{
	struct ranking *r = s->ranking;
	char key;

	s->message.text[0] = '\0';
	if (read(STDIN_FILENO, &key, 1) != 1 || (!s->typing && key == 'q'))
		return false;
	if (s->typing)
		edit_filter(s, key);
	else if (key == 'g')
		next_group(s);
	else if (key == 's')
		r->metric = (r->metric + 1) % r->group.n_metrics;
	else if (key == 'r')
		r->lowest_first = !r->lowest_first;
	else if (key == '/')
		s->typing = true;
	ranking_update(r, &s->call->snapshot);
	return true;
}

/* Returns false if the signal is one to quit on. */
static bool read_signal(int fd)
{
	struct signalfd_siginfo info;

	return read(fd, &info, sizeof(info)) > 0 && info.ssi_signo == SIGWINCH;
}

static bool follow(struct screen *s, struct client *sweeps, int signals)
{
	for (;;) {
		struct pollfd fds[] = { { STDIN_FILENO, POLLIN },
					{ signals, POLLIN },
					{ sweeps->fd, POLLIN } };
		bool idle;

		draw(s);
		idle = !poll(fds, ARRAY_SIZE(fds),
			     sweeps->fd < 0 ? -1 : RELOAD_MS);
		if ((fds[0].revents && !read_key(s)) ||
		    (fds[1].revents && !read_signal(signals)))
			return true;
		if (!idle && !fds[2].revents)
			continue;
		while (client_next(sweeps, 0))
			;
		if (sweeps->fault.text[0] || !ranking_load(s->ranking, s->call))
			return false;
	}
}

void ranking_watch(struct ranking *ranking, struct call *call)
{
	struct screen screen = { ranking, call };
	struct client sweeps = { .fd = -1 };
	sigset_t signals;
	bool ok;

	if (call->client.fd >= 0 &&
	    !(client_connect(&sweeps, call->client.path) &&
	      client_ask(&sweeps,
			 json_pack("{ss s[s]}", "op", "subscribe", "types",
				   "sweep"),
			 NULL, NULL)))
		die("%s", sweeps.fault.text);
	sigemptyset(&signals);
	sigaddset(&signals, SIGWINCH);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGQUIT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	tcgetattr(STDIN_FILENO, &cooked);
	enter_screen();
	ok = follow(&screen, &sweeps, signalfd(-1, &signals, 0));
	leave_screen();
	if (!ok)
		die("%s%s", sweeps.fault.text, call->client.fault.text);
	client_close(&sweeps);
}
