// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "job_desk.h"

#include <malloc.h>

struct job_basis *job_desk_find(struct job_desk *desk, struct daemon *d,
				const struct published *published,
				const struct window *window, int64_t came)
{
	/* One job alone is quicker with only its own window. */
	bool is_shared = desk->began &&
			 job_basis_ends_at(&desk->basis, window->until);
	struct window wide = *window;
	bool is_current =
		came < desk->began ||
		(desk->judged == published->serial &&
		 desk->recorded == daemon_recorder_state(d).recorded &&
		 !daemon_doubt(d, published));

	if (desk->basis.is_shared && is_current &&
	    job_basis_covers(&desk->basis, window))
		return &desk->basis;
	if (is_shared && published->judgement.sight != SEES_NOTHING &&
	    !daemon_doubt(d, published)) {
		int64_t end = earlier(window->until, published->judgement.time);

		/* Twice as long, so that ever longer jobs do not each need another. */
		wide.since = later(0, end - window->since > USUAL_WINDOW_MS ?
					      2 * window->since - end :
					      end - USUAL_WINDOW_MS);
	}
	job_desk_clear(desk);
	desk->began = now_ns();
	desk->judged = published->serial;
	desk->recorded = daemon_recorder_state(d).recorded;
	desk->inquiry.window = wide;
	desk->inquiry.is_about_traffic = true;
	daemon_inquire(d, published, &desk->inquiry, desk->clients);
	job_basis_init(&desk->basis, &desk->inquiry, is_shared);
	return &desk->basis;
}

void job_desk_clear(struct job_desk *desk)
{
	if (!desk->began)
		return;
	job_basis_free(&desk->basis);
	for (size_t i = 0; i < desk->inquiry.intake.feed.count; i++)
		client_close(&desk->clients[i]);
	inquiry_free(&desk->inquiry);
	*desk = (struct job_desk){ 0 };
	malloc_trim(0);
}
