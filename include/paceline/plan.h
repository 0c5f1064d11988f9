#ifndef PACELINE_PLAN_H
#define PACELINE_PLAN_H

#include <paceline/status.h>

#endif
