/* Makes a sandbox's programs trust the run's certificate, wherever they look for authorities. */
#pragma once

#include "sandbox/view.h"

/* Sets the variables that name a file of authorities. */
void trust_set_variables(struct view *view);

/* The contents of GUEST_BUNDLE. */
GString *trust_bundle(const struct view *view);

/* The stores to be shown in place of the host's, or beside them: real paths to GString. It is empty
 * for a view without a certificate. */
GHashTable *trust_stores(const struct view *view);
