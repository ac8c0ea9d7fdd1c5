#include "guest/channel.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union rights {
    char bytes[CMSG_SPACE(CHANNEL_MAX_FDS * sizeof(int))];
    struct cmsghdr head;
};

bool channel_send(int channel, const void *message, size_t size, const int *fds, size_t count)
{
    size_t present = 0;
    while (present < count && fds[present] >= 0)
        present++;
    union rights rights = {0};
    struct iovec body = {(void *)message, size};
    struct msghdr packet = {.msg_iov = &body, .msg_iovlen = 1};
    if (present > 0) {
        rights.head.cmsg_level = SOL_SOCKET;
        rights.head.cmsg_type = SCM_RIGHTS;
        rights.head.cmsg_len = CMSG_LEN(present * sizeof(int));
        memcpy(rights.bytes + CMSG_LEN(0), fds, present * sizeof(int));
        packet.msg_control = &rights;
        packet.msg_controllen = CMSG_SPACE(present * sizeof(int));
    }
    /* A user may have only so many descriptors in flight, which many jobs starting at once exceed.
     */
    for (int tries = 0;; tries++) {
        if (TEMP_FAILURE_RETRY(sendmsg(channel, &packet, MSG_NOSIGNAL)) >= 0)
            return true;
        if (errno != ETOOMANYREFS || tries == 1000)
            return false;
        poll(NULL, 0, 10);
    }
}

ssize_t channel_receive(int channel, void *message, size_t size, int *fds, size_t count)
{
    union rights rights = {0};
    struct iovec body = {message, size};
    struct msghdr packet = {.msg_iov = &body,
                            .msg_iovlen = 1,
                            .msg_control = &rights,
                            .msg_controllen = CMSG_LEN(count * sizeof(int))};
    for (size_t i = 0; i < count; i++)
        fds[i] = -1;
    /* ECONNRESET only says that the peer left a message unread; what it sent is still there. */
    ssize_t length = 0;
    do
        length = recvmsg(channel, &packet, MSG_CMSG_CLOEXEC);
    while (length < 0 && (errno == EINTR || errno == ECONNRESET));
    if (length >= 0 && rights.head.cmsg_len > CMSG_LEN(0))
        memcpy(fds, rights.bytes + CMSG_LEN(0), rights.head.cmsg_len - CMSG_LEN(0));
    return length;
}
