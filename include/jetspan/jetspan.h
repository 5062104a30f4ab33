#pragma once

// All that a program needs to state a problem, solve it and use the solution.

#include "jetspan/errors.h"
#include "jetspan/expression.h"
#include "jetspan/files.h"
#include "jetspan/options.h"
#include "jetspan/problem.h"
#include "jetspan/ranks.h"
#include "jetspan/shape.h"
#include "jetspan/solution.h"
#include "jetspan/summary.h"
