// The faces' speeds s minimise
//
//     the integral of  (u_t + s u_x)^2 + stiffness * (s_x)^2,
//
// summed over the unknowns, each relative to its scale. Their accelerations do the same for the second rate.
// A front of the width w weighs 1 / w in the first term, so it drifts through its patches by less than its
// width.

#include "solve/adapt/weak/fitting_motion.h"

#include <numeric>

#include "linalg/product.h"
#include "solve/forms/weak/front_policy.h"

namespace jetspan::detail::weak {
namespace {

/// A patch's share in the equations for the changes of the paths of its two ends.
struct PathTerms {
  std::array<double, 2> diagonal{};
  double coupling = 0;
  std::array<std::array<double, 2>, 2> loads{};  ///< For the speed and the acceleration.
};

/// At the middle of the step.
PathTerms path_terms(const TrialStep& step, const std::array<Vector, 2>& rates, int id) {
  const System& system = step.system;
  const PartSpace& part = system.space(id).parts[0];
  const Interval range = system.space(id).partition->brick().range(0);
  const double stretch = step.motion.stretch(range, (step.motion.origin + step.end) / 2);
  const Points& points = part.samples.points;
  const Matrix slopes = part.basis.at(points, MultiIndex().plus(0));
  PathTerms terms;
  for (int i = 0; i < system.form().channels().primal; ++i) {
    if (!(step.scales[i] > 0)) continue;
    const auto at_points = [&](const Vector& x, const Matrix& functions) {
      return product(
          ConstMatrixView{system.coefficients(x, id, 0, i).data(), 1, functions.rows(), functions.rows()},
          functions);
    };
    const Matrix slope = at_points(step.start, slopes);
    const std::array own{at_points(rates[0], *part.samples.values),
                         at_points(rates[1], *part.samples.values)};
    for (Index q = 0; q < points.size(); ++q) {
      const double weight = stretch * points.weights[q] / step.scales[i] / step.scales[i],
                   share = (points[q][0] - range.lo) / (range.hi - range.lo);
      const std::array hats{(1 - share) * slope(0, q) / stretch, share * slope(0, q) / stretch};
      terms.coupling += weight * hats[0] * hats[1];
      for (const int end : {0, 1}) {
        terms.diagonal[end] += weight * hats[end] * hats[end];
        for (const int order : {0, 1}) terms.loads[order][end] -= weight * hats[end] * own[order](0, q);
      }
    }
  }
  return terms;
}

/// The new speeds, or with an order of 1 the new accelerations, of the faces from left to right. The
/// tridiagonal system for their changes is eliminated from the left, and solved from the right.
Vector fitted(int order, std::span<const PathTerms> terms, std::span<const Path> paths, double middle,
              const std::set<double>& pinned) {
  Vector values, diagonal(paths.size()), loads(paths.size()), couplings(paths.size());
  for (const Path& path : paths) values.push_back(order == 0 ? path.speed_at(middle) : path.acceleration);
  for (std::size_t k = 0; k < terms.size(); ++k) {
    const double spring = front_policy.stiffness[order] /
                          (paths[k + 1].place_at(middle) - paths[k].place_at(middle)),
                 pull = spring * (values[k + 1] - values[k]);
    diagonal[k] += terms[k].diagonal[0] + spring;
    loads[k] += terms[k].loads[order][0] + pull;
    couplings[k] = terms[k].coupling - spring;
    const double factor = pinned.contains(paths[k].start) ? 0 : couplings[k] / diagonal[k];
    diagonal[k + 1] = terms[k].diagonal[1] + spring - factor * couplings[k];
    loads[k + 1] = terms[k].loads[order][1] - pull - factor * loads[k];
  }
  double change = 0;
  for (std::size_t k = paths.size(); k-- > 0;) {
    change = pinned.contains(paths[k].start) ? 0 : (loads[k] - couplings[k] * change) / diagonal[k];
    values[k] += change;
  }
  return values;
}

}  // namespace

Motion fitting_motion(const TrialStep& step, const std::set<double>& pinned) {
  const double middle = (step.end - step.motion.origin) / 2;
  // The first and the second derivative of the Legendre polynomials of those degrees.
  const std::array factors{std::sqrt(3.0) / middle, std::sqrt(45.0) / middle / middle};
  std::array rates{Vector(step.start.size()), Vector(step.start.size())};
  for (const int order : {0, 1})
    add_multiple(factors[order], step.polynomial.row(order + 1), step.polynomial.cols(), rates[order].data());
  const std::vector<PathTerms> found =
      step.system.collect([&](int id) { return path_terms(step, rates, id); });

  const auto range_of = [&](int id) { return step.system.space(id).partition->brick().range(0); };
  std::vector<int> ids(found.size());
  std::iota(ids.begin(), ids.end(), 0);
  std::ranges::sort(ids, {}, [&](int id) { return range_of(id).lo; });
  Motion motion{step.motion.origin, {step.motion.from(range_of(ids[0]).lo)}};
  std::vector<PathTerms> terms;
  for (const int id : ids) {
    motion.paths.push_back(step.motion.from(range_of(id).hi));
    terms.push_back(found[id]);
  }
  const Vector speeds = fitted(0, terms, motion.paths, middle, pinned),
               accelerations = fitted(1, terms, motion.paths, middle, pinned);
  for (std::size_t k = 0; k < speeds.size(); ++k)
    motion.paths[k] = {motion.paths[k].start, speeds[k] - accelerations[k] * middle, accelerations[k]};
  return motion;
}

}  // namespace jetspan::detail::weak
