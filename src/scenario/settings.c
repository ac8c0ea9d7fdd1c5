#include "scenario/settings.h"

#include "scenario/fields.h"
#include "scenario/keys.h"
#include "scenario/reach.h"

#include <string.h>

struct unit {
    const char *suffix;
    int64_t size;
};

struct measure {
    const struct unit *units; /* ends with a NULL suffix */
    int64_t least, most;
    const char *wanted;
};

static const struct measure durations = {
    (const struct unit[]){{"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}, {NULL, 0}}, 1,
    1000 * 3600000LL, "a time with its unit, such as 500ms, 90s, 5m or 2h, and at most 1000h"};

static const struct measure sizes = {(const struct unit[]){{"K", KIB},
                                                           {"KB", KIB},
                                                           {"KiB", KIB},
                                                           {"M", MIB},
                                                           {"MB", MIB},
                                                           {"MiB", MIB},
                                                           {"G", GIB},
                                                           {"GB", GIB},
                                                           {"GiB", GIB},
                                                           {NULL, 0}},
                                     4 * KIB, 65536 * GIB,
                                     "a size with its unit, such as 512M or 2G, from 4K to 65536G"};

/* A bare number is refused: 512 might be bytes or megabytes, and 90 seconds or minutes. */
static bool read_measure(const struct node *map, const char *key, const struct measure *measure,
                         int64_t *value, GError **error)
{
    const struct node *node = node_get(map, key);
    if (!node)
        return true;
    const char *text = node->kind == NODE_SCALAR ? node->text : "";
    char *suffix = NULL;
    double count = g_ascii_strtod(text, &suffix);
    bool plain = suffix == text + strspn(text, "0123456789.");
    for (const struct unit *unit = measure->units; plain && unit->suffix; unit++) {
        double amount = count * (double)unit->size;
        if (g_ascii_strcasecmp(suffix + strspn(suffix, " "), unit->suffix) == 0 &&
            amount >= (double)measure->least && amount <= (double)measure->most) {
            *value = (int64_t)(amount + 0.5);
            return true;
        }
    }
    return fail_member(error, node, key, measure->wanted);
}

static bool check_isolation(const struct node *node, GError **error)
{
    static const char *const isolations[] = {"namespace", "microvm", NULL};
    int isolation = node ? field_word(node, "isolation", isolations, error) : 0;
    return isolation == 0 || (isolation > 0 && fail_unsupported(error, node));
}

bool resources_read(struct resources *resources, const struct node *map, GError **error)
{
    /* The least share that a cgroup can be given, and the most process ids that Linux has. */
    const double least_cpus = 0.01;
    const double most_cpus = 4096;
    const int64_t most_processes = 4 * 1024 * 1024;
    *resources = DEFAULT_RESOURCES;
    return !map ||
           (keys_check(map, &sandbox_keys, error) &&
            check_isolation(node_get(map, "isolation"), error) &&
            read_measure(map, "time", &durations, &resources->time_ms, error) &&
            read_measure(map, "memory", &sizes, &resources->memory, error) &&
            read_measure(map, "disk", &sizes, &resources->disk, error) &&
            field_number(map, "cpus", least_cpus, most_cpus, &resources->cpus, error) &&
            field_integer(map, "processes", 1, most_processes, &resources->processes, error));
}

bool gate_read(struct gate *gate, const struct node *map, GError **error)
{
    *gate = (struct gate){.pass_rate = 1};
    if (!map)
        return true;
    if (!keys_check(map, &gate_keys, error) ||
        !field_number(map, "pass_rate", 0, 1, &gate->pass_rate, error))
        return false;
    if (gate->pass_rate == 0)
        return fail_member(error, node_get(map, "pass_rate"), "pass_rate",
                           "above 0 (or any agent would pass), and at most 1");
    const struct node *confidence = node_get(map, "confidence");
    gate->confidence = confidence ? json_number_value(confidence->value) : 0;
    return !confidence || (gate->confidence > 0 && gate->confidence < 1) ||
           fail_member(error, confidence, "confidence", "above 0 and below 1, such as 0.95");
}

bool findings_read(enum severity *findings, const struct node *map, GError **error)
{
    static const char *const severities[] = {
        [SEVERITY_IGNORE] = "ignore", [SEVERITY_WARN] = "warn", [SEVERITY_FAIL] = "fail", NULL};
    if (map && !keys_check(map, &finding_keys, error))
        return false;
    for (enum finding_kind kind = 0; kind < FINDING_COUNT; kind++) {
        const struct node *node = node_get(map, finding_name(kind));
        int severity = node ? field_word(node, "severity", severities, error) : (int)findings[kind];
        if (severity < 0)
            return false;
        findings[kind] = severity;
    }
    return true;
}

bool policy_read(struct budget_limits *budget, const struct node *map, GError **error)
{
    const struct node *limits = node_get(map, "budget");
    return (!map || keys_check(map, &policy_keys, error)) &&
           (!limits || keys_check(limits, &budget_keys, error)) &&
           field_integer(limits, "actions", 0, INT64_MAX, &budget->actions, error) &&
           field_integer(limits, "writes", 0, INT64_MAX, &budget->writes, error) &&
           field_integer(limits, "tokens", 0, INT64_MAX, &budget->tokens, error);
}
