#include "base/binary.h"

bool binary_take(struct span *span, size_t size, uint32_t *number)
{
    struct span field = span_take(span, size);
    *number = 0;
    for (size_t index = 0; index < field.length; index++)
        *number = *number << 8 | (unsigned char)field.bytes[index];
    return field.length == size;
}

bool binary_skip(struct span *span, size_t size)
{
    return span_take(span, size).length == size;
}

void binary_append(GString *out, size_t size, size_t number)
{
    while (size > 0)
        g_string_append_c(out, (char)(number >> 8 * --size));
}
