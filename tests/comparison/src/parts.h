/* The parts of the comparison. */
#ifndef COMPARISON_PARTS_H
#define COMPARISON_PARTS_H

#include <etch/signer.h>

#define PAYLOAD_MIN  32
#define PAYLOAD_MAX  32768
#define PAYLOAD_STEP 4

/* For an operation on the curve, and for one on a payload. */
#define CURVE_RUNS   16
#define PAYLOAD_RUNS 4

/** Starts with the selector that the comparison's policy allows. */
extern const uint8_t payload[PAYLOAD_MAX];

/** The backend alone, below the policy. @p blank says that it holds no key that must be kept. */
void compare_key(bool blank);

void compare_transactions(const struct etch_signer *signer, bool blank);
void compare_hashes(void);

#endif
