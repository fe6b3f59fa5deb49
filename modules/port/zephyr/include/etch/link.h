/*
 * A link of the application's own, for CONFIG_ETCH_LINK_CUSTOM. Etch gives out packets and takes
 * them in, and the application carries them. Any packet may be lost, repeated or reordered.
 * docs/firmware/links.md has the loop that drives the link.
 *
 * Any thread may call these, and they may fail as the calls of etch.h do. etch_link_next() and
 * etch_link_receive() sign, check signatures and call the event handler on the caller's stack.
 */
#ifndef ETCH_LINK_H
#define ETCH_LINK_H

#include <etch/etch.h>
#include <etch/link_profile.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Says that packets can now pass. Call it again after a reconnection, or if the profile changes.
 *
 * @retval -EINVAL The packet size is under ETCH_PACKET_MIN, or the reply time is over a day.
 */
int etch_link_up(const struct etch_link_profile *profile);

/** Says that they no longer can. Nothing is lost: Etch carries on when the link is next up. */
int etch_link_down(void);

/**
 * Does Etch's next piece of work. With the link down it gives no packet, but may sign a batch.
 *
 * @param wait_ms Receives how soon to call again: 0 after a packet, or SYS_FOREVER_MS when idle.
 * @return The size of a packet to send, or 0 if there is none.
 * @retval -ENOBUFS @p capacity is less than both the profile's packet size and ETCH_PACKET_MAX.
 */
int etch_link_next(uint8_t *packet, size_t capacity, int32_t *wait_ms);

/** Takes a packet from the relay, and ignores a bad one. Call etch_link_next() afterwards. */
int etch_link_receive(const uint8_t *packet, size_t size);

/**
 * Has Etch call @p wake when etch_link_next() is due sooner than it said, or when
 * etch_link_is_wanted() may have changed. It runs on the thread that caused this, and should only
 * signal. Set it before other threads use Etch.
 */
void etch_link_set_wake(void (*wake)(void *context), void *context);

/** Whether etch_connect(), CONFIG_ETCH_AUTOCONNECT, etch_upload() or etch_query() wants it. */
bool etch_link_is_wanted(void);

/**
 * With the link down, whether bringing it up has a purpose. With it up, whether more can happen
 * if it stays up. This is for an application that decides by itself, and calls no etch_upload().
 */
bool etch_link_has_work(void);

#ifdef __cplusplus
}
#endif

#endif
