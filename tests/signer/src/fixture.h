/* A software signer in RAM, with an owner, for the guard's own tests. */
#ifndef GUARD_FIXTURE_H
#define GUARD_FIXTURE_H

#include "etch_test.h"
#include "signer_doubles.h"

#include <errno.h>

#define GUARD(operation, ...) fixture.signer.ops->operation(fixture.signer.context, __VA_ARGS__)

extern struct test_signer fixture;
extern struct etch_policy fixture_policy;
extern const uint8_t fixture_owner[32];

/** A blank device. Change fixture_policy before it is provisioned. */
void fixture_init(void);
int fixture_provision(void);

/** Offers fixture_policy as an update that @p key signed. */
int fixture_update(const uint8_t key[32]);

/** All zeros if the signer fails. */
struct etch_identity fixture_identity(void);
int fixture_sign(const struct etch_tx *tx);

#endif
