#include "solve/auto/convergence.h"

#include <fmt/format.h>

#include <algorithm>

#include "solve/auto/bad_data.h"

namespace jetspan::detail::automatic {
namespace {

/// Work, in operations, up to which a solve simply aims at its tolerance: some seconds. Past it, accuracy is
/// bought in steps, so that there is always a whole solution and a measure of what more would cost.
constexpr double cheap_work = 2e11;
/// The most that a solve without a limit on its time may plan to spend: about a quarter of an hour.
constexpr double most_work = 3e13;
constexpr double loosest_target = 1e-3, tightest_target = 1e-15;

bool conditions_met(const Pass& pass, double tolerance) {
  return pass.imbalance <= std::clamp(100 * tolerance, 1e-9, 3e-3);
}

/// The estimate alone is not enough: two solves can agree on a compromise between conditions that clash, or
/// both step over a layer that neither resolves.
bool has_converged(const Pass& pass, double tolerance) {
  return pass.estimate() <= tolerance && conditions_met(pass, tolerance) &&
         (pass.misfit <= 30 * tolerance || pass.misfit < 1e-11);
}

/// The most that the error has fallen in any unknown that was above the tolerance.
double gain_between(const Pass& before, const Pass& after, double tolerance) {
  double gain = conditions_met(before, tolerance) ? 0 : before.imbalance / after.imbalance;
  for (std::size_t k = 0; k < std::min(before.errors.size(), after.errors.size()); ++k)
    if (before.errors[k] > tolerance) gain = std::max(gain, before.errors[k] / after.errors[k]);
  // A pass that was cut short may not show its gain yet, unless its patches already fitted well.
  if (before.estimate() <= tolerance || (before.at_limit && before.misfit > 1e-6))
    gain = std::max(gain, before.misfit / after.misfit);
  return gain;
}

/// Whether a later pass is no better overall, and much worse in some unknown. The largest error may be that
/// of an unknown which never converges, such as a singular pressure, and must not hide what happens to the
/// others.
bool is_worse(const Pass& later, const Pass& best, double tolerance) {
  if (best.estimate() < later.estimate() / 2) return true;
  if (later.estimate() < best.estimate() / 2) return false;
  for (std::size_t k = 0; k < std::min(later.errors.size(), best.errors.size()); ++k)
    if (later.errors[k] > std::max(tolerance, 2 * best.errors[k])) return true;
  return false;
}

enum class Stop { rounding, no_gain, too_dear, time, memory, clash };

Failure explain(const Context& context, const Model& model, const Pass& pass, double tolerance, Stop stop) {
  if (stop == Stop::clash)
    return {Status::ill_posed,
            "there are more conditions than the equations need, and however fine the patches are they cannot "
            "all hold: " +
                context.surplus};
  if (pass.unmet != nullptr && pass.imbalance > 0.01 && (stop == Stop::rounding || stop == Stop::no_gain))
    return {Status::not_converged, fmt::format("{} stays off by {:.1g} of its terms however fine the patches "
                                               "are; it may clash with the other conditions",
                                               quoted(pass.unmet->source), pass.imbalance)};
  std::string cause;
  const std::string where = pass.worst_point.empty() ? ""
                                                     : fmt::format(" The fit is worst near {}.",
                                                                   describe_point(model, pass.worst_point));
  switch (stop) {
    case Stop::clash:
    case Stop::rounding: cause = "rounding errors allow no more digits on this problem"; break;
    case Stop::no_gain:
      cause =
          "refinement no longer lowers the error: the solution is singular somewhere, or very sensitive to "
          "its data";
      break;
    case Stop::too_dear:
      cause =
          "the error falls too slowly with refinement: the solution is not smooth, or has very much detail";
      break;
    case Stop::time:
      cause = context.monitor.was_cancelled() ? "the solve was interrupted"
                                              : "more refinement would not fit the time limit";
      break;
    case Stop::memory:
      cause = fmt::format("more refinement would not fit the memory budget of {:.3g} GB",
                          context.memory_budget / 1e9);
      break;
  }
  if (pass.failure) return {pass.failure->status, fmt::format("{}, and {}", cause, pass.failure->message)};
  if (pass.errors.empty()) return {Status::not_converged, cause + ", and the error is not yet estimated"};
  const auto worst = std::max_element(pass.errors.begin(), pass.errors.end());
  const std::string state = *worst > tolerance
                                ? fmt::format("the estimated error of {} is {:.1e}, above the tolerance",
                                              model.unknowns[worst - pass.errors.begin()], *worst)
                                : "some detail is not resolved, so the estimate cannot be trusted";
  return {Status::not_converged, fmt::format("{}; {}.{}", state, cause, stop == Stop::rounding ? "" : where)};
}

/// The sequence of passes.
class Ladder {
 public:
  Ladder(Context& context, Strategy& strategy, double tolerance)
      : context_(context),
        strategy_(strategy),
        tolerance_(tolerance),
        first_work_(context.work),
        target_(std::clamp(strategy.first_aim() * tolerance, tightest_target, loosest_target)),
        least_stretch_(context.surplus.empty() || !strategy.resumes() ? cheap_work : cheap_work / 500),
        // A march that is cut short is lost, so it is given longer.
        work_limit_(context.work + (strategy.resumes() ? 1 : 5) * least_stretch_) {}

  /// Returns why it stopped, unless the best pass has converged or has failed for good.
  std::optional<Stop> climb() {
    for (;;) {
      const double work_before = context_.work, time_before = context_.monitor.seconds();
      Pass pass = strategy_.run(target_,
                                strategy_.resumes() || target_ < loosest_target / 3 ? work_limit_ : INFINITY);
      if (pass.modes.empty()) {
        target_ = std::min(loosest_target, std::sqrt(target_ * loosest_target) * 10);
        work_limit_ = INFINITY;
        continue;
      }
      const double cost = context_.work - (strategy_.resumes() ? first_work_ : work_before);
      context_.monitor.report({.stage = "estimating",
                               .patches = static_cast<int>(pass.modes[0].field.patches().size()),
                               .error_estimate = pass.estimate()});
      if (pass.failure || has_converged(pass, tolerance_)) {
        if (!pass.failure || pass.failure->status == Status::ill_posed || best.modes.empty()) {
          best = std::move(pass);
          return std::nullopt;
        }
        return Stop::no_gain;
      }
      seconds_per_work_ = (context_.monitor.seconds() - time_before) / (context_.work - work_before);
      const std::optional<Stop> stop = plan_next(pass, cost);
      last_cost_ = cost;
      if (!is_worse(pass, best, tolerance_)) best = pass;
      last_ = std::move(pass);
      if (stop) return stop;
    }
  }

  Pass best;

 private:
  std::optional<Stop> plan_next(const Pass& pass, double cost) {
    if (pass.too_dear) return Stop::too_dear;
    const bool first = last_.modes.empty();
    const double gain = first ? INFINITY : gain_between(last_, pass, tolerance_);
    // An error near 1 cannot show a gain: the digits that refinement adds are those that a sensitive problem
    // loses.
    const bool lost = pass.estimate() > 0.03 && cost < cheap_work;
    idle_passes_ = gain >= 1.5 || lost ? 0 : idle_passes_ + 1;
    const bool unmet =
        !context_.surplus.empty() && !conditions_met(pass, tolerance_) && pass.imbalance > 1e-7;
    clashing_passes_ = unmet && (first || pass.imbalance > last_.imbalance / 2) ? clashing_passes_ + 1 : 0;
    const bool last = pass.exhausted || target_ <= tightest_target;
    if (clashing_passes_ >= 4 || (last && unmet && pass.imbalance > 1e-4)) return Stop::clash;
    const bool at_rounding = pass.misfit < 1e-12;
    if (last || idle_passes_ >= (cost > cheap_work                                    ? 1
                                 : conditions_met(pass, tolerance_) && !pass.at_limit ? 2
                                                                                      : 5))
      return at_rounding ? Stop::rounding : Stop::no_gain;

    // Take the cost to be a power of the accuracy, as measured between the last two passes.
    const double power =
        first ? 0.5
              : std::clamp(std::log(std::max(1.0, cost / last_cost_)) / std::log(std::max(gain, 1.2)), 0.05,
                           4.0);
    const double wanted = conditions_met(pass, tolerance_)
                              ? std::clamp(2.5 * pass.estimate() / tolerance_, 3.0, 1e4)
                              : std::max(30.0, std::min(1e4, 2.5 * pass.estimate() / tolerance_));
    const double seconds_left = 0.9 * context_.options.max_seconds - context_.monitor.seconds();
    const double affordable =
        std::min(std::isfinite(seconds_left) ? seconds_left / seconds_per_work_ : most_work,
                 std::max(cheap_work, 8 * cost));
    if (affordable < (strategy_.resumes() ? 0.7 : 1.5) * cost)
      return std::isfinite(seconds_left) ? Stop::time : Stop::too_dear;
    if (!first && cost > 2 * cheap_work &&
        cost * std::pow(pass.estimate() / tolerance_, power) > 10 * most_work && !pass.at_limit)
      return Stop::too_dear;

    if (strategy_.resumes()) {
      work_limit_ = context_.work + std::min(affordable / 3, std::max(least_stretch_, 1.5 * cost));
      if (!pass.at_limit) target_ = std::min(target_, pass.misfit) / wanted;
    } else {
      work_limit_ = INFINITY;
      target_ = std::min(target_, 3 * pass.misfit) / std::min(wanted, std::pow(affordable / cost, 1 / power));
    }
    target_ = std::max(target_, tightest_target);
    return std::nullopt;
  }

  Context& context_;
  Strategy& strategy_;
  double tolerance_, first_work_, target_;
  double least_stretch_;  ///< Of work between passes. It is short where conditions may clash, to find that
                          ///< out soon.
  double work_limit_;
  Pass last_;
  double last_cost_ = 0, seconds_per_work_ = 0;
  int idle_passes_ = 0, clashing_passes_ = 0;
};

}  // namespace

Pass converge(Context& context, const Model& model, Strategy& strategy, double tolerance) {
  Ladder ladder(context, strategy, tolerance);
  std::optional<Stop> stop;
  try {
    stop = ladder.climb();
  } catch (const Interrupted& interrupted) {
    stop = interrupted.out_of_memory ? Stop::memory : Stop::time;
    if (ladder.best.modes.empty()) ladder.best = strategy.salvage();
    if (ladder.best.modes.empty()) throw;
  }
  if (stop) ladder.best.failure = explain(context, model, ladder.best, tolerance, *stop);
  return std::move(ladder.best);
}

}  // namespace jetspan::detail::automatic
