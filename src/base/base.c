#include "base/base.h"

#include <errno.h>
#include <unistd.h>

GQuark paddock_error_quark(void)
{
    return g_quark_from_static_string("paddock-error");
}

G_GNUC_PRINTF(4, 0)
static void set_error(GError **error, enum error_code code, const char *cause, const char *format,
                      va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_set_error(error, PADDOCK_ERROR, (int)code, "%s%s%s", message, cause ? ": " : "",
                cause ? cause : "");
}

bool fail_input(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_error(error, ERROR_INPUT, NULL, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_system(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_error(error, ERROR_SYSTEM, NULL, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_errno(GError **error, const char *format, ...)
{
    const char *cause = g_strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    set_error(error, ERROR_SYSTEM, cause, format, arguments);
    va_end(arguments);
    return false;
}

void fd_close(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}
