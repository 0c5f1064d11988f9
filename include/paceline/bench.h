#ifndef PACELINE_BENCH_H
#define PACELINE_BENCH_H

#include <paceline/status.h>

#endif
