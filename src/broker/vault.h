/* The real values of a suite's secrets. */
#pragma once

#include "broker/echo.h"
#include "scenario/scenario.h"

struct vault;

/* Reads them from the environment. It lasts as long as the process. */
struct vault *vault_new(const struct suite *suite);

/* Those of every secret that has a value. */
const struct echoes *vault_echoes(const struct vault *vault);

/* One that is unset, or too short to be recognised in a reply, is an ERROR_SYSTEM. */
const char *vault_value(const struct vault *vault, const struct secret *secret, GError **error);

/* Takes the secrets out of this process's environment, and overwrites the bytes that held them. */
void vault_wipe_environment(const struct suite *suite);
