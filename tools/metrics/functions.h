/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What a formula can compute. Arguments are finite; the result need not be. */
#ifndef IBWATCH_FUNCTIONS_H
#define IBWATCH_FUNCTIONS_H

#include "util.h"

struct function {
	const char *name;
	double (*unary)(double);
	double (*binary)(double, double);
	double (*variadic)(double *arguments, size_t n); /* may reorder them */
};

/* The operators are here too, by their signs; "neg" is the unary minus. */
extern const struct function functions[];
extern const size_t n_functions;

const struct function *function_find(const char *name);

#endif
