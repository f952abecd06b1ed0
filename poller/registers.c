// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "registers.h"

#include "port_info.h"
#include "text.h"

#define REGISTER_ATTRIBUTE 0x51
#define BY_IB_NUMBER 0x40
#define IN_MICROWATTS 0x20
#define LINK_IS_UP 3
#define NO_LIGHT (-40.0F) /* dBm, less than a module can measure */

enum {
	PMLP = 0x5002,
	PPCNT = 0x5008,
	PLIB = 0x500a,
	PDDR = 0x5031,
	PCAM = 0x507f,
	MGIR = 0x9020
};

const char *const page_names[N_PAGES] = {
	"GeneralInfo", "PCAM", "MGIR",		 "PPCNT group 0x16",
	"PDDR module", "PMLP", "PDDR operation", "PDDR link down",
};

/* As mlxlink does, this asks for PDDR whether or not PCAM lists it. */
bool page_is_offered(enum page page, const struct abilities *a)
{
	return page == GENERAL_INFO ||
	       (a->has_registers && !(page == COUNTS && a->lacks_counts));
}

struct mad_query page_query(enum page page, struct register_port port,
			    bool microwatts)
{
	static const struct {
		uint16_t id;
		uint8_t group, page;
	} registers[N_PAGES] = {
		[FEATURES] = { PCAM },
		[CHIP] = { MGIR },
		[COUNTS] = { PPCNT, .group = 0x16 },
		[MODULE] = { PDDR, .page = 3 },
		[LANES] = { PMLP },
		[OPERATION] = { PDDR, .page = 0 },
		[LAST_DOWN] = { PDDR, .page = 6 },
	};
	struct mad_query q = {
		TO_VENDOR,
		page == GENERAL_INFO ? GENERAL_INFO_ATTRIBUTE :
				       REGISTER_ATTRIBUTE,
		.modifier = registers[page].id,
		.request = { [3] = registers[page].group,
			     [7] = registers[page].page },
	};

	if (page >= COUNTS) {
		q.request[1] = port.num;
		q.request[2] = port.is_chip_port ? 0 : BY_IB_NUMBER;
	}
	if (page == MODULE && microwatts)
		q.request[4] = IN_MICROWATTS;
	return q;
}

struct mad_query chip_port_query(uint8_t chip_port)
{
	return (struct mad_query){ TO_VENDOR, REGISTER_ATTRIBUTE,
				   .modifier = PLIB, .request[1] = chip_port };
}

unsigned int chip_port_decode(const uint8_t reply[REPLY_SIZE])
{
	return big_endian(reply + 2, 2) & 0x3ff;
}

static bool has_feature(const uint8_t *reply, int bit)
{
	return reply[55 - bit / 8] >> bit % 8 & 1;
}

static void decode_features(const uint8_t *reply, struct abilities *a)
{
	a->lacks_counts = !has_feature(reply, 0);
	a->has_microwatts = has_feature(reply, 66);
	a->counted =
		(uint8_t)(BIT(RAW_BER) |
			  (has_feature(reply, 54) ? BIT(EFFECTIVE_BER) : 0) |
			  (has_feature(reply, 51) ? BIT(SYMBOL_BER) : 0));
}

static uint8_t decode_chip(const uint8_t *reply)
{
	/* A later one is newer than any row of limits, so it is not "unknown". */
	static const uint8_t nanometres[] = { 0, 40, 28, 16, 7, 5 };
	size_t code = reply[6] >> 3;

	return code < ARRAY_SIZE(nanometres) ? nanometres[code] : 1;
}

static void decode_counts(const uint8_t *reply, struct phy_reading *r)
{
	r->age_ms = big_endian(reply + 8, 8);
	r->bits = big_endian(reply + 16, 8);
	r->errors[SYMBOL_BER] = big_endian(reply + 24, 8);
	r->errors[EFFECTIVE_BER] = big_endian(reply + 132, 8);
	for (int lane = 0; lane < LANE_LIMIT; lane++)
		r->errors[RAW_BER] += big_endian(reply + 40 + 8 * lane, 8);
}

double device_ber(const uint8_t reply[REPLY_SIZE], enum ber ber)
{
	const uint8_t *at = reply + 106 + 4 * ber;

	return at[0] == UINT8_MAX ? 0 : (at[1] & 15) * pow(10, -at[0]);
}

/* A device that lacks a count leaves it at 0, and its own rate of it too. */
static uint8_t counts_in_use(const uint8_t *reply, const struct phy_reading *r)
{
	unsigned int counted = 0;

	for (enum ber ber = 0; ber < N_BERS; ber++)
		if (r->errors[ber] || reply[106 + 4 * ber])
			counted |= BIT(ber);
	return (uint8_t)counted;
}

static void decode_text(char to[MODULE_TEXT_SIZE], const uint8_t *from)
{
	char text[MODULE_TEXT_SIZE] = "";

	for (int i = 0; i < MODULE_TEXT_SIZE - 1; i++)
		text[i] = (char)(from[i] < ' ' ? ' ' :
				 from[i] > '~' ? '?' :
						 from[i]);
	stpcpy(to, text_trim(text));
	/* Memory that was never written has all its bits set. */
	if (!to[strspn(to, "?")])
		*to = '\0';
}

/* Old devices have only a byte for each of the firmware's three numbers. */
struct general_info general_info_decode(const uint8_t reply[REPLY_SIZE])
{
	struct general_info info = { (uint32_t)big_endian(reply + 24, 4) };
	bool is_old = !big_endian(reply + 68, 8);
	unsigned int part[3];

	for (size_t i = 0; i < ARRAY_SIZE(part); i++)
		part[i] = is_old ? reply[29 + i] :
				   (unsigned int)big_endian(reply + 64 + 4 * i,
							    4);
	if (part[0] || part[1] || part[2])
		snprintf(info.firmware, sizeof(info.firmware),
			 is_old ? "%u.%u.%u" : "%u.%u.%04u", part[0], part[1],
			 part[2]);
	decode_text(info.psid, reply + 44);
	return info;
}

static bool is_cmis(const uint8_t *reply)
{
	return (reply[14] >= 5 && reply[14] <= 8) || reply[14] == 10;
}

static enum medium decode_medium(const uint8_t *reply)
{
	unsigned int kind = is_cmis(reply) ? reply[8] : reply[8] >> 4;

	switch (reply[12] >> 4) {
	case 1:
		return kind <= 9 || kind == 16 || kind == 17 ? ACTIVE_OPTICAL :
		       kind <= 20			     ? ACTIVE_COPPER :
							       UNKNOWN_MEDIUM;
	case 2:
		return TRANSCEIVER;
	case 3:
		return kind >= 18 && kind <= 20 ? ACTIVE_COPPER :
						  PASSIVE_COPPER;
	case 4:
		return UNPLUGGED;
	default:
		return UNKNOWN_MEDIUM;
	}
}

static float decode_length(const uint8_t *reply)
{
	static const float tenths[] = { 1, 10, 100, 1000 };
	float length = is_cmis(reply) ? (float)(reply[13] & 63) *
						tenths[reply[13] >> 6] / 10 :
					(float)reply[13];

	return length > 0 ? length : NAN;
}

static float celsius(const uint8_t *at)
{
	return (float)(int16_t)big_endian(at, 2) / 256;
}

static float microwatts_as_dbm(const uint8_t *at)
{
	float microwatts = (float)big_endian(at, 2);

	return microwatts > 0 ? 10 * log10f(microwatts / 1000) : NO_LIGHT;
}

static float whole_dbm(const uint8_t *at)
{
	return (int16_t)big_endian(at, 2);
}

static void decode_limits(float limits[2], const uint8_t *at,
			  float (*unit)(const uint8_t *))
{
	if (unit(at) <= unit(at + 2)) /* it has none */
		return;
	limits[HIGH] = unit(at);
	limits[LOW] = unit(at + 2);
}

static void decode_module(const uint8_t *reply, bool microwatts,
			  struct module *m)
{
	float (*dbm)(const uint8_t *) = microwatts ? microwatts_as_dbm :
						     whole_dbm;
	unsigned int measures = reply[166];

	m->label.medium = (uint8_t)decode_medium(reply);
	if (m->label.medium == UNPLUGGED)
		return;
	decode_text(m->label.vendor, reply + 28);
	decode_text(m->label.part, reply + 44);
	decode_text(m->label.serial, reply + 68);
	m->label.length = decode_length(reply);
	if ((measures & BIT(0)) && big_endian(reply + 84, 2)) {
		m->temperature = celsius(reply + 84);
		decode_limits(m->temperature_limits, reply + 136, celsius);
	}
	for (int lane = 0; lane < LANE_LIMIT; lane++) {
		if (measures & BIT(3))
			m->rx_power[lane] = dbm(reply + 88 + 2 * lane);
		if (measures & BIT(2))
			m->tx_power[lane] = dbm(reply + 104 + 2 * lane);
	}
	if (measures & BIT(3))
		decode_limits(m->rx_limits, reply + 144, dbm);
	if (measures & BIT(2))
		decode_limits(m->tx_limits, reply + 148, dbm);
}

void keep_lanes(struct module *m, unsigned int lanes)
{
	for (unsigned int lane = lanes; lane < LANE_LIMIT; lane++)
		m->rx_power[lane] = m->tx_power[lane] = NAN;
}

bool has_light_levels(const struct module *m)
{
	return !isnan(m->rx_power[0]) || !isnan(m->tx_power[0]);
}

/* A module tells of all its lanes, and two ports may share it. */
static void decode_lanes(const uint8_t *reply, struct module *m)
{
	const struct module whole = *m;
	bool has_rx_lanes = reply[0] & 0x80, has_no_lanes = reply[0] & 0x10;
	unsigned int width = has_no_lanes || reply[3] > LANE_LIMIT ? 0 :
								     reply[3];

	for (unsigned int lane = 0; lane < width; lane++) {
		const uint8_t *entry = reply + 4 + 4 * lane;
		unsigned int tx = entry[1] & 15U;
		unsigned int rx = has_rx_lanes ? entry[0] & 15U : tx;

		if (tx >= LANE_LIMIT || rx >= LANE_LIMIT) {
			keep_lanes(m, 0);
			return;
		}
		m->tx_power[lane] = whole.tx_power[tx];
		m->rx_power[lane] = whole.rx_power[rx];
	}
	keep_lanes(m, width);
}

static void decode_operation(const uint8_t *reply, struct phy_reading *r)
{
	static const uint8_t fecs[] = {
		NO_FEC,
		FIRECODE,
		RS_528,
		RS_271,
		[7] = RS_544,
		[9] = RS_272,
		[12] = RS_544_RESEND,
		RS_271_RESEND,
		RS_272_RESEND,
	};
	uint64_t fec = big_endian(reply + 36, 2);

	/* A link that is down is dark, and has no rates. */
	if (reply[12] != LINK_IS_UP) {
		keep_lanes(&r->module, 0);
		r->counted = 0;
	} else {
		r->fec = fec < ARRAY_SIZE(fecs) && fecs[fec] ? fecs[fec] :
							       OTHER_FEC;
	}
}

/* The link's reason is the better one, as one end often only follows the other. */
static uint8_t decode_last_down(const uint8_t *reply)
{
	if (reply[23] % DOWN_AT_PEER > 1)
		return reply[23];
	if (reply[15] <= 1 && reply[19] > 1 && reply[19] < DOWN_AT_PEER)
		return (uint8_t)(reply[19] + DOWN_AT_PEER);
	return reply[15];
}

void page_decode(enum page page, const uint8_t reply[REPLY_SIZE],
		 struct abilities *a, struct phy_reading *r)
{
	switch (page) {
	case GENERAL_INFO:
		a->has_registers = big_endian(reply + 124, 4) & BIT(20);
		break;
	case FEATURES:
		decode_features(reply, a);
		break;
	case CHIP:
		a->chip = decode_chip(reply);
		break;
	case COUNTS:
		decode_counts(reply, r);
		r->counted = a->counted ? a->counted : counts_in_use(reply, r);
		break;
	case MODULE:
		decode_module(reply, a->has_microwatts, &r->module);
		break;
	case LANES:
		decode_lanes(reply, &r->module);
		break;
	case OPERATION:
		decode_operation(reply, r);
		break;
	default:
		r->down_code = decode_last_down(reply);
	}
}
