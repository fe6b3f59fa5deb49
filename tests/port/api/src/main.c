#include "device.h"
#include "partition.h"
#include "port_rig.h"

#include <etch_test.h>
#include <mbedtls/threading.h>
#include <psa/crypto.h>
#include <zephyr/irq_offload.h>

#define THREADS  3
#define READINGS 100

static int before_init;
static int before_provisioning;
static int from_handler;
static enum etch_state last_state;

static void on_event(void *context, const struct etch_event *event)
{
	from_handler = etch_record(NULL, "x", 1);
	if (event->type == ETCH_EVENT_STATE) {
		last_state = event->state;
	}
}

static void *start(void)
{
	before_init = etch_record(NULL, "x", 1);
	CHECK_OK(etch_init(on_event, NULL));
	before_provisioning = etch_upload(K_FOREVER);
	CHECK_OK(rig_provision());
	return NULL;
}

static void let_go(void *unused)
{
	etch_disconnect();
	k_sleep(K_MSEC(100));
}

ZTEST_SUITE(port, NULL, start, NULL, let_go, NULL);

static void record_from_interrupt(const void *result)
{
	*(int *)result = etch_record(NULL, "x", 1);
}

TEST(port, calls_out_of_place_are_refused)
{
	int from_interrupt = 0;

	irq_offload(record_from_interrupt, &from_interrupt);
	CHECK_EQUAL(from_interrupt, -EDEADLK);
	CHECK_EQUAL(from_handler, -EDEADLK);
	CHECK_EQUAL(before_init, -ENODEV);
	CHECK_EQUAL(before_provisioning, -ENOENT);
	CHECK_EQUAL(etch_init(NULL, NULL), -EALREADY);
}

static void record_many(void *indices, void *unused1, void *unused2)
{
	for (int i = 0; i < READINGS; i++) {
		uint8_t reading[200] = {i};

		CHECK_OK(etch_record(&((uint64_t *)indices)[i], reading, sizeof(reading)));
	}
}

TEST(port, threads_get_an_index_each)
{
	static K_THREAD_STACK_ARRAY_DEFINE(stacks, THREADS, 2048);
	static struct k_thread threads[THREADS];
	static uint64_t indices[THREADS][READINGS];
	static bool seen[THREADS * READINGS];
	struct etch_status status;

	CHECK_OK(etch_record(NULL, "first", 5));
	CHECK_OK(etch_status(&status));
	etch_connect();
	for (int t = 0; t < THREADS; t++) {
		k_thread_create(&threads[t], stacks[t], K_THREAD_STACK_SIZEOF(stacks[t]),
				record_many, indices[t], NULL, NULL, 5, 0, K_NO_WAIT);
	}
	for (int t = 0; t < THREADS; t++) {
		CHECK_OK(k_thread_join(&threads[t], K_FOREVER));
		for (int i = 0; i < READINGS; i++) {
			uint64_t place = indices[t][i] - status.next_index;

			CHECK(place < ARRAY_SIZE(seen) && !seen[place]);
			seen[place] = true;
		}
	}
	/* The threads really did take turns. */
	CHECK(indices[0][READINGS - 1] > indices[1][0]);
}

static void import_key(void *status, void *unused1, void *unused2)
{
	static const uint8_t key[16];
	psa_key_attributes_t attributes = PSA_KEY_ATTRIBUTES_INIT;
	psa_key_id_t id;

	psa_set_key_type(&attributes, PSA_KEY_TYPE_RAW_DATA);
	*(psa_status_t *)status = psa_import_key(&attributes, key, sizeof(key), &id);
}

TEST(port, psa_waits_for_a_thread_that_is_using_its_key_slots)
{
	static K_THREAD_STACK_DEFINE(stack, 2048);
	static struct k_thread thread;
	static psa_status_t status = PSA_ERROR_GENERIC_ERROR;

	CHECK_OK(mbedtls_mutex_lock(&mbedtls_threading_key_slot_mutex));
	k_thread_create(&thread, stack, K_THREAD_STACK_SIZEOF(stack), import_key, &status, NULL,
			NULL, 5, 0, K_NO_WAIT);

	int joined = k_thread_join(&thread, K_MSEC(100));

	CHECK_OK(mbedtls_mutex_unlock(&mbedtls_threading_key_slot_mutex));
	CHECK_EQUAL(joined, -EAGAIN);
	CHECK_OK(k_thread_join(&thread, K_FOREVER));
	CHECK_EQUAL(status, PSA_SUCCESS);
}

TEST(port, recording_does_not_wait_for_the_link)
{
	rig_stall_link();
	etch_connect();
	rig_await_stall();
	CHECK_OK(etch_record(NULL, "while stalled", 13));
	CHECK_OK(etch_flush());
	rig_release_link();
}

TEST(port, an_unanswered_upload_times_out_and_drops_the_link)
{
	int64_t start_ms = k_uptime_get();

	CHECK_EQUAL(etch_upload(K_SECONDS(2)), -ETIMEDOUT);
	CHECK(k_uptime_get() - start_ms >= 2000);
	CHECK_EQUAL(last_state, ETCH_STATE_SYNCING);
	k_sleep(K_MSEC(100));
	CHECK_EQUAL(last_state, ETCH_STATE_OFFLINE);
}

static void find_timer(const struct k_thread *thread, void *ticks)
{
	if (strcmp(k_thread_name_get((k_tid_t)thread), "etch") == 0) {
		*(k_ticks_t *)ticks = k_thread_timeout_remaining_ticks(thread);
	}
}

static k_ticks_t worker_timer(void)
{
	k_ticks_t ticks = -1;

	k_sleep(K_MSEC(100));
	k_thread_foreach(find_timer, &ticks);
	return ticks;
}

TEST(port, no_timer_runs_with_the_link_down)
{
	etch_connect();
	CHECK(worker_timer() > 0);
	etch_disconnect();
	CHECK_OK(etch_record(NULL, "unsent", 6));
	CHECK_EQUAL(worker_timer(), 0);
}

TEST(port, signatures_follow_the_policy)
{
	static const uint8_t hash[32] = {1};
	const struct etch_data message = {.size = 5, .bytes = (const uint8_t *)"hello"};
	struct etch_signature signature;
	struct etch_identity identity;
	uint8_t digest[32];
	uint64_t id;

	/* ethers' hashMessage("hello") */
	test_unhex(digest, "50b2c43fd39106bafbba0da34fc430e1f91e3c96ea2acee2bc34119f92b37750");
	CHECK_OK(etch_identity(&identity));
	CHECK_OK(etch_sign_message(&signature, &message));
	CHECK(etch_address_signed(identity.address, digest, (const uint8_t *)&signature));
	CHECK_EQUAL(etch_sign_typed(&signature, hash, hash), -EPERM);
	CHECK_EQUAL(etch_send(&id, &(struct etch_call){.to = {1}}), -EPERM);
}

TEST(port, an_authorization_is_signed_for_the_named_delegate_alone)
{
	struct etch_authorization authorization = {.chain_id = 31337, .nonce = 300};
	struct etch_signature signature;
	struct etch_identity identity;
	uint8_t digest[32];

	/* ethers' hashAuthorization() */
	test_unhex(digest, "d85df05845187a4ba5470dd49be4d888ae3517b4ad81a8606d3123918630cf6a");
	memset(authorization.delegate, RIG_DELEGATE_BYTE, ETCH_ADDRESS_SIZE);
	CHECK_OK(etch_identity(&identity));
	CHECK_OK(etch_sign_authorization(&signature, &authorization));
	CHECK(etch_address_signed(identity.address, digest, (const uint8_t *)&signature));

	/* Chain 0 would make it valid on every chain. */
	authorization.chain_id = 0;
	CHECK_EQUAL(etch_sign_authorization(&signature, &authorization), -EPERM);
	authorization.chain_id = 31337;
	authorization.delegate[19] ^= 1;
	CHECK_EQUAL(etch_sign_authorization(&signature, &authorization), -EPERM);
}

static int read_pattern(void *error, uint8_t *out, size_t offset, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		out[i] = (offset + i) % 251;
	}
	return offset > 0 ? *(int *)error : 0;
}

static void check_digest_leaf(uint64_t index, const char *payload_hex)
{
	struct etch_log_cursor cursor = {0};
	uint8_t leaf[ETCH_LEAF_MAX];
	uint8_t payload[64];

	CHECK_OK(etch_device_lock());

	int size = etch_log_read(&etch_device_notary()->log, &cursor, leaf, sizeof(leaf), index);

	etch_device_unlock();
	test_unhex(payload, payload_hex);
	CHECK_EQUAL(size, ETCH_LEAF_HEADER_SIZE + strlen(payload_hex) / 2);
	CHECK_EQUAL(etch_leaf_kind(leaf), ETCH_LEAF_DIGEST);
	CHECK(memcmp(&leaf[ETCH_LEAF_HEADER_SIZE], payload, size - ETCH_LEAF_HEADER_SIZE) == 0);
}

TEST(port, data_is_recorded_as_its_digest)
{
	int read_error = 0;
	const struct etch_data photo = {.size = 1300, .read = read_pattern, .context = &read_error};
	char long_label[ETCH_LABEL_MAX + 2] = {0};
	struct etch_status status;
	uint64_t index;

	/* ethers' encodeRlp() of 1, the size, its sha256() and the label */
	CHECK_OK(etch_record_data(&index, &photo, "photo"));
	check_digest_leaf(index, "eb01820514a0b60f0e05937c77e7c3818dde3d41f69073ae3bf508374d1295df"
				 "7a55bde99ee98570686f746f");
	CHECK_OK(etch_record_data(&index, &(struct etch_data){0}, NULL));
	check_digest_leaf(index, "e40180a0e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b"
				 "7852b85580");

	memset(long_label, 'a', ETCH_LABEL_MAX + 1);
	CHECK_EQUAL(etch_record_data(NULL, &photo, long_label), -EMSGSIZE);
	read_error = -ENXIO;
	CHECK_EQUAL(etch_record_data(NULL, &photo, "photo"), -ENXIO);
	CHECK_OK(etch_status(&status));
	CHECK_EQUAL(status.next_index, index + 1);
}

TEST(port, a_partition_must_be_whole_pages)
{
	struct etch_storage storage;

	CHECK_EQUAL(etch_partition_open(&storage, FIXED_PARTITION_ID(ragged_partition)), -EINVAL);
	CHECK_OK(etch_partition_open(&storage, FIXED_PARTITION_ID(etch_calls_partition)));
	CHECK_EQUAL(storage.sector_count * storage.sector_size,
		    FIXED_PARTITION_SIZE(etch_calls_partition));
}
