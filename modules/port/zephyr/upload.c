/* When the application wants the link: always, or for the length of an upload or a query. */
#include "upload.h"

#include "device.h"
#include "exchange.h"
#include "worker.h"

#include <etch/link.h>

#define UPLOAD_FINISHED BIT(0)
#define LINK_CLOSED     BIT(1)

static K_EVENT_DEFINE(progress);
static K_MUTEX_DEFINE(one_upload);
static atomic_t connected = ATOMIC_INIT(IS_ENABLED(CONFIG_ETCH_AUTOCONNECT));
static atomic_t holders;
static atomic_t outcome;

void etch_connect(void)
{
	atomic_set(&connected, true);
	etch_exchange_wake();
}

void etch_disconnect(void)
{
	atomic_set(&connected, false);
	etch_exchange_wake();
}

bool etch_link_is_wanted(void)
{
	return atomic_get(&connected) || atomic_get(&holders);
}

void etch_upload_hold_link(void)
{
	atomic_inc(&holders);
	if (IS_ENABLED(CONFIG_ETCH_THREAD)) {
		etch_worker_skip_backoff();
	}
	etch_exchange_wake();
}

void etch_upload_release_link(k_timeout_t timeout)
{
	atomic_dec(&holders);
	etch_exchange_wake();
	/* An application that drives the link knows when that is down, and may leave it up. */
	if (IS_ENABLED(CONFIG_ETCH_THREAD) && !etch_link_is_wanted()) {
		k_event_wait(&progress, LINK_CLOSED, false, timeout);
	}
}

void etch_upload_finish(int result)
{
	if (k_event_test(&progress, UPLOAD_FINISHED) == 0) {
		atomic_set(&outcome, result);
		k_event_post(&progress, UPLOAD_FINISHED);
	}
}

void etch_upload_set_link_closed(bool closed)
{
	k_event_set_masked(&progress, closed ? LINK_CLOSED : 0, LINK_CLOSED);
}

/* -EALREADY if an upload would have no purpose. */
static int begin_upload(void)
{
	RETURN_IF_ERROR(etch_device_lock());
	if (etch_notary_identity(etch_device_notary()) == NULL) {
		return etch_device_commit(-ENOENT);
	}
	etch_notary_flush(etch_device_notary());
	if (!etch_exchange_has_purpose()) {
		return etch_device_commit(-EALREADY);
	}
	/* Under the lock, so that an answer from before this flush cannot end the wait. */
	k_event_clear(&progress, UPLOAD_FINISHED);
	etch_device_unlock();
	etch_upload_hold_link();
	return 0;
}

int etch_upload(k_timeout_t timeout)
{
	k_timepoint_t end = sys_timepoint_calc(timeout);
	struct etch_status status;
	/* Refuses an event handler, before it can wait for an upload that waits for it. */
	RETURN_IF_ERROR(etch_status(&status));
	if (k_mutex_lock(&one_upload, timeout) != 0) {
		return -ETIMEDOUT;
	}

	int error = begin_upload();

	if (error == 0) {
		error = k_event_wait(&progress, UPLOAD_FINISHED, false, sys_timepoint_timeout(end))
				? (int)atomic_get(&outcome)
				: -ETIMEDOUT;
		etch_upload_release_link(sys_timepoint_timeout(end));
	}
	k_mutex_unlock(&one_upload);
	return error == -EALREADY ? 0 : error;
}
