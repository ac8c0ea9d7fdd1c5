/* The namespaces are the wall. The filter keeps a program from making new ones, and from the parts
 * of the kernel that they do not cover or that ordinary programs have no use for. */
#include "sandbox/filter.h"

#include "base/file.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* The last call of Linux 6.1, on every architecture. Later ones are unknown here and so are absent,
 * which every program that runs on 6.1 copes with. The x32 calls lie above it too. */
#define LAST_KNOWN_CALL 450

/* The kernel ignores the upper half of an `int` argument. */
#define IS_INT(argument, value) SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, UINT32_MAX, value)

static const int forbidden[] = {
    SCMP_SYS(mount),
    SCMP_SYS(umount2),
    SCMP_SYS(pivot_root),
    SCMP_SYS(chroot),
    SCMP_SYS(open_tree),
    SCMP_SYS(move_mount),
    SCMP_SYS(fsopen),
    SCMP_SYS(fsconfig),
    SCMP_SYS(fsmount),
    SCMP_SYS(fspick),
    SCMP_SYS(mount_setattr),
    SCMP_SYS(setns),
    SCMP_SYS(open_by_handle_at),
    SCMP_SYS(bpf),
    SCMP_SYS(perf_event_open),
    SCMP_SYS(userfaultfd),
    SCMP_SYS(keyctl),
    SCMP_SYS(add_key),
    SCMP_SYS(request_key),
    SCMP_SYS(syslog),
    SCMP_SYS(fanotify_init),
    SCMP_SYS(quotactl),
    SCMP_SYS(quotactl_fd),
    SCMP_SYS(init_module),
    SCMP_SYS(finit_module),
    SCMP_SYS(delete_module),
    SCMP_SYS(kexec_load),
    SCMP_SYS(kexec_file_load),
    SCMP_SYS(modify_ldt),
};

/* Programs fall back from these. A filter cannot read clone3's flags. */
static const int absent[] = {
    SCMP_SYS(clone3),         SCMP_SYS(io_uring_setup),
    SCMP_SYS(io_uring_enter), SCMP_SYS(io_uring_register),
    SCMP_SYS(memfd_secret),
};

struct rules {
    scmp_filter_ctx context;
    int failure;
};

static void refuse(struct rules *rules, int call, unsigned answer, unsigned count,
                   const struct scmp_arg_cmp *conditions)
{
    int result =
        seccomp_rule_add_array(rules->context, SCMP_ACT_ERRNO(answer), call, count, conditions);
    if (result < 0)
        rules->failure = -result;
}

static void refuse_if(struct rules *rules, int call, unsigned answer, struct scmp_arg_cmp condition)
{
    refuse(rules, call, answer, 1, &condition);
}

/* Leaves Unix sockets, TCP, UDP, ping, and the netlink family that lists addresses. */
static void refuse_odd_sockets(struct rules *rules)
{
    int call = SCMP_SYS(socket);
    refuse_if(rules, call, EAFNOSUPPORT, SCMP_A0(SCMP_CMP_GT, AF_NETLINK));
    for (unsigned family = AF_INET + 1; family < AF_NETLINK; family++)
        if (family != AF_INET6)
            refuse_if(rules, call, EAFNOSUPPORT, IS_INT(0, family));
    struct scmp_arg_cmp other_netlink[] = {IS_INT(0, AF_NETLINK),
                                           SCMP_A2(SCMP_CMP_NE, NETLINK_ROUTE)};
    refuse(rules, call, EPROTONOSUPPORT, 2, other_netlink);
    refuse_if(rules, call, EPROTONOSUPPORT, SCMP_A2(SCMP_CMP_GT, IPPROTO_ICMPV6));
    refuse_if(rules, call, ESOCKTNOSUPPORT, SCMP_A1(SCMP_CMP_MASKED_EQ, 0xf, SOCK_DCCP));
    refuse_if(rules, SCMP_SYS(socketpair), EAFNOSUPPORT, SCMP_A0(SCMP_CMP_NE, AF_UNIX));
}

static void add_rules(struct rules *rules, const struct plan *plan)
{
    for (size_t i = 0; i < G_N_ELEMENTS(forbidden); i++)
        refuse(rules, forbidden[i], EPERM, 0, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(absent); i++)
        refuse(rules, absent[i], ENOSYS, 0, NULL);
    /* Every other kind of namespace needs a capability, which only a user namespace would give. */
    struct scmp_arg_cmp new_user = SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER);
    refuse_if(rules, SCMP_SYS(clone), EPERM, new_user);
    refuse_if(rules, SCMP_SYS(unshare), EPERM, new_user);
    refuse_if(rules, SCMP_SYS(ioctl), EPERM, IS_INT(1, TIOCSTI));
    refuse_if(rules, SCMP_SYS(ioctl), EPERM, IS_INT(1, TIOCLINUX));
    /* The init has the same user, which is all that the kernel asks for here. */
    refuse_if(rules, SCMP_SYS(prlimit64), EPERM, IS_INT(0, 1));
    refuse_odd_sockets(rules);
    if (!plan->cpu_cgroup)
        refuse(rules, SCMP_SYS(sched_setaffinity), EPERM, 0, NULL);
    /* It could take a whole disk between two measurements. The C library falls back to writing. */
    if (plan->changes_on_disk)
        refuse(rules, SCMP_SYS(fallocate), EOPNOTSUPP, 0, NULL);
}

int filter_compile(const struct plan *plan, GError **error)
{
    /* libseccomp has no rule for a range of calls, so this goes in front of its program. */
    static const struct sock_filter later_calls[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, LAST_KNOWN_CALL, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
    };
    AUTO_FD int fd = fd_from_bytes(later_calls, sizeof later_calls, error);
    if (fd < 0)
        return -1;
    struct rules rules = {seccomp_init(SCMP_ACT_ALLOW), 0};
    if (!rules.context || lseek(fd, 0, SEEK_END) < 0) {
        fail_system(error, "cannot compile the system call filter");
        return -1;
    }
    rules.failure =
        -seccomp_attr_set(rules.context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
    /* The kernel runs a new filter on every call number, so a tree installs faster than a list. */
    seccomp_attr_set(rules.context, SCMP_FLTATR_CTL_OPTIMIZE, 2);
    add_rules(&rules, plan);
    int failure = rules.failure ? rules.failure : -seccomp_export_bpf(rules.context, fd);
    seccomp_release(rules.context);
    if (failure) {
        fail_system(error, "cannot compile the system call filter: %s", g_strerror(failure));
        return -1;
    }
    return g_steal_fd(&fd);
}
