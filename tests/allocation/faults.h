/* An allocator that fails once. The linker sends the library's requests for memory here, and
 * jansson is told to send its own. */
#ifndef PACE_TESTS_ALLOCATION_FAULTS_H
#define PACE_TESTS_ALLOCATION_FAULTS_H

#include <stdbool.h>
#include <stdint.h>

enum { NO_FAULT = -1, STACK_DEPTH = 24, MAX_REQUESTS = 1 << 18 };

typedef struct fault_report {
    int64_t requests;
    int64_t leaked_blocks, leaked_mappings; /* the second in bytes */
    void *stack[STACK_DEPTH];               /* of the request that failed */
    int depth;                              /* 0 until one has */
} fault_report;

/* From now on request number `doomed` fails. `sites` is NULL, or has room for MOST_REQUESTS and
 * gets a hash of the three innermost calls of ours that led to each. */
void faults_begin(fault_report *report, int64_t doomed, uint64_t *sites);
void faults_end(void);

#endif
