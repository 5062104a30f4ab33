// Gauss-Newton on
//
//     J(c) = |misfit of the readings|^2 / noise^2 + |misfit of the bindings|^2 + sum_j (c_j / prior_j)^2
//
// where c is the change of the constants and coefficients from their starts. The priors and the noise are
// chosen for the linearised readings.

#include "solve/drivers/fields/fit.h"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "core/sampling.h"
#include "linalg/norm.h"
#include "solve/drivers/fields/review.h"
#include "solve/forms/policy.h"
#include "solve/response/reading_jacobian.h"
#include "solve/solution/moments.h"

namespace jetspan::detail {
namespace {

/// A step of less than so many standard errors is not worth a solve.
constexpr double negligible_step = 0.1;
/// Two smoothings may each prefer the other's fit, so the choice is made only so often.
constexpr int most_choices = 8;
constexpr int most_corrections = 3, most_spreads = 3, most_holds = 6;
/// Of a field's unit.
constexpr double stirring = 0.1;
/// The solves have this share of the readings' noise for their tolerance, and at most the second number.
constexpr double noise_share = 0.03, loosest = 1e-3;

double deviation_of(std::span<const double> values) {
  const Moments moments = moments_of({values.begin(), values.end()}, std::vector(values.size(), 1.0));
  return moments.deviation() > 0 ? moments.deviation() : std::abs(moments.mean);
}

/// In the unknowns and the parameters together.
bool is_affine(const Model& model) {
  const std::vector<int> degree =
      degrees(model.graph, [](const Node& node) { return node.op == Op::field || node.op == Op::parameter; });
  const auto holds = [&](const auto& relation) { return degree[relation.residual] <= 1; };
  return std::ranges::all_of(model.equations, holds) && std::ranges::all_of(model.conditions, holds);
}

Points probes_in(const Model& model) {
  Random random(1);
  return sample_interior(model.domain, policy.fields.probe_points, Sampling::halton, random);
}

std::vector<Observations> unknowns_at(const Model& model, const Points& points) {
  std::vector<Observations> places;
  for (int k = 0; k < model.unknown_count() - model.auxiliary_count; ++k) places.push_back({k, points});
  return places;
}

class FieldFitter {
 public:
  FieldFitter(Budget& budget, const Model& model, const ForwardSolve& forward)
      : budget_(budget),
        model_(model),
        forward_(forward),
        fields_(model.field_fit.fields),
        count_(fitted_count(model)),
        all_(count_),
        has_sigmas_(!model.observations[0].sigmas.empty()),
        is_last_(!model.field_fit.can_grow || count_ == fields_[0].first + std::ssize(fields_)),
        probes_(probes_in(model)),
        jacobian_(model, unknowns_at(model, probes_), count_,
                  budget.start != nullptr ? budget.start->informative : Matrix()),
        bindings_(model),
        fine_(policy.fit.solve_share * budget.options.tolerance),
        tightest_(std::min(fine_ / 3, std::max(fine_ / 30, policy.fields.tightest))),
        tolerance_(std::max(fine_, loosest)) {
    std::iota(all_.begin(), all_.end(), 0);
  }

  Result run(std::vector<double> parameters, std::vector<FittedConstant>& fitted) {
    centre_ = parameters;
    for (const FittedField& field : fields_)
      std::fill_n(centre_.begin() + field.first, field.degrees.size(), 0.0);
    if (budget_.start == nullptr && !model_.field_fit.bindings.empty())
      best_ = solved(bound(parameters), tolerance_, all_);
    if (best_.misfits.empty()) best_ = solved(std::move(parameters), tolerance_, all_);
    if (!best_.misfits.empty()) minimise();
    if (plan_ && is_last_) polish();
    best_.result.response.reset();
    if (plan_) return finish(*plan_, fitted);
    const Failure cause = best_.result.failure.value_or(
        Failure{.message = best_.misfits.empty() ? "the solution is not finite at the data"
                                                 : "the linearised problem has no solution"});
    best_.result.failure = {cause.status, "at the starting values of what is fitted, " + cause.message};
    return std::move(best_.result);
  }

 private:
  struct Trial {
    std::vector<double> parameters;
    Result result;
    std::vector<double> misfits;  ///< Empty if the solve failed.
    double tolerance = 0, work = 0;

    const Field& field() const { return result.modes[0].field; }
  };

  /// The linear model at the best trial, and the step to its minimum.
  struct Plan {
    GaussianRows readings, bindings;
    GaussianFit fit;
    std::vector<double> step;
    bool is_far = false;  ///< The noise has had to stand for what a linear model cannot explain.
  };

  /// With the derivatives by these parameters.
  Trial solved(std::vector<double> parameters, double tolerance, const std::vector<int>& tangents) const {
    const double before = budget_.work;
    Trial trial{.parameters = std::move(parameters), .tolerance = tolerance};
    const Result& result = trial.result = forward_(trial.parameters, tolerance, tangents);
    trial.work = budget_.work - before;
    if (result.estimate() < policy.fit.usable_error &&
        (result.response || result.tangents.size() == tangents.size()) &&
        !(result.failure && result.failure->status == Status::ill_posed))
      trial.misfits = at_observations(
          model_, result.reference.field.patches().empty() ? trial.field() : result.reference.field, true);
    if (!std::isfinite(root_mean_square(trial.misfits))) trial.misfits.clear();
    return trial;
  }

  std::optional<Trial> attempt(std::vector<double> parameters) {
    std::optional<Trial> trial;
    // If the fields are only data, no step can make the problem worse, and a start at zero tells nothing of
    // the work. Nor does a looser solve.
    within_usual_work(budget_, is_affine(model_) || tolerance_ < best_.tolerance ? INFINITY : best_.work,
                      [&] { trial = solved(std::move(parameters), tolerance_, all_); });
    return trial && !trial->misfits.empty() ? std::move(trial) : std::nullopt;
  }

  /// The smoothest fields that meet the bindings. A start that misses them may clash with other conditions.
  std::vector<double> bound(std::vector<double> parameters) {
    const std::vector<double> sizes = field_sizes(model_, probes_, parameters);
    const GaussianRows rows = bindings_.rows(parameters, std::vector(count_, 0.0), sizes, 1, fine_);
    std::vector<double> units(count_, policy.fields.tightest);
    Smoothing smoothest;
    for (std::size_t f = 0; f < fields_.size(); ++f) {
      std::fill_n(units.begin() + fields_[f].first, fields_[f].degrees.size(), sizes[f] > 0 ? sizes[f] : 1);
      smoothest.decays.push_back({.law = 1, .amplitude = units[fields_[f].first]});
    }
    const GaussianFit::Term term{&rows};
    add_multiple(1, GaussianFit({&term, 1}, smoothest.priors(model_, units)).mean().data(), count_,
                 parameters.data());
    return parameters;
  }

  /// A unit changes the readings by their variation, or is the size of the start, whichever is more.
  void choose_units() {
    std::vector<double> readings = at_observations(model_, best_.field(), false);
    add_multiple(-1, best_.misfits.data(), std::ssize(readings), readings.data());
    variation_ = std::max(deviation_of(readings), 1e-300);
    std::vector<int> lowest;
    std::vector<double> sizes;
    for (int j = 0; j < fields_[0].first; ++j)
      sizes.push_back(std::abs(best_.parameters[lowest.emplace_back(j)]));
    for (std::size_t f = 0; const double size : field_sizes(model_, probes_, best_.parameters)) {
      const FittedField& field = fields_[f++];
      for (int j = 0; j < std::ssize(field.degrees) && field.degrees[j] < 2; ++j)
        lowest.push_back(field.first + j);
      sizes.resize(lowest.size(), size);
    }
    const Matrix columns = jacobian_.columns(best_.result, lowest);
    units_.assign(count_, INFINITY);
    for (Index i = 0; const int j : lowest) {
      // What has hardly an effect at the start may get one later. A start at zero has no size to tell that
      // by.
      const double effect = root_mean_square({columns.row(i), columns.row(i + 1)}), size = sizes[i++];
      const bool has_effect = size > 0 && !is_affine(model_) ? effect * size > 1e-6 * variation_ : effect > 0;
      units_[j] = has_effect ? variation_ / effect : size > 0 ? size : INFINITY;
      if (j < fields_[0].first)
        units_[j] = std::max(std::isfinite(units_[j]) ? units_[j] : 1, std::abs(centre_[j]));
    }
    for (const FittedField& field : fields_) {
      const std::span own = std::span(units_).subspan(field.first, field.degrees.size());
      const double least = std::ranges::min(own);
      std::ranges::fill(own, std::isfinite(least) ? least : 1);
      smoothing_.decays.push_back({.law = 1, .amplitude = own[0]});
    }
  }

  /// A solution at rest is exact on any mesh and in one step, and the derivatives there would be far from it.
  void stir() {
    std::vector<double> parameters = best_.parameters;
    for (const FittedField& field : fields_)
      for (int j = 0; j < std::ssize(field.degrees); ++j)
        parameters[field.first + j] += stirring * units_[field.first] * std::pow(-0.3, field.degrees[j]);
    if (std::optional<Trial> trial = attempt(bound(std::move(parameters)))) best_ = std::move(*trial);
  }

  std::vector<double> change_of(std::span<const double> parameters) const {
    std::vector<double> change(count_);
    for (int j = 0; j < count_; ++j) change[j] = parameters[j] - centre_[j];
    return change;
  }

  /// With the derivatives at the best trial, and the misfits of any.
  GaussianRows reading_rows(const Trial& trial) const {
    Matrix rows = jacobian_.rows(trial.misfits);
    recentre(rows, change_of(trial.parameters));
    return {std::move(rows), std::ssize(trial.misfits)};
  }

  double cost(const Trial& trial) const {
    double sum = squared_norm(trial.misfits) / (smoothing_.noise * smoothing_.noise) +
                 bindings_.cost(trial.parameters);
    const std::vector<double> change = change_of(trial.parameters),
                              priors = smoothing_.priors(model_, units_);
    for (int j = 0; j < count_; ++j) sum += std::pow(change[j] / priors[j], 2);
    return sum;
  }

  Plan plan_for(GaussianRows readings, GaussianRows bindings) const {
    GaussianFit fit = FitRows{model_, readings, bindings, units_}.fit(smoothing_);
    std::vector<double> step = fit.mean();
    add_multiple(-1, change_of(best_.parameters).data(), count_, step.data());
    return {std::move(readings), std::move(bindings), std::move(fit), std::move(step)};
  }

  /// How the step changes with the misfits of a trial, beyond what the linear model expects of them.
  std::vector<double> correction(const Plan& plan, const Trial& trial) const {
    std::vector<double> step = plan_for(reading_rows(trial), plan.bindings).step;
    add_multiple(-1, plan.step.data(), count_, step.data());
    return step;
  }

  /// The solve's own error is noise as well.
  double least_noise() const {
    return std::max(has_sigmas_ ? 1.0 : 0.0, 3 * std::max(tightest_, best_.result.estimate()) * variation_);
  }

  Plan plan_step(bool chooses) {
    jacobian_.linearise(best_.result, best_.misfits);
    const GaussianRows bindings = bindings_.rows(best_.parameters, change_of(best_.parameters),
                                                 field_sizes(model_, probes_, best_.parameters),
                                                 units_.back(), std::min(fine_, tolerance_));
    const double least = least_noise(), misfit = root_mean_square(best_.misfits),
                 unexplained = misfit / policy.fields.most_gain;
    // Readings that fit worse than their sigmas say count for less, too.
    const double most = std::max(least, misfit * policy.fields.most_gain);
    const Interval noise{std::max(least, unexplained), has_sigmas_ ? most : std::max(most, variation_)};
    chooses = chooses || smoothing_.noise > most;
    if (!plan_) smoothing_.noise = noise.lo;
    // Too few combinations of the readings are no ground for a choice.
    for (bool is_early = !plan_ && !jacobian_.is_complete();;) {
      GaussianRows readings = reading_rows(best_);
      if (chooses && !is_early)
        smoothing_ = choose_smoothing({model_, readings, bindings, units_}, smoothing_, noise,
                                      !plan_ || plan_->is_far);
      Plan plan = plan_for(std::move(readings), bindings);
      plan.is_far = unexplained > least && smoothing_.noise < 1.5 * unexplained;
      const bool has_grown =
          jacobian_.enlarge(plan.fit.spread(), plan.step, plan.fit.distance(plan.step), smoothing_.noise);
      if (!has_grown && !is_early) return plan;
      is_early = is_early && has_grown && !jacobian_.is_complete();
    }
  }

  /// The most that the step would change an unknown, relative to its variation.
  double effect_of_step() const {
    const std::vector<Slot> slots = value_slots(model_.unknown_count() - model_.auxiliary_count);
    const Matrix values = best_.field().evaluate(probes_, slots);
    const ConstMatrixView change{jacobian_.effect().data(), values.rows(), values.cols(), values.cols()};
    double largest = 0;
    for (Index k = 0; k < values.rows(); ++k) {
      std::vector<double> steps, after;
      for (Index i = 0; i < values.cols(); ++i) {
        steps.push_back(change(k, i));
        after.push_back(values(k, i) + change(k, i));
      }
      if (const double size = root_mean_square(steps); size != 0)
        largest = apply(Op::max, largest, size / deviation_of(after));
    }
    return std::isnan(largest) ? INFINITY : largest;
  }

  Matrix spread_for(const Plan& plan) const {
    const double noise = smoothing_.noise;
    return spread_about({model_, plan.readings, plan.bindings, units_}, smoothing_,
                        has_sigmas_ ? Interval{noise, noise}
                                    : Interval{std::min(least_noise(), noise), std::max(variation_, noise)},
                        change_of(best_.parameters));
  }

  /// Rougher smoothings than the chosen one need more combinations of the readings.
  void find_spread(Plan& plan) {
    spread_ = spread_for(plan);
    for (int count = 0; count < most_spreads && !jacobian_.is_complete() &&
                        jacobian_.enlarge(spread_, plan.step, INFINITY, smoothing_.noise);
         ++count) {
      plan = plan_for(reading_rows(best_), plan.bindings);
      spread_ = spread_for(plan);
    }
  }

  /// If it is cut short, the last plan stands.
  void minimise() try {
    if (units_.empty()) choose_units();
    if (best_.result.estimate() == 0) stir();
    spread_ = {};
    bool chooses = holds_ == 0;
    double last = INFINITY;
    for (int steps = 0, choices = 0;; ++steps) {
      const Plan& plan = plan_.emplace(plan_step(chooses));
      const double distance = plan.fit.distance(plan.step);
      remaining_ = effect_of_step();
      tolerance_ = std::min(tolerance_, std::max(tightest_, noise_share * smoothing_.noise / variation_));
      const bool is_near = !plan.is_far && distance < policy.fields.settled_step;
      // Small steps that stop shrinking follow only the solves' errors.
      const bool stalls = distance > std::exchange(last, distance) / 2;
      is_settled_ = is_near && (distance < negligible_step || (!chooses && stalls));
      chooses = plan.is_far || (!is_near && ++choices < most_choices);
      const bool is_done =
          is_settled_ || (is_near && !is_last_) ||
          (!plan.is_far && remaining_ < 2 * std::min(fine_, tolerance_) && (is_near || stalls));
      const bool is_coarse = best_.tolerance > 3 * tolerance_ && is_last_;
      if ((is_done && !is_coarse) || steps == policy.fields.most_steps || budget_.monitor.should_stop(0.9))
        break;
      std::optional<Trial> whole = along_step(plan, 1);
      // A field that the noise has driven to where the problem has no solution, as with a conductivity below
      // zero, is too rough.
      const bool is_too_rough =
          !whole && !plan.is_far &&
          root_mean_square(best_.misfits) < policy.fields.most_misfit * smoothing_.noise &&
          holds_ < most_holds;
      if (is_too_rough) {
        for (Smoothing::Decay& decay : smoothing_.decays) decay.amplitude /= 2;
        ++holds_;
      } else if (!advance(plan, std::move(whole), is_near || is_done)) {
        break;
      }
      chooses = (chooses || is_coarse) && holds_ == 0;
    }
    if (is_last_) find_spread(*plan_);
  } catch (const Interrupted&) {
    if (!plan_) throw;
  } catch (const NoResponse&) {  // NOLINT(bugprone-empty-catch): the verdict tells.
  }

  /// The trial at a share of the step. Readings that are far more exact than the field is known leave a
  /// narrow, curved valley, to which further solves lead back with the same derivatives.
  std::optional<Trial> along_step(const Plan& plan, double share) {
    std::vector<double> parameters = best_.parameters;
    add_multiple(share, plan.step.data(), count_, parameters.data());
    std::optional<Trial> trial = attempt(parameters);
    const double least = std::max(policy.fields.settled_step, 0.1 * share * plan.fit.distance(plan.step));
    for (int count = 0; trial && count < most_corrections && !budget_.monitor.should_stop(0.9); ++count) {
      std::vector<double> corrected = parameters;
      add_multiple(1, correction(plan, *trial).data(), count_, corrected.data());
      std::vector<double> move(corrected.begin(), corrected.begin() + count_);
      add_multiple(-1, trial->parameters.data(), count_, move.data());
      if (plan.fit.distance(move) < least) break;
      std::optional<Trial> next = attempt(std::move(corrected));
      if (!next || cost(*next) >= cost(*trial)) break;
      trial = std::move(next);
    }
    return trial;
  }

  /// Near the minimum the cost changes by less than the solves' errors, and says nothing.
  bool advance(const Plan& plan, std::optional<Trial> trial, bool is_near) {
    const double before = cost(best_);
    for (int halvings = 1; !trial || !(is_near || cost(*trial) < before); ++halvings) {
      if (halvings > policy.fields.most_halvings || budget_.monitor.should_stop(0.9)) return false;
      trial = along_step(plan, std::ldexp(1, -halvings));
    }
    best_ = std::move(*trial);
    return true;
  }

  /// The last solve is to the user's tolerance. It needs no derivatives, unless it moves the minimum.
  void polish() {
    if (best_.result.estimate() <= fine_ || budget_.monitor.should_stop(0.9)) return;
    Trial last;
    within_usual_work(budget_, INFINITY, [&] { last = solved(best_.parameters, fine_, {}); });
    if (last.misfits.empty() || last.result.estimate() > best_.result.estimate()) return;
    const bool stays = plan_->fit.distance(correction(*plan_, last)) < policy.fields.settled_step;
    best_ = std::move(last);
    if (stays || best_.result.failure) return;
    tolerance_ = std::min(tolerance_, fine_);
    if (std::optional<Trial> trial = attempt(best_.parameters)) {
      best_ = std::move(*trial);
      minimise();
    }
  }

  Result finish(const Plan& plan, std::vector<FittedConstant>& fitted) {
    const FitReview review{{model_, plan.readings, plan.bindings, units_},
                           smoothing_,
                           bindings_,
                           probes_,
                           best_.parameters,
                           best_.misfits,
                           variation_,
                           least_noise()};
    Result& result = best_.result;
    result.needs_larger_fields = !is_last_ && review.needs_more();
    Mode& mode = result.modes[0];
    mode.parameters = best_.parameters;
    mode.spread = spread_.rows() > 0           ? std::move(spread_)
                  : result.needs_larger_fields ? plan.fit.spread()
                                               : spread_for(plan);
    mode.informative = jacobian_.informative();
    for (int j = 0; j < fields_[0].first; ++j)
      fitted.push_back({model_.parameters[j].name, best_.parameters[j],
                        norm(copy_of(mode.spread.view().block(0, j, mode.spread.rows(), 1)).values())});
    std::ranges::move(review.notes(mode.spread), std::back_inserter(result.notes));

    const double tolerance = budget_.options.tolerance, own_error = result.estimate();
    for (double& error : result.errors) error += (is_settled_ ? 0 : remaining_) + tightest_;
    const std::string_view advice = why_unsettled(budget_);
    if (std::optional<Failure> failure = review.verdict(mode.spread, fine_))
      result.failure = std::move(failure);
    else if (result.estimate() <= tolerance)
      result.failure.reset();
    else if (!is_settled_ && remaining_ > tolerance / 2)
      result.failure = {.message = fmt::format(
                            "the fit has not settled: a further step would change the solution by {:.1e}. {}",
                            remaining_, advice)};
    else if (!result.failure)
      result.failure = {.message = fmt::format("the fit has settled, but the solve with its fields has an "
                                               "estimated error of {:.1e}, above the tolerance. {}",
                                               own_error, advice)};
    return std::move(result);
  }

  Budget& budget_;
  const Model& model_;
  const ForwardSolve& forward_;
  const std::vector<FittedField>& fields_;
  int count_;
  std::vector<int> all_;
  bool has_sigmas_;
  bool is_last_;  ///< No larger fields will follow.
  Points probes_;
  ReadingJacobian jacobian_;
  Bindings bindings_;
  double fine_, tightest_, tolerance_;  ///< Of the last solve, of any, and of the next.
  std::vector<double> centre_, units_;
  double variation_ = 1;
  Trial best_;
  Smoothing smoothing_;
  int holds_ = 0;  ///< How often its amplitudes have been halved, so that a step could be solved.
  std::optional<Plan> plan_;
  Matrix spread_;                ///< Once the last plan has been made.
  double remaining_ = INFINITY;  ///< What its step would do to the solution.
  bool is_settled_ = false;      ///< That is then part of the standard errors, and no error of the solve.
};

}  // namespace

Result fit_fields(Budget& budget, const Model& model, const ForwardSolve& forward,
                  std::vector<double> parameters, std::vector<FittedConstant>& fitted) {
  return FieldFitter(budget, model, forward).run(std::move(parameters), fitted);
}

}  // namespace jetspan::detail
