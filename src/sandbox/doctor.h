/* Finds out what this machine lets a sandbox do, by trying. */
#pragma once

#include "base/base.h"

enum health {
    HEALTH_OK,
    HEALTH_WEAKER, /* sandboxes work, with a fallback */
    HEALTH_BROKEN, /* no sandbox can be made */
};

struct diagnosis {
    const char *subject; /* "user namespaces" */
    enum health health;
    const char *detail;
    const char *fix; /* what to do, perhaps in several lines; NULL if all is well */
};

/* Tells each finding in turn; the last is a whole sandbox. Returns whether one can be made. */
bool sandbox_diagnose(void (*tell)(const struct diagnosis *diagnosis, void *context),
                      void *context);
