/* The child shares the launcher's memory until it executes, so that starting it costs the same
 * however large the run's scenarios are. All the slow work comes after, in the init. */
#include "sandbox/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The sanitizer does not know the child's stack. */
#define UNSANITIZED __attribute__((no_sanitize("address")))

struct birth {
    const int *fds;
    char *argv[3];
    int failure;
};

/* What the init and its overlay need, all of it only within the new user namespace. */
static const int capabilities[] = {
    CAP_CHOWN,     CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH, CAP_FOWNER,    CAP_FSETID,  CAP_SETPCAP,
    CAP_NET_ADMIN, CAP_SYS_CHROOT,   CAP_SYS_PTRACE,      CAP_SYS_ADMIN, CAP_NET_RAW,
};

UNSANITIZED static bool keep_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++)
        sets[0].permitted |= CAP_TO_MASK(capabilities[i]);
    sets[0].effective = sets[0].inheritable = sets[0].permitted;
    bool kept = syscall(SYS_capset, &header, sets) == 0;
    for (size_t i = 0; kept && i < G_N_ELEMENTS(capabilities); i++)
        kept = prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capabilities[i], 0, 0) == 0;
    return kept;
}

/* They first move out of the way, since one may sit where another belongs. */
UNSANITIZED static bool place_fds(const int *fds)
{
    int moved[INIT_FD_COUNT];
    for (int i = 0; i < INIT_FD_COUNT; i++) {
        moved[i] = fds[i] < 0 ? -1 : fcntl(fds[i], F_DUPFD_CLOEXEC, FIRST_INIT_FD + INIT_FD_COUNT);
        if (fds[i] >= 0 && moved[i] < 0)
            return false;
    }
    if (close_range(FIRST_INIT_FD, ~0U, CLOSE_RANGE_CLOEXEC) < 0)
        return false;
    for (int i = 0; i < INIT_FD_COUNT; i++)
        if (moved[i] >= 0 && dup2(moved[i], FIRST_INIT_FD + i) < 0)
            return false;
    return true;
}

UNSANITIZED static int become_init(void *context)
{
    struct birth *birth = context;
    if (keep_capabilities() && place_fds(birth->fds))
        execve(STAGE_INIT, birth->argv, birth->argv + 2);
    birth->failure = errno;
    return 1;
}

pid_t spawn_init(const int fds[INIT_FD_COUNT], const char *serial, GError **error)
{
    _Alignas(16) char stack[64 * KIB];
    struct birth birth = {fds, {(char *)"init", (char *)serial, NULL}, 0};
    pid_t child = clone(become_init, stack + sizeof stack,
                        CLONE_VM | CLONE_VFORK | CLONE_NEWUSER | CLONE_NEWPID | SIGCHLD, &birth);
    if (child < 0) {
        fail_errno(error, "cannot make user and pid namespaces");
    } else if (birth.failure) {
        fail_system(error, "cannot start the sandbox's init: %s", g_strerror(birth.failure));
        return -1;
    }
    return child;
}
