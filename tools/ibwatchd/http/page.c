// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "requests.h"

#include "tools/util/files.h"

#define LIBRARY_SIZE_LIMIT (4 << 20)
#define SCRIPT "text/javascript; charset=utf-8"

/* clang-format off */
#define SCRIPTS(X) \
	X(address) X(cable) X(clock) X(dom) X(fabric) X(findings) \
	X(incidents) X(job) X(main) X(navigation) X(node) X(picture) X(plot) \
	X(repair) X(search) X(sheet) X(wires)
/* clang-format on */

/* The assembler includes each file, so that the page needs no build step. */
#define EMBED(name, file)                                      \
	__asm__(".pushsection .rodata\n" #name ":\n"           \
		".incbin \"" PAGE_DIR "/" file "\"\n.byte 0\n" \
		".popsection");                                \
	extern const char name[] __attribute__((visibility("hidden")));
#define EMBED_SCRIPT(name) EMBED(name##_js, #name ".js")
#define LIST_SCRIPT(name) { "/" #name ".js", SCRIPT, name##_js },

EMBED(index_html, "index.html")
EMBED(style_css, "style.css")
SCRIPTS(EMBED_SCRIPT)

/* It is the system's, which keeps it up to date. The page says if it is absent. */
static const char *write_library(FILE *out)
{
	struct buf text = { 0 };
	struct fault unused;

	if (read_text_file(DYGRAPHS, LIBRARY_SIZE_LIMIT, &text, &unused))
		fputs(buf_text(&text), out);
	buf_free(&text);
	return SCRIPT;
}

const char *write_page_file(FILE *out, const char *path)
{
	static const struct {
		const char *path, *type, *text;
	} files[] = { { "/", "text/html; charset=utf-8", index_html },
		      { "/style.css", "text/css; charset=utf-8", style_css },
		      SCRIPTS(LIST_SCRIPT) };

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		if (!strcmp(files[i].path, path)) {
			fputs(files[i].text, out);
			return files[i].type;
		}
	}
	return strcmp(path, "/dygraph.js") ? NULL : write_library(out);
}
