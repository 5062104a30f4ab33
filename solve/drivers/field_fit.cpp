// Gauss-Newton on
//
//     J(c) = |misfit of the readings|^2 / noise^2 + |misfit of the bindings|^2 + sum_j (c_j / prior_j)^2
//
// where c is the change of the constants and coefficients from their starts. The priors and the noise are
// those that make the linearised readings likeliest.

#include "solve/drivers/field_fit.h"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "autodiff/tape.h"
#include "core/sampling.h"
#include "linalg/norm.h"
#include "linalg/product.h"
#include "linalg/row_space.h"
#include "solve/drivers/smoothing.h"
#include "solve/forms/policy.h"
#include "solve/response/reading_jacobian.h"
#include "solve/solution/describe.h"
#include "solve/solution/moments.h"

namespace jetspan::detail {
namespace {

/// A change that has less than this share of another's effect has none, within the errors of the tangents.
constexpr double free_share = 1e-3;
/// A step of less than so many standard errors is not worth a solve.
constexpr double negligible_step = 0.1;
/// Two smoothings may each prefer the other's fit, so the choice is made only so often.
constexpr int most_choices = 8;
constexpr int most_corrections = 3;

double root_mean_square(std::span<const double> values) {
  return values.empty() ? 0
                        : std::sqrt(dot(values.data(), values.data(), std::ssize(values)) /
                                    static_cast<double>(values.size()));
}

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

/// A row for each point: the formula's derivatives by the first `count` parameters, and then its value.
Matrix linearised(const Tape& tape, const Points& points, std::span<const double> parameters, Index count) {
  const Tape::Result found = tape.run(points, Matrix(0, points.size()), parameters);
  Matrix rows(points.size(), count + 1);
  for (Index i = 0; i < points.size(); ++i) {
    for (Index p = 0; p < found.partials.rows(); ++p)
      rows(i, tape.partials()[p].input) = found.partials(p, i);
    rows(i, count) = found.values(0, i);
  }
  return rows;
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
        probes_(probes_in(model)),
        jacobian_(model, unknowns_at(model, probes_), count_, budget.start != nullptr ? budget.start->informative : Matrix()) {
    std::iota(all_.begin(), all_.end(), 0);
    Random random(2);
    for (const Condition& binding : model.field_fit.bindings)
      bindings_.push_back({Tape(model.graph, {&binding.residual, 1}),
                           sample_locus(model, binding.locus, Index{policy.fields.binding_points} * count_,
                                        Sampling::halton, random)});
  }

  Result run(std::vector<double> parameters, std::vector<FittedConstant>& fitted) {
    const double fine = policy.fit.solve_share * budget_.options.tolerance;
    tightest_ = std::min(fine / 3, std::max(fine / 30, policy.fields.tightest));
    tolerance_ = std::max(fine, policy.fit.coarse_tolerance);
    centre_ = parameters;
    for (const FittedField& field : fields_)
      std::fill_n(centre_.begin() + field.first, field.degrees.size(), 0.0);
    best_ = solved(std::move(parameters));
    if (!best_.misfits.empty()) minimise();
    if (!fit_) {
      const Failure cause = best_.result.failure.value_or(Failure{
          .message = best_.misfits.empty() ? "the solution is not finite at the data" : "the linearised problem has no solution"});
      best_.result.failure = {cause.status, "at the starting values under [fit], " + cause.message};
      best_.result.response.reset();
      return std::move(best_.result);
    }
    if (const double needed = std::min(fine, 0.1 * (has_sigmas_ ? 1 : smoothing_.noise) / variation_);
        needed < tolerance_ && !is_too_small()) {
      tolerance_ = std::max(needed, tightest_);
      if (std::optional<Trial> finer = attempt(best_.parameters)) {
        best_ = std::move(*finer);
        minimise();
      }
    }
    return finish(fitted);
  }

 private:
  struct Binding {
    Tape tape;
    Points points;
    double deviation = 1;  ///< What it is allowed to be missed by,
    double share = 0;      ///< and that over the size of the fields in it.
  };

  struct Trial {
    std::vector<double> parameters;
    Result result;
    std::vector<double> misfits;  ///< Empty if the solve failed.
    double work = 0;
  };

  Trial solved(std::vector<double> parameters) const {
    const double before = budget_.work;
    Trial trial{.parameters = std::move(parameters)};
    trial.result = forward_(trial.parameters, tolerance_, all_);
    trial.work = budget_.work - before;
    const Result& result = trial.result;
    if (result.estimate() < policy.fit.usable_error && (result.response || std::ssize(result.tangents) == count_) &&
        !(result.failure && result.failure->status == Status::ill_posed))
      trial.misfits = at_observations(model_, result.reference.field, true);
    if (!std::isfinite(root_mean_square(trial.misfits))) trial.misfits.clear();
    return trial;
  }

  std::optional<Trial> attempt(std::vector<double> parameters) {
    std::optional<Trial> trial;
    // If the fields are only data, no step can make the problem worse, and a start at zero tells nothing of
    // the work.
    within_usual_work(budget_, is_affine(model_) ? INFINITY : best_.work,
                      [&] { trial = solved(std::move(parameters)); });
    return trial && !trial->misfits.empty() ? std::move(trial) : std::nullopt;
  }

  /// A unit changes the solution by its variation, or is the size of the start, whichever is more.
  void choose_units() {
    std::vector<double> readings = at_observations(model_, best_.result.reference.field, false);
    add_multiple(-1, best_.misfits.data(), std::ssize(readings), readings.data());
    variation_ = std::max(deviation_of(readings), 1e-300);
    std::vector<int> lowest(all_.begin(), all_.begin() + fields_[0].first);
    for (const FittedField& field : fields_)
      for (int j = 0; j < std::ssize(field.degrees) && field.degrees[j] < 2; ++j) lowest.push_back(field.first + j);
    const Matrix columns = jacobian_.columns(best_.result, lowest);
    units_.assign(count_, INFINITY);
    for (Index i = 0; const int j : lowest) {
      const double effect = root_mean_square({columns.row(i), columns.row(i + 1)});
      units_[j] = effect > 1e-6 * variation_ / size_of(j) ? variation_ / effect : size_of(j);
      if (j < fields_[0].first) units_[j] = std::max(units_[j], std::abs(centre_[j]));
      ++i;
    }
    for (const FittedField& field : fields_) {
      const std::span own = std::span(units_).subspan(field.first, field.degrees.size());
      std::ranges::fill(own, std::ranges::min(own));
      smoothing_.decays.push_back({.law = 1, .amplitude = own[0]});
    }
  }

  /// Of a constant, or of the field that a coefficient belongs to; 1 if that is zero.
  double size_of(int parameter) const {
    double size = std::abs(best_.parameters[parameter]);
    for (const FittedField& field : fields_)
      if (parameter >= field.first) size = root_mean_square(values_of(field));
    return size > 0 ? size : 1;
  }

  std::vector<double> values_of(const FittedField& field) const {
    const Tape tape(model_.graph, {&field.value, 1}, Tape::Derivatives::none);
    const Matrix values = tape.run(probes_, Matrix(0, probes_.size()), best_.parameters).values;
    return {values.values().begin(), values.values().end()};
  }

  std::vector<double> change_of(std::span<const double> parameters) const {
    std::vector<double> change(count_);
    for (int j = 0; j < count_; ++j) change[j] = parameters[j] - centre_[j];
    return change;
  }

  /// Turns rows of derivatives and a misfit, at these parameters, into rows for c.
  void recentre(Matrix& rows, std::span<const double> parameters) const {
    const std::vector<double> change = change_of(parameters);
    for (Index i = 0; i < rows.rows(); ++i)
      rows(i, count_) = dot(rows.row(i), change.data(), count_) - rows(i, count_);
  }

  /// With the derivatives at the best trial, and the misfits of any.
  GaussianRows reading_rows(const Trial& trial) const {
    Matrix rows = jacobian_.rows(trial.misfits);
    recentre(rows, trial.parameters);
    return {std::move(rows), std::ssize(trial.misfits)};
  }

  /// A binding holds to the tolerance, or as well as polynomials of this degree can meet it.
  GaussianRows binding_rows() {
    Index total = 0;
    for (const Binding& binding : bindings_) total += binding.points.size();
    Matrix all(total, count_ + 1);
    for (Index first = 0; Binding & binding : bindings_) {
      Matrix rows = linearised(binding.tape, binding.points, best_.parameters, count_);
      recentre(rows, best_.parameters);
      double size = 0;
      for (const FittedField& field : fields_)
        for (Index i = 0; i < rows.rows(); ++i)
          size = std::max({size, std::abs(rows(i, field.first)) * size_of_fields_[&field - fields_.data()],
                           std::abs(rows(i, count_))});
      if (size == 0) size = units_.back();
      const GaussianRows own(rows);
      const GaussianFit::Term term{&own, tolerance_ * size};
      const std::vector<double> closest = GaussianFit({&term, 1}, std::vector(count_, 1e3 * size)).mean();
      binding.deviation =
          std::max(tolerance_ * size, std::sqrt(own.misfit(closest) / static_cast<double>(rows.rows())));
      binding.share = binding.deviation / size;
      add_multiple(1 / binding.deviation, rows, all.view().block(first, 0, rows.rows(), rows.cols()));
      first += rows.rows();
    }
    return GaussianRows::of_low_rank(all);
  }

  double cost(const Trial& trial) const {
    double sum = squared_norm(trial.misfits) / (smoothing_.noise * smoothing_.noise);
    for (const Binding& binding : bindings_) {
      const Matrix misses =
          binding.tape.run(binding.points, Matrix(0, binding.points.size()), trial.parameters).values;
      sum += dot(misses.row(0), misses.row(0), misses.cols()) / (binding.deviation * binding.deviation);
    }
    const std::vector<double> change = change_of(trial.parameters),
                              priors = smoothing_.priors(model_, units_);
    for (int j = 0; j < count_; ++j) sum += std::pow(change[j] / priors[j], 2);
    return sum;
  }

  GaussianFit fit_to(const GaussianRows& readings) const {
    const std::array<GaussianFit::Term, 2> terms{{{&readings, smoothing_.noise}, {&*bound_}}};
    return {terms, smoothing_.priors(model_, units_)};
  }

  std::vector<double> step_to(const GaussianFit& fit) const {
    std::vector<double> step = fit.mean();
    add_multiple(-1, change_of(best_.parameters).data(), count_, step.data());
    return step;
  }

  /// Sets the linear model and its step. Returns whether the noise had to stand for what that model cannot
  /// explain.
  bool plan_step(bool chooses) {
    size_of_fields_.clear();
    for (const FittedField& field : fields_) size_of_fields_.push_back(root_mean_square(values_of(field)));
    jacobian_.linearise(best_.result, best_.misfits);
    const GaussianRows& bindings = bound_.emplace(binding_rows());
    // The solve's own error is noise as well.
    const double least =
        std::max(has_sigmas_ ? 1.0 : 0.0, 3 * std::max(tightest_, best_.result.estimate()) * variation_);
    const double misfit = root_mean_square(best_.misfits), unexplained = misfit / policy.fields.most_gain;
    // Readings that fit worse than their sigmas say count for less, too.
    const double most = std::max(least, misfit * policy.fields.most_gain);
    const Interval noise{std::max(least, unexplained), has_sigmas_ ? most : std::max(most, variation_)};
    chooses = chooses || smoothing_.noise > most;
    if (!fit_) smoothing_.noise = noise.lo;
    // Too few combinations of the readings are no ground for a choice.
    for (bool is_early = !fit_ && !jacobian_.is_complete();;) {
      const GaussianRows& readings = readings_.emplace(reading_rows(best_));
      if (chooses && !is_early) smoothing_ = choose_smoothing(model_, readings, bindings, units_, smoothing_, noise);
      fit_ = fit_to(readings);
      step_ = step_to(*fit_);
      const bool has_grown = jacobian_.enlarge(fit_->spread(), step_, fit_->distance(step_), smoothing_.noise);
      if (!has_grown && !is_early) break;
      is_early = is_early && has_grown && !jacobian_.is_complete();
    }
    return unexplained > least && smoothing_.noise < 1.5 * unexplained;
  }

  /// The most that the step would change an unknown, relative to its variation.
  double effect_of_step() const {
    const std::vector<Slot> slots = value_slots(model_.unknown_count() - model_.auxiliary_count);
    const Matrix values = best_.result.reference.field.evaluate(probes_, slots);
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

  /// If it is cut short, the last linear model and its step stand.
  void minimise() try {
    if (units_.empty()) choose_units();
    bool chooses = true;
    double last = INFINITY;
    for (int steps = 0, choices = 0;; ++steps) {
      const bool is_far = plan_step(chooses);
      const double distance = fit_->distance(step_);
      remaining_ = effect_of_step();
      const bool is_near = !is_far && distance < policy.fields.settled_step;
      // Small steps that stop shrinking follow only the solves' errors.
      const bool stalls = distance > std::exchange(last, distance) / 2;
      is_settled_ = is_near && (distance < negligible_step || (!chooses && stalls));
      chooses = is_far || (!is_near && ++choices < most_choices);
      // A larger field that is sure to follow makes the last digits of this one needless.
      if (is_settled_ || (!is_far && remaining_ < 2 * tolerance_ && (is_near || stalls)) || (is_near && is_too_small()) ||
          steps == policy.fields.most_steps || budget_.monitor.should_stop(0.9) || !advance(is_near))
        return;
    }
  } catch (const Interrupted&) {
    if (!fit_) throw;
  } catch (const NoResponse&) {  // NOLINT(bugprone-empty-catch): the verdict tells.
  }

  /// The trial at a share of the step. Readings that are far more exact than the field is known leave a narrow, curved valley, to which further solves lead back with the same derivatives.
  std::optional<Trial> along_step(double share) {
    std::vector<double> parameters = best_.parameters;
    add_multiple(share, step_.data(), count_, parameters.data());
    std::optional<Trial> trial = attempt(parameters);
    const double least = std::max(policy.fields.settled_step, 0.1 * share * fit_->distance(step_));
    for (int count = 0; trial && count < most_corrections && !budget_.monitor.should_stop(0.9); ++count) {
      std::vector<double> corrected = parameters;
      add_multiple(1, step_to(fit_to(reading_rows(*trial))).data(), count_, corrected.data());
      add_multiple(-1, step_.data(), count_, corrected.data());
      std::vector<double> move(corrected.begin(), corrected.begin() + count_);
      add_multiple(-1, trial->parameters.data(), count_, move.data());
      if (fit_->distance(move) < least) break;
      std::optional<Trial> next = attempt(std::move(corrected));
      if (!next || cost(*next) >= cost(*trial)) break;
      trial = std::move(next);
    }
    return trial;
  }

  /// Near the minimum the cost changes by less than the solves' errors, and says nothing.
  bool advance(bool is_near) {
    const double before = cost(best_);
    best_.result.response.reset();
    for (int halvings = 0; halvings <= policy.fields.most_halvings; ++halvings) {
      if (std::optional<Trial> trial = along_step(std::ldexp(1, -halvings)); trial && (is_near || cost(*trial) < before)) {
        best_ = std::move(*trial);
        return true;
      }
      if (budget_.monitor.should_stop(0.9)) break;
    }
    return false;
  }

  /// How much of each coefficient the rows determine, from 0 to 1.
  std::vector<double> determined(const Matrix& spread) const {
    std::vector<double> shares(count_, 1.0);
    const std::vector<double> priors = smoothing_.priors(model_, units_);
    for (Index i = 0; i < count_; ++i)
      for (int j = 0; j < count_; ++j) shares[j] -= std::pow(spread(i, j) / priors[j], 2);
    return shares;
  }

  bool is_too_small() const { return model_.field_fit.can_grow && (has_full_field() || misses_readings()); }

  /// Whether the readings and the bindings still tell something of a field's highest degrees.
  bool has_full_field() const {
    const std::vector<double> shares = determined(fit_->spread());
    const auto is_full = [&](const FittedField& field) {
      double sum = 0, count = 0;
      for (std::size_t j = 1; j < field.degrees.size(); ++j)
        if (field.degrees[j] + 1 >= field.degrees.back()) {
          sum += shares[field.first + j];
          ++count;
        }
      return sum > policy.fields.full_share * count;
    };
    return std::ranges::any_of(fields_, is_full);
  }

  bool misses_readings() const {
    return has_sigmas_ && root_mean_square(best_.misfits) > policy.fields.most_misfit;
  }

  /// The root mean square of a field's standard error, over that of the field.
  double relative_error(const FittedField& field, const Matrix& spread) const {
    const Matrix rows = linearised(Tape(model_.graph, {&field.value, 1}), probes_, best_.parameters, count_);
    Matrix errors(rows.rows(), count_);
    multiply_nt(rows.view().block(0, 0, rows.rows(), count_), spread, errors);
    return root_mean_square(errors.values()) * std::sqrt(count_) / root_mean_square(values_of(field));
  }

  Result finish(std::vector<FittedConstant>& fitted) {
    const bool is_small = is_too_small();
    Result& result = best_.result;
    const std::vector<double> shares = determined(fit_->spread());
    // The step that is left counts as one more source of error.
    const Matrix& spread = result.modes[0].spread = GaussianRows(stacked(fit_->spread(), copy_of({step_.data(), 1, count_, count_}))).rows();
    result.modes[0].parameters = best_.parameters;
    result.modes[0].informative = jacobian_.informative();
    result.needs_larger_fields = is_small;
    result.response.reset();
    for (int j = 0; j < fields_[0].first; ++j) {
      double variance = 0;
      for (Index i = 0; i < count_; ++i) variance += spread(i, j) * spread(i, j);
      fitted.push_back({model_.parameters[j].name, best_.parameters[j], std::sqrt(variance)});
    }
    double largest_error = 0;
    for (std::size_t f = 0; f < fields_.size(); ++f) {
      const FittedField& field = fields_[f];
      const double error = relative_error(field, spread);
      largest_error = std::max(largest_error, error);
      const auto own = shares.begin() + field.first;
      if (field.degrees.size() == 1)
        result.notes.push_back(fmt::format("{} is {:.10g}, with a standard error of {:.2g} of that",
                                           field.name, values_of(field)[0], error));
      else
        result.notes.push_back(
            fmt::format("the field {0} has {1} polynomials, of which the data determine {2:.1f}; its "
                        "coefficients {3}. Its standard "
                        "error is {4:.2g} of its size, and standard_error({0}) gives it at each point",
                        field.name, field.degrees.size(), std::reduce(own, own + std::ssize(field.degrees)),
                        smoothing_.law_text(f), error));
    }
    if (has_full_field())
      result.notes.emplace_back(
          "the data hold more detail than the polynomials can, and the standard errors leave that out");
    const double misfit = root_mean_square(best_.misfits);
    result.notes.push_back(
        has_sigmas_ ? fmt::format("the readings are missed by {:.3g} sigma in the root mean square", misfit)
                    : fmt::format("the readings' noise is estimated as {:.3g}", smoothing_.noise));
    for (double& error : result.errors) error += (is_settled_ ? 0 : remaining_) + tightest_;
    if (!result.failure || result.estimate() <= budget_.options.tolerance)
      result.failure = verdict(shares, largest_error);
    return std::move(result);
  }

  /// Whether a multiple of the field changes the rows far less than a constant of its size does. The
  /// smoothing would then shrink it for ever.
  bool has_free_factor(const FittedField& field) const {
    const double size = root_mean_square(values_of(field));
    if (field.degrees.size() == 1 || size == 0) return false;
    const GaussianRows values(
        linearised(Tape(model_.graph, {&field.value, 1}), probes_, best_.parameters, count_));
    const GaussianFit::Term term{&values, tightest_ * size};
    const std::vector<double> itself = GaussianFit({&term, 1}, smoothing_.priors(model_, units_)).mean();
    std::vector<double> constant(count_);
    constant[field.first] = size;
    const auto is_blind = [&](const GaussianRows& rows) {
      return rows.misfit(itself, 0) <= free_share * free_share * rows.misfit(constant, 0);
    };
    return is_blind(*readings_) && is_blind(*bound_);
  }

  std::optional<Failure> verdict(const std::vector<double>& shares, double field_error) const {
    for (int j = 0; j < count_; ++j)
      if ((j < fields_[0].first || std::ranges::count(fields_, j, &FittedField::first) > 0) &&
          shares[j] < policy.fields.seen_share)
        return Failure{
            Status::ill_posed,
            fmt::format("the data cannot determine the level of {}: other values fit them equally well. "
                        "Give it somewhere in a condition, or add other data",
                        model_.parameters[j].name)};
    for (const FittedField& field : fields_)
      if (has_free_factor(field))
        return Failure{
            Status::ill_posed,
            fmt::format("the data determine {} only up to a factor. Give it somewhere in a condition, or "
                        "give a flux or a source",
                        field.name)};
    if (misses_readings())
      return Failure{.message =
                         fmt::format("the readings are missed by {:.3g} sigma: their sigma is too small, the "
                                     "model does not fit them, or a field is rougher than its polynomials",
                                     root_mean_square(best_.misfits))};
    for (std::size_t k = 0; k < bindings_.size(); ++k)
      if (bindings_[k].share > std::max(10 * tolerance_, 3 * field_error))
        return Failure{.message =
                           fmt::format("{} is missed by {:.1e}: the field's polynomials cannot follow it",
                                       quoted(model_.field_fit.bindings[k].source), bindings_[k].share)};
    if (best_.result.estimate() <= budget_.options.tolerance) return std::nullopt;
    return Failure{
        .message = fmt::format("the fit has not settled: a further step would change the solution by {:.1e}. "
                               "Try another start under [fit], or allow more time",
                               remaining_)};
  }

  Budget& budget_;
  const Model& model_;
  const ForwardSolve& forward_;
  const std::vector<FittedField>& fields_;
  int count_;
  std::vector<int> all_;
  bool has_sigmas_;
  Points probes_;
  ReadingJacobian jacobian_;
  std::vector<Binding> bindings_;
  std::vector<double> centre_, units_, size_of_fields_, step_;
  double tolerance_ = 0, tightest_ = 0, variation_ = 1, remaining_ = INFINITY;
  bool is_settled_ = false;     ///< The step is then part of those, and no error of the solve.
  Trial best_;
  Smoothing smoothing_;
  std::optional<GaussianRows> readings_, bound_;
  std::optional<GaussianFit> fit_;
};

}  // namespace

int fitted_count(const Model& model) {
  const FittedField& last = model.field_fit.fields.back();
  return last.first + static_cast<int>(last.degrees.size());
}

Result fit_fields(Budget& budget, const Model& model, const ForwardSolve& forward,
                  std::vector<double> parameters, std::vector<FittedConstant>& fitted) {
  return FieldFitter(budget, model, forward).run(std::move(parameters), fitted);
}

}  // namespace jetspan::detail
