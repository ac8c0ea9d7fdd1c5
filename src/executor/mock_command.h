/* A mock that is a program. It works on a copy of the state, which replaces the state only if the
 * program exits 0. */
#pragma once

#include "executor/host.h"
#include "scenario/scenario.h"
#include "state/sql.h"
#include "state/state.h"

struct mock_command;

/* It has a result or an error, which the callback takes over. A program that exits non-zero with
 * {"error": ...} on stdout has that as its result; any other such exit is an ERROR_INPUT. */
struct command_end {
    bool succeeded;
    json_t *result;
    GError *error;
};

typedef void mock_command_ended(const struct command_end *end, void *context);

/* If the case's `run` fails, *sql_code is SQLite's code for that. */
struct mock_command *mock_command_start(const struct host *host, struct state *state,
                                        const struct mock_case *mock,
                                        const struct sql_parameters *parameters,
                                        mock_command_ended *ended, void *context, int *sql_code,
                                        GError **error);

/* Kills it if it still runs; no callback follows. */
void mock_command_free(struct mock_command *command);
