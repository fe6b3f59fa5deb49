/*
 * Gives the Linux device two commands for what its shell cannot send. The build has its main.c call
 * sender_console_run() in place of etch_console_run().
 *
 *   typed TYPE TO ACCESS   an empty call of that type, with an access list's items, or "0x"
 *   delegate ADDRESS TO    an empty call that delegates its own account
 */
#include <etch/console.h>
#include <etch/hex.h>

#include <string.h>

int sender_console_run(struct etch_notary *notary, int argc, char **argv, etch_console_print print,
		       void *context);

static int send_typed(struct etch_notary *notary, char **argv)
{
	struct etch_call call = {.type = (enum etch_tx_type)(argv[1][0] - '0'), .type_set = true};
	int size = etch_hex_decode((uint8_t *)argv[3], ETCH_CALL_LISTS_MAX, argv[3]);

	etch_hex_decode(call.to, sizeof(call.to), argv[2]);
	call.access_list = (struct etch_span){(uint8_t *)argv[3], (size_t)size};
	return size < 0 ? size : etch_notary_send(notary, NULL, &call);
}

static int send_delegation(struct etch_notary *notary, char **argv)
{
	const struct etch_identity *identity = etch_notary_identity(notary);
	const struct etch_signer *signer = etch_account_signer(&notary->account);
	struct etch_authorization authorization = {.chain_id = identity->terms.chain_id};
	struct etch_signature signature;
	struct etch_status status;
	struct etch_call call = {0};
	uint8_t list[ETCH_AUTHORIZATION_SIZE_MAX];
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(list, sizeof(list));

	etch_notary_status(notary, &status);
	authorization.nonce = status.next_nonce + 1;
	etch_hex_decode(authorization.delegate, sizeof(authorization.delegate), argv[1]);

	int error = signer->ops->sign_authorization(signer->context, &signature, &authorization);

	if (error != 0) {
		return error;
	}
	etch_authorization_put(&writer, &authorization, &signature);
	etch_hex_decode(call.to, sizeof(call.to), argv[2]);
	call.authorizations = (struct etch_span){list, writer.size};
	return etch_notary_send(notary, NULL, &call);
}

int sender_console_run(struct etch_notary *notary, int argc, char **argv, etch_console_print print,
		       void *context)
{
	int error;

	if (argc == 4 && strcmp(argv[0], "typed") == 0) {
		error = send_typed(notary, argv);
	} else if (argc == 3 && strcmp(argv[0], "delegate") == 0) {
		error = send_delegation(notary, argv);
	} else {
		return etch_console_run(notary, argc, argv, print, context);
	}
	if (error != 0) {
		return etch_console_fail(print, context, error, "it was not sent");
	}
	print(context, "ok");
	return 0;
}
