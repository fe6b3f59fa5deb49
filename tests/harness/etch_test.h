/* One test body, two runners: Ztest under Twister, host_runner.c under `make test`. */
#ifndef ETCH_TEST_H
#define ETCH_TEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __ZEPHYR__

#include <zephyr/ztest.h>

#define TEST_SUITE(suite)      ZTEST_SUITE(suite, NULL, NULL, NULL, NULL, NULL)
#define TEST(suite, name)      ZTEST(suite, test_##name)
#define TEST_FAIL(format, ...) zassert_unreachable(format, __VA_ARGS__)
#define TEST_SKIP(reason)                                                                          \
	do {                                                                                       \
		TC_PRINT("skipped: %s\n", reason);                                                 \
		ztest_test_skip();                                                                 \
	} while (0)

#else

struct host_test {
	const char *name;
	void (*run)(void);
	struct host_test *next;
};

void host_test_add(struct host_test *test);
_Noreturn void host_test_skip(const char *reason);
_Noreturn void host_test_fail(const char *file, int line, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#define TEST_SUITE(suite) struct suite##_suite
#define TEST(suite, name)                                                                          \
	static void suite##_##name(void);                                                          \
	__attribute__((constructor)) static void add_##suite##_##name(void)                        \
	{                                                                                          \
		static struct host_test test = {#suite "." #name, suite##_##name, NULL};           \
		host_test_add(&test);                                                              \
	}                                                                                          \
	static void suite##_##name(void)
#define TEST_FAIL(format, ...) host_test_fail(__FILE__, __LINE__, format, __VA_ARGS__)
#define TEST_SKIP(reason)      host_test_skip(reason)

#endif

#define CHECK(condition)                                                                           \
	do {                                                                                       \
		if (!(condition)) {                                                                \
			TEST_FAIL("%s", #condition);                                               \
		}                                                                                  \
	} while (0)

#define CHECK_EQUAL(actual, expected)                                                              \
	do {                                                                                       \
		long long actual_ = (long long)(actual);                                           \
		long long expected_ = (long long)(expected);                                       \
		if (actual_ != expected_) {                                                        \
			TEST_FAIL("%s is %lld, not %lld", #actual, actual_, expected_);            \
		}                                                                                  \
	} while (0)

#define CHECK_OK(call)                      CHECK_EQUAL(call, 0)
#define CHECK_BYTES(actual, expected, size) CHECK(memcmp(actual, expected, size) == 0)
#define CHECK_HEX(actual, size, hex)        CHECK(test_equals_hex(actual, size, hex))

static inline uint8_t test_hex_byte(const char *pair)
{
	unsigned int high = (pair[0] & 15U) + (pair[0] > '9' ? 9 : 0);
	unsigned int low = (pair[1] & 15U) + (pair[1] > '9' ? 9 : 0);

	return (uint8_t)(high << 4 | low);
}

/* Decodes a test vector and returns its size. */
static inline size_t test_unhex(uint8_t *out, const char *hex)
{
	size_t size = strlen(hex) / 2;

	for (size_t i = 0; i < size; i++) {
		out[i] = test_hex_byte(&hex[2 * i]);
	}
	return size;
}

static inline bool test_equals_hex(const uint8_t *bytes, size_t size, const char *hex)
{
	bool equal = strlen(hex) == 2 * size;

	for (size_t i = 0; equal && i < size; i++) {
		equal = bytes[i] == test_hex_byte(&hex[2 * i]);
	}
	return equal;
}

/* SplitMix64: a seed replays a failure on every platform. */
static inline uint64_t test_random(uint64_t *state)
{
	uint64_t mixed = *state += 0x9e3779b97f4a7c15ULL;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9ULL;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebULL;
	return mixed ^ mixed >> 31;
}

static inline void test_random_bytes(uint64_t *state, uint8_t *out, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		out[i] = (uint8_t)test_random(state);
	}
}

#endif
