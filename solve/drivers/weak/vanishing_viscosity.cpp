#include "solve/drivers/weak/vanishing_viscosity.h"

#include <fmt/format.h>

#include "autodiff/tape.h"
#include "core/problem/viscosity.h"
#include "core/sampling.h"
#include "solve/drivers/weak/engine.h"
#include "solve/drivers/weak/front_follower.h"
#include "solve/drivers/weak/transient.h"
#include "solve/drivers/weak/viscous_changes.h"
#include "solve/forms/policy.h"
#include "solve/forms/weak/channels.h"
#include "solve/forms/weak/front_policy.h"
#include "solve/solution/moments.h"
#include "solve/verify/boundary_count.h"

namespace jetspan::detail::weak {
namespace {

/// On a fixed mesh, a jump that is only carried along gains 1.4 from each solve. One that still changes by so
/// many tolerances at this viscosity is out of reach, and the values away from it have about four digits.
constexpr double out_of_reach = 10, carried_viscosity = 2e-5;
/// Fronts are followed down to this viscosity, below which rounding moves them by their width. If that would
/// not reach the tolerance, a solve of this much work, which takes a second or two, is the last.
constexpr double least_viscosity = 5e-13, hopeless_work = 3e10;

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
  std::vector<NodeId> positives = viscous.diffusivities;
  positives.insert(positives.end(), viscous.bases.begin(), viscous.bases.end());
  const Tape tape(viscous.model.graph, positives, Tape::Derivatives::none);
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

std::vector<double> variations_of(const Model& model, const Field& field, const Points& points) {
  const Matrix values = field.evaluate(points, value_slots(model.unknown_count()));
  std::vector<double> variations;
  for (Index k = 0; k < values.rows(); ++k) {
    Moments moments;
    for (Index i = 0; i < points.size(); ++i)
      moments.add({.weight = points.weights[i], .mean = values(k, i)});
    variations.push_back(moments.deviation());
  }
  return variations;
}

/// Where the conditions can be counted: the speeds of waves on a dry bed are noise.
Points wet_boundary(const Model& model, const Field& field, std::span<const double> films) {
  const Points all = points_to_count_at(model);
  const Matrix values = field.evaluate(all, value_slots(model.unknown_count()));
  Points wet{model.dimension()};
  for (Index i = 0; i < all.size(); ++i) {
    bool is_dry = false;
    for (int k = 0; k < model.unknown_count(); ++k)
      is_dry = is_dry || (films[k] > 0 && values(k, i) < films[k]);
    if (!is_dry) append_point(wet, all, i);
  }
  return wet;
}

class ViscosityLimit {
 public:
  ViscosityLimit(Budget& budget, const Model& model, const std::vector<double>& parameters,
                 bool follows_fronts)
      : budget_(budget),
        model_(model),
        parameters_(parameters),
        tolerance_(budget.options.tolerance),
        follows_fronts_(follows_fronts),
        changes_(follows_fronts ? front_policy.stride : 1, !follows_fronts ? policy.viscosity.most_gain
                                                           : has_inviscid_unknown(model)
                                                               ? policy.viscosity.shock_gain
                                                               : front_policy.dry_gain) {}

  std::optional<Result> run(IfSmooth if_smooth) {
    std::string cause = "less of it would take too long";
    const bool is_coarse = !follows_fronts_ && tolerance_ > policy.viscosity.coarse_tolerance;
    try {
      for (double strength = policy.viscosity.first * (is_coarse ? changes_.ratio() : 1);
           best_.estimate() > tolerance_; strength /= changes_.ratio()) {
        const std::optional<Viscous> viscous = with_viscosity(model_, strength);
        std::optional<Evolution> evolution = viscous ? evolution_of(viscous->model) : std::nullopt;
        if (!viscous || !evolution) return std::nullopt;
        if (follows_fronts_) follow_fronts(*evolution, strength);
        const double work = budget_.work;
        if (const std::optional<Failure> failure = descend(*viscous, *evolution)) {
          if (best_.failure) return std::move(best_);
          cause = budget_.monitor.should_stop(policy.viscosity.smooth_time)
                      ? "less of it would not fit the time limit"
                      : "the solve with less of it failed";
          break;
        }
        if (if_smooth == IfSmooth::give_way && changes_.are_smooth() &&
            best_.estimate() > changes_.gain() * tolerance_)
          return std::nullopt;
        if (is_out_of_reach(strength, budget_.work - work)) {
          cause = "less of it gains too slowly. Values away from it are far better than that";
          break;
        }
        if (budget_.work - work > policy.viscosity.most_work && !std::isfinite(budget_.options.max_seconds))
          break;
      }
    } catch (const Stalled&) {
      if (best_.modes.empty()) throw;
      cause = "the solve with less of it failed";
    } catch (const Degenerate&) {
      if (best_.modes.empty()) throw;
      cause = "the solve with less of it failed";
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
    else if (std::optional<Failure> lack = test_boundary_count(
                 model_, best_.modes.data(), wet_boundary(model_, best_.modes[0].field, films_)))
      best_.failure = std::move(lack);
    return std::move(best_);
  }

 private:
  bool is_out_of_reach(double strength, double work) const {
    if (!follows_fronts_)
      return strength < carried_viscosity && changes_.largest() > out_of_reach * tolerance_ &&
             has_given_speeds(model_);
    if (changes_.gain() == 0) return false;
    const double solves_left = std::floor(std::log(strength / least_viscosity) / std::log(changes_.ratio()));
    return (solves_left < 1 || work > hopeless_work) &&
           !(best_.estimate() <= tolerance_ * std::pow(changes_.gain(), solves_left));
  }

  void follow_fronts(Evolution& evolution, double strength) const {
    evolution.front_target = front_policy.target * std::sqrt(strength);
    evolution.has_steady_terms = false;
    evolution.variations = variations_;
    if (has_inviscid_unknown(model_))
      smooth_starts(evolution,
                    front_policy.start_width * strength * evolution.instant.domain.bounds().width(0));
  }

  /// Solves with less viscosity, and keeps that solution unless it fails.
  std::optional<Failure> descend(const Viscous& viscous, const Evolution& evolution) {
    Options options = budget_.options;
    // A step on a line is so small that threads mostly wait for each other, and far longer on a busy machine.
    if (model_.dimension() == 2) options.threads = 1;
    options.tolerance =
        std::clamp(policy.viscosity.change_share * changes_.largest(), policy.viscosity.share * tolerance_,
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

    const Points points = comparison_points(model_, result.modes[0].field,
                                            (best_.modes.empty() ? result : best_).modes[0].field);
    std::vector<double> left(model_.unknown_count(), INFINITY);
    if (!best_.modes.empty())
      left = changes_.add(
          changes_between(model_, evolution, best_.modes[0].field, result.modes[0].field, points, budget_),
          options.tolerance, tolerance_);
    result.errors.resize(left.size(), INFINITY);
    // A march that follows fronts has no reference solution of its own. Its residual sums its steps' errors.
    for (std::size_t k = 0; k < left.size(); ++k)
      result.errors[k] =
          std::hypot(std::hypot(result.errors[k], follows_fronts_ ? result.residual : 0), left[k]);
    if (!result.failure && negative_share(viscous, result.modes[0], points) >
                               policy.viscosity.undershoot * std::max(changes_.largest(), tolerance_))
      throw Unsuitable{"the diffusion turns negative"};
    for (double& error : result.errors) error = std::isnan(error) ? INFINITY : error;
    best_ = std::move(result);
    films_ = viscous.films;
    if (follows_fronts_) variations_ = variations_of(model_, best_.modes[0].field, points);
    return best_.failure;
  }

  Budget& budget_;
  const Model& model_;
  const std::vector<double>& parameters_;
  double tolerance_;
  bool follows_fronts_;
  ViscousChanges changes_;
  Result best_;
  std::vector<double> films_;       ///< That it was solved with.
  std::vector<double> variations_;  ///< Of its unknowns.
};

}  // namespace

bool starts_dry(const Model& model, const Evolution& evolution, const std::vector<double>& parameters) {
  const std::optional<Viscous> viscous = !model.linear && can_follow_fronts(evolution)
                                             ? with_viscosity(model, policy.viscosity.first)
                                             : std::nullopt;
  if (!viscous) return false;
  const Tape tape(viscous->model.graph, viscous->diffusivities, Tape::Derivatives::none);
  Random random(1);
  const Points places = sample_interior(evolution.instant.domain, 64, Sampling::halton, random);
  Points points{2};
  for (const double place : places.coordinates)
    points.push_back(model.time_axis == 0 ? std::array{evolution.first, place}
                                          : std::array{place, evolution.first});
  std::vector<NodeId> starts;
  for (const Slot slot : tape.slots()) {
    if (slot.derivative.order() > 0 || evolution.orders[slot.unknown] == 0) return false;
    starts.push_back(evolution.instant.guesses[slot.unknown]);
  }
  const Matrix jets =
      values_at(evolution.instant.graph, starts, places, instant_parameters(evolution, parameters));
  return std::ranges::count(tape.run(points, jets, parameters).values.values(), 0.0) > 1;
}

std::optional<Result> solve_by_vanishing_viscosity(Budget& budget, const Model& model,
                                                   const std::vector<double>& parameters,
                                                   IfSmooth if_smooth) {
  const std::optional<Evolution> evolution = evolution_of(model);
  if (!evolution) return std::nullopt;
  return ViscosityLimit(budget, model, parameters, can_follow_fronts(*evolution)).run(if_smooth);
}

}  // namespace jetspan::detail::weak
