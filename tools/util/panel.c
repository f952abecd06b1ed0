// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "panel.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define NUMBER_LIMIT 99999

enum panel {
	TWO_IN_A_CAGE, /* Quantum-2 */
	FOUR_IN_A_CAGE, /* Quantum-2 with split ports */
	SPLIT_CAGES, /* Quantum with split ports */
	XDR_CAGES, /* Quantum-3 */
	ONE_IN_A_CAGE,
	N_PANELS
};

/* The last port of each is the aggregation node's, which has no cage. */
static const struct {
	unsigned int cages, ports_in_cage;
} sizes[N_PANELS] = {
	[TWO_IN_A_CAGE] = { 32, 2 },	    [FOUR_IN_A_CAGE] = { 32, 4 },
	[SPLIT_CAGES] = { 40, 2 },	    [XDR_CAGES] = { 72, 2 },
	[ONE_IN_A_CAGE] = { UINT8_MAX, 1 },
};

/* A label's first number is the cage. Each further one picks a half of what is left. */
static const struct {
	enum panel panel;
	const char *pattern;
} labels[] = {
	{ TWO_IN_A_CAGE, "1/#/#" },
	{ FOUR_IN_A_CAGE, "1/#/#/#" },
	{ FOUR_IN_A_CAGE, "1/#/#" },
	{ SPLIT_CAGES, "1/#/#" }, /* as the switch's own software has it */
	{ SPLIT_CAGES, "#/#" }, /* as ibdiagnet has it */
	{ XDR_CAGES, "sw#p#" },
	{ ONE_IN_A_CAGE, "1/#" },
	{ SPLIT_CAGES, "1/#" },
};

/* A plan does not name the model, but the number of ports gives it away. */
static enum panel panel_of(const struct node_info *node)
{
	unsigned int ports = node->last_port & ~1U;

	if (node->device == QUANTUM_2)
		return ports > 64 ? FOUR_IN_A_CAGE : TWO_IN_A_CAGE;
	if (node->device == QUANTUM_3)
		return XDR_CAGES;
	for (enum panel p = 0; p < ONE_IN_A_CAGE; p++)
		if (ports == sizes[p].cages * sizes[p].ports_in_cage)
			return p;
	return ONE_IN_A_CAGE;
}

struct panel_place panel_place(const struct port *port)
{
	const struct node_info *node = &port->node->info;
	enum panel panel = panel_of(node);
	unsigned int at = port->num - 1U;

	if (at >= sizes[panel].cages * sizes[panel].ports_in_cage)
		return (struct panel_place){ 0 };
	if (node->device == QUANTUM && panel == SPLIT_CAGES)
		return (struct panel_place){ at / 2 + 1, 0, at % 2 + 1 };
	if (node->device != QUANTUM_2)
		return (struct panel_place){ 0 };
	if (panel == TWO_IN_A_CAGE)
		return (struct panel_place){ at / 2 + 1, at % 2 + 1 };
	return (struct panel_place){ at / 4 + 1, at / 2 % 2 + 1, at % 2 + 1 };
}

bool scan_label(const char *label, const char *pattern, unsigned int *numbers)
{
	for (char *end; *pattern; pattern++) {
		if (*pattern == ' ') {
			label += strspn(label, " _");
		} else if (*pattern == '#' && isdigit((unsigned char)*label)) {
			unsigned long n = strtoul(label, &end, 10);

			*numbers++ = n < NUMBER_LIMIT ? (unsigned int)n :
							NUMBER_LIMIT;
			label = end;
		} else if (tolower((unsigned char)*label++) != *pattern ||
			   *pattern == '#') {
			return false;
		}
	}
	return !label[strspn(label, " ")];
}

static int number_by_label(enum panel panel, const char *pattern,
			   const char *text)
{
	unsigned int n[3] = { 1, 1, 1 }, size = sizes[panel].ports_in_cage;

	if (!scan_label(text, pattern, n) || !n[0] ||
	    n[0] > sizes[panel].cages || !n[1] || n[1] > 2 || !n[2] || n[2] > 2)
		return -1;
	return (int)((n[0] - 1) * size + (n[1] - 1) * size / 2 + n[2]);
}

static const char *skip_prefix(const char *text)
{
	static const char *const prefixes[] = { "port", "ib", "p" };

	text += strspn(text, " \t");
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (!strncasecmp(text, prefixes[i], strlen(prefixes[i]))) {
			text += strlen(prefixes[i]);
			break;
		}
	}
	return text + strspn(text, " \t_");
}

/* N_PANELS stands for any. */
static int number_on_panel(enum panel panel, const char *text)
{
	unsigned int plain;
	int num = -1;

	/* A spreadsheet may turn 21 into 21.0. A bare "ib0" is an interface. */
	if (!strcasestr(text, "ib") &&
	    (scan_label(skip_prefix(text), "#", &plain) ||
	     scan_label(skip_prefix(text), "#.0", &plain)))
		return (int)plain;
	for (size_t i = 0; num < 0 && i < ARRAY_SIZE(labels); i++)
		if (panel == N_PANELS || panel == labels[i].panel)
			num = number_by_label(labels[i].panel,
					      labels[i].pattern,
					      skip_prefix(text));
	return num;
}

int port_number(const struct node_info *node, const char *text)
{
	if (node->kind != SWITCH && strchr(text, '/'))
		return -1;
	return number_on_panel(panel_of(node), text);
}

int guess_port_number(const char *text)
{
	return number_on_panel(N_PANELS, text);
}
