/* Makes interpreters visible that are installed outside /usr, and nothing around them. */
#pragma once

#include "sandbox/view.h"

/* The folders of the host's PATH, made absolute, and then the system's. */
char **runtimes_search_path(const char *workspace);

/* Exposes the interpreters on `search` and behind the workspace's environments, and sets PATH and
 * the variables by which they are found. */
void runtimes_expose(struct view *view, char **search);

/* Exposes the installation that the file at the absolute `path` belongs to, if it is one that
 * Paddock knows: a venv, conda, pyenv, a Python or a Node. Returns whether it is. */
bool runtimes_expose_owner(struct view *view, const char *path);
