// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Whatever a device replies, its record must be JSON, and read back the same. */
#include <jansson.h>

#include "fuzz.h"
#include "poller/registers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct phy_reading reading = { .module = blank_module() };
	struct phy phy = blank_phy(), again;
	struct json_reader reader = { 0 };
	struct abilities abilities = { 0 };
	struct buf text = { 0 };
	json_t *json;

	for (enum page page = 0; page < N_PAGES; page++) {
		uint8_t reply[REPLY_SIZE];

		for (size_t i = 0; i < sizeof(reply); i++)
			reply[i] =
				size ? data[(page * sizeof(reply) + i) % size] :
				       0;
		page_decode(page, reply, &abilities, &reading);
		assert(strlen(general_info_decode(reply).psid) <
		       MODULE_TEXT_SIZE);
		assert(device_ber(reply, SYMBOL_BER) >= 0);
	}
	phy.module = reading.module;
	phy.fec = reading.fec;
	phy.down_code = reading.down_code;
	assert(*down_text(phy.down_code).s);
	buf_str(&text, "{");
	phy_write(&text, "phy", &phy);
	buf_str(&text, "}");
	json = json_loads(buf_text(&text), 0, NULL);
	assert(json);
	json_reader_start(&reader, buf_text(&text));
	assert(seek_member(&reader, "phy"));
	phy_read(&reader, &again);
	assert(is_same_module(&phy.module.label, &again.module.label));
	json_decref(json);
	json_reader_free(&reader);
	buf_free(&text);
	return 0;
}
