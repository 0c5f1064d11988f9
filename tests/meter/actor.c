/* A command for the tests to measure. Each word is a step, and most are followed by a number:
 *
 *   take MIB   touch so much memory        drop, rewrite   the latest of that
 *   fork N     N copies go on from here    leave     leave the session as a daemon
 *   burn MS    use so much processor time  rest MS   sleep
 *   say TEXT   print a line through stdio  hang      sleep for a minute
 *   note FILE  write its id to the file    await FILE   sleep until that exists
 *   tally FILE add a byte to the file for each SIGINT, SIGTERM and SIGUSR1 from here on
 *
 * At the end it waits for its copies. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int tally_file;
static char *block;
static size_t block_size;

static void tally(int number) {
    if (write(tally_file, number == SIGINT ? "I" : number == SIGTERM ? "T" : "U", 1) != 1)
        _exit(1);
}

static void rest(long milliseconds) {
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0)
        ;
}

static void note(const char *path) {
    char staged[256];
    snprintf(staged, sizeof staged, "%s.new", path);
    FILE *file = fopen(staged, "w");
    if (!file || fprintf(file, "%d\n", (int)getpid()) < 0 || fclose(file) || rename(staged, path))
        exit(1);
}

static void take_step(const char *step, const char *text) {
    const long number = strtol(text, NULL, 10);
    if (strcmp(step, "take") == 0) {
        block_size = (size_t)number << 20;
        block = mmap(NULL, block_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        memset(block, 1, block_size);
    } else if (strcmp(step, "fork") == 0) {
        for (long i = 0; i < number && fork() != 0;)
            i++;
    } else if (strcmp(step, "burn") == 0) {
        for (const clock_t end = clock() + number * (CLOCKS_PER_SEC / 1000); clock() < end;)
            ;
    } else if (strcmp(step, "rest") == 0) {
        rest(number);
    } else if (strcmp(step, "say") == 0) {
        puts(text);
    } else if (strcmp(step, "note") == 0) {
        note(text);
    } else if (strcmp(step, "await") == 0) {
        for (int i = 0; i < 12000 && access(text, F_OK) != 0; i++)
            rest(5);
    } else if (strcmp(step, "tally") == 0) {
        const struct sigaction action = {.sa_handler = tally};
        tally_file = open(text, O_WRONLY | O_CREAT | O_APPEND, 0666);
        sigaction(SIGINT, &action, NULL);
        sigaction(SIGTERM, &action, NULL);
        sigaction(SIGUSR1, &action, NULL);
    } else {
        exit(2);
    }
}

int main(int count, char **words) {
    for (int i = 1; i < count; i++) {
        if (strcmp(words[i], "drop") == 0) {
            munmap(block, block_size);
        } else if (strcmp(words[i], "rewrite") == 0) {
            memset(block, 2, block_size);
        } else if (strcmp(words[i], "hang") == 0) {
            rest(60000);
        } else if (strcmp(words[i], "leave") == 0) {
            if (daemon(1, 1) != 0)
                return 1;
        } else {
            take_step(words[i], i + 1 < count ? words[i + 1] : "");
            i++;
        }
    }
    while (wait(NULL) > 0)
        ;
    return 0;
}
