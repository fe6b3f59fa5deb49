/* The driver wired to a model, with simulated time and a power switch. */
#ifndef SE05X_BENCH_H
#define SE05X_BENCH_H

#include "se05x_model.h"
#include "signer_doubles.h"

#include <etch/se05x.h>

#define BENCH_OBJECT_ID 0x45544348

struct bench {
	struct se05x_model chip;
	struct etch_se05x driver;
	struct etch_key key;
	struct test_vault vault;
	struct test_entropy entropy;
	uint64_t now_us;
	uint64_t last_transfer_us;
	uint32_t transfers;
	/** If not 0, the host is dead from this transfer on. */
	uint32_t cut_at;
	/** The first bytes that the host wrote since it started. */
	uint8_t written[512];
	size_t written_size;
};

extern struct bench bench;

void bench_init(enum se05x_variant variant);

/** The host starts afresh, with its vault. The chip carries on as it was. */
void bench_restart_host(void);

int bench_generate(void);

/* These return the driver's error, or 1 for a result that is not from the chip's key. */
int bench_public_key(void);

int bench_sign(void);

/** Fails the test unless the chip has made one key, is bound, and signs. */
void bench_check_provisioned(void);

#endif
