#include <etch/signer_client.h>
#include <etch/zephyr_signer.h>

#include <errno.h>

#include <psa/client.h>
#include <psa_manifest/sid.h>

static int transport(uint8_t reply[ETCH_REPLY_MAX], enum etch_request type, const uint8_t *request,
		     size_t size)
{
	psa_invec in = {request, size};
	psa_outvec out = {reply, ETCH_REPLY_MAX};
	psa_status_t status = psa_call(ETCH_SIGNER_HANDLE, type, &in, 1, &out, 1);

	/* A positive status is the partition's errno; a negative one is TF-M's own. */
	return status == PSA_SUCCESS ? (int)out.len : status > 0 ? -status : -EIO;
}

int etch_zephyr_signer_open(struct etch_signer *out)
{
	static struct etch_signer_client client;

	/* The secure image is updated apart from this one. */
	if (psa_version(ETCH_SIGNER_SID) != ETCH_SIGNER_VERSION) {
		return -ENODEV;
	}
	etch_signer_client_open(&client, out, transport);
	return 0;
}
