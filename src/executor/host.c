#include "executor/host.h"

#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>

struct sandbox *host_start(const struct host *host, const void *owner,
                           struct sandbox_request request)
{
    void *profile = NULL;
    bool declared = g_hash_table_lookup_extended(host->profiles, owner, NULL, &profile);
    g_assert(declared);
    request.profile = GPOINTER_TO_INT(profile);
    return sandbox_start(host->loop, host->launcher, &request);
}

bool exchange_put(const struct sandbox_handles *handles, const char *name, struct span bytes,
                  GError **error)
{
    AUTO_FD int fd = open_beneath(handles->exchange, name, O_WRONLY | O_CREAT | O_EXCL, 0600);
    return (fd >= 0 && fd_write_all(fd, bytes.bytes, bytes.length)) ||
           fail_errno(error, "cannot give the program its %s", name);
}

char *program_complaint(const struct sandbox_end *end)
{
    const GString *said = end->err->len > 0 ? end->err : end->out;
    g_autofree char *last = text_last_line(said->str, said->len);
    return g_strconcat(end->description, *last ? ": " : "", last, NULL);
}
