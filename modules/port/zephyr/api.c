/* The calls of etch.h that pass straight to the notary or the signer. */
#include "device.h"
#include "time_of_day.h"

/* The system clock may be set at any moment, and costs nothing to read. */
static int lock_to_record(void)
{
	RETURN_IF_ERROR(etch_device_lock());
	if (IS_ENABLED(CONFIG_ETCH_TIME_SYSTEM_CLOCK)) {
		etch_time_of_day_read();
	}
	return 0;
}

int etch_record(uint64_t *index, const void *reading, size_t size)
{
	RETURN_IF_ERROR(lock_to_record());
	return etch_device_commit(etch_notary_record(etch_device_notary(), index, reading, size));
}

int etch_record_data(uint64_t *index, const struct etch_data *data, const char *label)
{
	RETURN_IF_ERROR(lock_to_record());
	return etch_device_commit(
		etch_notary_record_data(etch_device_notary(), index, data, label));
}

int etch_send(uint64_t *id, const struct etch_call *call)
{
	RETURN_IF_ERROR(etch_device_lock());
	return etch_device_commit(etch_notary_send(etch_device_notary(), id, call));
}

int etch_outcome(enum etch_outcome *out, uint64_t id)
{
	RETURN_IF_ERROR(etch_device_lock());

	int error = etch_notary_outcome(etch_device_notary(), out, id);

	etch_device_unlock();
	return error;
}

int etch_provision(const uint8_t *policy, size_t size)
{
	RETURN_IF_ERROR(etch_device_lock());
	return etch_device_commit(etch_notary_provision(etch_device_notary(), policy, size));
}

int etch_flush(void)
{
	RETURN_IF_ERROR(etch_device_lock());
	etch_notary_flush(etch_device_notary());
	return etch_device_commit(0);
}

int etch_status(struct etch_status *out)
{
	RETURN_IF_ERROR(etch_device_lock());
	etch_notary_status(etch_device_notary(), out);
	etch_device_unlock();
	return 0;
}

int etch_identity(struct etch_identity *out)
{
	RETURN_IF_ERROR(etch_device_lock());

	const struct etch_identity *identity = etch_notary_identity(etch_device_notary());

	if (identity != NULL) {
		*out = *identity;
	}
	etch_device_unlock();
	return identity != NULL ? 0 : -ENOENT;
}

int etch_sign_message(struct etch_signature *out, const struct etch_data *message)
{
	const struct etch_signer *signer = etch_device_signer();

	RETURN_IF_ERROR(etch_device_lock());
	return etch_device_commit(signer->ops->sign_message(signer->context, out, message));
}

int etch_sign_typed(struct etch_signature *out, const uint8_t domain[32],
		    const uint8_t struct_hash[32])
{
	const struct etch_signer *signer = etch_device_signer();

	RETURN_IF_ERROR(etch_device_lock());
	return etch_device_commit(
		signer->ops->sign_typed(signer->context, out, domain, struct_hash));
}

int etch_sign_authorization(struct etch_signature *out,
			    const struct etch_authorization *authorization)
{
	const struct etch_signer *signer = etch_device_signer();

	RETURN_IF_ERROR(etch_device_lock());
	return etch_device_commit(
		signer->ops->sign_authorization(signer->context, out, authorization));
}
