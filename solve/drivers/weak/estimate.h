#pragma once

#include "solve/adapt/weak/indicators.h"
#include "solve/drivers/weak/level.h"

namespace jetspan::detail::weak {

/// The reference solution's error over its distance from the answer, if it keeps the share q of the answer's.
/// Local errors are orthogonal to what the reference adds, and pollution is parallel to it.
double safety_for(const Indicators& reference, double answer_total);

/// The total that a reference's indicators must fall to for its estimate to be `error`, if the answer's are
/// its true error.
double reference_target(const Indicators& answer, double error);

/// The reference solution, which is the solver's last, with `safety` times its distance from the answers as
/// its errors.
Result compare(const Engine& engine, const LevelSolver& solver, std::span<const Mode> answers,
               const Level& reference, double safety, double tolerance);

}  // namespace jetspan::detail::weak
