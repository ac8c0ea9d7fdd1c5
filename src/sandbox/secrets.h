/* The names that are hidden by default. */
#pragma once

#include "base/base.h"

/* Whether the file or folder at `path`, whose last part is `name`, is hidden by default. Keys and
 * credentials are not looked for among installed packages: theirs are public, and they need them.
 */
bool secret_by_default(const char *path, const char *name, bool among_packages);

/* Whether a folder of this name holds installed packages. */
bool holds_packages(const char *name);
