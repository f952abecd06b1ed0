/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* How the numbers of a switch's ports lie on its front panel. */
#ifndef IBWATCH_PANEL_H
#define IBWATCH_PANEL_H

#include "fabric.h"

#define QUANTUM 0xd2f0
#define QUANTUM_2 0xd2f2
#define QUANTUM_3 0xd2f4

/* Where a port's cable is plugged in. Each counts from 1, and is 0 if it does not apply. */
struct panel_place {
	unsigned int cage;
	unsigned int port; /* of the two in a cage */
	unsigned int split; /* of the two halves of a port */
};

/* The cage is 0 unless this is a model whose cages hold several ports. */
struct panel_place panel_place(const struct port *port);

/*
 * The number of the port that a person means by "33", "Port 33", "P33" or a label
 * such as "1/17/1", or -1. The node need not have a port of that number.
 */
int port_number(const struct node_info *node, const char *text);
/* The same for a switch whose model is not known, by the form of the label. */
int guess_port_number(const char *text);

/* Matches a pattern in which # is a number and a blank any number of them. */
bool scan_label(const char *label, const char *pattern, unsigned int *numbers);

#endif
