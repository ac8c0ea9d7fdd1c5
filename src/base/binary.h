/* Numbers in network order: up to 4 bytes are read, and up to 8 written. */
#pragma once

#include "base/span.h"

/* Each takes `size` bytes off `span`, or returns false if it has fewer. */
bool binary_take(struct span *span, size_t size, uint32_t *number);
bool binary_skip(struct span *span, size_t size);

void binary_append(GString *out, size_t size, size_t number);
