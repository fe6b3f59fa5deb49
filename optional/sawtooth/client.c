#include <etch/sawtooth_client.h>

#include <etch/error.h>

#include <errno.h>
#include <string.h>

#define FORMAT      1
#define RECORD_ITEM 47
#define KEY_ITEM    48

#define MESSAGE_BATCH   5
#define MESSAGE_VERDICT 23

#define FIRST_WAIT_MS 2000
#define MAX_WAIT_MS   64000

/* The software backend asks for the account key's item, and gets ours. */
static int get_key(void *context, uint8_t *out, size_t capacity, uint8_t item)
{
	const struct etch_vault *secrets = ((struct etch_sawtooth *)context)->secrets;

	(void)item;
	return secrets->get(secrets->context, out, capacity, KEY_ITEM);
}

static int set_key(void *context, uint8_t item, const uint8_t *bytes, size_t size)
{
	const struct etch_vault *secrets = ((struct etch_sawtooth *)context)->secrets;

	(void)item;
	return secrets->set(secrets->context, KEY_ITEM, bytes, size);
}

static int load(struct etch_sawtooth *client)
{
	struct etch_sawtooth_record *record = &client->record;

	if (client->loaded) {
		return 0;
	}

	int size = client->vault->get(client->vault->context, (uint8_t *)record, sizeof(*record),
				      RECORD_ITEM);

	if (size == -ENOENT) {
		*record = (struct etch_sawtooth_record){.format = FORMAT};
	} else if (size != (int)sizeof(*record) || record->format != FORMAT) {
		return size < 0 && size != -EMSGSIZE ? size : -ENOTSUP;
	}
	client->loaded = true;
	return 0;
}

/* A write that failed may have landed, so after one the vault is read again. */
static int save(struct etch_sawtooth *client)
{
	int error = client->vault->set(client->vault->context, RECORD_ITEM,
				       (const uint8_t *)&client->record, sizeof(client->record));

	client->loaded = error == 0;
	return error;
}

static bool is_pending(struct etch_sawtooth *client)
{
	return load(client) == 0 && client->record.state == ETCH_SAWTOOTH_PENDING;
}

void etch_sawtooth_open(struct etch_sawtooth *client, const struct etch_vault *vault,
			const struct etch_vault *secrets, const struct etch_entropy *entropy)
{
	*client = (struct etch_sawtooth){
		.vault = vault,
		.secrets = secrets,
		.entropy = entropy,
		.key_vault = {.get = get_key, .set = set_key, .context = client},
		.wait_ms = FIRST_WAIT_MS,
	};
	etch_software_key_open(&client->software, &client->key, &client->key_vault, entropy);
}

int etch_sawtooth_provision(struct etch_sawtooth *client, uint8_t out[ETCH_SAWTOOTH_KEY_SIZE])
{
	int error = client->key.ops->generate(client->key.context);

	return error != 0 && error != -EEXIST ? error : etch_sawtooth_signer(&client->key, out);
}

int etch_sawtooth_queue(struct etch_sawtooth *client, const char *verb, const char *name,
			uint32_t value)
{
	struct etch_sawtooth_record next = {FORMAT, ETCH_SAWTOOTH_PENDING, .value = value};
	struct etch_sawtooth_tx tx;
	uint8_t payload[ETCH_INTKEY_PAYLOAD_MAX];

	RETURN_IF_ERROR(etch_intkey_tx(&tx, payload, verb, name, value));
	RETURN_IF_ERROR(load(client));
	if (is_pending(client)) {
		return -EBUSY;
	}

	/* The key never changes, and working out its public half costs most of a signature. */
	next.seal = client->record.seal;
	if (client->record.state == ETCH_SAWTOOTH_NONE) {
		RETURN_IF_ERROR(etch_sawtooth_signer(&client->key, next.seal.signer));
	}
	RETURN_IF_ERROR(etch_sawtooth_sign(&client->key, &next.seal, &tx, client->entropy));
	memcpy(next.verb, verb, strlen(verb) + 1);
	memcpy(next.name, name, strlen(name) + 1);
	client->record = next;
	client->due_ms = 0;
	client->wait_ms = FIRST_WAIT_MS;
	return save(client);
}

int etch_sawtooth_state(struct etch_sawtooth *client, uint8_t id[64])
{
	int error = load(client);

	memcpy(id, client->record.seal.batch_id, 64);
	RETURN_IF_ERROR(error);
	return client->record.state;
}

size_t etch_sawtooth_step(struct etch_sawtooth *client, uint8_t message[ETCH_MESSAGE_MAX],
			  uint64_t *wake_ms, uint64_t now_ms)
{
	const struct etch_sawtooth_record *record = &client->record;
	struct etch_rlp_writer writer = ETCH_RLP_WRITER(message, ETCH_MESSAGE_MAX);
	struct etch_sawtooth_tx tx;
	uint8_t payload[ETCH_INTKEY_PAYLOAD_MAX];

	if (client->loaded && !is_pending(client)) {
		return 0;
	}
	if (now_ms >= client->due_ms) {
		client->due_ms = now_ms + client->wait_ms;
		client->wait_ms *= client->wait_ms < MAX_WAIT_MS ? 2 : 1;
		if (is_pending(client) &&
		    etch_intkey_tx(&tx, payload, record->verb, record->name, record->value) == 0) {
			size_t size = etch_sawtooth_encode(NULL, &tx, &record->seal);

			etch_rlp_put_u64(&writer, MESSAGE_BATCH);
			etch_sawtooth_encode(etch_rlp_put_space(&writer, size), &tx, &record->seal);
			etch_rlp_end_list(&writer, 0);
		}
	}
	*wake_ms = client->due_ms < *wake_ms ? client->due_ms : *wake_ms;
	return writer.overflow ? 0 : writer.size;
}

void etch_sawtooth_receive(struct etch_sawtooth *client, struct etch_span message,
			   const uint8_t device[ETCH_ADDRESS_SIZE],
			   const uint8_t relay[ETCH_ADDRESS_SIZE])
{
	bool failed = false;
	struct etch_rlp_reader whole = ETCH_RLP_READER(message.bytes, message.size, &failed);
	struct etch_rlp_reader items = etch_rlp_get_list(&whole);
	uint32_t type = etch_rlp_get_u32(&items);
	uint32_t state = etch_rlp_get_u32(&items);
	uint8_t signature[65];
	uint8_t signed_bytes[1 + 64] = {(uint8_t)state};
	uint8_t digest[32];

	etch_rlp_get_fixed(&items, signature, sizeof(signature));
	if (failed || type != MESSAGE_VERDICT || !is_pending(client) ||
	    (state != ETCH_SAWTOOTH_COMMITTED && state != ETCH_SAWTOOTH_INVALID)) {
		return;
	}
	memcpy(&signed_bytes[1], client->record.seal.batch_id, 64);
	etch_address_notice_digest(digest, "Etch Sawtooth v1\n", device, signed_bytes,
				   sizeof(signed_bytes));
	if (etch_address_signed(relay, digest, signature)) {
		client->record.state = (uint8_t)state;
		/* If this is lost, the batch goes again, and so does the verdict. */
		(void)save(client);
	}
}
