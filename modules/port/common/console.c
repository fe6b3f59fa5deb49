#include <etch/console.h>
#include <etch/hex.h>

#include <errno.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define TEXT(x)         #x
#define NUMBER_TEXT(x)  TEXT(x)

struct console {
	struct etch_notary *notary;
	etch_console_print print;
	void *context;
	int argc;
	char **argv;
};

const char *etch_explain(const struct etch_explanation *list, int error)
{
	while (list->error != 0 && list->error != -error) {
		list++;
	}
	return list->text;
}

int etch_console_fail(etch_console_print print, void *context, int error, const char *sentence)
{
	static const struct etch_explanation names[] = {
		{E2BIG, "E2BIG"},         {EBUSY, "EBUSY"},
		{EACCES, "EACCES"},       {EEXIST, "EEXIST"},
		{EINVAL, "EINVAL"},       {EMSGSIZE, "EMSGSIZE"},
		{ENODEV, "ENODEV"},       {ENOENT, "ENOENT"},
		{ENOSPC, "ENOSPC"},       {ENOTSUP, "ENOTSUP"},
		{EPERM, "EPERM"},         {EROFS, "EROFS"},
		{ETIMEDOUT, "ETIMEDOUT"}, {EXDEV, "EXDEV"},
		{EBADMSG, "EBADMSG"},     {0, "EIO"}};

	print(context, "error ");
	print(context, etch_explain(names, error));
	print(context, " ");
	print(context, sentence);
	return error;
}

const char *etch_console_explain_open(int error)
{
	static const struct etch_explanation reasons[] = {
		{EINVAL, "a setting, or the journal's geometry, is out of range"},
		{ENOSPC, "the journal has too little room for this many pending transactions"},
		{E2BIG, "the journal holds more pending transactions than this build has slots"},
		{EXDEV, "the journal was resized or moved, or mixes two streams"},
		{ENOTSUP, "the journal was written by a later version of Etch"},
		{0, "the storage or the entropy source failed"}};

	return etch_explain(reasons, error);
}

static int fail(const struct console *console, int error, const char *sentence)
{
	return etch_console_fail(console->print, console->context, error, sentence);
}

static void put(const struct console *console, const char *key, const char *value)
{
	console->print(console->context, key);
	console->print(console->context, value);
}

/* Small C libraries cannot print 64 bits. */
static void put_number(const struct console *console, const char *key, uint64_t value)
{
	char digits[21];
	char *first = &digits[sizeof(digits) - 1];

	*first = '\0';
	do {
		*--first = (char)('0' + value % 10);
		value /= 10;
	} while (value != 0);
	put(console, key, first);
}

static void put_address(const struct console *console, const char *key, const uint8_t *address)
{
	char text[ETCH_ADDRESS_TEXT_SIZE];

	etch_address_format(text, address);
	put(console, key, text);
}

/* Decodes in place, and returns the size or a negative errno. */
static int unhex(char *text)
{
	return etch_hex_decode((uint8_t *)text, strlen(text), text);
}

static bool parse_wei(struct etch_u256 *out, const char *text)
{
	bool valid = *text != '\0';

	etch_u256_set(out, 0);
	for (; valid && *text != '\0'; text++) {
		struct etch_u256 digit;

		etch_u256_set(&digit, (uint8_t)(*text - '0'));
		valid = *text >= '0' && *text <= '9' && etch_u256_multiply(out, out, 10) &&
			etch_u256_add(out, out, &digit);
	}
	return valid;
}

static int provision(const struct console *console)
{
	static const struct etch_explanation reasons[] = {
		{EINVAL, "the policy is malformed; `etch policy` on the host prints one"},
		{EACCES, "the key is locked; its lock must be set up and open first"},
		{EEXIST, "another policy is set; only its owner can change it"},
		{EPERM, "this board makes development keys, which sign for test chains only"},
		{0, "the key backend or its storage failed"}};
	int size = console->argc == 2 ? unhex(console->argv[1]) : -EINVAL;

	if (size < 0) {
		return fail(console, -EINVAL, "usage: provision <policy in hex>");
	}

	int error =
		etch_notary_provision(console->notary, (uint8_t *)console->argv[1], (size_t)size);

	if (error != 0) {
		return fail(console, error, etch_explain(reasons, error));
	}
	put_address(console, "ok address=", etch_notary_identity(console->notary)->address);
	return 0;
}

static int info(const struct console *console)
{
	static const char *const protections[] = {[ETCH_PROTECTION_NONE] = "none",
						  [ETCH_PROTECTION_AT_REST] = "at-rest",
						  [ETCH_PROTECTION_ELEMENT] = "element",
						  [ETCH_PROTECTION_ISOLATED] = "isolated"};
	static const char *const hashes[] = {[ETCH_HASH_SHA256] = "sha256",
					     [ETCH_HASH_KECCAK256] = "keccak256",
					     [ETCH_HASH_BLAKE2B256] = "blake2b256"};
	const struct etch_notary *notary = console->notary;
	const struct etch_identity *identity = etch_notary_identity(notary);
	char stream[2 * ETCH_STREAM_SIZE + 1];

	if (identity == NULL && etch_account_state(&notary->account) == ETCH_STATE_FAULT) {
		return fail(console, -EIO, "the key backend or its storage failed");
	}
	put_number(console, "ok provisioned=", identity != NULL);
	put(console, " backend=", etch_account_signer(&notary->account)->backend);
	if (identity != NULL) {
		put_address(console, " address=", identity->address);
		put(console, " protection=", protections[identity->protection]);
		put_number(console, " development=", identity->development);
		put_number(console, " chain=", identity->terms.chain_id);
		put_address(console, " notary=", identity->terms.notary);
		put_address(console, " owner=", identity->terms.owner);
		put_address(console, " relay=", identity->terms.relay);
		put_number(console, " policy=", identity->terms.version);
	}
	etch_hex_encode(stream, notary->log.stream, ETCH_STREAM_SIZE);
	put(console, " stream=", stream);
	put(console, " hash=", hashes[notary->hasher->id]);
	put(console, " hash_provider=", notary->hasher->name);
	put_number(console, " reading_max=", ETCH_READING_MAX);
	return 0;
}

static int record(const struct console *console)
{
	static const struct etch_explanation reasons[] = {
		{ENOSPC, "the journal is full until a batch is final"},
		{EMSGSIZE, "a reading is at most " NUMBER_TEXT(ETCH_READING_MAX) " bytes"},
		{EROFS, "the device is retired"},
		{0, "the flash failed"}};
	bool is_hex = console->argc > 1 && strcmp(console->argv[1], "-x") == 0;
	uint64_t index;

	if (console->argc != (is_hex ? 3 : 2)) {
		return fail(console, -EINVAL,
			    "usage: record <one word or quoted text> | record -x <hex>");
	}

	int size = is_hex ? unhex(console->argv[2]) : (int)strlen(console->argv[1]);

	if (size < 0) {
		return fail(console, -EINVAL, "the reading is not whole bytes of hex");
	}

	int error = etch_notary_record(console->notary, &index, console->argv[console->argc - 1],
				       (size_t)size);

	if (error != 0) {
		return fail(console, error, etch_explain(reasons, error));
	}
	put_number(console, "ok index=", index);
	return 0;
}

static int send_call(const struct console *console)
{
	static const struct etch_explanation reasons[] = {
		{EPERM, "the policy forbids this transaction"},
		{ENOSPC, "the journal has no room for this transaction now"},
		{ENOENT, "the device is not provisioned"},
		{ENOTSUP, "this build has no storage for transactions other than commits"},
		{0, "the flash or the key backend failed"}};
	struct etch_call call = {.deploys =
					 console->argc > 1 && strcmp(console->argv[1], "-") == 0};
	uint64_t id;

	if (console->argc != 4) {
		return fail(console, -EINVAL,
			    "usage: send <address or -> <wei> <calldata in hex or ->");
	}
	if (!call.deploys &&
	    etch_hex_decode(call.to, sizeof(call.to), console->argv[1]) != ETCH_ADDRESS_SIZE) {
		return fail(console, -EINVAL, "the address is not 20 bytes of hex");
	}
	if (!parse_wei(&call.value, console->argv[2])) {
		return fail(console, -EINVAL, "the value is not a whole number of wei");
	}

	int size = strcmp(console->argv[3], "-") == 0 ? 0 : unhex(console->argv[3]);

	if (size < 0) {
		return fail(console, -EINVAL, "the calldata is not whole bytes of hex");
	}
	call.data = (struct etch_data){.size = (size_t)size, .bytes = (uint8_t *)console->argv[3]};

	int error = etch_notary_send(console->notary, &id, &call);

	if (error != 0) {
		return fail(console, error, etch_explain(reasons, error));
	}
	put_number(console, "ok id=", id);
	return 0;
}

static int flush(const struct console *console)
{
	etch_notary_flush(console->notary);
	console->print(console->context, "ok");
	return 0;
}

static int status(const struct console *console)
{
	struct etch_status now;

	etch_notary_status(console->notary, &now);
	put(console, "ok state=", etch_state_name(now.state));
	put_number(console, " recorded=", now.recorded);
	put_number(console, " final=", now.final);
	put_number(console, " next_index=", now.next_index);
	put_number(console, " nonce=", now.next_nonce);
	put_number(console, " pending=", now.pending);
	put_number(console, " free=", now.free_bytes);
	put_number(console, " settled=", now.settled);
	return 0;
}

int etch_console_run(struct etch_notary *notary, int argc, char **argv, etch_console_print print,
		     void *context)
{
	static const struct {
		const char *name;
		int (*run)(const struct console *console);
	} commands[] = {{"provision", provision}, {"info", info},   {"record", record},
			{"send", send_call},      {"flush", flush}, {"status", status}};
	const struct console console = {notary, print, context, argc, argv};

	for (size_t i = 0; argc > 0 && i < COUNT_OF(commands); i++) {
		if (strcmp(argv[0], commands[i].name) == 0) {
			return commands[i].run(&console);
		}
	}
	return fail(&console, -EINVAL,
		    "the commands are provision, info, record, send, flush and status");
}
