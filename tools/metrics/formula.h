/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The formulas of LIKWID's groups. NaN stands for "no value" throughout. */
#ifndef IBWATCH_FORMULA_H
#define IBWATCH_FORMULA_H

#include "tools/util/fail.h"
#include "util.h"

#define FORMULA_DEPTH_LIMIT 64
#define FORMULA_STEP_LIMIT 2048

struct formula {
	struct step *steps; /* in postfix order */
	size_t n_steps;
};

/* The variables, whose values are later given in the same order. */
struct variables {
	const char **names;
	size_t count;
};

/* A name may leave out a counter's options, as in CBOX0C0:STATE=0x3F. Or -1. */
int variable_find(const struct variables *variables, const char *name);
/* The most similar of some names; *distance is in edits. */
const char *nearest_name(const char *name, const char *const *names, size_t n,
			 size_t *distance);

/* On failure *offset is where in the text. Either way it must be freed. */
bool formula_compile(struct formula *formula, const char *text,
		     const struct variables *variables, size_t *offset,
		     struct fault *fault);
void formula_free(struct formula *formula);

double formula_value(const struct formula *formula, const double *values);
bool formula_uses(const struct formula *formula, size_t variable);

/* functions.c: what a formula can compute. Arguments are finite; the result need not be. */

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
