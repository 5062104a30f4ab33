#include "solve/discrete/least_squares/free_waves.h"

#include <algorithm>

#include "solve/forms/policy.h"

namespace jetspan::detail::least_squares {
namespace {

struct Sample {
  FrozenOperator frozen;
  double share = 0;
};

/// At a few points from all over. Those that are alike are one.
std::vector<Sample> samples_of(const Symbol& symbol, const Points& points) {
  std::vector<Sample> samples;
  double total = 0;
  for (const double place : {0.06, 0.27, 0.44, 0.59, 0.78, 0.93}) {
    const auto i = static_cast<Index>(place * static_cast<double>(points.size()));
    FrozenOperator frozen = symbol.frozen(i);
    if (samples.empty() || samples.back().frozen.terms != frozen.terms)
      samples.push_back({std::move(frozen)});
    samples.back().share += points.weights[i];
    total += points.weights[i];
  }
  for (Sample& sample : samples) sample.share /= total;
  return samples;
}

bool is_short(double wavenumber, const Cell& cell, int axis, double share) {
  return wavenumber * cell.box.width(axis) / 2 > share * cell.degrees[axis];
}

}  // namespace

FreeWaves::FreeWaves(const Subproblem& subproblem, const Cell& cell, const Block& equations,
                     const Matrix& partials)
    : wavenumbers(cell.box.dimension()), is_unbounded(subproblem.marches) {
  if (equations.points.empty()) return;
  const Model& model = subproblem.operators->model;
  const Box& bounds = model.domain.bounds();
  const int time = model.time_axis.value_or(0);
  for (const auto& [frozen, share] : samples_of(equations.symbol(partials), equations.points)) {
    if (!subproblem.marches) {
      for (int axis = 0; axis < bounds.dimension(); ++axis)
        wavenumbers[axis] += share * free_solutions(frozen, axis, bounds.width(axis)).wavenumber;
      continue;
    }
    const Disturbances found = disturbances(frozen, bounds, time, subproblem.backward ? -1 : 1);
    for (int axis = 0; axis < bounds.dimension(); ++axis)
      wavenumbers[axis] += share * found.wavenumbers[axis];
    growth += share * found.growth;
    is_unbounded = is_unbounded && found.is_unbounded;
    // A residual of that frequency adds to the amplitude in every radian, until it is damped or time ends.
    for (const std::complex<double> exponent : found.longest)
      if (const double frequency = std::abs(exponent.imag());
          is_short(frequency, cell, time, policy.indicators.resolved_waves))
        resonance = std::max(resonance, frequency / (1 / bounds.width(time) + std::abs(exponent.real())) / 2);
  }
}

std::vector<int> FreeWaves::short_axes(const Cell& cell, double share) const {
  std::vector<int> axes;
  for (int axis = 0; axis < std::ssize(wavenumbers); ++axis)
    if (is_short(wavenumbers[axis], cell, axis, share)) axes.push_back(axis);
  return axes;
}

}  // namespace jetspan::detail::least_squares
