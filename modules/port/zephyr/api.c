/* The calls of etch.h that pass straight to the notary or the signer. */
#include "device.h"

#include <etch/error.h>

int etch_record(uint64_t *index, const void *reading, size_t size)
{
	struct etch_notary *notary;

	RETURN_IF_ERROR(etch_device_lock(&notary));
	return etch_device_commit(etch_notary_record(notary, index, reading, size));
}

int etch_record_data(uint64_t *index, const struct etch_data *data, const char *label)
{
	struct etch_notary *notary;

	RETURN_IF_ERROR(etch_device_lock(&notary));
	return etch_device_commit(etch_notary_record_data(notary, index, data, label));
}

int etch_send(uint64_t *id, const struct etch_call *call)
{
	struct etch_notary *notary;

	RETURN_IF_ERROR(etch_device_lock_for_crypto(&notary));
	return etch_device_commit(etch_notary_send(notary, id, call));
}

int etch_provision(const uint8_t *policy, size_t size)
{
	struct etch_notary *notary;

	RETURN_IF_ERROR(etch_device_lock_for_crypto(&notary));
	return etch_device_commit(etch_notary_provision(notary, policy, size));
}

int etch_flush(void)
{
	struct etch_notary *notary;

	RETURN_IF_ERROR(etch_device_lock(&notary));
	etch_notary_flush(notary);
	return etch_device_commit(0);
}

int etch_status(struct etch_status *out)
{
	struct etch_notary *notary;

	RETURN_IF_ERROR(etch_device_lock(&notary));
	etch_notary_status(notary, out);
	etch_device_unlock();
	return 0;
}

int etch_identity(struct etch_identity *out)
{
	struct etch_notary *notary;

	RETURN_IF_ERROR(etch_device_lock(&notary));

	const struct etch_identity *identity = etch_notary_identity(notary);

	if (identity != NULL) {
		*out = *identity;
	}
	etch_device_unlock();
	return identity != NULL ? 0 : -ENOENT;
}

int etch_sign_message(struct etch_signature *out, const struct etch_data *message)
{
	const struct etch_signer *signer = etch_device_signer();

	RETURN_IF_ERROR(etch_device_lock_for_crypto(NULL));
	return etch_device_commit(signer->ops->sign_message(signer->context, out, message));
}

int etch_sign_typed(struct etch_signature *out, const uint8_t domain[32],
		    const uint8_t struct_hash[32])
{
	const struct etch_signer *signer = etch_device_signer();

	RETURN_IF_ERROR(etch_device_lock_for_crypto(NULL));
	return etch_device_commit(
		signer->ops->sign_typed(signer->context, out, domain, struct_hash));
}

int etch_sign_authorization(struct etch_signature *out,
			    const struct etch_authorization *authorization)
{
	const struct etch_signer *signer = etch_device_signer();

	RETURN_IF_ERROR(etch_device_lock_for_crypto(NULL));
	return etch_device_commit(
		signer->ops->sign_authorization(signer->context, out, authorization));
}
