/* A `command`: its words, and the script that they run. */
#pragma once

#include "scenario/node.h"
#include "scenario/scenario.h"

/* A list of words, or one string that is split as a shell would. */
bool program_read(struct program *program, const struct node *command, GError **error);
void program_clear(struct program *program);

/* Refuses a program whose script, as far as one can tell, is missing. */
bool program_check_present(const struct program *program, const struct node *command,
                           GError **error);

/* The first half of program_read(): it looks for no script. */
bool program_read_words(struct program *program, const struct node *command, GError **error);

/* The word that would name the script, or NULL if the code is in the command or found by name. */
char **program_script_word(const struct program *program);

/* Whether that word can only be a file. The `test` of `deno test` is none. */
bool program_needs_file(const struct program *program, char *const *script);

/* Refuses a script that is run directly and cannot be. */
bool program_check_executable(const struct program *program, const struct node *command,
                              GError **error);

/* Whether the absolute `path` is a program of a venv, a conda environment or node_modules. */
bool program_is_installed(const char *path);
