/* The link as frames on a UART, to `etch bridge`. */
#include "transport.h"

#include <etch/error.h>
#include <etch/frame.h>

#include <zephyr/drivers/uart.h>
#include <zephyr/pm/device_runtime.h>
#include <zephyr/sys/ring_buffer.h>

static const struct device *const uart = DEVICE_DT_GET(DT_CHOSEN(etch_link_uart));

/* Holds the relay's answer to a poll while the worker signs or sends. */
RING_BUF_DECLARE(etch_uart_input, 2 * ETCH_MESSAGE_MAX);
static K_SEM_DEFINE(woken, 0, 1);
static struct etch_frame_reader reader;
static uint8_t own_address[ETCH_ADDRESS_SIZE];

static void on_interrupt(const struct device *device, void *unused)
{
	uint8_t byte;

	while (uart_irq_update(device) && uart_irq_rx_ready(device) > 0 &&
	       uart_fifo_read(device, &byte, 1) == 1) {
		/* A byte that does not fit spoils one frame, which the protocol makes up for. */
		(void)ring_buf_put(&etch_uart_input, &byte, 1);
		if (byte == 0 || ring_buf_space_get(&etch_uart_input) == 0) {
			k_sem_give(&woken);
		}
	}
}

static void put(void *unused, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		uart_poll_out(uart, bytes[i]);
	}
}

int etch_transport_init(void)
{
	return device_is_ready(uart) ? uart_irq_callback_set(uart, on_interrupt) : -ENODEV;
}

int etch_transport_open(const uint8_t address[ETCH_ADDRESS_SIZE])
{
	RETURN_IF_ERROR(pm_device_runtime_get(uart));
	memcpy(own_address, address, sizeof(own_address));
	uart_irq_rx_enable(uart);
	return 0;
}

void etch_transport_close(bool healthy)
{
	uart_irq_rx_disable(uart);
	(void)pm_device_runtime_put(uart);
}

int etch_transport_send(const uint8_t *message, size_t size)
{
	etch_frame_write(put, NULL, own_address, message, size);
	return 0;
}

int etch_transport_receive(uint8_t message[ETCH_MESSAGE_MAX])
{
	uint8_t byte;

	while (ring_buf_get(&etch_uart_input, &byte, 1) == 1) {
		struct etch_span frame = etch_frame_read(&reader, own_address, byte);

		if (frame.size > 0) {
			memcpy(message, frame.bytes, frame.size);
			return (int)frame.size;
		}
	}
	return 0;
}

int etch_transport_wait(int timeout_ms)
{
	(void)k_sem_take(&woken, timeout_ms < 0 ? K_FOREVER : K_MSEC(timeout_ms));
	return 0;
}

void etch_transport_wake(void)
{
	k_sem_give(&woken);
}
