/* Tells scenarios and their bases from other YAML, without trusting that they are valid. */
#pragma once

#include "scenario/node.h"

/* Whether the top of a file reads as a scenario or a base. */
bool recognize_document(const struct node *root);

/* The same for a file that is no valid YAML. */
bool recognize_broken(const struct source *source);

/* Whether its `extends` names YAML files. Other tools have that key too, for other things. */
bool recognize_extension(const struct node *root);
