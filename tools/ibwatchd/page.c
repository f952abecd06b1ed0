// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "page.h"

/* The assembler includes each file, so that the page needs no build step. */
#define EMBED(name, file)                                      \
	__asm__(".pushsection .rodata\n" #name ":\n"           \
		".incbin \"" PAGE_DIR "/" file "\"\n.byte 0\n" \
		".popsection");                                \
	extern const char name[] __attribute__((visibility("hidden")))

EMBED(index_html, "index.html");
EMBED(style_css, "style.css");
EMBED(main_js, "main.js");
EMBED(dom_js, "dom.js");
EMBED(picture_js, "picture.js");
EMBED(plot_js, "plot.js");

#define SCRIPT "text/javascript; charset=utf-8"

const char *write_page_file(FILE *out, const char *path)
{
	static const struct {
		const char *path, *type, *text;
	} files[] = {
		{ "/", "text/html; charset=utf-8", index_html },
		{ "/style.css", "text/css; charset=utf-8", style_css },
		{ "/main.js", SCRIPT, main_js },
		{ "/dom.js", SCRIPT, dom_js },
		{ "/picture.js", SCRIPT, picture_js },
		{ "/plot.js", SCRIPT, plot_js },
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		if (!strcmp(files[i].path, path)) {
			fputs(files[i].text, out);
			return files[i].type;
		}
	}
	return NULL;
}

/* [node, port, node, port, state, rate], with nodes by their place in the list. */
static json_t *cable_json(const struct fabric *fabric, const struct port *port)
{
	return json_pack(
		"[I i I i s o]",
		(json_int_t)fabric_seek(fabric, port->node->info.guid),
		port->num,
		(json_int_t)fabric_seek(fabric, port->peer->node->info.guid),
		port->peer->num, state_names[port->state],
		port_is_up(port) ? rate_json(port_rate(port)) : json_null());
}

json_t *map_json(const struct snapshot *snapshot)
{
	json_t *nodes = json_array(), *cables = json_array();

	for_each_node(node, &snapshot->fabric) {
		json_array_append_new(nodes,
				      json_pack("{so ss ss sb}", "guid",
						guid_json(node->info.guid),
						"name", node->name, "kind",
						kind_names[node->info.kind],
						"present", node->present));
		for_each_port(port, node)
			if (port_is_cabled(port) &&
			    port_leads(port, port->peer))
				json_array_append_new(
					cables,
					cable_json(&snapshot->fabric, port));
	}
	return json_pack("{so so}", "nodes", nodes, "cables", cables);
}
