// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "formula.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#define WORD_LIMIT 127

/* A function of the n values before it, or else a variable or a number. */
struct step {
	const struct function *function;
	size_t n;
	int variable;
	double number;
};

int variable_find(const struct variables *v, const char *name)
{
	int found = find_word(v->names, v->count, name);
	size_t len = strcspn(name, ":");

	for (size_t i = 0; found < 0 && i < v->count; i++)
		if (strcspn(v->names[i], ":") == len &&
		    !strncasecmp(v->names[i], name, len))
			found = (int)i;
	return found;
}

static size_t edit_distance(const char *a, const char *b)
{
	size_t row[WORD_LIMIT + 1], n = strnlen(b, WORD_LIMIT);

	for (size_t j = 0; j <= n; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= n; j++) {
			size_t best = diagonal + !!strncasecmp(a, b + j - 1, 1);

			diagonal = row[j];
			best = row[j] + 1 < best ? row[j] + 1 : best;
			row[j] = row[j - 1] + 1 < best ? row[j - 1] + 1 : best;
		}
	}
	return row[n];
}

const char *nearest_name(const char *name, const char *const *names, size_t n,
			 size_t *distance)
{
	const char *nearest = "";

	*distance = SIZE_MAX;
	for (size_t i = 0; i < n; i++) {
		size_t edits = edit_distance(name, names[i]);

		if (edits < *distance) {
			*distance = edits;
			nearest = names[i];
		}
	}
	return nearest;
}

struct parser {
	struct formula *formula;
	const struct variables *variables;
	const char *at;
	int depth;
	struct fault *fault;
};

static bool put(struct parser *p, struct step step)
{
	if (p->formula->n_steps == FORMULA_STEP_LIMIT)
		return fail(p->fault, "more than %d terms", FORMULA_STEP_LIMIT);
	*APPEND(p->formula->steps, p->formula->n_steps) = step;
	return true;
}

static bool take(struct parser *p, char c)
{
	return *p->at == c && p->at++;
}

static bool expect(struct parser *p, char c)
{
	return take(p, c) || fail(p->fault, "expected \"%c\"", c);
}

static bool unknown(struct parser *p, const char *word, bool is_call)
{
	const char *names[64] = { 0 }, *const *known = p->variables->names;
	size_t n = p->variables->count, distance;

	if (is_call) {
		known = names;
		n = 0;
		for (size_t i = 0; i < n_functions; i++)
			if (!functions[i].binary)
				names[n++] = functions[i].name;
	}
	return fail(p->fault, "unknown %s \"%s\"; the nearest is \"%s\"",
		    is_call ? "function" : "name", word,
		    nearest_name(word, known, n, &distance));
}

/* NOLINTBEGIN(misc-no-recursion): as deep as FORMULA_DEPTH_LIMIT */
static bool parse_sum(struct parser *p);

static bool parse_call(struct parser *p, const struct function *function)
{
	struct step step = { .function = function };

	do {
		if (!parse_sum(p))
			return false;
		step.n++;
	} while (function->variadic && take(p, ','));
	return expect(p, ')') && put(p, step);
}

static bool parse_word(struct parser *p)
{
	const struct function *function;
	char word[WORD_LIMIT + 1];
	bool has_options = false;
	size_t len = 0;
	int variable;

	for (char c; (c = p->at[len]); word[len++] = c) {
		has_options |= c == ':';
		if (!isalnum((unsigned char)c) && !strchr("_:", c) &&
		    !(has_options && c == '='))
			break;
		if (len == WORD_LIMIT)
			return fail(p->fault, "the name is too long");
	}
	word[len] = '\0';
	if (p->at[len] == '(') {
		function = function_find(word);
		if (!function)
			return unknown(p, word, true);
		p->at += len + 1;
		return parse_call(p, function);
	}
	variable = variable_find(p->variables, word);
	if (variable < 0)
		return unknown(p, word, false);
	p->at += len;
	return put(p, (struct step){ .variable = variable });
}

static bool parse_operand(struct parser *p)
{
	struct step step = { .variable = -1 };
	char *end;

	if (take(p, '('))
		return parse_sum(p) && expect(p, ')');
	if (isalpha((unsigned char)*p->at) || *p->at == '_')
		return parse_word(p);
	step.number = strtod(p->at, &end);
	if (end == p->at)
		return fail(p->fault, "expected a number, a name or \"(\"");
	p->at = end;
	return put(p, step);
}

static bool put_operator(struct parser *p, char sign)
{
	return put(p, (struct step){ function_find((char[]){ sign, 0 }), 2 });
}

/* -2^2 is -4, and 2^3^2 is 512. */
static bool parse_power(struct parser *p)
{
	bool ok;

	if (++p->depth > FORMULA_DEPTH_LIMIT)
		return fail(p->fault, "nested more than %d deep",
			    FORMULA_DEPTH_LIMIT);
	if (take(p, '-'))
		ok = parse_power(p) &&
		     put(p, (struct step){ function_find("neg"), 1 });
	else if (take(p, '+'))
		ok = parse_power(p);
	else
		ok = parse_operand(p) &&
		     (!take(p, '^') ||
		      (parse_power(p) && put_operator(p, '^')));
	p->depth--;
	return ok;
}

static bool parse_chain(struct parser *p, const char *signs,
			bool (*parse_term)(struct parser *))
{
	bool ok = parse_term(p);

	while (ok && *p->at && strchr(signs, *p->at)) {
		char sign = *p->at++;

		ok = parse_term(p) && put_operator(p, sign);
	}
	return ok;
}

static bool parse_product(struct parser *p)
{
	return parse_chain(p, "*/%", parse_power);
}

static bool parse_sum(struct parser *p)
{
	return parse_chain(p, "+-", parse_product);
}
/* NOLINTEND(misc-no-recursion) */

bool formula_compile(struct formula *formula, const char *text,
		     const struct variables *variables, size_t *offset,
		     struct fault *fault)
{
	struct parser p = { formula, variables, text, .fault = fault };
	bool ok;

	*formula = (struct formula){ 0 };
	ok = parse_sum(&p) && (!*p.at || fail(fault, "expected an operator"));
	*offset = (size_t)(p.at - text);
	return ok;
}

void formula_free(struct formula *formula)
{
	free(formula->steps);
}

double formula_value(const struct formula *formula, const double *values)
{
	double stack[FORMULA_STEP_LIMIT], result = NAN;
	size_t height = 0;

	for (size_t i = 0; i < formula->n_steps; i++) {
		const struct step *step = &formula->steps[i];
		const struct function *f = step->function;
		double *x = &stack[height -= step->n];

		/* NOLINTBEGIN(clang-analyzer-core.CallAndMessage): operands come first */
		if (!f)
			result = step->variable < 0 ? step->number :
						      values[step->variable];
		else if (f->unary)
			result = f->unary(x[0]);
		else if (f->binary)
			result = f->binary(x[0], x[1]);
		else
			result = f->variadic(x, step->n);
		/* NOLINTEND(clang-analyzer-core.CallAndMessage) */
		/* No later step may turn this into a number, as 1/(1/0) would. */
		if (!isfinite(result))
			return NAN;
		stack[height++] = result;
	}
	return result;
}

bool formula_uses(const struct formula *formula, size_t variable)
{
	for (size_t i = 0; i < formula->n_steps; i++)
		if (!formula->steps[i].function &&
		    formula->steps[i].variable == (int)variable)
			return true;
	return false;
}
