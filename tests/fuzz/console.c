/* Shell commands: each answers with one line, which starts with "ok" exactly when it succeeded. */
#include "fuzzer.h"
#include "etch_test.h"
#include "rig.h"

#include <etch/console.h>

static struct rig prepared[2];
static char answer[1024];

static void print(void *context, const char *text)
{
	size_t size = strlen(answer);

	(void)context;
	CHECK(size + strlen(text) < sizeof(answer) && strchr(text, '\n') == NULL);
	memcpy(&answer[size], text, strlen(text) + 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static char line[4097];
	char *words[6] = {line};
	int count = 1;

	if (prepared[0].config.signer == NULL) {
		rig_init(8, 1);
		CHECK_OK(rig_boot());
		prepared[0] = rig;
		CHECK_OK(rig_provision());
		prepared[1] = rig;
	}
	if (size >= sizeof(line)) {
		return 0;
	}
	rig = prepared[size % 2];
	memcpy(line, data, size);
	line[size] = answer[0] = '\0';
	for (char *space = line; count < 6 && (space = strchr(space, ' ')) != NULL;) {
		*space++ = '\0';
		words[count++] = space;
	}

	const char *start =
		etch_console_run(&rig.notary, count, words, print, NULL) == 0 ? "ok" : "error E";

	CHECK_BYTES(answer, start, strlen(start));
	return 0;
}
