/* Starts a sandbox's init. */
#pragma once

#include "base/base.h"
#include "guest/protocol.h"

/* Runs STAGE_INIT as process 1 of new user and pid namespaces, with `fds` (-1 where absent). */
pid_t spawn_init(const int fds[INIT_FD_COUNT], const char *serial, GError **error);
