/* The lock under the real guard and notary. */
#include <etch/key_lock.h>

#include "etch_test.h"
#include "model_relay.h"

#include <errno.h>

#include <psa/crypto.h>

static const uint8_t right[ETCH_LOCK_KEY_SIZE] = {1};
static const uint8_t wrong[ETCH_LOCK_KEY_SIZE] = {2};
static const struct etch_lock_recipe recipe = {ETCH_PASSWORD_PBKDF2, 7, 0, {9}};
static struct etch_key_lock lock;

static void boot(void)
{
	struct test_signer *device = &rig.signer;

	test_signer_restart(device);

	struct etch_guard_config config = device->guard.config;

	CHECK_OK(psa_crypto_init());
	etch_key_lock_init(&lock, config.vault, config.entropy);
	etch_software_key_open(&device->key, &lock.backend, &lock.vault, config.entropy);
	etch_key_lock_wrap(&lock, &config.key);
	etch_guard_open(&device->guard, &device->signer, &config);
	CHECK_OK(etch_notary_open(&rig.notary, &rig.config));
	etch_notary_set_link(&rig.notary, true);
}

static void start_blank(void)
{
	rig_init(8, 1);
	relay_init();
	boot();
}

static void start_locked(void)
{
	start_blank();
	CHECK_OK(etch_key_lock_create(&lock, &recipe, right));
	CHECK_OK(rig_provision());
	boot();
}

static int sign(void)
{
	const struct etch_signer *signer = &rig.signer.signer;
	struct etch_signature signature;

	return signer->ops->vouch(signer->context, &signature, (const uint8_t[65]){4});
}

TEST_SUITE(key_lock);

TEST(key_lock, readings_wait_for_the_passphrase)
{
	start_locked();
	CHECK(etch_notary_identity(&rig.notary) != NULL);
	rig_record_many(0, 10);
	etch_notary_flush(&rig.notary);
	relay_serve(60000);
	CHECK_EQUAL(rig_status().recorded, 10);
	CHECK_EQUAL(rig_status().next_nonce, 0);

	CHECK_EQUAL(etch_key_lock_open(&lock, wrong), -EACCES);
	CHECK_EQUAL(sign(), -EACCES);
	CHECK_OK(etch_key_lock_open(&lock, right));
	relay_serve(60000);
	CHECK_EQUAL(rig_status().final, 10);
	relay_check_serials(10);
}

TEST(key_lock, no_key_is_made_without_a_passphrase)
{
	struct etch_lock_recipe stored;

	start_blank();
	CHECK_EQUAL(rig_provision(), -EACCES);
	CHECK_EQUAL(etch_key_lock_open(&lock, right), -ENOENT);
	CHECK_OK(etch_key_lock_create(&lock, &recipe, right));
	CHECK_EQUAL(etch_key_lock_create(&lock, &recipe, wrong), -EEXIST);
	boot();
	CHECK_EQUAL(rig_provision(), -EACCES);
	CHECK_OK(etch_key_lock_recipe(&lock, &stored));
	CHECK_BYTES(&stored, &recipe, sizeof(recipe));
}

TEST(key_lock, an_older_plain_key_still_signs_and_cannot_be_locked)
{
	rig_start();
	boot();
	CHECK_OK(sign());
	CHECK_EQUAL(etch_key_lock_create(&lock, &recipe, right), -EPERM);
}

TEST(key_lock, a_damaged_key_is_neither_used_nor_replaced)
{
	const struct etch_vault *vault = &rig.signer.vault.vault;
	uint8_t sealed[128];

	start_locked();

	int size = vault->get(vault->context, sealed, sizeof(sealed), ETCH_VAULT_BACKEND_ITEM);

	CHECK(size > 32);
	CHECK_OK(etch_key_lock_open(&lock, right));
	for (int i = 0; i < size; i++) {
		sealed[i] ^= 1;
		CHECK_OK(vault->set(vault->context, ETCH_VAULT_BACKEND_ITEM, sealed, (size_t)size));
		CHECK_EQUAL(sign(), -EBADMSG);
		CHECK_EQUAL(lock.ops.generate(&lock), -EBADMSG);
		sealed[i] ^= 1;
	}
}

TEST(key_lock, setting_up_again_mends_any_power_cut)
{
	bool was_cut = true;

	for (uint32_t cut = 2; was_cut; cut++) {
		start_blank();
		rig.signer.vault.cut_at = cut / 2;
		rig.signer.vault.cut_write_lands = cut % 2;
		was_cut = etch_key_lock_create(&lock, &recipe, right) != 0 || rig_provision() != 0;
		CHECK(was_cut || cut > 10);
		boot();
		if (etch_key_lock_open(&lock, right) == -ENOENT) {
			CHECK_OK(etch_key_lock_create(&lock, &recipe, right));
		}
		CHECK_OK(rig_provision());
		boot();
		CHECK_EQUAL(sign(), -EACCES);
		CHECK_OK(etch_key_lock_open(&lock, right));
		CHECK_OK(sign());
	}
}
