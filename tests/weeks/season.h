/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * One season: two months of the cluster under one policy, which drains hosts and
 * calls the technician. A seed gives every policy the same faults and routine work.
 * Times are in seconds from the season's start.
 */
#ifndef IBWATCH_SEASON_H
#define IBWATCH_SEASON_H

#include "site.h"
#include "dice.h"

#define MINUTES(n) (60.0 * (n))
#define HOURS(n) (3600.0 * (n))
#define DAYS(n) (86400.0 * (n))
#define SEASON_LENGTH DAYS(60)
#define TICK MINUTES(1)
#define NEVER_DUE DAYS(1e6)

#define HOST_LINKS (DEVICES - SWITCHES - 1) /* all but the manager's */
#define DEFECT_LIMIT 21

enum bad_part {
	LOOSE_CONNECTOR,
	DIRTY_CONNECTOR,
	BAD_CABLE,
	BAD_MODULE,
	BAD_PORT,
	BAD_ADAPTER,
	BAD_SWITCH,
	N_BAD_PARTS
};

enum behaviour {
	ERRS_STEADILY,
	ERRS_EVER_MORE,
	ERRS_UNDER_TRAFFIC,
	ERRS_IN_BURSTS,
	DROPS_AT_TIMES,
	N_BEHAVIOURS
};

enum handiwork {
	DO_RESEAT,
	DO_CLEAN,
	DO_CABLE, /* with both of its modules */
	DO_MODULE,
	DO_PORT,
	DO_ADAPTER,
	DO_SWITCH,
	N_HANDIWORKS
};

struct errand {
	enum handiwork work;
	int end; /* for a module: 0 at the switch, 1 at the host */
};

struct losses {
	double faults, mended, jobs_hit, hours_lost, sound_hours_lost, visits,
		sound_parts;
};

/* A fault as it really is. */
struct defect {
	enum bad_part part;
	enum behaviour behaviour;
	bool is_on_link[HOST_LINKS];
	int part_end, counting_end;
	double dimming; /* dB, or 0 if the light does not show it */
	double begins;
	/* The rate or a burst's size, where 1 is what the limit allows in an hour. */
	double strength;
	double tenfold_time, mean_gap;

	bool is_active;
	double next_event;
	struct dice event_dice, count_dice;
	struct losses losses;
};

struct host_link {
	struct cable *cable;
	int host;
	int reasons_to_be_down;
	double drop_ends; /* or NEVER_DUE */
	double background; /* a sound cable's errors, as a share of the limit */
	double hourly_harm; /* faults' errors in service in this hour, likewise */
	double marked_until; /* the end of routine work that was announced */

	/* The technician's. */
	enum { NOBODY_CALLED, IS_CALLED, IS_AT_WORK } call;
	struct errand errand;
	double call_due, next_delay, last_visit;
	unsigned int visits; /* since 30 days passed without one */
	struct dice dice;
};

struct true_host {
	bool is_drained; /* by the policy */
	bool is_hit; /* in this hour */
	int visitors;
	double planned_until; /* the end of routine work on it or its switch */
	bool was_out;
	struct defect *blamed; /* for its being out, or NULL */
};

/* One moment of routine work. */
struct chore {
	double time;
	enum chore_kind {
		POWER_OFF, /* a device */
		POWER_ON,
		UNPLUG, /* a link */
		PLUG_IN,
		BEGIN_ON_DEVICE,
		BEGIN_ON_LINK,
		SWAP_LEAF,
		RESTART_COLLECTOR,
		RESTART_DAEMON,
		STRAY_BURST, /* on a link */
	} kind;
	int target;
	/* Of work that begins; or the time in which the limit allows a burst's errors. */
	double length;
	bool is_marked;
};

struct season;

/* Only `name` and `look` must be set. */
struct policy {
	const char *name;
	void (*start)(struct season *s);
	void (*stop)(struct season *s);
	/* Each tick. It sets the hosts' is_drained, and calls the technician. */
	void (*look)(struct season *s);
	/* Links have gone down or come up. */
	void (*changed)(struct season *s);
	void (*chore_done)(struct season *s, const struct chore *chore);
	/* The technician has done the link's errand, and may forget to say so. */
	void (*visited)(struct season *s, struct host_link *link, bool is_told);
};

struct season {
	const struct policy *policy;
	FILE *diary; /* or NULL */
	double now;
	struct site site; /* only ibwatch's policies start it */
	struct cluster *cluster; /* the site's */
	struct host_link links[HOST_LINKS];
	struct true_host hosts[HOSTS];
	int reasons_to_be_off[DEVICES];
	struct dice background_dice;

	struct {
		struct defect list[DEFECT_LIMIT];
		size_t count;
	} defects;
	struct {
		struct chore *list; /* in order of time */
		size_t count, done;
	} chores;
	struct losses blameless; /* those that no fault has caused */
};

#define for_each_host_link(l, s) \
	for (struct host_link *l = (s)->links; l < (s)->links + HOST_LINKS; l++)
#define for_each_defect(d, s)                      \
	for (struct defect *d = (s)->defects.list; \
	     d < (s)->defects.list + (s)->defects.count; d++)

/* season.c */

void play_season(struct season *s, const struct policy *policy,
		 unsigned long seed, FILE *diary);
/* Each reason for a link to be down, or a device off, is added and taken back. */
void hold_down(struct season *s, struct host_link *link, int reasons);
void hold_off(struct season *s, struct device *d, int reasons);
/* Whether a host runs jobs. */
bool is_in_service(const struct season *s, int host);
void hit_job(struct season *s, struct host_link *link, struct defect *d);
double link_bits_per_second(const struct season *s);
/* A line of the diary, about a link unless that is NULL. */
void write_down(const struct season *s, const struct host_link *link,
		const char *format, ...) PRINTF(3, 4);

/* defects.c */

extern const char *const bad_part_names[N_BAD_PARTS];
extern const char *const behaviour_names[N_BEHAVIOURS];

void plan_defects(struct season *s, struct dice dice);
/* These let happen what is due, and return when the next thing is. */
double let_defects_act(struct season *s);
/* The errors that come at a rate, for one tick. */
void count_steady_errors(struct season *s);
/* The symbol errors that the limit allows a link in an hour. */
double hourly_limit(const struct season *s);
double strength_now(const struct season *s, const struct defect *d);
/* An active one, or NULL. */
struct defect *defect_on(struct season *s, const struct host_link *link);
void end_defect(struct season *s, struct defect *d);

/* routine.c */

void plan_routine(struct season *s, struct dice dice);
double do_chores(struct season *s);

/* technician.c */

extern const char *const handiwork_names[N_HANDIWORKS];

void fit_module(struct season *s, struct cable *cable, int end,
		struct dice *dice);
void draw_delay(struct host_link *link);
/* The recent visits to a link. */
unsigned int times_tried(const struct season *s, const struct host_link *link);
/* A second call only changes the errand. */
void call_technician(struct season *s, struct host_link *link,
		     struct errand errand);
void call_off_technician(struct season *s, struct host_link *link);
double let_technician_work(struct season *s);
/* Gives a switch a new GUID, which ends its faults. Returns whether it had any. */
bool swap_switch(struct season *s, struct device *leaf);

/* The policies, from peers.c, floor.c and ibwatch.c. */
extern const struct policy cron_policy, gpud_policy, nvsentinel_policy,
	ufm_policy, floor_policy, plugin_policy, poller_policy;

#endif
