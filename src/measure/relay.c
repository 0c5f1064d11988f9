#include "measure/relay.h"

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

pace_status pace_relay_open(pace_relay *relay, int *inlet, int destination, bool terminal,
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
    *relay = (pace_relay){.source = ends[0],
                          .destination = destination,
                          .to_file = fstat(destination, &found) == 0 && !isatty(destination) &&
                                     !S_ISFIFO(found.st_mode) && !S_ISSOCK(found.st_mode),
                          .queue = queue};
    *inlet = ends[1];
    fcntl(relay->source, F_SETFL, O_NONBLOCK);
    /* Progress bars draw nothing on a terminal without a size. */
    ioctl(relay->source, TIOCSWINSZ, &(struct winsize){.ws_row = 50, .ws_col = 200});
    pace_relay_copy_size(relay);
    return PACE_OK;
}

void pace_relay_end(pace_relay *relay) {
    if (relay->source >= 0)
        close(relay->source);
    relay->source = -1;
}

void pace_relay_close(pace_relay *relay) {
    if (relay->queue)
        pace_relay_end(relay);
    free(relay->queue);
    relay->queue = NULL;
}

void pace_relay_copy_size(const pace_relay *relay) {
    struct winsize size;
    if (!relay->to_file && ioctl(relay->destination, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
        ioctl(relay->source, TIOCSWINSZ, &size);
}

bool pace_relay_is_full(const pace_relay *relay) {
    return relay->end - relay->start > QUEUE_BYTES / 2;
}

pace_cell pace_relay_read(pace_relay *relay) {
    if (relay->source < 0 || pace_relay_is_full(relay))
        return (pace_cell){0};
    if (pace_relay_is_empty(relay) || relay->end + LONGEST_READ > QUEUE_BYTES) {
        memmove(relay->queue, relay->queue + relay->start, relay->end - relay->start);
        relay->end -= relay->start;
        relay->start = 0;
    }
    char *room = relay->queue + relay->end;
    ssize_t length = 0, size = 1;
    while (length < LONGEST_READ &&
           (size = read(relay->source, room + length, LONGEST_READ - length)) > 0)
        length += size;
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) /* a terminal's end is EIO */
        pace_relay_end(relay);
    if (relay->destination >= 0)
        relay->end += length;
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

/* O_NONBLOCK would reach all who share the destination, so it is asked for room before each piece,
 * and a piece is no longer than a pipe with room takes. */
void pace_relay_write(pace_relay *relay) {
    while (!pace_relay_is_empty(relay)) {
        const char *bytes = relay->queue + relay->start;
        const int64_t size = relay->end - relay->start;
        if (!relay->to_file && poll(&(struct pollfd){relay->destination, POLLOUT}, 1, 0) <= 0)
            return;
        const ssize_t written =
            relay->to_file ? write(relay->destination, bytes, size)
                           : write_quietly(relay->destination, bytes, pace_min(size, PIPE_BUF));
        if (written < 0 && (errno == EAGAIN || errno == EINTR))
            return;
        if (written < 0) {
            relay->failure = errno;
            relay->destination = -1;
        }
        relay->start += written < 0 ? size : written;
    }
}
