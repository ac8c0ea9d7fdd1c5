/* The system call filter of every sandbox. */
#pragma once

#include "base/base.h"
#include "guest/protocol.h"

/* Returns an anonymous file that holds the BPF program. It depends on how `plan` keeps limits. */
int filter_compile(const struct plan *plan, GError **error);
