#include "solve/drivers/weak/vanishing_viscosity.h"

#include <fmt/format.h>
#include <map>

#include "autodiff/tape.h"
#include "core/problem/viscosity.h"
#include "core/random.h"
#include "solve/adapt/estimate.h"
#include "solve/drivers/weak/transient.h"
#include "solve/forms/policy.h"
#include "solve/forms/weak/channels.h"
#include "solve/verify/boundary_count.h"

namespace jetspan::detail::weak {
namespace {

/// A jump that is only carried along gains 1.4 from each solve. One that still changes by so many tolerances
/// at this viscosity is out of reach, and the values away from it have about four digits.
constexpr double out_of_reach = 10, carried_viscosity = 2e-5;

/// Whether no unknown changes the speed of a wave, so that no shock can form.
bool has_given_speeds(const Model& model) {
  Graph graph = model.graph;
  for (const Equation& equation : model.equations)
    for (const Slot slot : graph.slots({&equation.residual, 1}))
      if (slot.derivative.order() > 0 &&
          graph.uses(graph.partial(equation.residual, graph.field(slot))).fields)
        return false;
  return true;
}

/// Random points in each patch, so that they crowd where the mesh does.
Points points_on(const Field& field, const Domain& domain) {
  Random random(1);
  Points points{domain.dimension()};
  const double wanted =
      static_cast<double>(policy.viscosity.points) / static_cast<double>(field.patches().size());
  std::vector<double> point(domain.dimension());
  for (const Patch& patch : field.patches())
    for (int count = static_cast<int>(wanted + random.uniform(0, 1)); count > 0; --count) {
      double weight = 1 / wanted;
      for (int axis = 0; axis < domain.dimension(); ++axis) {
        point[axis] = random.uniform(patch.region.lo[axis], patch.region.hi[axis]);
        weight *= patch.region.width(axis);
      }
      if (!domain.contains(point)) continue;
      points.push_back(point);
      points.weights.push_back(weight);
    }
  return points;
}

/// For each unknown, the largest root mean square change in any octave of the time since the start. Over the
/// whole span, a ripple that both viscosities wipe out early would not show.
std::vector<double> changes_between(const Model& model, const Evolution& evolution, const Field& wide,
                                    const Field& narrow, const Points& points, const Budget& budget) {
  const std::vector<Slot> slots = value_slots(model.unknown_count());
  const Matrix before = wide.evaluate(points, slots, budget.threads),
               after = narrow.evaluate(points, slots, budget.threads);
  ErrorEstimate whole(model, budget.options.tolerance);
  const double volume = whole.add(before, after, points.weights, {}, 1).volume;
  std::vector<double> changes = whole.errors();
  for (int k = 0; k < model.unknown_count(); ++k) {
    std::map<int, Moments> octaves;
    for (Index i = 0; i < points.size(); ++i) {
      const double age =
          (points[i][model.time_axis.value_or(0)] - evolution.first) / (evolution.last - evolution.first);
      octaves[std::max(std::ilogb(age), -policy.viscosity.octaves)].add(
          {.weight = points.weights[i], .mean = std::pow(after(k, i) - before(k, i), 2)});
    }
    for (const auto& [octave, squares] : octaves)
      if (squares.mean > 0 && !model.waives(k))
        changes[k] = std::max(changes[k], std::sqrt(squares.mean * volume) / whole.norm(k));
  }
  return changes;
}

/// The largest share that a negative part has in the norm of a quantity which should have none.
double negative_share(const Viscous& viscous, const Mode& mode, const Points& points) {
  const Tape tape(viscous.model.graph, viscous.positives, Tape::Derivatives::none);
  const Matrix values = tape.run(points, mode.field.evaluate(points, tape.slots()), mode.parameters).values;
  double largest = 0;
  for (Index row = 0; row < values.rows(); ++row) {
    double negative = 0, all = 0;
    for (Index i = 0; i < points.size(); ++i) {
      const double square =
          std::isfinite(values(row, i)) ? points.weights[i] * values(row, i) * values(row, i) : 0;
      all += square;
      negative += values(row, i) < 0 ? square : 0;
    }
    if (negative > 0) largest = std::max(largest, std::sqrt(negative / all));
  }
  return largest;
}

class ViscosityLimit {
 public:
  ViscosityLimit(Budget& budget, const Model& model, const std::vector<double>& parameters)
      : budget_(budget), model_(model), parameters_(parameters), tolerance_(budget.options.tolerance) {}

  std::optional<Result> run(IfSmooth if_smooth) {
    std::string cause = "each further digit takes about a hundred times the work";
    try {
      for (double strength = policy.viscosity.first; best_.estimate() > tolerance_;
           strength /= policy.viscosity.ratio) {
        const std::optional<Viscous> viscous = with_viscosity(model_, strength);
        const std::optional<Evolution> evolution = viscous ? evolution_of(viscous->model) : std::nullopt;
        if (!viscous || !evolution) return std::nullopt;
        const double work = budget_.work;
        if (const std::optional<Failure> failure = descend(*viscous, *evolution)) {
          if (best_.failure) return std::move(best_);
          cause = budget_.monitor.should_stop(policy.viscosity.smooth_time)
                      ? "less of it would not fit the time limit"
                      : "the solve with less of it failed";
          break;
        }
        if (if_smooth == IfSmooth::give_way && gain_ > policy.viscosity.smooth_gain &&
            best_.estimate() > gain_ * tolerance_)
          return std::nullopt;
        if (strength < carried_viscosity && last_change_ > out_of_reach * tolerance_ &&
            has_given_speeds(model_)) {
          cause =
              "one that is only carried along gains too slowly. Values away from it are far better than that";
          break;
        }
        if (budget_.work - work > policy.viscosity.most_work && !std::isfinite(budget_.options.max_seconds))
          break;
      }
    } catch (const Interrupted&) {
      if (best_.modes.empty()) throw;
      cause = "less of it would not fit the limits on time and memory";
    }
    if (best_.estimate() > tolerance_)
      best_.failure = {
          Status::not_converged,
          fmt::format("the estimated error is {:.1e}, above the tolerance: a shock or a front is "
                      "smoothed by a small viscosity, and {}",
                      best_.estimate(), cause)};
    else if (std::optional<Failure> lack = test_boundary_count(model_, best_.modes.data()))
      best_.failure = std::move(lack);
    return std::move(best_);
  }

 private:
  /// Solves with less viscosity, and keeps that solution unless it fails.
  std::optional<Failure> descend(const Viscous& viscous, const Evolution& evolution) {
    Options options = budget_.options;
    // A step on a line is so small that threads mostly wait for each other, and far longer on a busy machine.
    if (model_.dimension() == 2) options.threads = 1;
    options.tolerance =
        std::clamp(policy.viscosity.change_share * last_change_, policy.viscosity.share * tolerance_,
                   std::max(policy.viscosity.loosest, policy.viscosity.share * tolerance_));
    Result result = budget_.lend(
        options, [&](Budget& own) { return solve_transient(own, viscous.model, evolution, parameters_); });
    const auto reaches_end = [&](const Patch& patch) {
      const int time = model_.time_axis.value_or(0);
      return patch.region.lo[time] == evolution.last || patch.region.hi[time] == evolution.last;
    };
    if (result.failure && result.failure->status == Status::not_converged && result.estimate() < tolerance_ &&
        std::ranges::any_of(result.modes[0].field.patches(), reaches_end))
      result.failure.reset();
    if (result.failure && !best_.modes.empty()) return result.failure;

    std::vector<double> changes(model_.unknown_count(), INFINITY);
    const Points points = points_on(result.modes[0].field, model_.domain);
    if (!best_.modes.empty())
      changes =
          changes_between(model_, evolution, best_.modes[0].field, result.modes[0].field, points, budget_);
    // What is left is the sum of all further changes, at the slower of the last two gains. A change within
    // the solves' own errors tells little of its gain.
    const double change = std::ranges::max(changes),
                 gain = std::isfinite(last_change_) ? last_change_ / change : 0;
    gain_ = std::min(gain, last_gain_ > 0 ? last_gain_ : INFINITY);
    const double sure = change < options.tolerance && last_change_ < tolerance_
                            ? std::clamp(gain_, policy.viscosity.contact_gain, policy.viscosity.shock_gain)
                            : std::min(gain_, policy.viscosity.most_gain);
    result.errors.resize(changes.size(), INFINITY);
    for (std::size_t k = 0; k < changes.size(); ++k)
      result.errors[k] = sure > 1
                             ? std::hypot(result.errors[k], policy.viscosity.safety * changes[k] / (sure - 1))
                             : INFINITY;
    last_gain_ = gain;
    last_change_ = change;
    if (!result.failure && negative_share(viscous, result.modes[0], points) >
                               policy.viscosity.undershoot * std::max(change, tolerance_))
      throw Unsuitable{"the diffusion turns negative"};
    best_ = std::move(result);
    return best_.failure;
  }

  Budget& budget_;
  const Model& model_;
  const std::vector<double>& parameters_;
  double tolerance_;
  Result best_;
  double last_change_ = INFINITY;
  double last_gain_ = 0, gain_ = 0;  ///< By which the change fell last, and the lesser of the last two.
};

}  // namespace

std::optional<Result> solve_by_vanishing_viscosity(Budget& budget, const Model& model,
                                                   const std::vector<double>& parameters,
                                                   IfSmooth if_smooth) {
  return ViscosityLimit(budget, model, parameters).run(if_smooth);
}

}  // namespace jetspan::detail::weak
