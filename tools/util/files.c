// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool read_text_file(const char *path, size_t limit, struct buf *text,
		    struct fault *fault)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY) : dup(STDIN_FILENO);
	int error = fd >= 0 && buf_read(text, fd, limit) ? 0 : errno;

	if (fd >= 0)
		close(fd);
	if (error == EFBIG)
		return fail(fault, "%s: larger than the limit of %zu MiB", path,
			    limit >> 20);
	if (error)
		return fail(fault, "%s: %s", path, strerror(error));
	if (strlen(buf_text(text)) != text->len)
		return fail(fault, "%s: not plain text; save it as UTF-8",
			    path);
	return true;
}

bool output_open(struct output *out, const char *path, struct fault *fault)
{
	mode_t mask = umask(0);
	struct stat old;
	int fd;

	umask(mask);
	*out = (struct output){ .file = stdout };
	if (!path || !strcmp(path, "-"))
		return true;
	/* Renaming onto a link or a device would replace it. */
	out->path = realpath(path, NULL);
	if (!out->path)
		out->path = must(strdup(path));
	if (!stat(path, &old) && !S_ISREG(old.st_mode)) {
		fd = open(path, O_WRONLY);
	} else {
		out->temporary = format("%s.XXXXXX", out->path);
		fd = mkstemp(out->temporary);
		if (fd >= 0)
			fchmod(fd, 0666 & ~mask);
	}
	if (fd >= 0) {
		out->file = must(fdopen(fd, "w"));
		return true;
	}
	fail(fault, "%s: %s", path, strerror(errno));
	free(out->path);
	free(out->temporary);
	return false;
}

bool output_close(struct output *out, bool keep, struct fault *fault)
{
	if (!out->path)
		return keep;
	if (keep && (fflush(out->file) || ferror(out->file) ||
		     (out->temporary && (fsync(fileno(out->file)) ||
					 rename(out->temporary, out->path)))))
		keep = fail(fault, "%s: %s", out->path, strerror(errno));
	fclose(out->file);
	if (!keep && out->temporary)
		unlink(out->temporary);
	free(out->path);
	free(out->temporary);
	return keep;
}
