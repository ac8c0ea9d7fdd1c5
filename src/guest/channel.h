/* One message with descriptors, over a SOCK_SEQPACKET socket. Used inside and outside sandboxes. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#define CHANNEL_MAX_FDS 20

/* Sends `fds` up to the first that is -1. Returns false with errno set. */
bool channel_send(int channel, const void *message, size_t size, const int *fds, size_t count);

/* Returns as recv() does. Those of `fds` that did not come are -1. */
ssize_t channel_receive(int channel, void *message, size_t size, int *fds, size_t count);
