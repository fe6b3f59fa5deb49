/* Binds a chip to this host: channel keys of our own, and no way in without them. */
#ifndef ETCH_SE05X_BINDING_H
#define ETCH_SE05X_BINDING_H

#include "session.h"

/** Opens the channel to the applet unless it is open. Changes nothing in the chip or the vault. */
int etch_se05x_connect(struct etch_se05x *se);

/** Carries on from wherever an earlier call stopped. It may leave the channel closed. */
int etch_se05x_bind(struct etch_se05x *se);

#endif
