#include "measure/stdin.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* How long a writer that has begun, such as echo or cat, gets to finish. */
enum { WRITER_MILLISECONDS = 200 };

static int bytes_waiting(int file) {
    int count = 0;
    return ioctl(file, FIONREAD, &count) == 0 ? count : 0;
}

static pace_status cannot_repeat(int failure, pace_error *error) {
    return PACE_FAIL(error, PACE_ERROR_SYSTEM,
                     "cannot give each run the same standard input: %s; redirect it within the "
                     "command, as in sh -c 'COMMAND <FILE'",
                     strerror(failure));
}

static pace_status refuse_pipes_in(const char *word, pace_error *error) {
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < PACE_COUNT(folders); i++) {
        for (const char *at = word; (at = strstr(at, folders[i]));) {
            const long file = strtol(at += strlen(folders[i]), NULL, 10);
            struct stat found;
            if (file > STDERR_FILENO && file < INT_MAX && fstat((int)file, &found) == 0 &&
                S_ISFIFO(found.st_mode) && (fcntl((int)file, F_GETFL) & O_ACCMODE) == O_RDONLY)
                return PACE_FAIL(error, PACE_ERROR_USAGE,
                                 "%s%ld is a pipe, which only one of the runs could read; save it "
                                 "to a file, or measure bash -c 'COMMAND <(...)'",
                                 folders[i], file);
        }
    }
    return PACE_OK;
}

pace_status pace_stdin_refuse_pipes(const char *const *words, pace_error *error) {
    for (; words && *words; words++)
        PACE_TRY(refuse_pipes_in(*words, error));
    return PACE_OK;
}

static bool writer_has_finished(void) {
    struct pollfd input = {STDIN_FILENO};
    return poll(&input, 1, bytes_waiting(STDIN_FILENO) > 0 ? WRITER_MILLISECONDS : 0) > 0 &&
           input.revents & POLLHUP;
}

pace_status pace_stdin_prepare(pace_stdin *input, bool concurrent, pace_error *error) {
    struct stat found;
    if (fstat(STDIN_FILENO, &found) != 0)
        return PACE_OK;
    if (S_ISREG(found.st_mode) || S_ISBLK(found.st_mode)) {
        *input = (pace_stdin){PACE_STDIN_FILE, lseek(STDIN_FILENO, 0, SEEK_CUR), concurrent};
    } else if (S_ISFIFO(found.st_mode) && writer_has_finished()) {
        input->kind = PACE_STDIN_COPIED;
    } else if (S_ISFIFO(found.st_mode) || S_ISSOCK(found.st_mode)) {
        if (pipe2(input->ends, O_CLOEXEC) != 0)
            return cannot_repeat(errno, error);
        input->kind = PACE_STDIN_GUARDED;
    }
    return pace_stdin_check(input, error);
}

void pace_stdin_release(pace_stdin *input) {
    for (int i = 0; i < 2 && input->kind == PACE_STDIN_GUARDED; i++)
        if (input->ends[i] >= 0)
            close(input->ends[i]);
    input->kind = PACE_STDIN_SHARED;
}

/* Without /proc or the right to open the file, runs that take turns can still share its offset. */
static pace_status reopen_file(int *file, const pace_stdin *input, pace_error *error) {
    *file = open("/proc/self/fd/0", O_RDONLY | O_CLOEXEC);
    if (*file < 0 && input->concurrent)
        return cannot_repeat(errno, error);
    lseek(*file < 0 ? STDIN_FILENO : *file, input->start, SEEK_SET);
    return PACE_OK;
}

static pace_status copy_pipe(int *file, pace_error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return cannot_repeat(errno, error);
    *file = ends[0];
    fcntl(ends[1], F_SETPIPE_SZ, fcntl(STDIN_FILENO, F_GETPIPE_SZ));
    const int size = bytes_waiting(STDIN_FILENO);
    const ssize_t copied = size > 0 ? tee(STDIN_FILENO, ends[1], size, SPLICE_F_NONBLOCK) : 0;
    const int failure = copied < 0 ? errno : ENOBUFS;
    close(ends[1]);
    return copied == size ? PACE_OK : cannot_repeat(failure, error);
}

pace_status pace_stdin_open(int *file, const pace_stdin *input, pace_error *error) {
    *file = -1;
    if (input->kind == PACE_STDIN_FILE)
        return reopen_file(file, input, error);
    if (input->kind == PACE_STDIN_COPIED)
        return copy_pipe(file, error);
    if (input->kind == PACE_STDIN_GUARDED &&
        (*file = fcntl(input->ends[0], F_DUPFD_CLOEXEC, 0)) < 0)
        return cannot_repeat(errno, error);
    return PACE_OK;
}

/* Copies without consuming. Returns 1, or 0 at the end of the input, or -1 on an error. */
static ssize_t copy_first_byte(int destination) {
    char byte = 0;
    const ssize_t count = recv(STDIN_FILENO, &byte, 1, MSG_PEEK | MSG_DONTWAIT);
    if (count < 0 && errno == ENOTSOCK)
        return tee(STDIN_FILENO, destination, 1, SPLICE_F_NONBLOCK);
    return count > 0 ? write(destination, &byte, 1) : count;
}

pace_status pace_stdin_check(pace_stdin *input, pace_error *error) {
    if (pace_stdin_is_awaited(input) && poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0) > 0) {
        const ssize_t count = copy_first_byte(input->ends[1]);
        if (count < 0 && errno != EAGAIN && errno != EINTR && bytes_waiting(STDIN_FILENO) > 0)
            return cannot_repeat(errno, error);
        input->offered = count > 0;
        if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) {
            close(input->ends[1]);
            input->ends[1] = -1;
        }
    }
    if (input->offered && bytes_waiting(input->ends[0]) == 0)
        return PACE_FAIL(error, PACE_ERROR_USAGE,
                         "the command reads its standard input, a pipe that only one of the runs "
                         "could read; save it to a file and add <FILE, or measure sh -c "
                         "'PRODUCER | COMMAND'; if it needs no input, add </dev/null");
    return PACE_OK;
}
