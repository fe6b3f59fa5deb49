/* The shell commands, on the real port. */
#include "device.h"
#include "etch_test.h"
#include "signer_doubles.h"

#include <etch/zephyr_passphrase.h>
#include <etch/zephyr_signer.h>

#include <zephyr/drivers/serial/uart_emul.h>

#define PASSPHRASE "it's \"twelve\" bytes?"

/* Whether the terminal shows what is expected, and no passphrase. */
static bool answers(const char *typed, const char *expected)
{
	const struct device *uart = DEVICE_DT_GET(DT_CHOSEN(zephyr_shell_uart));
	char output[1024] = "";

	uart_emul_flush_tx_data(uart);
	uart_emul_put_rx_data(uart, (const uint8_t *)typed, strlen(typed));
	k_sleep(K_MSEC(100));
	uart_emul_get_tx_data(uart, (uint8_t *)output, sizeof(output) - 1);
	return strstr(output, expected) != NULL && strstr(output, "twelve") == NULL;
}

static int sign(void)
{
	struct etch_signature signature;

	return etch_sign_message(&signature, &(struct etch_data){0});
}

TEST_SUITE(passphrase_shell);

TEST(passphrase_shell, set_restart_unlock)
{
	static uint8_t encoded[ETCH_POLICY_SIZE_MAX];
	static char too_long[ETCH_PASSPHRASE_MAX + 3];
	struct etch_policy policy;

	test_policy_init(&policy);
	policy.terms.flags = ETCH_POLICY_MESSAGES;

	size_t size = test_policy_encode(encoded, &policy);

	CHECK_OK(etch_init(NULL, NULL));
	k_sleep(K_MSEC(100));
	CHECK_EQUAL(etch_provision(encoded, size), -EACCES);
	CHECK(answers("etch unlock\n" PASSPHRASE "\n", "error ENOENT"));
	CHECK(answers("etch passphrase\nshort\nshort\n", "12 to 128 bytes"));
	CHECK(answers("etch passphrase\n" PASSPHRASE "\n" PASSPHRASE "!\n", "differ"));
	CHECK(answers("etch passphrase\r\n" PASSPHRASE "\r\n" PASSPHRASE "é\b\r\n", "\nok"));
	CHECK_OK(etch_provision(encoded, size));
	CHECK_OK(sign());

	/* Opening the signer again forgets what a restart would. */
	CHECK_OK(etch_zephyr_signer_open((struct etch_signer *)etch_device_signer()));
	CHECK_EQUAL(sign(), -EACCES);
	CHECK_OK(etch_record(NULL, "x", 1));
	CHECK(answers("etch lock\n", "\nok"));
	CHECK(answers("etch unlock\n\x03", "cancelled"));
	CHECK(answers("etch unlock\n" PASSPHRASE "!\n", "error EACCES"));
	memset(too_long, 'x', ETCH_PASSPHRASE_MAX + 1);
	CHECK(answers("etch unlock\n", "Passphrase:"));
	CHECK(answers(strcat(too_long, "\n"), "error EINVAL"));
	CHECK_EQUAL(sign(), -EACCES);
	CHECK(answers("etch unlock\n" PASSPHRASE "\n", "\nok"));
	CHECK_OK(sign());
}
