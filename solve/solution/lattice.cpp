// Dick, Kuo and Sloan, Acta Numerica 22, 2013, describe the rules and their construction.

#include "solve/solution/lattice.h"

#include <array>
#include <cmath>

#include "core/parallel.h"
#include "core/random.h"
#include "solve/solution/moments.h"

namespace jetspan::detail {
namespace {

/// Primes, so that every step reaches each point.
constexpr std::array<Index, 4> sizes{2039, 16381, 65521, 262139};
/// Of all points of one rule's shifts, times their coordinates.
constexpr double most_work = 6e7;
constexpr int shifts = 16, candidates = 24;
constexpr double standard_errors = 5;
constexpr Index chunk = 2048;

/// Point i of a lattice is i times its steps, modulo its size. Each step in turn is the best of some
/// candidates for smooth periodic functions in which few coordinates act together.
std::vector<Index> steps_for(Index size, int dimension, Random& random) {
  std::vector<double> kernel(size), products(size, 1);
  for (Index i = 0; i < size; ++i) {
    const double x = static_cast<double>(i) / static_cast<double>(size);
    kernel[i] = 1 + (1 - 30 * x * x * (1 - x) * (1 - x)) / dimension;
  }
  const auto for_points = [size](Index step, const auto& use) {
    for (Index i = 0, place = 0; i < size; ++i, place += place + step < size ? step : step - size)
      use(i, place);
  };
  std::vector<Index> steps;
  while (std::ssize(steps) < dimension) {
    std::pair<double, Index> best{INFINITY, 1};
    for (int k = 0; k < candidates; ++k) {
      const Index step = 1 + random.below(static_cast<int>(size) - 1);
      double error = 0;
      for_points(step, [&](Index i, Index place) { error += products[i] * kernel[place] - 1; });
      best = std::min(best, {error, step});
    }
    for_points(best.second, [&](Index i, Index place) { products[i] *= kernel[place]; });
    steps.push_back(best.second);
  }
  return steps;
}

/// By one shifted lattice, without an error. Folding it at the middle of each axis makes the integrand
/// periodic.
Mean shifted_mean(const Domain& domain, const Field& field, const Tape& integrand, Index size,
                  std::span<const Index> steps, Random random) {
  const Box& bounds = domain.bounds();
  std::vector<double> shift(steps.size()), point(steps.size());
  for (double& share : shift) share = random.uniform();
  double sum = 0, absolute = 0, count = 0;
  for (Index first = 0; first < size; first += chunk) {
    Points points{domain.dimension()};
    for (Index i = first; i < std::min(size, first + chunk); ++i) {
      for (int axis = 0; axis < points.dimension; ++axis) {
        const double x =
            static_cast<double>(i * steps[axis] % size) / static_cast<double>(size) + shift[axis];
        point[axis] = bounds.lo[axis] + bounds.width(axis) * std::abs(2 * (x < 1 ? x : x - 1) - 1);
      }
      if (domain.contains(point)) points.push_back(point);
    }
    if (points.empty()) continue;
    const Matrix jets =
        integrand.slots().empty() ? Matrix(0, points.size()) : field.evaluate(points, integrand.slots());
    const Matrix values = integrand.run(points, jets, {}).values;
    for (const double value : values.values()) sum += value, absolute += std::abs(value), ++count;
  }
  return {.value = sum / count, .size = absolute / count};
}

}  // namespace

Mean mean_on_lattices(const Domain& domain, const Field& field, const Tape& integrand, double aim,
                      int threads) {
  Random random(1);
  Mean mean;
  for (const Index size : sizes) {
    if (static_cast<double>(size * shifts * domain.dimension()) > most_work) break;
    const std::vector<Index> steps = steps_for(size, domain.dimension(), random);
    std::array<double, shifts> values{}, absolutes{};
    parallel_for(shifts, threads, [&](Index k) {
      const Mean own = shifted_mean(domain, field, integrand, size, steps, Random(size, k));
      values[k] = own.value;
      absolutes[k] = own.size;
    });
    const Moments moments = moments_of(values, std::vector(shifts, 1.0));
    mean = {moments.mean, standard_errors * moments.deviation() / std::sqrt(shifts - 1),
            mean_size(absolutes)};
    if (mean.error <= aim * mean.size) break;
  }
  return mean;
}

}  // namespace jetspan::detail
