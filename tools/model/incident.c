// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "incident.h"

#include <inttypes.h>

#include "search.h"

/* A link that was down for less may only have been recabled. */
#define DEAD_FOR_SURE_MS HOUR_MS

const char *const incident_state_names[N_INCIDENT_STATES] = { "open", "proving",
							      "probation",
							      "closed" };
const char *const outcome_names[N_INCIDENT_OUTCOMES] = { NULL, "repaired",
							 "recovered",
							 "dismissed" };

enum incident_state state_of(const struct incident *one)
{
	const struct repair_step *step = last_step(one);

	if (one->closed)
		return CLOSED;
	if (!step || step->failed)
		return OPEN;
	return step->proven ? PROBATION : PROVING;
}

size_t count_failures(const struct incident *one)
{
	size_t n = 0;

	for_each_in(step, &one->steps)
		n += !!step->failed;
	return n;
}

const struct repair_step *cure_of(const struct incident *one)
{
	bool has_ended = one->outcome == WAS_REPAIRED ||
			 state_of(one) == PROBATION;

	/* Of two steps with no failure between them, either may have been the one. */
	return has_ended && count_failures(one) + 1 == one->steps.count ?
		       last_step(one) :
		       NULL;
}

enum part part_at_fault(const struct incident *one)
{
	const struct repair_step *cure = cure_of(one);
	unsigned int kinds;

	/* A new port or device would have been seen, so one that was only advised is still there. */
	if (!cure || (cure->did.work >= NEW_PORT && !cure->included))
		return NO_PART;
	/* Of several parts that were changed at one visit, any may have been the one. */
	kinds = !!(cure->included & (BIT(NEW_CABLE) | BIT(NEW_MODULE)));
	for (enum work work = NEW_PORT; work < N_WORKS; work++)
		kinds += !!(cure->included & BIT(work));
	return kinds > 1 ? NO_PART : part_of_work(cure->did.work);
}

const struct repair_step *bad_part_of(const struct incident *one)
{
	const struct repair_step *cure = cure_of(one);
	enum cause cause = one->worst.cause;

	if (!part_at_fault(one) || cure->did.work < NEW_CABLE)
		return NULL;
	/* It had ended before that part was touched. */
	if (one->closed && cure->time > one->closed + NOTICE_MS)
		return NULL;
	/* Of two modules or ports that were left together, either may have been the one. */
	if (cure->left.count > 1)
		return NULL;
	/* Many links do not fail for one cable. */
	if (one->shared >= PART_SWITCH && cure->did.work < NEW_ADAPTER)
		return NULL;
	if (is_held(one) || cause == CAUSE_MODULE || cause == CAUSE_DEGRADED)
		return cure;
	return cause == CAUSE_LINK_DOWN &&
			       cure->time - one->opened >= DEAD_FOR_SURE_MS ?
		       cure :
		       NULL;
}

bool is_remembered(const struct incident *one, int64_t now, int64_t keep_ms)
{
	int64_t age = now - one->closed;

	/* So long, its evidence may be in the window. */
	if (!one->closed || age <= DAY_MS + HOUR_MS)
		return true;
	return age <= keep_ms &&
	       (bad_part_of(one) || (is_held(one) && age <= MONTH_MS));
}

struct incident *find_incident(const struct incidents *all,
			       const struct incident *one)
{
	for_each_in(other, all)
		if (other->opened == one->opened &&
		    !strcmp(other->id.s, one->id.s))
			return other;
	return NULL;
}

struct repeats repeats_at(const struct repeats *all, struct place place)
{
	size_t first = LOWER_BOUND(&place, all->list, all->count, by_place),
	       end = first;

	while (end < all->count && same_place(all->list[end].place, place))
		end++;
	return (struct repeats){ end > first ? all->list + first : NULL,
				 end - first };
}

int by_place_and_time(const void *x, const void *y)
{
	const struct repeat *a = x, *b = y;
	int order = by_place(a, b);

	return order ? order : COMPARE(a->time, b->time);
}

static void repair_step_free(struct repair_step *step)
{
	free(step->who);
	free(step->message);
	texts_free(&step->left);
	texts_free(&step->came);
}

void description_free(struct description *d)
{
	free((char *)d->port.name);
	free((char *)d->peer.name);
	free(d->summary);
	free(d->readings);
	free(d->record);
	free(d->nodes.list);
	texts_free(&d->hosts);
}

void incident_free(struct incident *one)
{
	for_each_in(step, &one->steps)
		repair_step_free(step);
	free(one->steps.list);
	free(one->links.list);
	free(one->moves.list);
	texts_free(&one->serials);
	description_free(&one->worst);
}

void incidents_free(struct incidents *all)
{
	for_each_in(one, all)
		incident_free(one);
	free(all->list);
}

struct end end_copy(struct end end)
{
	end.name = copy_text(end.name);
	return end;
}

static struct description description_copy(struct description d)
{
	d.port = end_copy(d.port);
	d.peer = end_copy(d.peer);
	d.summary = copy_text(d.summary);
	d.readings = copy_text(d.readings);
	d.record = copy_text(d.record);
	d.nodes.list = COPY_LIST(&d.nodes);
	d.hosts = texts_copy(&d.hosts);
	return d;
}

static struct incident incident_copy(struct incident one)
{
	one.links.list = COPY_LIST(&one.links);
	one.moves.list = COPY_LIST(&one.moves);
	one.serials = texts_copy(&one.serials);
	one.worst = description_copy(one.worst);
	one.steps.list = COPY_LIST(&one.steps);
	for_each_in(step, &one.steps) {
		step->who = copy_text(step->who);
		step->message = copy_text(step->message);
		step->left = texts_copy(&step->left);
		step->came = texts_copy(&step->came);
	}
	return one;
}

static void forget_if_later(int64_t *event, int64_t time)
{
	if (*event > time)
		*event = 0;
}

static void replace_place(struct incident *one, struct place old,
			  struct place new)
{
	if (same_place(one->place, old))
		one->place = new;
	for_each_in(link, &one->links)
		if (same_place(*link, old))
			*link = new;
}

void move_incident(struct incident *one, struct move move)
{
	*PUSH(&one->moves) = move;
	replace_place(one, move.from, move.to);
}

void undo_last_step(struct incident *one)
{
	one->critical_since = last_step(one)->was_critical_since;
	repair_step_free(&one->steps.list[--one->steps.count]);
}

static void rewind_incident(struct incident *one, int64_t time)
{
	while (one->steps.count && last_step(one)->time > time)
		undo_last_step(one);
	while (one->moves.count &&
	       one->moves.list[one->moves.count - 1].time > time) {
		const struct move *move = &one->moves.list[--one->moves.count];

		replace_place(one, move->to, move->from);
	}
	if (one->held_since > time)
		one->held_for = NO_CAUSE;
	for_each_in(step, &one->steps) {
		forget_if_later(&step->proven, time);
		forget_if_later(&step->failed, time);
	}
	forget_if_later(&one->critical_since, time);
	forget_if_later(&one->drains_since, time);
	one->closed = one->dismissal = one->clean_ms = 0;
	one->outcome = NO_OUTCOME;
	one->last_event = earlier(one->last_event, time);
	one->counted_until = time;
}

struct memory memory_as_of(const struct memory *memory, int64_t time)
{
	bool is_past = time < memory->judged;
	struct memory copy = { .judged = earlier(memory->judged, time),
			       .saw_all = memory->saw_all };

	for_each_in(one, &memory->incidents) {
		struct incident *added;

		if (is_past && one->opened > time)
			continue;
		added = PUSH(&copy.incidents);
		*added = incident_copy(*one);
		if (is_past && (!one->closed || one->closed > time))
			rewind_incident(added, time);
	}
	for_each_in(repeat, &memory->repeats)
		if (repeat->time <= time)
			*PUSH(&copy.repeats) = *repeat;
	return copy;
}

static int oldest_first(const void *a, const void *b)
{
	return COMPARE(((const struct incident *)a)->opened,
		       ((const struct incident *)b)->opened);
}

void memory_add_stored(struct memory *memory, const struct incidents *stored)
{
	struct incidents *all = &memory->incidents;
	size_t remembered = all->count;

	for_each_in(one, stored)
		if (!find_incident(&(struct incidents){ all->list, remembered },
				   one))
			*PUSH(all) = incident_copy(*one);
	SORT(all->list, all->count, oldest_first);
}

void memory_free(struct memory *memory)
{
	incidents_free(&memory->incidents);
	free(memory->repeats.list);
	*memory = (struct memory){ 0 };
}

char *port_name(uint64_t guid, unsigned int num)
{
	return format("0x%016" PRIx64 "/%u", guid, num);
}

struct port *port_named(const struct fabric *fabric, const char *name)
{
	char *slash;
	struct node *node = fabric_find(fabric, strtoull(name, &slash, 16));

	return *slash == '/' ?
		       node_port(node,
				 (unsigned int)strtoul(slash + 1, NULL, 10)) :
		       NULL;
}
