// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Finds the command, reads its options, and gives help. */
#include <errno.h>
#include <getopt.h>
#include <locale.h>
#include <signal.h>
#include <unistd.h>

#include "command.h"

static const struct topic {
	const char *question;
	const struct command *commands[7]; /* up to a NULL */
} topics[] = {
	{ "What needs attention?",
	  { &diagnose_command, &scan_command, &status_command, &port_command,
	    &cables_command, &errors_command } },
	{ "How is it repaired?",
	  { &impact_command, &mark_command, &accept_command,
	    &incidents_command } },
	{ "What slows the traffic?",
	  { &job_command, &path_command, &top_command } },
	{ "How is the fabric built?",
	  { &links_command, &topology_command, &diff_command,
	    &inventory_command } },
	{ "How do other programs get the data?",
	  { &events_command, &metrics_command, &group_command,
	    &dump_command } },
};

static const struct option_spec common[] = {
	{ "socket", 0, "PATH", "the collector's socket; also $IBWATCH_SOCKET" },
	{ "from", 0, "FILE",
	  "a dump, or runs of ibdiagnet or ibnetdiscover; repeatable" },
	{ "json", 0, NULL, "print one JSON object a line" },
	{ "help", 'h', NULL, "print this help" },
	{ "version", 'V', NULL, "print the version" },
};

#define ALL_OPTIONS (ARRAY_SIZE(common) + OPTIONS_LIMIT)
#define FIRST_LONG 256

static size_t list_options(const struct command *command,
			   const struct option_spec *specs[ALL_OPTIONS])
{
	size_t n = 0;

	while (command && n < OPTIONS_LIMIT && command->options[n].name) {
		specs[n] = &command->options[n];
		n++;
	}
	for (size_t i = 0; i < ARRAY_SIZE(common); i++)
		specs[n++] = &common[i];
	return n;
}

static void list_topic(const struct topic *topic)
{
	printf("\n%s\n", topic->question);
	for (const struct command *const *c = topic->commands; *c; c++)
		printf("  %-10s%s\n", (*c)->name, (*c)->answers);
}

static void help(const struct command *command)
{
	const struct option_spec *specs[ALL_OPTIONS];
	size_t n = list_options(command, specs);

	if (command) {
		printf("Usage: ibwatch %s [OPTION...] %s\n%s\n", command->name,
		       command->operands, command->answers);
	} else {
		puts("Usage: ibwatch [OPTION...] COMMAND [ARGUMENT...]");
		for (size_t i = 0; i < ARRAY_SIZE(topics); i++)
			list_topic(&topics[i]);
	}
	puts("\nOptions:");
	for (size_t i = 0; i < n; i++) {
		const struct option_spec *s = specs[i];
		int width = s->letter ? printf("  -%c, ", s->letter) :
					printf("      ");

		width += printf("--%s %s", s->name,
				s->argument ? s->argument : "");
		printf("%*s%s\n", width < 26 ? 26 - width : 1, "", s->help);
	}
	if (!command || strstr(command->operands, "NODE"))
		puts("\nA NODE is a name, a GUID, lid:N, a glob or a host list such as "
		     "cn[001-064].");
	printf("\nExample:\n  ibwatch %s\n",
	       command ? command->example : "diagnose 'cn[001-064]'");
}

/* Before the command is known, this stops at the first operand. */
static void read_options(struct call *call, int argc, char **argv)
{
	static char no_value[] = "";
	const struct option_spec *specs[ALL_OPTIONS];
	size_t n = list_options(call->command, specs);
	struct option longs[ALL_OPTIONS + 1] = { 0 };
	char letters[2 * ALL_OPTIONS + 3];
	char *end = stpcpy(letters, call->command ? ":" : "+:");
	int key;

	for (size_t i = 0; i < n; i++) {
		const struct option_spec *s = specs[i];

		longs[i] = (struct option){ s->name, !!s->argument, NULL,
					    s->letter ? s->letter :
							FIRST_LONG + (int)i };
		if (s->letter)
			end += sprintf(end, s->argument ? "%c:" : "%c",
				       s->letter);
	}
	optind = 0;
	while ((key = getopt_long(argc, argv, letters, longs, NULL)) != -1) {
		size_t i = 0;

		while (i < n && longs[i].val != key)
			i++;
		if (i == n)
			die("%s %s; see --help", argv[optind - 1],
			    key == ':' ? "needs a value" : "is not an option");
		*APPEND(call->options, call->n_options) =
			(struct given){ specs[i]->name,
					optarg ? optarg : no_value };
	}
	call->operands = argv + optind;
	call->n_operands = (size_t)(argc - optind);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(topics); i++)
		for (const struct command *const *c = topics[i].commands; *c;
		     c++)
			if (!strcmp((*c)->name, name))
				return *c;
	die("\"%s\" is not a command; see --help", name);
}

static int run(struct call *call)
{
	const struct command *command = call->command;

	if (option(call, "help")) {
		help(command);
		return EXIT_FINE;
	}
	if (option(call, "version")) {
		puts("ibwatch " PACKAGE_VERSION);
		return EXIT_FINE;
	}
	if (!command)
		die("which command? See --help");
	if (call->n_operands < command->min_operands ||
	    call->n_operands > command->max_operands)
		die("usage: ibwatch %s [OPTION...] %s", command->name,
		    command->operands);
	if (option(call, "socket") && option(call, "from"))
		die("give --socket or --from, not both");
	call->json = option(call, "json");
	return command->run(call);
}

int main(int argc, char **argv)
{
	static char output[65536];
	static struct call call;
	int status;

	setlocale(LC_CTYPE, "");
	signal(SIGPIPE, SIG_DFL);
	if (!isatty(STDOUT_FILENO))
		setvbuf(stdout, output, _IOFBF, sizeof(output));
	read_options(&call, argc, argv);
	if (call.n_operands) {
		call.command = find_command(call.operands[0]);
		read_options(&call, (int)call.n_operands, call.operands);
	}
	status = run(&call);
	if (fflush(stdout) || ferror(stdout))
		die("cannot write the output: %s", strerror(errno));
	return status;
}
