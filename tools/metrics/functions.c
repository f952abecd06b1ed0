// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "formula.h"

#include <math.h>
#include <stdlib.h>

static double negate(double a)
{
	return -a;
}

static double add(double a, double b)
{
	return a + b;
}

static double subtract(double a, double b)
{
	return a - b;
}

static double multiply(double a, double b)
{
	return a * b;
}

static double divide(double a, double b)
{
	return a / b;
}

static double fold(double (*join)(double, double), const double *x, size_t n)
{
	double result = x[0];

	for (size_t i = 1; i < n; i++)
		result = join(result, x[i]);
	return result;
}

static double least(double *x, size_t n)
{
	return fold(fmin, x, n);
}

static double greatest(double *x, size_t n)
{
	return fold(fmax, x, n);
}

static double sum(double *x, size_t n)
{
	return fold(add, x, n);
}

static double mean(double *x, size_t n)
{
	return sum(x, n) / (double)n;
}

static int by_value(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/* As in LIKWID, the lower of two middle values. */
static double median(double *x, size_t n)
{
	qsort(x, n, sizeof(*x), by_value);
	return x[(n - 1) / 2];
}

/* As in LIKWID, of the whole population. */
static double variance(double *x, size_t n)
{
	double centre = mean(x, n);

	for (size_t i = 0; i < n; i++)
		x[i] = (x[i] - centre) * (x[i] - centre);
	return mean(x, n);
}

const struct function functions[] = {
	{ "+", .binary = add },
	{ "-", .binary = subtract },
	{ "*", .binary = multiply },
	{ "/", .binary = divide },
	{ "%", .binary = fmod },
	{ "^", .binary = pow },
	{ "neg", negate },
	{ "abs", fabs },
	{ "floor", floor },
	{ "ceil", ceil },
	{ "sqrt", sqrt },
	{ "cbrt", cbrt },
	{ "log", log },
	{ "exp", exp },
	{ "sin", sin },
	{ "cos", cos },
	{ "tan", tan },
	{ "asin", asin },
	{ "acos", acos },
	{ "atan", atan },
	{ "arcsin", asin },
	{ "arccos", acos },
	{ "arctan", atan },
	{ "min", .variadic = least },
	{ "max", .variadic = greatest },
	{ "sum", .variadic = sum },
	{ "avg", .variadic = mean },
	{ "mean", .variadic = mean },
	{ "median", .variadic = median },
	{ "var", .variadic = variance },
};

const size_t n_functions = ARRAY_SIZE(functions);

const struct function *function_find(const char *name)
{
	for (size_t i = 0; i < n_functions; i++)
		if (!strcasecmp(functions[i].name, name))
			return &functions[i];
	return NULL;
}
