/* What the benchmark's two clients share. */
#pragma once

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The body of a reply, or NULL while some of the reply has yet to arrive. */
static inline const char *whole_body(const char *reply)
{
    const char *end_of_head = strstr(reply, "\r\n\r\n");
    if (!end_of_head)
        return NULL;
    const char *body = end_of_head + strlen("\r\n\r\n");
    const char *length = strcasestr(reply, "\r\nContent-Length:");
    if (length)
        return strlen(body) >= strtoul(strchr(length, ':') + 1, NULL, 10) ? body : NULL;
    return strstr(end_of_head, "\r\n0\r\n\r\n") ? body : NULL;
}

static inline long long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (now.tv_sec * 1000000000LL) + now.tv_nsec;
}

static inline int compare_times(const void *left, const void *right)
{
    long long difference = *(const long long *)left - *(const long long *)right;
    return (difference > 0) - (difference < 0);
}

/* The median of what `call` returns, given 1 to `calls`, over the later half of the calls. The
 * earlier half warms the server up. */
static inline long long median_ns(long long (*call)(void *, long), void *client, long calls)
{
    long long *times = calloc((size_t)calls, sizeof *times);
    if (!times)
        err(1, "cannot hold %ld timings", calls);
    for (long i = 0; i < calls; i++)
        times[i] = call(client, i + 1);

    long long *warm = times + (calls / 2);
    size_t count = (size_t)(calls - (calls / 2));
    qsort(warm, count, sizeof *warm, compare_times);
    long long median = warm[count / 2];
    free(times);
    return median;
}
