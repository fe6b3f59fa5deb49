#ifndef PORT_RIG_H
#define PORT_RIG_H

#include <etch/etch.h>

#define RIG_DELEGATE_BYTE 0xde

/** With a policy that allows only EIP-191 messages, and the delegate that repeats that byte. */
int rig_provision(void);

/** The next byte that Etch sends on the link does not return until rig_release_link(). */
void rig_stall_link(void);
void rig_await_stall(void);
void rig_release_link(void);

#endif
