/* Which word of a command is run by which, behind flags and wrappers. */
#pragma once

#include "base/base.h"

/* Whether the program's operand is a script, as for python3 and sh. */
bool invocation_is_interpreter(const char *program);

/* Whether its operand is another command, as for env and timeout. */
bool invocation_is_wrapper(const char *program);

bool invocation_is_shell(const char *program);

/* Whether the word is a path that ends as scripts do. */
bool invocation_names_script(const char *word);

/* The position of the word that words[0] runs. It is 0 if that is no interpreter or wrapper, or if
 * the code is in the command itself or is found by name. Relative paths start at `folder`. */
size_t invocation_operand(char *const *words, const char *folder);

/* The position of the program that is left when all wrappers are taken off. */
size_t invocation_program(char *const *words, const char *folder);
