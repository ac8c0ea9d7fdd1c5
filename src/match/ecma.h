/* Rewrites an ECMA-262 regular expression where PCRE2 would read it differently and has no option
 * for it. What only PCRE2 knows, such as (?i), passes through. */
#pragma once

#include "base/base.h"

/* *positional is whether the pattern may look at where it is, as ^, \b and (?=...) do. */
GString *ecma_to_pcre(const char *text, size_t length, bool *positional);
