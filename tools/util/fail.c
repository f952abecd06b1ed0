// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "fail.h"

#include <errno.h>
#include <stdlib.h>

#include "text.h"

bool fail(struct fault *fault, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(fault->text, sizeof(fault->text), format, args);
	va_end(args);
	text_clean(fault->text);
	return false;
}

PRINTF(1, 0) static void vnote(const char *format, va_list args)
{
	char text[2048];

	vsnprintf(text, sizeof(text), format, args);
	fflush(stdout);
	fprintf(stderr, "%s: %s\n", program_invocation_short_name,
		text_clean(text));
}

void note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vnote(format, args);
	va_end(args);
}

static bool has_quit;

#ifdef __SANITIZE_ADDRESS__
/* The leak checker asks this at exit. What quit()'s callers held is no leak. */
__attribute__((visibility("default"))) int __lsan_is_turned_off(void)
{
	return has_quit;
}
#endif

void quit(int status)
{
	has_quit = true;
	exit(status);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vnote(format, args);
	va_end(args);
	quit(EXIT_UNKNOWN);
}

void *must(void *allocated)
{
	if (!allocated)
		die("out of memory");
	return allocated;
}

char *format(const char *format, ...)
{
	char *text;
	va_list args;
	int len;

	va_start(args, format);
	len = vasprintf(&text, format, args);
	va_end(args);
	return must(len < 0 ? NULL : text);
}

char *copy_text(const char *text)
{
	return text ? must(strdup(text)) : NULL;
}

void *grow(void *array, size_t n, size_t size)
{
	/* It is full whenever n is a power of two. */
	if (!(n & (n - 1)))
		array = must(reallocarray(array, n ? 2 * n : 1, size));
	memset((char *)array + n * size, 0, size);
	return array;
}

void *copy_list(const void *list, size_t n, size_t size)
{
	size_t room = 1;

	while (room < n)
		room *= 2;
	return n ? memcpy(must(reallocarray(NULL, room, size)), list,
			  n * size) :
		   NULL;
}
