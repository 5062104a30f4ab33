#include "solve/drivers/learned/solve.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "solve/adapt/estimate.h"
#include "solve/adapt/learned/features.h"
#include "solve/adapt/learned/hard_points.h"
#include "solve/adapt/learned/terms.h"
#include "solve/discrete/learned/fit.h"
#include "solve/forms/condition_count.h"
#include "solve/forms/policy.h"
#include "solve/verify/learned/conditions.h"
#include "solve/verify/learned/stability.h"
#include "solve/verify/verdict.h"

namespace jetspan::detail::learned {
namespace {

/// A solution, and how it does at points that it was not fitted to.
struct Round {
  Approximation solution, earlier;
  double residual = INFINITY;
  std::vector<double> worst_point;
  /// For each unknown, from the earlier solution, and its scale; both relative to its norm.
  std::vector<double> changes, scales;
};

class Solver {
 public:
  Solver(Budget& budget, const Model& model)
      : context_{budget, Forms(model, budget), Random(budget.options.seed)},
        model_(model),
        tolerance_(budget.options.tolerance) {}

  std::optional<Result> run() {
    if (!start()) return std::nullopt;
    context_.budget.has_solution = true;
    try {
      return refine();
    } catch (const Interrupted&) {
      return stopped(Stop::time);
    }
  }

 private:
  /// Linearised at zero, a nonlinear equation may say nothing. Its first solution fits the guess or the
  /// conditions.
  bool start() {
    Approximation layer{{model_.dimension()}};
    present_.solution = layer;
    add_univariate_terms(layer, model_.unknown_count(), 2);
    if (!model_.linear) {
      std::vector<Sample> samples = draw_all(context_, layer.size(), {}, Purpose::fit);
      const Index count = samples[0].even_count;
      samples.erase(samples.begin());
      if (context_.forms.guess) samples = {draw(context_, *context_.forms.guess, count, {}, Purpose::fit)};
      const Collocation collocation(context_, std::move(samples), layer);
      layer.weights = least_squares_solution(factorise(collocation, layer, policy.fit.start_ridge));
      present_.solution = layer;
      set_scales(layer, 0);
    }
    advance(layer);
    return std::isfinite(present_.residual);
  }

  Result refine() {
    if (model_.linear)
      if (std::optional<Failure> failure = test_uniqueness()) return result_of(best_, std::move(failure));
    double last_order = 0;
    for (int stalls = 0; stalls < policy.verdict.stalls;) {
      const double best = best_.residual, before = present_.residual;
      const auto size = static_cast<double>(present_.solution.size());
      const Index most = most_terms();
      if (present_.solution.term_count() >= most * 9 / 10)
        return stopped(most < policy.terms.most ? Stop::memory : Stop::too_dear);
      advance(deepens_ ? deepened(context_, present_.solution, most)
                       : widened(*check_, residuals_, present_.solution, most));
      const bool has_gained = policy.terms.deepening_gain * present_.residual < before;
      // Higher degrees that bring little are no richer solution.
      if (std::exchange(deepens_, has_gained) && !has_gained) continue;
      if (std::optional<Result> result = verdict()) return std::move(*result);
      if (!std::isfinite(present_.residual)) break;

      const double growth = std::max(1.1, static_cast<double>(present_.solution.size()) / size);
      const double order = std::log(before / present_.residual) / std::log(growth);
      if (order < policy.features.good_order && present_.residual > policy.verdict.rounding)
        try_feature(policy.features.advantage * std::max(order, last_order));
      last_order = order;
      stalls = present_.residual < policy.verdict.progress * best ? 0 : stalls + 1;
    }
    return stopped(best_.residual < 100 * policy.verdict.rounding ? Stop::rounding : Stop::no_gain);
  }

  /// A fit holds its matrix and the reflectors.
  Index most_terms() const {
    double rows_per_term = 0;
    for (const Form& form : context_.forms.all)
      rows_per_term +=
          policy.points.density * form.share * form.tape.output_count() * (1 + 2 * policy.points.leading);
    const double size = std::sqrt(context_.budget.memory_budget /
                                  (3 * sizeof(double) * (2 + rows_per_term / model_.unknown_count())));
    return std::min<Index>(policy.terms.most,
                           std::lround(std::min(size, 1e6)) - present_.solution.hidden_count());
  }

  /// Fits a layer at new points, and makes it the present one.
  void advance(Approximation layer) {
    std::vector<Sample> samples = draw_all(context_, layer.size(), layer.units.features, Purpose::fit);
    normalise(context_.forms.map, samples, layer.units.features);
    Collocation training(context_, std::move(samples), present_.solution);
    const Fit found = fit(training, layer, policy.fit.steps);

    prune(context_, found.triangle, training.rows(), layer);
    set_scales(layer, found.residual);
    refit_at_hard_points(context_, training.samples(), layer);
    adopt(std::move(layer));
  }

  /// A layer that has not yet found the solution says less of its size than the residual does.
  void set_scales(const Approximation& layer, double residual) {
    const Points points =
        even_points(draw(context_, context_.forms.all[0], policy.points.survey, {}, Purpose::fit));
    const Matrix values = layer.values(context_.forms, points);
    ErrorEstimate sizes(model_, tolerance_);
    sizes.add(values, values, std::vector(points.size(), 1.0 / static_cast<double>(points.size())), {}, 1);
    largest_norm_ = 0;
    for (int k = 0; k < model_.unknown_count(); ++k) largest_norm_ = std::max(largest_norm_, sizes.norm(k));
    for (int k = 0; k < model_.unknown_count() && std::isnormal(largest_norm_); ++k)
      context_.scales[k] = std::max({sizes.norm(k), policy.fit.least_scale * largest_norm_,
                                     policy.fit.unexplained * residual * context_.scales[k]});
  }

  /// Checks a solution at fresh points, against the equations and against the present one.
  void adopt(Approximation layer) {
    const Index size = policy.points.checking * layer.size() + policy.points.spare;
    check_.emplace(context_, draw_all(context_, size, layer.units.features, Purpose::verify), layer);
    residuals_ = check_->residuals(layer);
    Round round{std::move(layer), present_.solution, norm(residuals_)};
    double largest = 0;
    for (std::size_t k = 0; k < check_->samples().size(); ++k) {
      const Points& points = check_->samples()[k].points;
      const std::span<const double> own = check_->part(residuals_, k);
      for (Index i = 0; i < std::ssize(own); ++i) {
        if (std::abs(own[i]) <= largest) continue;
        largest = std::abs(own[i]);
        round.worst_point.assign(points[i % points.size()].begin(), points[i % points.size()].end());
      }
    }
    const Points points = even_points(check_->samples()[0]);
    // The largest unknown is no measure of the errors that another takes on from it.
    ErrorEstimate estimate(model_, detail::policy.estimate.loosest_for_constant);
    estimate.add(round.earlier.values(context_.forms, points), round.solution.values(context_.forms, points),
                 std::vector(points.size(), 1.0 / static_cast<double>(points.size())),
                 std::vector(context_.scales.size(), largest_norm_), policy.verdict.safety);
    round.changes = estimate.errors();
    for (int k = 0; k < model_.unknown_count(); ++k)
      round.scales.push_back(model_.waives(k) ? 0 : std::max(1.0, context_.scales[k] / estimate.norm(k)));
    present_ = std::move(round);
    context_.residual = present_.residual;
    if (present_.residual < best_.residual) best_ = present_;
    context_.budget.monitor.report(
        {.stage = fmt::format("learned layer of {} terms", present_.solution.term_count()),
         .loss = present_.residual * present_.residual});
  }

  void try_feature(double order) {
    const double work = context_.budget.work;
    if (work < next_search_) return;
    if (std::optional<Approximation> layer = with_new_feature(context_, present_.solution, order)) {
      deepens_ = true;
      return adopt(std::move(*layer));
    }
    if (const double spent = context_.budget.work - work; spent > policy.features.cheap) {
      next_search_ = context_.budget.work + pause_ * spent;
      pause_ *= 2;
    }
  }

  std::optional<Failure> test_uniqueness() {
    if (std::optional<Failure> failure = test_conditions(context_, present_.solution)) return failure;
    mode_gain_ = gain_of_modes(context_, present_.solution);
    return test_gain();
  }

  std::optional<Failure> test_gain() {
    gain_ = std::max({1.0, mode_gain_, gain_of_terms(context_, present_.solution)});
    if (gain_ > policy.verdict.free_gain && !model_.time_axis)  // Growth in time is no lack of uniqueness.
      return Failure{Status::ill_posed,
                     "the solution is not unique: some function changes no equation and no condition. " +
                         missing_condition(model_)};
    if (gain_ > policy.verdict.doubtful_gain)
      return Failure{Status::not_converged,
                     fmt::format("some function changes the equations and conditions by only {:.0e} of its "
                                 "size, so the solution is very sensitive to its data, or not unique",
                                 1 / gain_)};
    return std::nullopt;
  }

  std::vector<double> errors_of(const Round& round, double gain_share) const {
    std::vector<double> errors = round.changes;
    for (std::size_t k = 0; k < errors.size() && round.residual != 0; ++k)
      errors[k] = std::max(errors[k], gain_share * gain_ * round.residual * round.scales[k]);
    return errors;
  }

  /// The result, if the present solution settles the matter.
  std::optional<Result> verdict() {
    const auto passes = [&] {
      return std::isfinite(present_.residual) &&
             std::ranges::max(errors_of(present_, policy.verdict.gain_share)) <= tolerance_;
    };
    if (!passes()) return std::nullopt;
    std::optional<Failure> failure = model_.linear ? test_gain() : test_uniqueness();
    return failure || passes() ? std::optional(result_of(present_, std::move(failure))) : std::nullopt;
  }

  Result result_of(const Round& round, std::optional<Failure> failure,
                   double gain_share = policy.verdict.gain_share) const {
    Result result{.errors = errors_of(round, gain_share),
                  .indicator = round.residual,
                  .worst_point = round.worst_point,
                  .residual = round.residual,
                  .failure = std::move(failure)};
    if (result.failure) result.errors.assign(result.errors.size(), INFINITY);
    result.modes.push_back({round.solution.field(context_.forms, std::min(1e300, result.estimate()))});
    if (round.earlier.term_count() > 0) result.reference = {round.earlier.field(context_.forms, 0)};
    return result;
  }

  /// A layer that has stalled may lack the smoothest part of the solution, so the whole gain counts.
  Result stopped(Stop stop) const {
    Result result = result_of(best_, std::nullopt, 1);
    result.failure = explain(context_.budget, model_, result, tolerance_, stop);
    return result;
  }

  Context context_;
  const Model& model_;
  double tolerance_;
  Round present_, best_;
  std::optional<Collocation> check_;
  std::vector<double> residuals_;  ///< Of the present solution, on `check_`.
  double largest_norm_ = 0;        ///< Of any unknown. It stands in for that of one that vanishes.
  double gain_ = 1, mode_gain_ = 0;
  bool deepens_ = false;  ///< Whether the next round only raises degrees.
  double pause_ = policy.features.pause;
  double next_search_ = 0;  ///< The work at which features may be tried again.
};

}  // namespace

std::optional<Result> solve(Budget& budget, const Model& model) {
  if (!suits(model)) return std::nullopt;
  if (model.dimension() >= policy.least_dimension) return Solver(budget, model).run();
  if (model.dimension() < policy.trial.least_dimension || budget.options.tolerance > policy.trial.tolerance ||
      model.time_axis || model.domain.shape() || !model.breaks.empty())
    return std::nullopt;
  Budget trial(budget.options, budget);
  trial.work_ceiling = policy.trial.work;
  std::optional<Result> result = Solver(trial, model).run();
  return result && !result->failure ? result : std::nullopt;
}

// Without an estimate there is a doubt of the problem, which a sine layer might overlook.
bool may_give_way(const Model& model, const Result& result) {
  return model.dimension() <= policy.most_for_sine_layer && std::isfinite(result.estimate());
}

}  // namespace jetspan::detail::learned
