// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "access.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/umad.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "text.h"

#define DIAGS_SETTINGS "/etc/infiniband-diags/ibdiag.conf"
#define FILE_LIMIT (64 << 20)
#define SM_DISABLED 0x400 /* of CapabilityMask: the port takes no SMPs */

PRINTF(1, 2) static const char *wrong(const char *format, ...)
{
	static char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return text;
}

bool read_file(const char *path, struct buf *text)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	int error = fd >= 0 && buf_read(text, fd, FILE_LIMIT) ? 0 : errno;

	if (fd >= 0)
		close(fd);
	if (!error && strlen(buf_text(text)) != text->len)
		error = EILSEQ;
	errno = error;
	return !error;
}

/* Copies the value of a `key=value` line of infiniband-diags, or "". */
static void diags_setting(const char *key, char value[32])
{
	const char *path = getenv("IBWATCH_DIAGS_SETTINGS");
	struct buf text = { 0 };
	struct lines lines = { 0 };
	char *line;

	*value = '\0';
	if (read_file(path ? path : DIAGS_SETTINGS, &text))
		lines.rest = buf_text(&text);
	while (lines.rest && (line = lines_next(&lines))) {
		line[strcspn(line, "#")] = '\0';
		if (!strcasecmp(text_trim(strsep(&line, "=")), key) && line)
			snprintf(value, 32, "%s", text_trim(line));
	}
	buf_free(&text);
}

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
		fault = wrong("%s: %s", path,
			      errno == EILSEQ ? "not plain text" :
						strerror(errno));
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
			fault = wrong("%s:%u: expected a key such as 0x1234",
				      path, lines.number);
		else if (found++ && key != *m_key)
			fault = wrong(
				"%s:%u: a second key; the poller takes one for all ports",
				path, lines.number);
		else
			*m_key = key;
	}
	buf_free(&text);
	return fault || found ? fault :
				wrong("%s: there is no key in it", path);
}

const char *access_key(uint64_t *m_key, const struct poller_settings *settings)
{
	char value[32];

	if (settings->m_key && *settings->m_key == '/')
		return read_key_file(m_key, settings->m_key);
	diags_setting("m_key", value);
	if (parse_key(settings->m_key ? settings->m_key :
		      *value	      ? value :
					"0",
		      m_key))
		return NULL;
	return "the m_key in the settings of infiniband-diags is not a number";
}

static void take_port(struct local_port *to, const umad_port_t *port)
{
	snprintf(to->device, sizeof(to->device), "%s", port->ca_name);
	to->num = port->portnum;
}

/* Returns whether any local port has this GUID. */
static bool find_devices(struct port_access *a, uint64_t guid)
{
	char names[UMAD_MAX_DEVICES][UMAD_CA_NAME_LEN];
	int n = umad_get_cas_names(names, UMAD_MAX_DEVICES);
	struct port_access found = { .guid = guid };

	for (int i = 0; i < n; i++) {
		umad_ca_t ca;

		if (umad_get_ca(names[i], &ca))
			continue;
		for (int num = 0; num < UMAD_CA_MAX_PORTS; num++) {
			const umad_port_t *port = ca.ports[num];
			struct local_port *to;

			if (!port || be64toh(port->port_guid) != guid)
				continue;
			to = be32toh(port->capmask) & SM_DISABLED ? &found.gsi :
								    &found.smi;
			if (!*to->device)
				take_port(to, port);
		}
		umad_release_ca(&ca);
	}
	if (!*found.smi.device && !*found.gsi.device)
		return false;
	*a = (struct port_access){ *found.smi.device ? found.smi : found.gsi,
				   *found.gsi.device ? found.gsi : found.smi,
				   guid };
	return true;
}

const char *access_find(struct port_access *a,
			const struct poller_settings *settings, uint64_t liked)
{
	char device[32], num[32];
	const char *ca = settings->ca;
	umad_port_t port;

	if (umad_init())
		return "this host has no InfiniBand port, or lacks the module ib_umad";
	if (liked && find_devices(a, liked))
		return NULL;
	diags_setting("CA", device);
	diags_setting("Port", num);
	if (!ca && *device)
		ca = device;
	if (umad_get_port(ca,
			  settings->port ? (int)settings->port :
					   (int)strtol(num, NULL, 0),
			  &port))
		return wrong("there is no InfiniBand port%s%s%s",
			     ca ? " on " : "", ca ? ca : "",
			     settings->port || *num ? " with that number" : "");
	a->guid = be64toh(port.port_guid);
	take_port(&a->smi, &port);
	a->gsi = a->smi;
	umad_release_port(&port);
	find_devices(a, a->guid);
	return NULL;
}
