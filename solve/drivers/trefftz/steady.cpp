#include "solve/drivers/trefftz/steady.h"

#include <fmt/format.h>

#include <utility>

#include "core/parameters.h"
#include "solve/adapt/trefftz/assessment.h"
#include "solve/adapt/trefftz/hidden_data.h"
#include "solve/forms/trefftz/policy.h"
#include "solve/verify/verdict.h"

namespace jetspan::detail::trefftz {
namespace {

struct Round {
  NestedFits fits;
  std::vector<Batch> fresh;
  Assessment found;
  double functions = 0, work = 0;
};

double work_of(double rows, double functions) {
  return rows * (2 * functions * functions + policy.entry_work * functions + policy.row_work);
}

class Solver {
 public:
  Solver(Budget& budget, const Model& model)
      : budget_(budget),
        model_(model),
        tolerance_(budget.options.tolerance),
        digits_(std::max(2.0, -std::log10(tolerance_))),
        kind_(model.dimension() - 2),
        gauges_(gauges_of(model)),
        skeleton_(model),
        equations_(model, skeleton_),
        collocation_(skeleton_, equations_),
        layout_(skeleton_, equations_, digits_),
        samples_(samples_of(skeleton_)),
        allowance_(work_of_patches()) {}

  Result run() try {
    for (int count = 1, idle = 0;; ++count) {
      Round next;
      if (const std::optional<Stop> stop = solve(next)) return give_up(*stop);
      const std::optional<Round> before = std::move(last_);
      Round& round = last_.emplace(std::move(next));
      const double estimate = round.found.estimate(),
                   gain = before ? before->found.estimate() / estimate : 1 / estimate;
      budget_.monitor.report({.stage = "estimating", .patches = 1, .error_estimate = estimate});
      idle = !before || gain > policy.least_gain ? 0 : idle + 1;
      const bool is_richer = before && round.functions > before->functions;
      if (!before || is_richer) step_ = std::isfinite(gain) ? std::pow(gain, policy.trust) : 1;

      if (estimate <= tolerance_ && round.found.is_gain_settled) {
        if (!focus_on_hidden_data(model_, skeleton_, round.fresh, tolerance_, collocation_))
          return result_of(round);
        round.found.errors.assign(model_.unknown_count(), INFINITY);
      } else if (idle >= (model_.domain.is_open() ? policy.most_open_idle : policy.most_idle)) {
        return give_up(Stop::no_gain);
      } else if (round.found.lacks_points) {
        collocation_.densify(policy.densification);
      } else if (estimate <= tolerance_) {
        layout_.enrich();
      } else if (round.found.squares.in_fit > std::pow(policy.aliasing * round.fits.fine.residual, 2)) {
        collocation_.densify(policy.densification);
      } else if (is_richer && is_hopeless(*before, round)) {
        return give_up(Stop::too_dear);
      } else {
        refine(round.found);
      }
      if (count >= policy.most_rounds) return give_up(Stop::too_dear);
      if (budget_.monitor.should_stop()) return give_up(Stop::time);
    }
  } catch (const Interrupted&) {
    if (!last_) throw;
    return give_up(Stop::time);
  }

 private:
  /// Roughly, from the number of digits, unknowns and pieces of the boundary.
  double work_of_patches() const {
    if (model_.domain.is_open()) return policy.open_work;
    const double pieces =
        std::max(1.0, static_cast<double>(skeleton_.first_panels().size()) / policy.plain_pieces[kind_]);
    return policy.patch_work[kind_] * std::pow(digits_ + 1, 2) * pieces * model_.unknown_count() *
           (model_.flux_form ? 1 : policy.without_flux_form);
  }

  std::optional<Stop> solve(Round& round) {
    for (const Center& center : layout_.centers()) round.functions += function_count(equations_, center);
    if (spent_ + work_of(round.functions, round.functions) > allowance_) return Stop::too_dear;
    PointSets points = collocation_.points_for(layout_.centers());
    double rows = 0;
    for (const Batch& batch : points.fitted)
      rows += static_cast<double>(batch.points.size() * equations_.residuals(batch.contact).output_count());
    round.work = work_of(rows, round.functions);
    if (spent_ + round.work > allowance_) return Stop::too_dear;
    if (sizeof(double) * round.functions * (3 * rows + round.functions) > budget_.memory_budget)
      return Stop::memory;
    spent_ += round.work;

    std::vector<int> free_levels;
    for (const Gauge& gauge : gauges_) free_levels.push_back(gauge.unknown);
    round.fits =
        fit(budget_, skeleton_, equations_, layout_.centers(), points, samples_, free_levels, is_tame_);
    round.fresh = std::move(points.fresh);
    const PhaseTimer timer(budget_.monitor, "estimate");
    round.found = assess(model_, equations_, round.fits, round.fresh, gauges_, samples_, tolerance_);

    return std::nullopt;
  }

  /// Whether the tolerance is out of reach even if the error falls a good deal faster with the number of
  /// functions than it did. In space, a power that falls is that of singular edges, and will not rise again.
  bool is_hopeless(const Round& before, const Round& round) {
    const double power = std::log(before.found.estimate() / round.found.estimate()) /
                         std::log(round.functions / before.functions);
    const bool slows = std::exchange(power_, power) > policy.slowing * power && model_.dimension() == 3;
    if (model_.domain.is_open() ||
        spent_ < (slows ? policy.slow_trial_share : policy.trial_share[kind_]) * allowance_)
      return false;
    const double growth =
        std::pow(round.found.estimate() / tolerance_, 1 / ((slows ? 1 : policy.hope) * std::max(power, 1.0)));
    return round.work * std::pow(growth, 3) > allowance_;
  }

  // A narrow feature spoils the residual everywhere, so refinement is bold only while it gains. The amplified
  // error is the product of the residual and of the like one of the dual problem, so it falls with the
  // residual's square.
  void refine(const Assessment& found) {
    const double estimate = found.estimate(), local = found.local / std::sqrt(found.squares.local);
    const double aim = std::clamp(policy.aim[kind_] * tolerance_,
                                  estimate / std::clamp(step_, policy.least_step, policy.most_step[kind_]),
                                  policy.least_aim * estimate);
    const double amplified = std::min(found.amplified, std::sqrt(found.amplified * aim));
    if (!std::isfinite(estimate)) return layout_.enrich();
    layout_.refine(found.indicators, amplified / std::sqrt(found.squares.in_fit) / local,
                   std::pow(aim / local, 2));
  }

  Mode mode_of(const Fit& fit, std::span<const Batch> boundary, double error = 0) const {
    Matrix weights(model_.unknown_count(), 1);
    std::ranges::fill(weights.values(), 1.0);
    const Box& bounds = model_.domain.bounds();
    Mode mode{Field({{bounds, InputMap::onto_unit_box(bounds),
                      gauges_.empty() ? fit.solution : levelled(*fit.solution, gauges_, boundary),
                      std::move(weights), std::isfinite(error) ? error : 0}})};
    mode.parameters = starts_of(model_);
    for (const Gauge& gauge : gauges_)
      if (!gauge.point) mode.parameters[gauge.parameter] = gauge.value;
    return mode;
  }

  Result result_of(const Round& round) const {
    Result result{{mode_of(round.fits.fine, round.fresh, round.found.estimate())}, round.found.errors};
    result.reference = mode_of(round.fits.coarse, round.fresh);
    result.indicator = result.residual = round.found.local;
    return result;
  }

  Result give_up(Stop stop) {
    if (!last_) throw Declined{"it needs too many multipoles for the limits"};
    Result result = result_of(*last_);
    if (!last_->found.is_gain_settled ||
        focus_on_hidden_data(model_, skeleton_, last_->fresh, result.estimate(), collocation_))
      std::ranges::fill(result.errors, INFINITY);
    const auto worst = std::ranges::max_element(last_->found.indicators, {},
                                                [](const Indicator& own) { return own.squares.local; });
    result.worst_point.assign(worst->point.begin(), worst->point.begin() + model_.dimension());
    result.failure = explain(budget_, model_, result, tolerance_, stop);
    if (last_->found.far_squares > policy.far_share * last_->found.squares.in_fit)
      result.failure->message +=
          " In the plane, what a potential, a displacement or a flow tends to far away follows from the "
          "bodies, and need not be the value given at infinity.";
    return result;
  }

  Budget& budget_;
  const Model& model_;
  double tolerance_, digits_;
  int kind_;  ///< The place in the policy's pairs.
  std::vector<Gauge> gauges_;
  Skeleton skeleton_;
  Equations equations_;
  Collocation collocation_;
  Layout layout_;
  Samples samples_;
  double allowance_, spent_ = 0;
  double step_ = 1;            ///< The most that the next round aims to gain.
  double power_ = 0;           ///< Of the number of functions, that the error last fell with.
  bool is_tame_ = kind_ == 1;  ///< The fits are well conditioned, which those in a plane seldom are.
  std::optional<Round> last_;
};

}  // namespace

Result solve_steady(Budget& budget, const Model& model) {
  require_suitable(model);
  return Solver(budget, model).run();
}

}  // namespace jetspan::detail::trefftz
