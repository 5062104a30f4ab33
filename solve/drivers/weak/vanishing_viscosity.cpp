#include "solve/drivers/weak/vanishing_viscosity.h"

#include "autodiff/tape.h"
#include "core/problem/viscosity.h"
#include "solve/adapt/sharp_limit.h"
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
        if (if_smooth == IfSmooth::give_way && limit_.gain() > policy.viscosity.smooth_gain &&
            best_.estimate() > limit_.gain() * tolerance_)
          return std::nullopt;
        if (strength < carried_viscosity && limit_.change() > out_of_reach * tolerance_ &&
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
      best_.failure = lack_of_sharpness(best_.estimate(), "smoothed by a small viscosity", cause);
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
        std::clamp(policy.viscosity.change_share * limit_.change(), policy.viscosity.share * tolerance_,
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

    limit_.add(evolution, result, options.tolerance, policy.viscosity.most_gain);
    if (!result.failure && negative_share(viscous, result.modes[0], limit_.points()) >
                               policy.viscosity.undershoot * std::max(limit_.change(), tolerance_))
      throw Unsuitable{"the diffusion turns negative"};
    best_ = std::move(result);
    return best_.failure;
  }

  Budget& budget_;
  const Model& model_;
  const std::vector<double>& parameters_;
  double tolerance_;
  Result best_;
  SharpLimit limit_{budget_, model_, 1};
};

}  // namespace

std::optional<Result> solve_by_vanishing_viscosity(Budget& budget, const Model& model,
                                                   const std::vector<double>& parameters,
                                                   IfSmooth if_smooth) {
  return ViscosityLimit(budget, model, parameters).run(if_smooth);
}

}  // namespace jetspan::detail::weak
