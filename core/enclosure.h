#pragma once

// Interval arithmetic: ranges that hold every value of a formula over a box. Rounding is not directed, so an
// end may be off by an ulp.

#include <limits>

#include "core/formula.h"
#include "core/points.h"

namespace jetspan::detail {

constexpr Interval whole_line{-std::numeric_limits<double>::infinity(),
                              std::numeric_limits<double>::infinity()};

/// Of an operation that is no leaf. Arguments outside its domain are left out.
Interval enclose(Op op, Interval a, Interval b = {}, Interval c = {});

/// The range of every step of `formula` over a box. Normals lie in [-1, 1], and unknowns, parameters and
/// callbacks anywhere.
void enclose(const Formula& formula, std::span<const double> lo, std::span<const double> hi,
             std::vector<Interval>& ranges);

/// As `enclose`, with the parameters at their values. Sums and products also keep their linear part in the
/// coordinates (affine arithmetic), so that the range of x^2 - 2*x + 1 near 1 is almost that of (x - 1)^2.
void enclose_closely(const Formula& formula, const Box& box, std::span<const double> parameters,
                     std::vector<Interval>& ranges);

}  // namespace jetspan::detail
