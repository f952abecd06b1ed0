// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "phy.h"

#include <stdio.h>

#include "field.h"

const char *const ber_names[N_BERS] = { "raw", "effective", "symbol" };
const char *const medium_names[N_MEDIA] = {
	"unknown",	  "passive copper", "active copper",
	"active optical", "transceiver",    "unplugged",
};
const char *const fec_names[N_FECS] = {
	"unknown", "none",	 "Firecode",   "RS-528",     "RS-271", "RS-544",
	"RS-272",  "RS-544+PLR", "RS-271+PLR", "RS-272+PLR", "other",
};

#define IN(member) AT(struct phy, member)

/* clang-format off */
static const struct field fields[] = {
	{ "time",               0, IN(time),                      SECONDS },
	{ "interval",           0, IN(interval_ms),               SECONDS },
	{ "vendor",             0, IN(module.label.vendor),       CHARS },
	{ "part",               0, IN(module.label.part),         CHARS },
	{ "serial",             0, IN(module.label.serial),       CHARS },
	{ "since",              0, IN(module_since),              SECONDS },
	{ "technology",         0, IN(module.label.medium),       WORD, WORDS(medium_names) },
	{ "length",             0, IN(module.label.length),       REAL },
	{ "temperature",        0, IN(module.temperature),        REAL },
	{ "temperature_limits", 0, IN(module.temperature_limits), REALS },
	{ "rx_power",           0, IN(module.rx_power),           REALS },
	{ "rx_power_limits",    0, IN(module.rx_limits),          REALS },
	{ "tx_power",           0, IN(module.tx_power),           REALS },
	{ "tx_power_limits",    0, IN(module.tx_limits),          REALS },
	{ "fec",                0, IN(fec),                       WORD, WORDS(fec_names) },
	{ "down_code",          0, IN(down_code),                 NUMBER, UINT8_MAX },
	{ "bits",               0, IN(bits),                      REAL },
	{ "raw_errors",         0, IN(errors[RAW_BER]),           REAL },
	{ "effective_errors",   0, IN(errors[EFFECTIVE_BER]),     REAL },
	{ "symbol_errors",      0, IN(errors[SYMBOL_BER]),        REAL },
	{ "raw_ber",            0, IN(ber[RAW_BER]),              REAL },
	{ "effective_ber",      0, IN(ber[EFFECTIVE_BER]),        REAL },
	{ "symbol_ber",         0, IN(ber[SYMBOL_BER]),           REAL },
	{ "raw_limit",          0, IN(limit[RAW_BER]),            REAL },
	{ "effective_limit",    0, IN(limit[EFFECTIVE_BER]),      REAL },
	{ "symbol_limit",       0, IN(limit[SYMBOL_BER]),         REAL },
	{ 0 },
};
/* clang-format on */

struct module blank_module(void)
{
	struct module m = { .label.length = NAN,
			    .temperature = NAN,
			    .temperature_limits = { NAN, NAN },
			    .rx_limits = { NAN, NAN },
			    .tx_limits = { NAN, NAN } };

	for (int lane = 0; lane < LANE_LIMIT; lane++)
		m.rx_power[lane] = m.tx_power[lane] = NAN;
	return m;
}

struct phy blank_phy(void)
{
	return (struct phy){ .module = blank_module(),
			     .bits = NAN,
			     .errors = { NAN, NAN, NAN },
			     .ber = { NAN, NAN, NAN },
			     .limit = { NAN, NAN, NAN } };
}

bool is_same_module(const struct module_label *a, const struct module_label *b)
{
	return !strcmp(a->serial, b->serial) && !strcmp(a->vendor, b->vendor);
}

float lowest_power(const float dbm[LANE_LIMIT])
{
	float lowest = dbm[0];

	for (int lane = 1; lane < LANE_LIMIT; lane++)
		lowest = dbm[lane] < lowest ? dbm[lane] : lowest;
	return lowest;
}

void phy_write(struct buf *b, const char *key, const struct phy *phy)
{
	put_json(b, key, "{");
	for (const struct field *f = fields; f->key; f++)
		if (!field_is_empty(f, phy, 0))
			field_write(b, f, phy, 0);
	buf_str(b, "}");
}

void phy_read(struct json_reader *r, struct phy *phy)
{
	const struct field *next = fields, *f;

	*phy = blank_phy();
	for_each_unread_key(r) {
		if ((f = take_field(r, fields, &next)))
			field_read(r, f, phy);
		else
			skip_value(r);
	}
}

/*
 * From Field_BER_Thresholds.csv of NVIDIA's UFM SDK, 2023. NDR's effective and symbol
 * limits are from its later Cluster Bring-up Procedure, and hold for any chip (0).
 */
/* clang-format off */
static const struct limits {
	uint8_t speed, chip;
	unsigned int fecs;
	double raw_copper, raw_optical, effective, symbol;
} limits[] = {
	{ SPEED_NDR, 0,  BIT(RS_544_RESEND) | BIT(RS_272_RESEND), 1e-6,  1e-5,  1e-11, 1e-14 },
	{ SPEED_NDR, 0,  BIT(RS_544),                             1e-7,  1e-5,  1e-14, 1e-14 },
	{ SPEED_HDR, 7,  BIT(RS_544_RESEND) | BIT(RS_271_RESEND), 1e-7,  1e-7,  1e-13, 1e-14 },
	{ SPEED_HDR, 7,  BIT(RS_544),                             1e-7,  1e-7,  1e-13, 1e-13 },
	{ SPEED_HDR, 16, BIT(RS_544_RESEND) | BIT(RS_271_RESEND) |
			 BIT(RS_544) | BIT(RS_271),               1e-5,  1e-5,  1e-13, 1e-13 },
	{ SPEED_EDR, 7,  BIT(NO_FEC),                             1e-13, 1e-13, 1e-13, 1e-13 },
	{ SPEED_EDR, 7,  BIT(RS_528) | BIT(RS_271),               1e-12, 1e-12, 1e-13, 1e-13 },
	{ SPEED_EDR, 16, BIT(NO_FEC),                             1e-13, 1e-13, 1e-13, 1e-13 },
	{ SPEED_EDR, 16, BIT(RS_271),                             1e-12, 1e-12, 1e-13, 1e-13 },
	{ SPEED_EDR, 16, BIT(RS_528),                             1e-9,  1e-9,  1e-13, 1e-13 },
};
/* clang-format on */

static bool has_row(enum speed speed, enum fec fec)
{
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++)
		if (limits[i].speed == speed && (limits[i].fecs & BIT(fec)))
			return true;
	return false;
}

float ber_limit(enum ber ber, enum speed speed, unsigned int chip, enum fec fec,
		enum medium medium)
{
	bool copper = medium == PASSIVE_COPPER || medium == ACTIVE_COPPER;
	double laxest = 0;

	if (fec && !has_row(speed, fec))
		chip = fec = 0;
	for (const struct limits *l = limits; l < limits + ARRAY_SIZE(limits);
	     l++) {
		const double of[N_BERS] = { copper ? l->raw_copper :
						     l->raw_optical,
					    l->effective, l->symbol };

		if (l->speed == speed &&
		    (!chip || !l->chip || l->chip == chip) &&
		    (!fec || (l->fecs & BIT(fec))) && of[ber] > laxest)
			laxest = of[ber];
	}
	if (laxest > 0)
		return (float)laxest;
	/* Fast hardware that the table lacks gets the laxest of all symbol rates. */
	return ber == SYMBOL_BER && speed >= SPEED_HDR ? 1e-13F : NAN;
}

/* clang-format off */
static const struct {
	enum down_kind kind;
	const char *text;
} reasons[] = {
	[1]  = { DOWN_OTHERWISE,  "unknown" },
	[2]  = { DOWN_BY_SIGNAL,  "high bit error rate" },
	[3]  = { DOWN_BY_SIGNAL,  "block lock lost" },
	[4]  = { DOWN_BY_SIGNAL,  "lanes misaligned" },
	[5]  = { DOWN_BY_SIGNAL,  "FEC lost sync" },
	[6]  = { DOWN_OTHERWISE,  "clock lost" },
	[7]  = { DOWN_OTHERWISE,  "FIFO overflow" },
	[8]  = { DOWN_BY_SIGNAL,  "bad skip symbol" },
	[9]  = { DOWN_BY_SIGNAL,  "many minor errors" },
	[10] = { DOWN_BY_SIGNAL,  "retransmission timed out" },
	[11] = { DOWN_BY_SIGNAL,  "heartbeat errors" },
	[12] = { DOWN_OTHERWISE,  "credits stalled" },
	[13] = { DOWN_BY_SIGNAL,  "integrity errors" },
	[14] = { DOWN_OTHERWISE,  "buffer overrun" },
	[15] = { DOWN_BY_COMMAND, "told to go down" },
	[16] = { DOWN_BY_SIGNAL,  "told to go down, with a high bit error rate" },
	[17] = { DOWN_BY_COMMAND, "told to go down" },
	[18] = { DOWN_BY_SIGNAL,  "told to go down, with a high bit error rate" },
	[20] = { DOWN_OTHERWISE,  "the other end signalled a fault" },
	[21] = { DOWN_OTHERWISE,  "the other end began training" },
	[22] = { DOWN_BY_COMMAND, "told to go down" },
	[23] = { DOWN_OTHERWISE,  "module unplugged" },
	[24] = { DOWN_OTHERWISE,  "module unreadable" },
	[25] = { DOWN_OTHERWISE,  "module too hot" },
	[26] = { DOWN_OTHERWISE,  "module current" },
	[27] = { DOWN_OTHERWISE,  "module over its power budget" },
	[28] = { DOWN_BY_SIGNAL,  "raw bit error rate over its limit" },
	[29] = { DOWN_BY_SIGNAL,  "effective bit error rate over its limit" },
	[30] = { DOWN_BY_SIGNAL,  "symbol bit error rate over its limit" },
	[31] = { DOWN_OTHERWISE,  "credits stalled" },
	[32] = { DOWN_BY_RESTART, "the other end went to sleep" },
	[33] = { DOWN_BY_COMMAND, "the other end was disabled" },
	[34] = { DOWN_BY_COMMAND, "the other end was disabled" },
	[35] = { DOWN_OTHERWISE,  "the other end was too hot" },
	[36] = { DOWN_BY_COMMAND, "the other end was forced down" },
	[37] = { DOWN_BY_RESTART, "the other end was reset" },
	[38] = { DOWN_BY_RESTART, "chip reset" },
	[43] = { DOWN_BY_SIGNAL,  "retrained too often" },
	[47] = { DOWN_BY_SIGNAL,  "high symbol error rate" },
	[60] = { DOWN_OTHERWISE,  "module reset itself" },
	[DOWN_AT_PEER - 1] = { 0 },
};
/* clang-format on */

enum down_kind down_kind(uint8_t code)
{
	return code < 2 * DOWN_AT_PEER ? reasons[code % DOWN_AT_PEER].kind :
					 DOWN_OTHERWISE;
}

struct down_text down_text(uint8_t code)
{
	const char *text = reasons[code % DOWN_AT_PEER].text;
	struct down_text t;

	if (text && code < 2 * DOWN_AT_PEER)
		snprintf(t.s, sizeof(t.s), "%s%s", text,
			 code > DOWN_AT_PEER ? ", at the peer" : "");
	else
		snprintf(t.s, sizeof(t.s), "code %u", code);
	return t;
}
