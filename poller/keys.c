// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "keys.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "access.h"
#include "must.h"
#include "text.h"

/* A line of one of OpenSM's files. Its value is a key, or the neighbour's GUID. */
struct entry {
	struct addressee of;
	uint64_t value;
};

struct format {
	const char *file, *line;
	bool (*parse)(struct entry *entry, char *left, char *right);
};

static bool parse_key(const char *text, uint64_t *key)
{
	char *end;

	errno = 0;
	*key = strtoull(text, &end, 0);
	return *text >= '0' && *text <= '9' && !*end && !errno;
}

/* The key alone, or OpenSM's guid2mkey if all its ports have the same. */
static const char *read_key_file(uint64_t *m_key, const char *path)
{
	const char *fault = NULL;
	struct buf text = { 0 };
	struct lines lines = { 0 };
	size_t found = 0;
	char *line;

	if (read_file(path, &text))
		lines.rest = buf_text(&text);
	else
		fault = file_fault(path);
	while (!fault && (line = lines_next(&lines))) {
		uint64_t key;
		char *word;

		line[strcspn(line, "#")] = '\0';
		line = text_trim(line);
		for (word = line + strlen(line);
		     word > line && !strchr(" \t=", word[-1]);)
			word--;
		if (!*line)
			continue;
		if (!parse_key(word, &key))
			fault = fault_text(
				"%s:%u: expected a key such as 0x1234", path,
				lines.number);
		else if (found++ && key != *m_key)
			fault = fault_text(
				"%s:%u: a second key; for one for each port, set keys in place of m_key",
				path, lines.number);
		else
			*m_key = key;
	}
	buf_free(&text);
	return fault || found ? fault :
				fault_text("%s: there is no key in it", path);
}

static const char *read_common_key(uint64_t *m_key, const char *setting)
{
	char value[DIAGS_VALUE_SIZE];
	const char *fault = NULL;
	uint64_t key = 0;

	diags_setting("m_key", value);
	if (setting && *setting == '/')
		fault = read_key_file(&key, setting);
	else if ((setting || *value) &&
		 !parse_key(setting ? setting : value, &key))
		fault = "the m_key in the settings of infiniband-diags is not a number";
	if (!fault)
		*m_key = key;
	return fault;
}

/* OpenSM writes all 16 digits, so a number with fewer has been cut off. */
static bool parse_whole(const char *text, uint64_t *number)
{
	return strlen(text) == 2 + 16 && guid_parse(text, number);
}

static bool parse_port_key(struct entry *entry, char *left, char *right)
{
	return parse_whole(left, &entry->of.guid) &&
	       parse_whole(right, &entry->value);
}

static bool parse_end(char *text, struct addressee *end)
{
	const char *guid = strsep(&text, ":");

	if (!text || text[strspn(text, "0123456789")])
		return false;
	end->hop = strtoull(text, NULL, 10);
	return parse_whole(guid, &end->guid) && end->hop &&
	       end->hop <= UINT8_MAX;
}

static bool parse_cable(struct entry *entry, char *left, char *right)
{
	struct addressee far;

	if (!parse_end(left, &entry->of) || !parse_end(right, &far))
		return false;
	entry->value = far.guid;
	return true;
}

static const struct format guid2mkey = { "guid2mkey", "0xGUID 0xKEY",
					 parse_port_key };
static const struct format neighbors = { "neighbors", "0xGUID:PORT 0xGUID:PORT",
					 parse_cable };

static bool take_line(struct hash_table *table, const struct format *format,
		      char *line)
{
	char *left = strsep(&line, " \t");
	struct entry entry = { 0 }, *kept;

	if (!line || !format->parse(&entry, left, text_trim(line)))
		return false;
	table->key_size = sizeof(entry.of);
	if ((kept = hash_find(table, &entry.of))) {
		*kept = entry;
		return true;
	}
	kept = must(malloc(sizeof(*kept)));
	*kept = entry;
	if (!hash_add(table, kept))
		must(NULL);
	return true;
}

/* Takes every line that is right. If there is a `fault` already, that is returned. */
static const char *read_table(struct hash_table *table, const char *directory,
			      const struct format *format, const char *fault)
{
	struct buf text = { 0 };
	struct lines lines = { 0 };
	char path[PATH_MAX], *line;
	bool is_empty = true;

	snprintf(path, sizeof(path), "%s/%s", directory, format->file);
	if (read_file(path, &text))
		lines.rest = buf_text(&text);
	else if (!fault)
		fault = file_fault(path);
	while (lines.rest && (line = lines_next(&lines))) {
		line[strcspn(line, "#")] = '\0';
		line = text_trim(line);
		is_empty &= !*line;
		if (*line && !take_line(table, format, line) && !fault)
			fault = fault_text(
				"%s:%u: expected %s, with 16 digits after each 0x",
				path, lines.number, format->line);
	}
	buf_free(&text);
	return is_empty && !fault ? fault_text("%s: it is empty", path) : fault;
}

static void free_table(struct hash_table *table)
{
	for_each_in_table(struct entry, entry, table)
		free(entry);
	hash_free(table);
}

void keys_free(struct keys *keys)
{
	free_table(&keys->by_port);
	free_table(&keys->neighbours);
	free(keys->directory);
	keys->directory = NULL;
	keys->is_complete = false;
}

const char *keys_read(struct keys *keys, const struct poller_settings *settings)
{
	const char *fault = read_common_key(&keys->common, settings->m_key);
	const char *directory = settings->keys;

	if (!directory || !keys->directory ||
	    strcmp(directory, keys->directory) != 0) {
		keys_free(keys);
		keys->directory = directory ? must(strdup(directory)) : NULL;
	}
	if (!directory)
		return fault;
	fault = read_table(&keys->by_port, directory, &guid2mkey, fault);
	fault = read_table(&keys->neighbours, directory, &neighbors, fault);
	keys->is_complete |= !fault;
	return fault;
}

/* A protected port does not tell its GUID without its key, so that comes from `neighbors`. */
uint64_t keys_find(const struct keys *keys, struct addressee to)
{
	const struct entry *entry;

	if (to.hop) {
		if (!(entry = hash_find(&keys->neighbours, &to)))
			return keys->common;
		to = (struct addressee){ entry->value };
	}
	entry = hash_find(&keys->by_port, &to);
	return entry ? entry->value : keys->common;
}
