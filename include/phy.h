/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What NVIDIA's devices tell of a port's signal, and of the module in it. */
#ifndef IBWATCH_PHY_H
#define IBWATCH_PHY_H

#include <math.h>

#include "json_reader.h"
#include "rate.h"

#define LANE_LIMIT 8
#define MODULE_TEXT_SIZE 17

/* Errors before forward error correction, after it, and after retransmission. */
enum ber { RAW_BER, EFFECTIVE_BER, SYMBOL_BER, N_BERS };

enum medium {
	UNKNOWN_MEDIUM,
	PASSIVE_COPPER,
	ACTIVE_COPPER,
	ACTIVE_OPTICAL,
	TRANSCEIVER, /* with a fibre that can be taken off */
	UNPLUGGED,
	N_MEDIA
};

enum fec {
	UNKNOWN_FEC,
	NO_FEC,
	FIRECODE,
	RS_528,
	RS_271,
	RS_544,
	RS_272,
	RS_544_RESEND,
	RS_271_RESEND,
	RS_272_RESEND,
	OTHER_FEC,
	N_FECS
};

extern const char *const ber_names[N_BERS];
extern const char *const medium_names[N_MEDIA];
extern const char *const fec_names[N_FECS];

/* In all that follows, a float that is not known is NaN, and a text is empty. */

struct module_label {
	char vendor[MODULE_TEXT_SIZE], part[MODULE_TEXT_SIZE],
		serial[MODULE_TEXT_SIZE];
	uint8_t medium;
	float length; /* metres */
};

enum { LOW, HIGH };

struct module {
	struct module_label label;
	float temperature; /* Celsius */
	float rx_power[LANE_LIMIT], tx_power[LANE_LIMIT]; /* dBm */
	float temperature_limits[2], rx_limits[2], tx_limits[2]; /* its own */
};

/* One port's registers, as the hardware gave them. */
struct phy_reading {
	uint64_t guid;
	uint8_t num;
	uint8_t chip; /* in nm, or 0 */
	uint8_t fec, down_code;
	uint8_t counted; /* a bit for each enum ber that it has */
	uint64_t age_ms, bits, errors[N_BERS]; /* since they were cleared */
	struct module module;
};

/* What is known of a port. Times are Unix time in ms. */
struct phy {
	int64_t time; /* of the latest reading */
	int64_t interval_ms; /* the time that this reading covers, or 0 */
	int64_t module_since; /* the first reading with this serial */
	struct module module;
	uint8_t fec, down_code;
	/* What the latest reading added. */
	float bits, errors[N_BERS];
	/* Each rate is over the latest readings that had enough bits for its limit. */
	float ber[N_BERS], limit[N_BERS];
};

struct module blank_module(void);
struct phy blank_phy(void);
bool is_same_module(const struct module_label *a, const struct module_label *b);
/* The weakest lane's power. */
float lowest_power(const float dbm[LANE_LIMIT]);

void phy_write(struct buf *b, const char *key, const struct phy *phy);
void phy_read(struct json_reader *r, struct phy *phy);

/*
 * NVIDIA's limit, or NaN if it has none. Of the rows that a chip, FEC or medium
 * of 0 leaves open, it is the laxest. A FEC that has no row at this speed gets
 * the laxest of the speed.
 */
float ber_limit(enum ber ber, enum speed speed, unsigned int chip, enum fec fec,
		enum medium medium);

/* A link-down code is the device's own, plus this if the peer had that reason. */
#define DOWN_AT_PEER 100

enum down_kind {
	DOWN_OTHERWISE,
	DOWN_BY_SIGNAL,
	DOWN_BY_RESTART,
	DOWN_BY_COMMAND
};

struct down_text {
	char s[80];
};

enum down_kind down_kind(uint8_t code);
struct down_text down_text(uint8_t code);

#endif
