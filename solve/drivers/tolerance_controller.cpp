#include "solve/drivers/tolerance_controller.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "solve/forms/condition_count.h"
#include "solve/forms/policy.h"
#include "solve/verify/verdict.h"

namespace jetspan::detail {
namespace {

/// The most that the error has fallen in any unknown that was above the tolerance.
double gain_between(const Result& before, const Result& after, double tolerance) {
  double gain = conditions_met(before, tolerance) ? 0 : before.imbalance / after.imbalance;
  for (std::size_t k = 0; k < std::min(before.errors.size(), after.errors.size()); ++k)
    if (before.errors[k] > tolerance) gain = std::max(gain, before.errors[k] / after.errors[k]);
  if (before.estimate() <= tolerance || (before.at_limit && before.indicator > policy.controller.well_fitted))
    gain = std::max(gain, before.indicator / after.indicator);
  return gain;
}

/// Whether a later result is no better overall, and much worse in some unknown. The largest error may be that
/// of an unknown which never converges, such as a singular pressure, and must not hide what happens to the
/// others.
bool is_worse(const Result& later, const Result& best, double tolerance) {
  if (best.estimate() < later.estimate() / policy.controller.clearly) return true;
  if (later.estimate() < best.estimate() / policy.controller.clearly) return false;
  for (std::size_t k = 0; k < std::min(later.errors.size(), best.errors.size()); ++k)
    if (later.errors[k] > std::max(tolerance, policy.controller.clearly * best.errors[k])) return true;
  return false;
}

/// Chooses the target and the limit on work for each run of a strategy.
class ToleranceController {
 public:
  ToleranceController(Budget& budget, const Model& model, Strategy& strategy, double tolerance)
      : budget_(budget),
        strategy_(strategy),
        may_clash_(!surplus_conditions(model).empty()),
        tolerance_(tolerance),
        first_work_(budget.work),
        target_(std::clamp(strategy.first_aim() * tolerance, policy.controller.tightest_target,
                           strategy.loosest_target())),
        least_stretch_(!may_clash_ || !strategy.resumes()
                           ? policy.controller.cheap_work
                           : policy.controller.cheap_work / policy.controller.clash_haste),
        work_limit_(budget.work +
                    (strategy.resumes() ? 1 : policy.controller.march_patience) * least_stretch_) {}

  /// Returns why it stopped, unless the best result has converged or has failed for good.
  std::optional<Stop> run() {
    for (;;) {
      const double work_before = budget_.work, time_before = budget_.monitor.seconds();
      Result result;
      try {
        result = strategy_.run(target_, strategy_.resumes() || target_ < policy.controller.loosest_target / 3
                                            ? work_limit_
                                            : INFINITY);
      } catch (const FallsShort& run) {
        target_ = std::max(target_ / step_for(run.estimate), policy.controller.tightest_target);
        continue;
      }
      if (result.modes.empty()) {
        target_ = std::min(policy.controller.loosest_target,
                           std::sqrt(target_ * policy.controller.loosest_target) * 10);
        work_limit_ = INFINITY;
        continue;
      }
      const double cost = budget_.work - (strategy_.resumes() ? first_work_ : work_before);
      budget_.monitor.report({.stage = "estimating",
                              .patches = static_cast<int>(result.modes[0].field.patches().size()),
                              .error_estimate = result.estimate()});
      if (result.failure && result.failure->blow_up && !confirms_blow_up(*result.failure)) {
        best = std::move(result);
        if (target_ <= policy.controller.tightest_target) return std::nullopt;
        target_ = std::max(target_ / policy.blow_up.tightening, policy.controller.tightest_target);
        work_limit_ = INFINITY;
        continue;
      }
      if (best.failure) best = {};
      if (result.failure || has_converged(result, tolerance_)) {
        if (!result.failure || result.failure->status == Status::ill_posed || best.modes.empty()) {
          best = std::move(result);
          return std::nullopt;
        }
        return Stop::no_gain;
      }
      seconds_per_work_ = (budget_.monitor.seconds() - time_before) / (budget_.work - work_before);
      const std::optional<Stop> stop = plan_next(result, cost);
      last_cost_ = cost;
      if (!is_worse(result, best, tolerance_)) best = result;
      last_ = std::move(result);
      if (stop) return stop;
    }
  }

  Result best;

 private:
  double step_for(double estimate) const {
    return std::clamp(policy.controller.margin * estimate / tolerance_, policy.controller.least_step,
                      policy.controller.most_step);
  }

  /// An error that grows can blow up too, but at a time that moves with the accuracy. Otherwise this
  /// takes the verdict back.
  bool confirms_blow_up(Failure& failure) {
    const double time = failure.blow_up.value_or(0);
    if (std::abs(std::exchange(blow_up_, time) - time) < policy.blow_up.agreement * time) return true;
    failure = {
        Status::not_converged,
        fmt::format(
            "the computed solution grows without bound after {:.0f}% of the span, but a second run did not "
            "confirm that time. It may be an error that grows, as ahead of a front into an unstable state",
            100 * time)};
    return false;
  }

  std::optional<Stop> plan_next(const Result& result, double cost) {
    const bool first = last_.modes.empty();
    const double gain = first ? INFINITY : gain_between(last_, result, tolerance_);
    const bool lost = result.estimate() > policy.controller.lost_error && cost < policy.controller.cheap_work;
    idle_results_ = gain >= policy.controller.least_gain || lost ? 0 : idle_results_ + 1;
    const bool unmet = may_clash_ && !conditions_met(result, tolerance_) &&
                       result.imbalance > policy.controller.clash_imbalance;
    clashing_results_ =
        unmet && (first || result.imbalance > last_.imbalance / 2) ? clashing_results_ + 1 : 0;
    const bool last = result.exhausted || target_ <= policy.controller.tightest_target;
    if (clashing_results_ >= policy.controller.clashing_results ||
        (last && unmet && result.imbalance > policy.controller.last_clash_imbalance))
      return Stop::clash;
    const bool at_rounding = result.indicator < policy.controller.rounding ||
                             (result.exhausted && result.estimate() < policy.weak.rounding_error);
    if (last || idle_results_ >= (cost > policy.controller.cheap_work ? 1
                                  : conditions_met(result, tolerance_) && !result.at_limit
                                      ? policy.controller.idle_results
                                      : policy.controller.unsettled_idle_results))
      return at_rounding ? Stop::rounding : Stop::no_gain;

    // Take the cost to be a power of the accuracy, as measured between the last two results.
    const double power =
        first ? 0.5
              : std::clamp(std::log(std::max(1.0, cost / last_cost_)) / std::log(std::max(gain, 1.2)), 0.05,
                           4.0);
    const double wanted = conditions_met(result, tolerance_)
                              ? step_for(result.estimate())
                              : std::max(policy.controller.unmet_step,
                                         std::min(policy.controller.most_step,
                                                  policy.controller.margin * result.estimate() / tolerance_));
    const double seconds_left =
        policy.controller.time_share * budget_.options.max_seconds - budget_.monitor.seconds();
    const double affordable =
        std::min(std::isfinite(seconds_left) ? seconds_left / seconds_per_work_ : policy.controller.most_work,
                 std::max(policy.controller.cheap_work, policy.controller.most_growth * cost));
    if (affordable < (strategy_.resumes() ? 0.7 : 1.5) * cost)
      return std::isfinite(seconds_left) ? Stop::time : Stop::too_dear;
    if (!first && cost > 2 * policy.controller.cheap_work &&
        cost * std::pow(result.estimate() / tolerance_, power) > 10 * policy.controller.most_work &&
        !result.at_limit)
      return Stop::too_dear;

    if (strategy_.resumes()) {
      work_limit_ = budget_.work + std::min(affordable / 3, std::max(least_stretch_, 1.5 * cost));
      if (!result.at_limit) target_ = std::min(target_, result.indicator) / wanted;
    } else {
      work_limit_ = INFINITY;
      target_ =
          std::min(target_, 3 * result.indicator) / std::min(wanted, std::pow(affordable / cost, 1 / power));
    }
    target_ = std::max(target_, policy.controller.tightest_target);
    return std::nullopt;
  }

  Budget& budget_;
  Strategy& strategy_;
  bool may_clash_;  ///< There are more conditions than the equations need.
  double tolerance_, first_work_, target_;
  double least_stretch_;  ///< Of work between results.
  double work_limit_;
  Result last_;
  double blow_up_ = INFINITY;  ///< Its time in the last run that had one.
  double last_cost_ = 0, seconds_per_work_ = 0;
  int idle_results_ = 0, clashing_results_ = 0;
};

}  // namespace

Result converge(Budget& budget, const Model& model, Strategy& strategy, double tolerance) {
  ToleranceController controller(budget, model, strategy, tolerance);
  std::optional<Stop> stop;
  try {
    stop = controller.run();
  } catch (const Interrupted& interrupted) {
    stop = interrupted.out_of_memory ? Stop::memory : Stop::time;
    if (controller.best.modes.empty()) controller.best = strategy.salvage();
    if (controller.best.modes.empty()) throw;
  }
  if (stop) controller.best.failure = explain(budget, model, controller.best, tolerance, *stop);
  return std::move(controller.best);
}

}  // namespace jetspan::detail
