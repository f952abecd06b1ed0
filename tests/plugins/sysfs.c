// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Preloaded before the simulator's library. It shows the real libibumad the
 * directory $FAKE_SYSFS in place of /sys/class, and so a host with many ports.
 * All of them lead to the simulator's one port. The handle of umadN is the
 * simulator's descriptor plus N * HANDLE_STEP, so that the wiretap can tell them apart.
 */
#include <dirent.h>
#include <fcntl.h>
#include <infiniband/umad.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "preload.h"

#define CLASSES "/sys/class"
#define UMAD "/dev/infiniband/umad"

static int last_opened; /* the N of umadN */

static const char *redirect(const char *path, char moved[PATH_MAX])
{
	if (strncmp(path, SYS_INFINIBAND, strlen(SYS_INFINIBAND)) != 0)
		return path;
	snprintf(moved, PATH_MAX, "%s%s", getenv("FAKE_SYSFS"),
		 path + strlen(CLASSES));
	return moved;
}

/* The simulator's library crashes once a port is closed, so one stays open. */
static int open_umad(const char *path, int flags)
{
	static int fd;

	last_opened = (int)strtol(path + strlen(UMAD), NULL, 10);
	if (!fd)
		fd = REAL(open)(UMAD "0", flags);
	return fd;
}

EXPORTED int open(const char *path, int flags, ...)
{
	char moved[PATH_MAX];
	va_list args;
	mode_t mode;

	if (!strncmp(path, UMAD, strlen(UMAD)))
		return open_umad(path, flags);
	va_start(args, flags);
	mode = flags & O_CREAT ? va_arg(args, mode_t) : 0;
	va_end(args);
	return REAL(open)(redirect(path, moved), flags, mode);
}

EXPORTED DIR *opendir(const char *path)
{
	char moved[PATH_MAX];

	return REAL(opendir)(redirect(path, moved));
}

EXPORTED int scandir(const char *path, struct dirent ***list,
		     int (*filter)(const struct dirent *),
		     int (*compare)(const struct dirent **,
				    const struct dirent **))
{
	char moved[PATH_MAX];

	return REAL(scandir)(redirect(path, moved), list, filter, compare);
}

EXPORTED int umad_open_port(const char *name, int num)
{
	int fd = REAL(umad_open_port)(name, num);

	return fd < 0 ? fd : fd + last_opened * HANDLE_STEP;
}

EXPORTED int umad_close_port(int port)
{
	return 0;
}

/* The simulator has room for only 32 agents. */
EXPORTED int umad_register(int port, int class, int version, uint8_t rmpp,
			   long methods[16 / sizeof(long)])
{
	static int agents[256];

	if (!agents[class])
		agents[class] = 1 + REAL(umad_register)(port % HANDLE_STEP,
							class, version, rmpp,
							methods);
	return agents[class] - 1;
}
