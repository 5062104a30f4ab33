#pragma once

#include "solve/drivers/weak/level.h"

namespace jetspan::detail::weak {

struct Adapted {
  Result result;
  /// That the result holds. It has no system if the solve was interrupted.
  Level level;
};

/// Refines the engine's mesh until a reference solution, which is returned, confirms the tolerance, or that
/// is out of reach. Throws Unsuitable if the operator is singular or no mesh has a solution, and Interrupted
/// if there is nothing to show.
Adapted solve_adaptively(Engine& engine, LevelSolver& solver, double tolerance, std::vector<Mode> start = {});

}  // namespace jetspan::detail::weak
