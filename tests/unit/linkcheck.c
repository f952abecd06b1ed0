// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What the simulator cannot show: links that train badly, and NDR. */
#include "collector/track/linkcheck.h"

#include "unit.h"

/* Judges a link whose two ends have these rates active and enabled. */
static struct rate_check judge(struct rate a, struct rate b,
			       struct rate enabled)
{
	static struct node node;
	struct port here = { .node = &node }, there = { .node = &node };

	here.info = (struct port_info){
		.width = a.width,
		.speed = a.speed,
		.widths_enabled = (uint16_t)(BIT(enabled.width + 1) - 2),
		.speeds_enabled = (uint16_t)(BIT(enabled.speed + 1) - 2),
	};
	/* The other end could do more, which must not count. */
	there.info = (struct port_info){ .width = b.width,
					 .speed = b.speed,
					 .widths_enabled = BIT(N_WIDTHS) - 2,
					 .speeds_enabled = BIT(N_SPEEDS) - 2 };
	here.peer = &there;
	return link_check(&here, NULL, (struct rate){ 0 }, false);
}

static void training_on_every_width_and_speed(void **state)
{
	const int n = (N_WIDTHS - 1) * SPEED_NDR;

	for (int i = 0; i < n * n; i++) {
		struct rate now = { (uint8_t)(i % n / SPEED_NDR + 1),
				    (uint8_t)(i % SPEED_NDR + 1) };
		struct rate best = { (uint8_t)(i / n / SPEED_NDR + 1),
				     (uint8_t)(i / n % SPEED_NDR + 1) };
		struct rate_check v = judge(now, now, best);
		bool narrow = rate_lanes(now) < rate_lanes(best);
		bool slow = rate_bps((struct rate){ WIDTH_1X, now.speed }) <
			    rate_bps((struct rate){ WIDTH_1X, best.speed });

		assert_int_equal(v.reason, narrow || slow ? TRAINING : SOUND);
		assert_int_equal(v.could_be.width, narrow ? best.width : 0);
		assert_int_equal(v.could_be.speed, slow ? best.speed : 0);
	}
}

static void ends_that_disagree_are_not_judged(void **state)
{
	const struct rate good = { WIDTH_4X, SPEED_FDR10 };

	assert_int_equal(
		judge((struct rate){ WIDTH_1X, SPEED_FDR10 }, good, good).reason,
		SOUND);
	assert_int_equal(
		judge((struct rate){ WIDTH_4X, SPEED_QDR }, good, good).reason,
		SOUND);
}

static void wire_codes(void **state)
{
	assert_int_equal(best_of(widths_from_wire(0x10)), WIDTH_2X);
	assert_int_equal(best_of(widths_from_wire(0x13)), WIDTH_4X);
	assert_int_equal(best_of(speeds_from_wire(4, 0, true)), SPEED_FDR10);
	assert_int_equal(best_of(speeds_from_wire(4, 1, true)), SPEED_FDR);
	assert_int_equal(best_of(speeds_from_wire(4, 8, false)), SPEED_NDR);
	assert_int_equal(best_of(speeds_from_wire(8, 0, false)), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(training_on_every_width_and_speed),
		cmocka_unit_test(ends_that_disagree_are_not_judged),
		cmocka_unit_test(wire_codes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
