// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "lists.h"

void texts_add(struct texts *texts, const char *format, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, format);
	len = vasprintf(&text, format, args);
	va_end(args);
	*PUSH(texts) = must(len < 0 ? NULL : text);
}

void texts_add_all(struct texts *texts, const struct texts *more)
{
	for_each_in(text, more)
		*PUSH(texts) = copy_text(*text);
}

struct texts texts_copy(const struct texts *texts)
{
	struct texts copy = { 0 };

	texts_add_all(&copy, texts);
	return copy;
}

bool texts_have(const struct texts *texts, const char *text)
{
	for_each_in(one, texts)
		if (!strcmp(*one, text))
			return true;
	return false;
}

void texts_add_once(struct texts *texts, const char *text)
{
	if (*text && !texts_have(texts, text))
		*PUSH(texts) = copy_text(text);
}

void texts_note(const struct texts *texts)
{
	for_each_in(text, texts)
		note("%s", *text);
}

void texts_free(struct texts *texts)
{
	for_each_in(text, texts)
		free(*text);
	free(texts->list);
	*texts = (struct texts){ 0 };
}
