/* A batch as a transaction of the device's own: a call of Notary.commit(header, root). */
#include "internal.h"

static int describe(void *context, struct etch_tx *tx, struct etch_job *job, bool is_new)
{
	struct etch_notary *notary = context;

	if (is_new) {
		memcpy(&job->note[NOTE_CONTRACT], etch_notary_identity(notary)->terms.notary,
		       ETCH_ADDRESS_SIZE);
	}
	memcpy(notary->calldata, etch_commit_selector, sizeof(etch_commit_selector));
	etch_batch_commitments.describe(notary, &notary->calldata[sizeof(etch_commit_selector)],
					job);
	memcpy(tx->to, &job->note[NOTE_CONTRACT], ETCH_ADDRESS_SIZE);
	tx->data = (struct etch_data){.size = sizeof(notary->calldata), .bytes = notary->calldata};
	return 0;
}

static int upload(void *context, struct etch_rlp_writer *message, uint32_t *position,
		  const struct etch_tx *tx, const struct etch_signed_job *signed_job)
{
	struct etch_notary *notary = context;
	const struct etch_job *job = &signed_job->job;

	if (*position > 0 && *position < job->count) {
		return etch_batch_commitments.put_more(notary, message, position, job);
	}

	size_t size = etch_tx_size(tx, &signed_job->signature);

	etch_rlp_put_u64(message, ETCH_MESSAGE_COMMIT);
	RETURN_IF_ERROR(etch_tx_encode(etch_rlp_put_space(message, size), tx,
				       &signed_job->signature, 0, size));
	*position = *position == ETCH_UPLOAD_BARE ? job->count : 0;
	return etch_batch_commitments.put_start(notary, message, position, job);
}

const struct etch_tx_ops etch_commit_tx = {describe, upload};
