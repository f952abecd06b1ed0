// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "collector/settings/settings.h"

#include "unit.h"

static struct settings s;
static struct buf complaints;

static void complain(void *context, unsigned int line, const char *cause)
{
	buf_printf(&complaints, "%u: %s\n", line, cause);
}

static const char *parse(const char *text)
{
	buf_clear(&complaints);
	buf_clear(&s.text);
	buf_str(&s.text, text);
	settings_parse(&s, complain, NULL);
	return buf_text(&complaints);
}

static void as_windows_saves_and_people_type_it(void **state)
{
	assert_string_equal(parse("\xef\xbb\xbf[ LOG ] # where\r\n"
				  "   To=BOTH;all\r\n\r\n"
				  "\tFacility\t=\t\"Local3\"  \r\n"
				  "[Thresholds]\r  vl15dropped = OFF\r"
				  "[expect]\nCn*\xc2\xa0= 4X edr"),
			    "");
	assert_int_equal(s.to, TO_SYSLOG | TO_HOST);
	assert_int_equal(s.facility, 19);
	assert_int_equal(s.threshold[VL15_DROPPED], THRESHOLD_OFF);
	assert_string_equal(s.expect[0].nodes, "Cn*");
	assert_int_equal(s.expect[0].rate.speed, SPEED_EDR);
}

static void globs_keep_their_punctuation(void **state)
{
	assert_string_equal(parse("[expect]\n"
				  "MF0;sw1:MQM8700/U1 = 4xHDR ; the core\n"
				  "[ab]*#2 = off\n"
				  "\"rack #3*\" = 2xHDR\n"),
			    "");
	assert_string_equal(s.expect[0].nodes, "MF0;sw1:MQM8700/U1");
	assert_string_equal(s.expect[1].nodes, "[ab]*#2");
	assert_string_equal(s.expect[2].nodes, "rack #3*");
}

static void rates_as_they_are_advertised(void **state)
{
	static const char *const rates[][2] = {
		{ "HDR", "4X HDR" },	  { "hdr100", "2X HDR" },
		{ "NDR-200", "2X NDR" },  { "200G", "4X HDR" },
		{ "100 Gb/s", "4X EDR" }, { "FDR10", "4X FDR10" },
		{ "56G", "4X FDR" },	  { "50g", "2X EDR" },
	};
	struct rate rate;

	for (size_t i = 0; i < ARRAY_SIZE(rates); i++) {
		assert_true(rate_parse_typed(rates[i][0], &rate));
		assert_string_equal(rate_text(rate).s, rates[i][1]);
	}
	assert_false(rate_parse_typed("HDR150", &rate));
	assert_false(rate_parse_typed("200", &rate));
	assert_false(rate_parse_typed("unknown", &rate));
}

static void limits_as_people_type_them(void **state)
{
	assert_string_equal(
		parse("[diagnose]\ndiscards = off\nflaps = 2.5\nstall_percent = 2.500\n"),
		"");
	assert_true(s.tolerance[DISCARDS] >= TOLERANCE_OFF);
	assert_int_equal(hosts_to_drain(s.drain_limit, 20), 10);
	assert_int_equal(hosts_to_drain(s.drain_limit, 320), 80);
	assert_string_equal(parse("[diagnose]\ndrain_limit = 2.5 %"), "");
	assert_int_equal(hosts_to_drain(s.drain_limit, 320), 8);
	assert_string_equal(parse("[diagnose]\ndrain_limit = 4"), "");
	assert_int_equal(hosts_to_drain(s.drain_limit, 320), 4);
	assert_string_equal(parse("[diagnose]\ndrain_limit = Off"), "");
	assert_int_equal(hosts_to_drain(s.drain_limit, 320), 320);
	assert_non_null(strstr(parse("[diagnose]\ndrain_limit = 0.25"), "25%"));
	assert_non_null(strstr(parse("[diagnose]\nerror_burst = 10.000"),
			       "2: error_burst = 10.000: ambiguous"));
	assert_int_equal(s.tolerance[ERROR_BURST], 1000);
	assert_non_null(strstr(parse("[expect]\ncn[1-999999] = EDR"),
			       "more than 100000 names"));
}

static void a_wrong_line_is_named_and_the_rest_apply(void **state)
{
	assert_string_equal(
		parse("to = none\n[log]\nto = pager\nmax_lines_per_sweep = -1\n"
		      "colour = red\nfacility = user\nnonsense\n[lgo]\n"
		      "to = none\n[socket]\nmode = 0990\n"),
		"1: to = none: not in a known section\n"
		"3: to = pager: expected syslog, opensm, both or none\n"
		"4: max_lines_per_sweep = -1: expected a whole number up to 1000000\n"
		"5: colour = red: unknown key\n"
		"7: nonsense: expected key = value\n"
		"8: [lgo]: unknown section\n"
		"9: to = none: not in a known section\n"
		"11: mode = 0990: expected an octal mode such as 0660\n");
	assert_int_equal(s.to, TO_SYSLOG);
	assert_int_equal(s.facility, 1);
	assert_int_equal(s.max_lines_per_sweep, 1000);
	assert_int_equal(s.socket_mode, 0660);
}

static void the_rate_of_smps(void **state)
{
	parse("");
	assert_int_equal(smp_rate_of(&s.poller), 5000);
	parse("[poller]\nqueries_per_second = off");
	assert_int_equal(smp_rate_of(&s.poller), 0);
	parse("[poller]\nsmps_per_second = 70\nqueries_per_second = off");
	assert_int_equal(smp_rate_of(&s.poller), 70);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(as_windows_saves_and_people_type_it),
		cmocka_unit_test(globs_keep_their_punctuation),
		cmocka_unit_test(rates_as_they_are_advertised),
		cmocka_unit_test(limits_as_people_type_them),
		cmocka_unit_test(the_rate_of_smps),
		cmocka_unit_test(a_wrong_line_is_named_and_the_rest_apply),
	};

	settings_init(&s, "opensm");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
