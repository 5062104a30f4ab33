#include "solve/drivers/weak/drifting_modes.h"

#include "core/parameters.h"
#include "core/problem/drift.h"
#include "solve/drivers/weak/eigenproblem.h"
#include "solve/drivers/weak/engine.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {
namespace {

/// Modes that grow by less than this exponent across the domain need no help.
constexpr double least_exponent = 8;
/// The product is kept on patches across which the exponent changes by at most the first number, with so many
/// more degrees. That leaves the third.
constexpr double patch_exponent = 2, product_error = 1e-11;
constexpr int more_degrees = 10;
/// So far below its largest, the exponent leaves less than that.
constexpr double negligible_exponent = 40;
/// The first solve expects to lose this factor, and there are at most so many.
constexpr double first_loss = 100;
constexpr int most_solves = 3;

/// exp(rates . x), over its largest value in the bounds.
class Exponential {
 public:
  Exponential(const Box& bounds, std::vector<double> rates) : rates_(std::move(rates)) {
    top_ = largest(Brick::of(bounds));
  }

  double largest(const Brick& brick) const {
    double sum = -top_;
    for (int axis = 0; axis < std::ssize(rates_); ++axis)
      sum += std::max(rates_[axis] * brick.lo[axis], rates_[axis] * brick.hi[axis]);
    return sum;
  }
  double at(std::span<const double> point) const {
    return std::exp(largest({Brick::vector_of(point), Brick::vector_of(point)}));
  }

  void divide(const Brick& brick, int degree, std::vector<PlannedPatch>& plan) const {
    if (largest(brick) < -negligible_exponent) return plan.push_back({brick, 1});
    for (int axis = 0; axis < std::ssize(rates_); ++axis)
      if (std::abs(rates_[axis]) * brick.width(axis) > patch_exponent) {
        for (const Brick& half : brick.halves({axis, brick.center()[axis]})) divide(half, degree, plan);
        return;
      }
    plan.push_back({brick, degree});
  }

 private:
  std::vector<double> rates_;
  double top_ = 0;
};

/// Multiplies the modes by the exponential. Returns the most that this can raise a relative error by.
double multiply_modes(Budget& budget, const Model& model, const Exponential& factor,
                      std::vector<Mode>& modes) {
  Engine engine(budget, model, {.has_border = false}, starts_of(model));
  std::vector<PlannedPatch> plan;
  for (const Patch& patch : modes[0].field.patches())
    factor.divide(Brick::of(patch.region),
                  dynamic_cast<const PiecewisePolynomials&>(*patch.basis).pieces()[0].polynomials.degree() +
                      more_degrees,
                  plan);
  const System system(engine.discretiser, engine.realised(plan), starts_of(model));
  const std::vector<Slot> slots = value_slots(model.unknown_count());
  const Vector ones(slots.size(), 1.0);
  const double peak = std::ranges::max(system.collect([&](int id) {
    double largest = 0;
    for (const PartSpace& part : system.space(id).parts)
      largest = std::max(largest, std::exp(factor.largest(part.hull)));
    return largest;
  }));
  double loss = 0;
  for (Mode& mode : modes) {
    const Vector before = system.project(mode.field), after = system.project([&](const Points&points) {
      Matrix values = mode.field.evaluate(points, slots);
      for (Index i = 0; i < points.size(); ++i)
        for (Index k = 0; k < values.rows(); ++k) values(k, i) *= factor.at(points[i]);
      return values;
    });
    loss = std::max(
        loss, peak * std::sqrt(system.product(before, before, ones) / system.product(after, after, ones)));
    mode.field = system.field(after);
  }
  return loss;
}

}  // namespace

std::optional<Result> solve_drifting_modes(Budget& budget, const Model& model) try {
  const std::vector<double> rates = drift_rates(model);
  double exponent = 0;
  for (int axis = 0; axis < std::ssize(rates); ++axis)
    exponent += std::abs(rates[axis]) * model.domain.bounds().width(axis);
  if (exponent < least_exponent) return std::nullopt;
  const Model even = without_drift(model, rates);
  const Exponential factor(model.domain.bounds(), rates);
  Options options = budget.options;
  double loss = first_loss;
  for (int count = 0; count < most_solves && budget.options.tolerance > loss * policy.estimate.rounding;
       ++count) {
    options.tolerance = budget.options.tolerance / loss;
    Result result =
        budget.lend(options, [&](Budget& own) { return solve_eigenproblem(own, even, starts_of(model)); });
    if (result.failure) break;
    loss = multiply_modes(budget, model, factor, result.modes);
    for (double& error : result.errors) error = loss * error + product_error;
    result.reference = {};
    result.unmet = nullptr;
    if (result.estimate() <= budget.options.tolerance) return result;
    loss *= 2;
  }
  return std::nullopt;
} catch (const Unsuitable&) {
  return std::nullopt;
}

}  // namespace jetspan::detail::weak
