#include "executor/executor.h"

#include <string.h>

json_t *error_result(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return json_pack("{so}", "error", json_string_lossy(message, strlen(message)));
}
