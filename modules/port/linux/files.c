#include "linux_port.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ERASED 0xff

static int whole(ssize_t done, size_t size)
{
	return done == (ssize_t)size ? 0 : -EIO;
}

static int write_durably(int fd, off_t offset, const uint8_t *bytes, size_t size)
{
	int error = whole(pwrite(fd, bytes, size, offset), size);

	return error == 0 && fdatasync(fd) == 0 ? 0 : -EIO;
}

int replace_file(int directory, const char *name, const uint8_t *bytes, size_t size)
{
	static const char draft[] = "draft";
	int fd = openat(directory, draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	if (fd < 0) {
		return -EIO;
	}

	int error = write_durably(fd, 0, bytes, size);

	close(fd);
	return error == 0 && renameat(directory, draft, directory, name) == 0 &&
			       fsync(directory) == 0
		       ? 0
		       : -EIO;
}

static uint8_t *erased_bytes(size_t size)
{
	uint8_t *bytes = malloc(size);

	return bytes == NULL ? NULL : memset(bytes, ERASED, size);
}

static int flash_read(void *context, uint8_t *out, uint32_t offset, size_t size)
{
	return whole(pread(((struct file_flash *)context)->fd, out, size, offset), size);
}

static int flash_write(void *context, uint32_t offset, const uint8_t *bytes, size_t size)
{
	return write_durably(((struct file_flash *)context)->fd, offset, bytes, size);
}

static int flash_erase(void *context, uint32_t offset, uint32_t size)
{
	uint8_t *bytes = erased_bytes(size);
	int error = bytes == NULL ? -ENOMEM : flash_write(context, offset, bytes, size);

	free(bytes);
	return error;
}

int file_flash_open(struct file_flash *flash, int directory, const char *name, uint32_t sector_size,
		    uint32_t sector_count)
{
	struct stat file;

	if (fstatat(directory, name, &file, 0) != 0) {
		if (errno != ENOENT) {
			return -errno;
		}

		size_t size = (size_t)sector_size * sector_count;
		uint8_t *bytes = erased_bytes(size);
		int error = bytes == NULL ? -ENOMEM : replace_file(directory, name, bytes, size);

		free(bytes);
		if (error != 0) {
			return error;
		}
		file.st_size = (off_t)size;
	}
	flash->fd = openat(directory, name, O_RDWR | O_CLOEXEC);
	flash->storage =
		(struct etch_storage){.read = flash_read,
				      .write = flash_write,
				      .erase = flash_erase,
				      .context = flash,
				      .sector_size = sector_size,
				      .sector_count = (uint32_t)(file.st_size / sector_size),
				      .write_size = 4,
				      .erased = ERASED};
	return flash->fd < 0 ? -errno : 0;
}

struct item_name {
	char text[sizeof("vault-255")];
};

static struct item_name name_of(uint8_t item)
{
	struct item_name name;

	snprintf(name.text, sizeof(name.text), "vault-%u", item);
	return name;
}

static int vault_get(void *context, uint8_t *out, size_t capacity, uint8_t item)
{
	struct item_name name = name_of(item);
	struct stat file;
	int fd = openat(((struct file_vault *)context)->directory, name.text, O_RDONLY | O_CLOEXEC);

	if (fd < 0) {
		return errno == ENOENT ? -ENOENT : -EIO;
	}

	ssize_t size = read(fd, out, capacity);
	bool complete = fstat(fd, &file) == 0 && file.st_size == size;

	close(fd);
	return complete ? (int)size : -EIO;
}

static int vault_set(void *context, uint8_t item, const uint8_t *bytes, size_t size)
{
	struct item_name name = name_of(item);

	return replace_file(((struct file_vault *)context)->directory, name.text, bytes, size);
}

void file_vault_open(struct file_vault *vault, int directory)
{
	/* A plain file is no secret, so the key is a development key. */
	vault->vault = (struct etch_vault){.get = vault_get, .set = vault_set, .context = vault};
	vault->directory = directory;
}
