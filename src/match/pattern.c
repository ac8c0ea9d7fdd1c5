/* PCRE2's own match limit starts again at each position of the text and does not count the
 * characters that a repeat runs over, so it lets `\s+$` take quadratic time. Instead, PCRE2 calls
 * back before each item of the pattern, and the budget pays for the call and the distance moved. */
#include "match/pattern.h"

#include "base/limits.h"
#include "match/ecma.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcre2_compile_context, pcre2_compile_context_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcre2_match_context, pcre2_match_context_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcre2_match_data, pcre2_match_data_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcre2_jit_stack, pcre2_jit_stack_free)

struct pattern {
    pcre2_code *code;
    bool positional;
};

struct meter {
    struct budget *budget;
    size_t position;
};

struct pattern *pattern_compile(const char *text, size_t length, GError **error)
{
    const uint32_t options = PCRE2_UTF | PCRE2_NEVER_UCP | PCRE2_NEVER_BACKSLASH_C |
                             PCRE2_DOLLAR_ENDONLY | PCRE2_ALLOW_EMPTY_CLASS |
                             PCRE2_MATCH_UNSET_BACKREF | PCRE2_AUTO_CALLOUT;
    struct pattern pattern = {0};
    g_autoptr(GString) rewritten = ecma_to_pcre(text, length, &pattern.positional);
    g_autoptr(pcre2_compile_context) context = pcre2_compile_context_create(NULL);
    pcre2_set_newline(context, PCRE2_NEWLINE_ANYCRLF);
    pcre2_set_compile_extra_options(context,
                                    PCRE2_EXTRA_ALT_BSUX | PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES);
    int problem = 0;
    size_t offset = 0;
    pattern.code = pcre2_compile((PCRE2_SPTR)rewritten->str, rewritten->len, options, &problem,
                                 &offset, context);
    if (!pattern.code) {
        PCRE2_UCHAR cause[256];
        pcre2_get_error_message(problem, cause, sizeof cause);
        fail_input(error, "%s", (const char *)cause);
        return NULL;
    }
    /* If this fails, pcre2_match() interprets the pattern. */
    pcre2_jit_compile(pattern.code, PCRE2_JIT_COMPLETE);
    return g_memdup2(&pattern, sizeof pattern);
}

void pattern_free(struct pattern *pattern)
{
    if (pattern)
        pcre2_code_free(pattern->code);
    g_free(pattern);
}

static int pay_for_item(pcre2_callout_block *block, void *data)
{
    struct meter *meter = data;
    size_t position = block->current_position;
    size_t distance = MAX(position, meter->position) - MIN(position, meter->position);
    meter->position = position;
    return budget_spend(meter->budget, 1 + distance / BYTES_PER_STEP) ? 0 : PCRE2_ERROR_CALLOUT;
}

enum match pattern_search(const struct pattern *pattern, const char *text, size_t length,
                          struct budget *budget)
{
    const size_t set_up_steps = 8;
    if (!budget_spend(budget, set_up_steps + length / BYTES_PER_STEP))
        return MATCH_UNDECIDED;
    struct meter meter = {.budget = budget};
    g_autoptr(pcre2_match_data) data = pcre2_match_data_create(1, NULL);
    g_autoptr(pcre2_match_context) context = pcre2_match_context_create(NULL);
    pcre2_set_callout(context, pay_for_item, &meter);
    pcre2_set_match_limit(context, UINT32_MAX);
    pcre2_set_heap_limit(context, LIMIT_PATTERN_STACK_BYTES / KIB);
    int found = pcre2_match(pattern->code, (PCRE2_SPTR)text, length, 0, 0, data, context);
    if (found == PCRE2_ERROR_JIT_STACKLIMIT) {
        /* Mapping a stack costs more than most searches, so only those that need one get it. */
        g_autoptr(pcre2_jit_stack) stack =
            pcre2_jit_stack_create(MIB, LIMIT_PATTERN_STACK_BYTES, NULL);
        pcre2_jit_stack_assign(context, NULL, stack);
        found = pcre2_match(pattern->code, (PCRE2_SPTR)text, length, 0, 0, data, context);
    }
    if (found >= 0)
        return MATCH_YES;
    return found == PCRE2_ERROR_NOMATCH ? MATCH_NO : MATCH_UNDECIDED;
}

bool pattern_is_always_found(const struct pattern *pattern)
{
    struct budget budget = budget_for(NULL);
    return !pattern->positional && pattern_search(pattern, "", 0, &budget) == MATCH_YES;
}
