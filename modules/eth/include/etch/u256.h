/* Amounts of wei. */
#ifndef ETCH_U256_H
#define ETCH_U256_H

#include <stdbool.h>
#include <stdint.h>

struct etch_u256 {
	uint8_t bytes[32]; /**< Big-endian. */
};

void etch_u256_set(struct etch_u256 *out, uint64_t value);

/** In two's complement, for Solidity's int72 to int256. */
void etch_u256_set_signed(struct etch_u256 *out, int64_t value);

bool etch_u256_is_zero(const struct etch_u256 *value);

/** Negative, zero or positive as @p a is below, equal to or above @p b. */
int etch_u256_compare(const struct etch_u256 *a, const struct etch_u256 *b);

/* These return false if the result does not fit. An output may be one of the inputs. */
bool etch_u256_add(struct etch_u256 *out, const struct etch_u256 *a, const struct etch_u256 *b);
bool etch_u256_subtract(struct etch_u256 *out, const struct etch_u256 *a,
			const struct etch_u256 *b);
bool etch_u256_multiply(struct etch_u256 *out, const struct etch_u256 *a, uint64_t factor);

/** Rounds down, and returns the remainder. @p divisor must not be zero. */
uint64_t etch_u256_divide(struct etch_u256 *out, const struct etch_u256 *a, uint64_t divisor);

#endif
