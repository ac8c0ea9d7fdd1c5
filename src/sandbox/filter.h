/* The system call filter of every sandbox. */
#pragma once

#include "base/base.h"

/* Returns an anonymous file that holds the BPF program. With `fixed_cores`, a program cannot choose
 * its processors, since that is how its CPU limit is kept. */
int filter_compile(bool fixed_cores, GError **error);
