#include "measure/tee.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

enum { QUEUE_BYTES = 1 << 20, LONGEST_READ = 1 << 16 };

static bool open_terminal(int ends[2]) {
    char name[64];
    struct termios modes;
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[0] < 0)
        return false;
    const bool named =
        grantpt(ends[0]) == 0 && unlockpt(ends[0]) == 0 && !ptsname_r(ends[0], name, sizeof name);
    ends[1] = named ? open(name, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
    if (ends[1] >= 0 && tcgetattr(ends[1], &modes) == 0) {
        modes.c_oflag &= ~OPOST; /* or each \n would come out as \r\n */
        if (tcsetattr(ends[1], TCSANOW, &modes) == 0)
            return true;
    }
    close(ends[0]);
    if (ends[1] >= 0)
        close(ends[1]);
    return false;
}

pace_status pace_tee_open(pace_tee *tee, int *inlet, int destination, bool terminal,
                          pace_error *error) {
    int ends[2];
    char *queue = malloc(QUEUE_BYTES);
    if (!queue)
        return PACE_OUT_OF_MEMORY(error);
    if (!(terminal && open_terminal(ends)) && pipe2(ends, O_CLOEXEC) != 0) {
        free(queue);
        return PACE_FAIL(error, PACE_ERROR_SYSTEM, "cannot make a pipe for the command: %s",
                         strerror(errno));
    }
    struct stat found;
    *tee = (pace_tee){.source = ends[0],
                      .destination = destination,
                      .to_file = fstat(destination, &found) == 0 && !isatty(destination) &&
                                 !S_ISFIFO(found.st_mode) && !S_ISSOCK(found.st_mode),
                      .queue = queue};
    *inlet = ends[1];
    fcntl(tee->source, F_SETFL, O_NONBLOCK);
    /* Progress bars draw nothing on a terminal without a size. */
    ioctl(tee->source, TIOCSWINSZ, &(struct winsize){.ws_row = 50, .ws_col = 200});
    pace_tee_copy_size(tee);
    return PACE_OK;
}

void pace_tee_end(pace_tee *tee) {
    if (tee->source >= 0)
        close(tee->source);
    tee->source = -1;
}

void pace_tee_close(pace_tee *tee) {
    if (tee->queue)
        pace_tee_end(tee);
    free(tee->queue);
    tee->queue = NULL;
}

void pace_tee_copy_size(const pace_tee *tee) {
    struct winsize size;
    if (!tee->to_file && ioctl(tee->destination, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
        ioctl(tee->source, TIOCSWINSZ, &size);
}

bool pace_tee_is_full(const pace_tee *tee) {
    return tee->end - tee->start > QUEUE_BYTES / 2;
}

pace_cell pace_tee_read(pace_tee *tee) {
    if (tee->source < 0 || pace_tee_is_full(tee))
        return (pace_cell){0};
    if (pace_tee_is_empty(tee) || tee->end + LONGEST_READ > QUEUE_BYTES) {
        memmove(tee->queue, tee->queue + tee->start, tee->end - tee->start);
        tee->end -= tee->start;
        tee->start = 0;
    }
    char *room = tee->queue + tee->end;
    ssize_t length = 0, size = 1;
    while (length < LONGEST_READ &&
           (size = read(tee->source, room + length, LONGEST_READ - length)) > 0)
        length += size;
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) /* a terminal's end is EIO */
        pace_tee_end(tee);
    if (tee->destination >= 0)
        tee->end += length;
    return (pace_cell){room, length};
}

/* A closed pipe gives EPIPE, without the signal that would end the calling program. */
static ssize_t write_quietly(int file, const char *bytes, size_t size) {
    sigset_t broken, before;
    sigemptyset(&broken);
    sigaddset(&broken, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken, &before);
    const ssize_t written = write(file, bytes, size);
    const int failure = errno;
    if (written < 0 && failure == EPIPE)
        sigtimedwait(&broken, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = failure;
    return written;
}

/* O_NONBLOCK would affect every process that shares the destination. So this polls before each
 * write, and writes at most PIPE_BUF bytes, which a writable pipe takes without blocking. */
void pace_tee_write(pace_tee *tee) {
    while (!pace_tee_is_empty(tee)) {
        const char *bytes = tee->queue + tee->start;
        const int64_t size = tee->end - tee->start;
        if (!tee->to_file && poll(&(struct pollfd){tee->destination, POLLOUT}, 1, 0) <= 0)
            return;
        const ssize_t written =
            tee->to_file ? write(tee->destination, bytes, size)
                         : write_quietly(tee->destination, bytes, pace_min(size, PIPE_BUF));
        if (written < 0 && (errno == EAGAIN || errno == EINTR))
            return;
        if (written < 0) {
            tee->failure = errno;
            tee->destination = -1;
        }
        tee->start += written < 0 ? size : written;
    }
}
