#include "solve/adapt/weak/line_coarsening.h"

#include "linalg/product.h"
#include "solve/adapt/weak/plan.h"
#include "solve/discrete/weak/line_transfer.h"
#include "solve/forms/weak/front_policy.h"

namespace jetspan::detail::weak {
namespace {

/// A patch's state, relative to the scales, at the nodes of a rule and then at its two ends.
struct Sampled {
  MeshPatch patch;
  Points points{1};  ///< The ends have no weight.
  Matrix values;     ///< Unknowns x points.
  double waves = 0;  ///< The degree that they need, over the width.
};

Sampled sampled(const System& system, const Vector& state, const Indicators& indicators, int id, int count) {
  const PatchSpace& space = system.space(id);
  const Interval range = space.partition->brick().range(0);
  Sampled result{{space.partition, space.degree}, rule_on(range, count)};
  result.points.coordinates.insert(result.points.coordinates.end(), {range.lo, range.hi});
  result.points.weights.resize(count + 2);
  Matrix coefficients(std::ssize(indicators.scales), space.degree + 1);
  for (int i = 0; i < coefficients.rows(); ++i)
    if (const std::span<const double> own = system.coefficients(state, id, 0, i); indicators.scales[i] > 0)
      add_multiple(1 / indicators.scales[i], own.data(), std::ssize(own), coefficients.row(i));
  result.values = product(coefficients, space.parts[0].basis.at(result.points));
  result.waves = indicators.patches[id].wave_degrees[0] / (range.hi - range.lo);
  return result;
}

/// The integral of the square of what polynomials on the whole run miss. A miss at an end will be a jump, and
/// counts as in the indicators.
double missed_by(int degree, const Brick& whole, std::span<const Sampled> run) {
  const Polynomials basis = Polynomials::on_brick(whole, 1, degree);
  Matrix coefficients(run[0].values.rows(), degree + 1);
  std::vector<Matrix> functions;
  for (const Sampled& own : run)
    add_multiple(
        1 / whole.width(0),
        weighted_product(own.values, own.points.weights, functions.emplace_back(basis.at(own.points))),
        coefficients);
  double squares = 0;
  for (std::size_t k = 0; k < run.size(); ++k) {
    Matrix miss = run[k].values;
    multiply(coefficients, functions[k], miss, Update::subtract);
    Vector weights = run[k].points.weights;
    if (k == 0) weights.end()[-2] = whole.width(0) / (4 * degree);
    if (k + 1 == run.size()) weights.back() = whole.width(0) / (4 * degree);
    for (Index i = 0; i < miss.rows(); ++i)
      for (Index q = 0; q < miss.cols(); ++q) squares += weights[q] * miss(i, q) * miss(i, q);
  }
  return squares;
}

/// Divides patches, which are in order, until none is far wider than its neighbour. That gives a front room
/// to drift in, and lets the viscosity damp what it sheds.
std::vector<PlannedPatch> graded(std::vector<PlannedPatch> plan) {
  const double ratio = front_policy.grading;
  for (const bool upwards : {true, false}) {
    std::vector<PlannedPatch> pieces;
    for (PlannedPatch patch : plan) {
      while (!pieces.empty() && patch.brick.width(0) > 2 * ratio * pieces.back().brick.width(0)) {
        const double width = ratio * pieces.back().brick.width(0);
        const auto halves =
            patch.brick.halves({0, upwards ? patch.brick.lo[0] + width : patch.brick.hi[0] - width});
        pieces.push_back({halves[upwards ? 0 : 1], patch.degree});
        patch = {halves[upwards ? 1 : 0], patch.degree};
      }
      pieces.push_back(std::move(patch));
    }
    plan.assign(pieces.rbegin(), pieces.rend());
  }
  return plan;
}

}  // namespace

std::vector<PlannedPatch> plan_line_coarsening(const System& system, const Vector& state,
                                               const Indicators& indicators, const std::set<double>& pinned,
                                               int usual_degree, double allowed) {
  int highest = usual_degree;
  for (int id = 0; id < system.patch_count(); ++id) highest = std::max(highest, system.space(id).degree);
  std::vector<Sampled> all;
  for (int id = 0; id < system.patch_count(); ++id)
    all.push_back(sampled(system, state, indicators, id, highest + 1));
  std::ranges::sort(all, {}, [](const Sampled& own) { return own.patch.brick().lo[0]; });

  // With a degree to spare, so that the indicators do not ask for the same patches again.
  const auto holds = [&](int degree, std::span<const Sampled> run) {
    const Brick whole{run.front().patch.brick().lo, run.back().patch.brick().hi};
    const double waves = std::ranges::max_element(run, {}, &Sampled::waves)->waves * whole.width(0);
    return run.size() < all.size() && *pinned.upper_bound(whole.lo[0]) >= whole.hi[0] &&
           wave_degree({.wave_degrees = {waves}}) <= degree &&
           missed_by(degree - 1, whole, run) < allowed * allowed * system.volume();
  };
  std::vector<PlannedPatch> plan;
  for (auto first = all.begin(), end = first; first != all.end(); first = end) {
    int degree = first->patch.degree;
    for (++end; end != all.end() && holds(std::max(degree, end->patch.degree), {first, end + 1}); ++end)
      degree = std::max(degree, end->patch.degree);
    while (degree > usual_degree && holds(degree - 1, {first, end})) --degree;
    plan.push_back({{first->patch.brick().lo, end[-1].patch.brick().hi},
                    degree,
                    end == first + 1 ? first->patch.partition : nullptr});
  }
  return graded(std::move(plan));
}

}  // namespace jetspan::detail::weak
