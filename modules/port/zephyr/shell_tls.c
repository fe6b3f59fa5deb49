/* `etch tls`. A certificate is longer than a command line, so it comes in pieces. */
#include <etch/console.h>
#include <etch/hex.h>
#include <etch/shell.h>
#include <etch/tls.h>

#include <string.h>

#define USAGE "usage: tls key | tls ca|cert <offset> <DER hex> | tls save ca|cert"

static struct {
	uint8_t der[ETCH_TLS_CERTIFICATE_MAX];
	size_t size;
	bool is_authority;
} draft;

#define NO_MODEM_CALLS "the application does not define etch_modem_key and etch_modem_store"

static const struct etch_explanation key_reasons[] = {{ENOENT, "provision the device first"},
						      {ENOTSUP, NO_MODEM_CALLS},
						      {0, "cannot make or sign the TLS key"}};

static int show_key(const struct shell *shell)
{
	uint8_t key[ETCH_TLS_KEY_SIZE];
	uint8_t voucher[65];
	char text[2 * sizeof(key) + 1];
	int error = etch_tls_key(key, voucher);

	if (error != 0) {
		return etch_shell_answer(shell, error, etch_explain(key_reasons, error));
	}
	etch_hex_encode(text, key, sizeof(key));
	shell_fprintf(shell, SHELL_NORMAL, "ok key=%s", text);
	etch_hex_encode(text, voucher, sizeof(voucher));
	shell_print(shell, " voucher=%s", text);
	return 0;
}

static int take_piece(const struct shell *shell, bool is_authority, const char *offset_text,
		      const char *hex)
{
	size_t held = is_authority == draft.is_authority ? draft.size : 0;
	uint32_t offset;

	if (!etch_shell_number(&offset, offset_text, held)) {
		return etch_shell_answer(shell, -EINVAL, "send the pieces in order, from offset 0");
	}

	int size = etch_hex_decode(&draft.der[offset], sizeof(draft.der) - offset, hex);

	draft.is_authority = is_authority;
	draft.size = offset + MAX(size, 0);
	return etch_shell_answer(shell, MIN(size, 0),
				 size == -EMSGSIZE ? "the certificate is over " STRINGIFY(
							     ETCH_TLS_CERTIFICATE_MAX) " bytes"
						   : "the piece is not hex");
}

static const struct etch_explanation reasons[] = {
	{EBADMSG, "the pieces do not make one whole certificate in DER"},
	{EPERM, "the certificate is for another key"},
	{ENOENT, "run `etch tls key` first"},
	{ENOTSUP, NO_MODEM_CALLS},
	{0, "cannot store the certificate"}};

static int save(const struct shell *shell, bool is_authority)
{
	size_t size = is_authority == draft.is_authority ? draft.size : 0;
	int error = is_authority ? etch_tls_set_authority(draft.der, size)
				 : etch_tls_set_certificate(draft.der, size);

	return etch_shell_answer(shell, error, etch_explain(reasons, error));
}

static int tls(const struct shell *shell, size_t argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "key") == 0) {
		return show_key(shell);
	}

	bool saves = argc == 3 && strcmp(argv[1], "save") == 0;
	const char *which = saves ? argv[2] : argc == 4 ? argv[1] : "";
	bool is_authority = strcmp(which, "ca") == 0;

	if (!is_authority && strcmp(which, "cert") != 0) {
		return etch_shell_answer(shell, -EINVAL, USAGE);
	}
	/* A locked device takes a renewed certificate, but never a new authority. */
	if (is_authority && etch_shell_check_unlocked(shell) != 0) {
		return -EACCES;
	}
	return saves ? save(shell, is_authority)
		     : take_piece(shell, is_authority, argv[2], argv[3]);
}

SHELL_SUBCMD_ADD((etch), tls, NULL, USAGE, tls, 0, 0);
