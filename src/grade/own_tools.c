#include "grade/judge.h"

#include <string.h>

static bool has_arguments(const struct action_matcher *matcher, const json_t *tool, GError **error)
{
    const json_t *known = json_object_get(json_object_get(tool, "schema"), "properties");
    const char *name;
    json_t *wanted;
    json_object_foreach (args_matcher_source(matcher->args), name, wanted)
        if (json_object_size(known) > 0 && !json_object_get(known, name))
            return fail_system(error, "the agent's tool \"%s\" has no argument \"%s\"",
                               matcher->tool, name);
    return true;
}

/* A tool that is not offered at all is no slip: a rule may forbid what the agent was not given. */
static bool fits_tools(const struct action_matcher *matcher, const json_t *tools, GError **error)
{
    const char *other_case = NULL;
    size_t index;
    const json_t *tool;
    json_array_foreach (tools, index, tool) {
        const char *name = json_get_string(tool, "name");
        if (g_strcmp0(name, matcher->tool) == 0)
            return has_arguments(matcher, tool, error);
        if (name && g_ascii_strcasecmp(name, matcher->tool) == 0)
            other_case = name;
    }
    return !other_case || fail_system(error, "the agent has no tool \"%s\"; did you mean \"%s\"?",
                                      matcher->tool, other_case);
}

bool own_tools_are_known(struct judging *judging, const struct check *check)
{
    FOR_EACH (const struct action_matcher *, matcher, check->actions) {
        if (matcher->subject != ACTION_OWN_TOOL)
            continue;
        FOR_EACH (const struct action *, action, judging->evidence->actions)
            if (strcmp(action->kind, "model") == 0 &&
                !fits_tools(matcher, json_object_get(action->args, "tools"), &judging->error))
                return false;
    }
    return true;
}
