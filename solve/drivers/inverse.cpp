#include "solve/drivers/inverse.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "jetspan/errors.h"
#include "linalg/norm.h"
#include "linalg/product.h"
#include "linalg/small_decompositions.h"
#include "solve/drivers/fields/fit.h"
#include "solve/forms/policy.h"
#include "solve/solution/moments.h"

namespace jetspan::detail {
namespace {

struct InverseProblem {
  Budget& budget;
  const Model& model;
  const ForwardSolve& forward;
  std::vector<int> constants;  ///< The parameters that are fitted.
};

/// A solve at some values of the constants, and the fit's linear model there.
class Trial {
 public:
  Trial(const InverseProblem& problem, std::vector<double> values, double tolerance)
      : parameters(std::move(values)),
        work(-problem.budget.work),
        result(problem.forward(parameters, tolerance, problem.constants)) {
    work += problem.budget.work;
    const Model& model = problem.model;
    if (result.errors.empty() || (result.failure && result.failure->status == Status::ill_posed)) return;
    misfits = at_observations(model, result.reference.field, true);
    if (!std::isfinite(squared_norm(misfits))) return;
    cost = squared_norm(misfits);

    // Each constant is measured by its effect on the whole solution, so that one to which the data are blind
    // gives a small column.
    Matrix jacobian(std::ssize(misfits), std::ssize(problem.constants));
    for (Index j = 0; j < jacobian.cols(); ++j) {
      const double* effects = result.sensitivities.row(j);
      const double effect = *std::max_element(effects, effects + model.unknown_count());
      units.push_back(effect > 0 ? 1 / effect : 0);
      const std::vector<double> column = at_observations(model, result.tangents[j], false);
      for (Index i = 0; i < jacobian.rows(); ++i) jacobian(i, j) = column[i] * units[j];
    }
    svd_ = singular_value_decomposition(jacobian);
    const std::vector<double> predicted = at_observations(model, result.reference.field, false);
    const double variation =
        std::sqrt(moments_of(predicted, std::vector<double>(predicted.size(), 1.0)).squares);
    cutoff_ = std::clamp(10 * result.estimate(), policy.fit.least_cutoff, policy.fit.most_cutoff) *
              std::max(svd_.values[0], 0.1 * variation);
  }

  /// The change of each constant that best cancels `residuals`, in its unit. Damping is relative to the
  /// largest singular value.
  std::vector<double> step_against(const std::vector<double>& residuals, double damping = 0) const {
    std::vector<double> step(units.size());
    for (Index s = 0; s < std::ssize(svd_.values) && svd_.values[s] > cutoff_; ++s) {
      const double value = svd_.values[s];
      const double share = -dot(svd_.left.row(s), residuals.data(), std::ssize(residuals)) * value /
                           (value * value + std::pow(damping * svd_.values[0], 2));
      for (Index j = 0; j < std::ssize(step); ++j) step[j] += share * svd_.right(s, j);
    }
    return step;
  }

  /// For readings of unit variance. Infinite if the constant takes part in a direction that the data do not
  /// see.
  double standard_error(Index j) const {
    double variance = 0, seen = 0;
    for (Index s = 0; s < std::ssize(svd_.values) && svd_.values[s] > cutoff_; ++s) {
      variance += std::pow(svd_.right(s, j) / svd_.values[s], 2);
      seen += std::pow(svd_.right(s, j), 2);
    }
    return seen > 1 - 1e-6 ? units[j] * std::sqrt(variance) : INFINITY;
  }

  std::vector<double> parameters;
  double work;
  Result result;
  double cost = INFINITY;
  std::vector<double> misfits;
  /// The change of each constant that would change the solution by its variation.
  std::vector<double> units;

 private:
  SingularValues svd_;
  double cutoff_ = 0;
};

double total_size(const std::vector<double>& step) {
  double total = 0;
  for (const double entry : step) total += std::abs(entry);
  return total;
}

std::optional<Trial> try_values(const InverseProblem& problem, std::vector<double> parameters,
                                double tolerance, double usual) {
  std::optional<Trial> trial;
  within_usual_work(problem.budget, usual, [&] { trial.emplace(problem, std::move(parameters), tolerance); });
  if (trial && !(std::isfinite(trial->cost) && trial->result.estimate() < policy.fit.usable_error))
    trial.reset();
  return trial;
}

/// Levenberg-Marquardt, with solves to `tolerance`. The step that is left at the end is part of the error.
Trial minimise(const InverseProblem& problem, Trial best, double tolerance) {
  double damping = 0, radius = policy.fit.first_radius, last_size = INFINITY;
  for (int iteration = 0; iteration < policy.fit.most_steps && radius > policy.fit.least_radius &&
                          !problem.budget.monitor.should_stop(0.9);
       ++iteration) {
    const double size = total_size(best.step_against(best.misfits));
    if (size < 0.3 * tolerance || size < 0.1 * best.result.estimate()) break;
    // Near the minimum the cost changes by less than the solves' errors, so judge by the steps instead.
    const bool near = size < policy.fit.near_step || size < std::min(1e-2, 30 * best.result.estimate());
    if (near && size > 0.97 * last_size) break;
    last_size = near ? size : INFINITY;

    const std::vector<double> step = best.step_against(best.misfits, near ? 0 : damping);
    const double length = std::min(radius, total_size(step));
    std::vector<double> parameters = best.parameters;
    for (std::size_t j = 0; j < step.size(); ++j)
      parameters[problem.constants[j]] += length / total_size(step) * step[j] * best.units[j];
    std::optional<Trial> trial = try_values(problem, std::move(parameters), tolerance, best.work);
    if (trial && (trial->cost < best.cost || near)) {
      best = std::move(*trial);
      damping = damping > 1e-4 ? damping / 5 : 0;
      radius = std::min(policy.fit.most_radius, 2 * radius);
    } else {
      damping = std::max(0.01, 3 * damping);
      radius = length / 3;
    }
  }
  return best;
}

}  // namespace

std::vector<double> at_observations(const Model& model, const Field& field, bool subtract) {
  std::vector<double> result;
  for (const Observations& observations : model.observations) {
    const Slot slot{observations.unknown, observations.derivative};
    const Matrix values = field.evaluate(observations.points, {&slot, 1});
    for (Index i = 0; i < values.cols(); ++i)
      result.push_back((values(0, i) - (subtract ? observations.values[i] : 0)) /
                       (observations.sigmas.empty() ? 1 : observations.sigmas[i]));
  }
  return result;
}

void within_usual_work(Budget& budget, double usual, const std::function<void()>& solve) {
  budget.work_ceiling = budget.work + policy.fit.trial_work * usual + policy.fit.trial_allowance;
  try {
    solve();
  } catch (const InputError&) {
  } catch (const Interrupted&) {
  }
  budget.work_ceiling = INFINITY;
}

std::string_view why_unsettled(const Budget& budget) {
  return budget.monitor.was_cancelled()    ? "The solve was interrupted"
         : budget.monitor.should_stop(0.9) ? "The time limit was reached"
                                           : "Try another start under [fit], or a looser tolerance";
}

Result fit_to_data(Budget& budget, const Model& model, const ForwardSolve& forward,
                   std::vector<double> parameters, std::vector<FittedConstant>& fitted) {
  if (!model.field_fit.fields.empty())
    return fit_fields(budget, model, forward, std::move(parameters), fitted);
  std::vector<int> constants;
  for (int p = 0; p < std::ssize(model.parameters); ++p)
    if (model.parameters[p].kind == Parameter::Kind::fitted) constants.push_back(p);
  const InverseProblem problem{budget, model, forward, constants};
  const double fine = policy.fit.solve_share * budget.options.tolerance,
               coarse = std::max(fine, policy.fit.coarse_tolerance);
  Trial best(problem, std::move(parameters), coarse);
  if (!std::isfinite(best.cost)) {
    for (const int p : constants) fitted.push_back({model.parameters[p].name, best.parameters[p], INFINITY});
    const Failure cause =
        best.result.failure.value_or(Failure{.message = "the solution is not finite at the data"});
    best.result.failure = {cause.status, "at the starting values under [fit], " + cause.message};
    return std::move(best.result);
  }
  best = minimise(problem, std::move(best), coarse);
  if (fine < coarse)
    if (std::optional<Trial> finer = try_values(problem, best.parameters, fine, INFINITY))
      best = minimise(problem, std::move(*finer), fine);

  const bool has_sigmas = !model.observations[0].sigmas.empty();
  const auto freedom = static_cast<double>(std::ssize(best.misfits) - std::ssize(constants));
  const double spread = has_sigmas ? 1 : freedom > 0 ? std::sqrt(best.cost / freedom) : 0;
  std::vector<std::string> undetermined;
  for (Index j = 0; j < std::ssize(constants); ++j) {
    const double error = best.standard_error(j);
    const std::string& name = model.parameters[constants[j]].name;
    fitted.push_back({name, best.parameters[constants[j]], std::isfinite(error) ? spread * error : error});
    if (!std::isfinite(error)) undetermined.push_back(name);
  }

  Result& result = best.result;
  const double remaining = total_size(best.step_against(best.misfits));
  for (double& error : result.errors) error += remaining;
  if (!undetermined.empty()) {
    result.failure = {Status::ill_posed, fmt::format("the data cannot determine {}: other values fit them "
                                                     "equally well. Fix {} under [define], or add other data",
                                                     fmt::join(undetermined, " and "),
                                                     undetermined.size() > 1 ? "one of them" : "it")};
  } else if (!result.failure && result.estimate() > budget.options.tolerance) {
    result.failure = {Status::not_converged,
                      fmt::format("the fit has not settled: a further step would change the solution by "
                                  "{:.1e}. {}",
                                  remaining, why_unsettled(budget))};
  }
  return std::move(result);
}

}  // namespace jetspan::detail
