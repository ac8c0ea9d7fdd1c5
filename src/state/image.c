#include "state/image.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "state/sql.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Up to this size a copy is cheaper than page faults, and 10,000 cases need no descriptors. */
#define COPIED_BYTES (128 * KIB)

struct state_image {
    int fd; /* -1 if it is small enough to be copied */
    void *bytes;
    size_t length;
    struct digest digest; /* made on first use: only a stored run needs it */
};

struct state_image *state_image_from_bytes(const void *bytes, size_t length, GError **error)
{
    if (length > LIMIT_STATE_BYTES) {
        g_autofree char *limit = text_size(LIMIT_STATE_BYTES);
        fail_input(error, "the state is larger than the limit of %s", limit);
        return NULL;
    }
    AUTO_FD int fd = -1;
    void *copy = NULL;
    if (length <= COPIED_BYTES) {
        copy = g_memdup2(bytes, length);
    } else {
        fd = fd_from_bytes(bytes, length, error);
        if (fd < 0)
            return NULL;
        copy = mmap(NULL, length, PROT_READ, MAP_PRIVATE, fd, 0);
        if (copy == MAP_FAILED) {
            fail_errno(error, "cannot map the state");
            return NULL;
        }
    }
    struct state_image *image = g_rc_box_new0(struct state_image);
    *image = (struct state_image){.fd = g_steal_fd(&fd), .bytes = copy, .length = length};
    return image;
}

struct state_image *state_image_from_db(sqlite3 *db, GError **error)
{
    sqlite3_int64 length = 0;
    unsigned char *bytes = sqlite3_serialize(db, "main", &length, SQLITE_SERIALIZE_NOCOPY);
    if (bytes || length <= 0 || length > LIMIT_STATE_BYTES)
        return state_image_from_bytes(bytes, (size_t)MAX(length, 0), error);

    /* The copy is Paddock's own, so it does not count against what queries may use. */
    sqlite3_int64 heap_limit = sqlite3_hard_heap_limit64(0);
    bytes = sqlite3_serialize(db, "main", &length, 0);
    struct state_image *image = NULL;
    if (bytes)
        image = state_image_from_bytes(bytes, (size_t)length, error);
    else
        fail_system(error, "cannot copy the state: out of memory");
    sqlite3_free(bytes);
    sqlite3_hard_heap_limit64(heap_limit);
    return image;
}

struct state_image *state_image_ref(struct state_image *image)
{
    return g_rc_box_acquire(image);
}

static void clear_image(void *data)
{
    struct state_image *image = data;
    if (image->fd < 0)
        g_free(image->bytes);
    else
        munmap(image->bytes, image->length);
    fd_close(&image->fd);
}

void state_image_unref(struct state_image *image)
{
    if (image)
        g_rc_box_release_full(image, clear_image);
}

const void *state_image_bytes(const struct state_image *image, size_t *length)
{
    *length = image->length;
    return image->bytes;
}

const struct digest *state_image_digest(const struct state_image *image)
{
    if (!image->digest.hex[0])
        ((struct state_image *)image)->digest = digest_of(image->bytes, image->length);
    return &image->digest;
}

void *state_image_map(const struct state_image *image, size_t capacity, GError **error)
{
    const int access = PROT_READ | PROT_WRITE;
    const int flags = MAP_PRIVATE | MAP_NORESERVE;
    void *memory = mmap(NULL, capacity, access, flags | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        fail_errno(error, "cannot map the state");
        return NULL;
    }
    /* A huge page would be cleared whole for a state of a few kilobytes. */
    madvise(memory, capacity, MADV_NOHUGEPAGE);
    if (image->fd < 0 && image->length > 0)
        memcpy(memory, image->bytes, image->length);
    if (image->fd >= 0 &&
        mmap(memory, image->length, access, flags | MAP_FIXED, image->fd, 0) == MAP_FAILED) {
        fail_errno(error, "cannot map the state");
        munmap(memory, capacity);
        return NULL;
    }
    return memory;
}
