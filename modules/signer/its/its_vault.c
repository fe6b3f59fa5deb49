#include <etch/its_vault.h>

#include <etch/error.h>

#include <errno.h>

#include <psa/internal_trusted_storage.h>

static int errno_of(psa_status_t status)
{
	switch (status) {
	case PSA_SUCCESS:
		return 0;
	case PSA_ERROR_DOES_NOT_EXIST:
		return -ENOENT;
	case PSA_ERROR_INSUFFICIENT_STORAGE:
		return -ENOSPC;
	case PSA_ERROR_GENERIC_ERROR: /* Zephyr's word for an item that fails authentication. */
	case PSA_ERROR_INVALID_SIGNATURE:
	case PSA_ERROR_DATA_CORRUPT:
		return -EBADMSG;
	default:
		return -EIO;
	}
}

static int get(void *context, uint8_t *out, size_t capacity, uint8_t item)
{
	struct psa_storage_info_t info;
	size_t size = 0;

	(void)context;
	RETURN_IF_ERROR(errno_of(psa_its_get_info(ETCH_ITS_UID_BASE + item, &info)));
	if (info.size > capacity) {
		return -EMSGSIZE;
	}
	if (psa_its_get(ETCH_ITS_UID_BASE + item, 0, info.size, out, &size) != PSA_SUCCESS) {
		return -EIO;
	}
	return (int)size;
}

static int set(void *context, uint8_t item, const uint8_t *bytes, size_t size)
{
	int error =
		errno_of(psa_its_set(ETCH_ITS_UID_BASE + item, size, bytes, PSA_STORAGE_FLAG_NONE));

	(void)context;
	return error == 0 || error == -ENOSPC ? error : -EIO;
}

void etch_its_vault_open(struct etch_vault *out, bool secret)
{
	*out = (struct etch_vault){.get = get, .set = set, .secret = secret};
}
