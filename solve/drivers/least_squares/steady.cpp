#include "solve/drivers/least_squares/steady.h"

#include <fmt/format.h>

#include "solve/adapt/least_squares/estimator.h"
#include "solve/adapt/least_squares/refinement.h"
#include "solve/forms/policy.h"
#include "solve/nonlinear/homotopy.h"
#include "solve/nonlinear/least_squares/starting_guess.h"

namespace jetspan::detail::least_squares {

Steady::Steady(Context& context, Subproblem subproblem, std::vector<int> tangent_parameters)
    : context_(context),
      subproblem_(std::move(subproblem)),
      tangent_parameters_(std::move(tangent_parameters)),
      scaler_(subproblem_.operators->model),
      mesh_(initial_mesh(subproblem_.operators->model, subproblem_.operators->model.domain.bounds(),
                         context.base_degrees)) {
  if (!subproblem_.operators->linear)
    first_guess_ = starting_guess(context, subproblem_, mesh_, std::nullopt);
}

Result Steady::run(double target, double work_limit) {
  scaler_.least_variation = least_variation_for(target);
  LoopEnd end = refine_to(subproblem_, target, work_limit);
  const auto stalled = [&] { return end == LoopEnd::failed && !failure_; };
  // Constants that the conditions do not determine make the steps wander.
  const Operators& operators = *subproblem_.operators;
  if (stalled() && operators.free_parameters.size() > operators.means.size())
    failure_ = test_null_space(context_, subproblem_, operators.model.domain.bounds(), latest_.modes[0].field,
                               scaler_.fallback)
                   .failure;
  if (stalled() && continue_from_linear()) end = refine_to(subproblem_, target, work_limit);
  if (stalled())
    failure_ = {Status::not_converged,
                "Newton's method stalls; give a start nearer to the solution, under [guess]"};
  if (!failure_ && !null_space_tested_) {
    level_->newton.linearisation.reset();
    if (!test_uniqueness(subproblem_) && !failure_) return run(target, work_limit);
  }
  if (failure_) return salvage();

  Estimator estimator(*subproblem_.operators, tangent_parameters_, context_.budget.options.tolerance);
  estimator.add(*level_, std::nullopt);
  has_estimate_ = true;
  Result result = estimator.result();
  result.at_limit = end == LoopEnd::at_limit;
  result.exhausted = end == LoopEnd::exhausted;
  return result;
}

Result Steady::salvage() {
  Result result = latest_;
  result.failure = failure_;
  for (Mode& mode : result.modes)
    mode.parameters.resize(subproblem_.parameters.size());  // Less that of a continuation.
  return result;
}

/// The solutions of a subproblem on finer and finer meshes. A run begins with the last one of the run before.
class Steady::Levels final : public AdaptiveProblem {
 public:
  Levels(Steady& steady, Subproblem& subproblem, double target)
      : steady_(steady), subproblem_(subproblem), target_(target) {}

  double target() const override { return target_; }

  std::optional<double> solve() override {
    while (!steady_.level_)
      if (!(steady_.solve_on_mesh(subproblem_, target_) && steady_.check_posedness(subproblem_)))
        return std::nullopt;
    steady_.context_.budget.monitor.report(
        {.stage = "refining", .patches = static_cast<int>(steady_.mesh_.size())});
    return steady_.level_->indicator();
  }

  bool at_rounding() override { return steady_.level_->near_rounding(); }

  bool refine() override {
    Refinement refinement =
        plan_refinement(*steady_.level_->space, steady_.level_->assessments, target_, std::nullopt);
    if (!refinement.changed) return false;
    steady_.mesh_ = std::move(refinement.mesh);
    steady_.level_.reset();
    return true;
  }

 private:
  Steady& steady_;
  Subproblem& subproblem_;
  double target_;
};

/// If it fails and there is no `failure_`, Newton's method has stalled.
LoopEnd Steady::refine_to(Subproblem& subproblem, double target, double work_limit) {
  Levels levels(*this, subproblem, target);
  return adapt(levels, context_.budget,
               {.work_limit = work_limit,
                .seconds_limit = context_.budget.options.max_seconds *
                                 (has_estimate_ ? 1 : policy.controller.first_time_share)});
}

/// Newton's method may stall only because the mesh is too coarse to hold the solution, so try finer ones too.
bool Steady::solve_on_mesh(Subproblem& subproblem, double target) {
  const Model& model = subproblem.operators->model;
  Mesh mesh = mesh_;
  for (int tries = 0;; ++tries) {
    level_.emplace(context_, subproblem, mesh,
                   trusted_.patches().empty() ? first_guess_ : guess_from(trusted_), scaler_, target);
    if (level_->newton.end == NewtonResult::End::not_finite && latest_.modes.empty()) refuse_start(model);
    if (level_->newton.end == NewtonResult::End::not_finite) break;
    if (level_->solved() || latest_.modes.empty()) {
      latest_ = {.modes = {{level_->field, level_->newton.iterate.parameters}},
                 .indicator = level_->indicator(),
                 .worst_point = worst_of(level_->assessments).worst_point,
                 .residual = level_->indicator()};
      context_.budget.has_solution = true;
    }
    if (level_->solved()) {
      mesh_ = std::move(mesh);
      scaler_.fallback = level_->typical;
      scaler_.floor = level_->indicator() > policy.scales.resolved
                          ? level_->newton.floor
                          : std::vector<double>(scaler_.floor.size());
      if (level_->indicator() < policy.continuation.trusted) {
        trusted_ = level_->field;
        subproblem.parameters = level_->newton.iterate.parameters;
      }
      return true;
    }
    if (&subproblem != &subproblem_ || mesh.size() > policy.continuation.most_retry_cells ||
        tries >= (model.dimension() == 1   ? 5
                  : model.dimension() == 2 ? 2
                                           : 0))
      break;
    for (int axis = 0; axis < model.dimension(); ++axis) mesh = split(model.domain, mesh, axis);
  }
  level_.reset();
  return false;
}

/// Refining a problem without a solution would never end, so a linear one is tested on its first meshes.
bool Steady::check_posedness(const Subproblem& subproblem) {
  if (&subproblem != &subproblem_) return true;
  if (!subproblem.operators->means.empty()) failure_ = compatibility_.check(*level_);
  if (!failure_ && !null_space_tested_ && subproblem.operators->linear) test_uniqueness(subproblem);
  return !failure_;
}

/// False if there are many solutions, or if the level solution has been dropped for a finer mesh.
bool Steady::test_uniqueness(const Subproblem& subproblem) {
  NullSpace found = test_null_space(context_, subproblem, subproblem.operators->model.domain.bounds(),
                                    level_->field, level_->typical);
  null_space_tested_ = true;
  failure_ = std::move(found.failure);
  const auto functions = [](const Mesh& mesh) {
    Index count = 0;
    for (const Cell& cell : mesh) count += function_count(cell.degrees);
    return count;
  };
  if (functions(found.resolving_mesh) <= functions(mesh_)) return !failure_;
  mesh_ = std::move(found.resolving_mesh);
  level_.reset();
  return false;
}

/// Turns the nonlinear terms on by degrees, with the mesh following the solution.
bool Steady::continue_from_linear() {
  const Model& model = subproblem_.operators->model;
  mesh_ = initial_mesh(model, model.domain.bounds(), context_.base_degrees);
  const Discretisation space(context_, subproblem_, mesh_);
  std::vector<double> levels;
  for (const Moments& moments : space.moments(space.sample(first_guess_))) levels.push_back(moments.mean);
  const Model weakened = homotopy(model, levels);
  const Operators operators(
      weakened, subproblem_.operators->free_parameters.size() > subproblem_.operators->means.size());
  Subproblem subproblem{&operators, subproblem_.parameters};
  subproblem.parameters.push_back(0);
  trusted_ = {};

  const double reached = continue_to_full([&](double strength) {
    const auto before = std::tuple(mesh_, trusted_, subproblem.parameters);
    subproblem.parameters.back() = strength;
    const LoopEnd end = refine_to(subproblem, policy.continuation.target,
                                  context_.budget.work + policy.continuation.step_work);
    const bool moved = end != LoopEnd::failed && level_->indicator() < policy.continuation.accepted;
    level_.reset();
    if (!moved) std::tie(mesh_, trusted_, subproblem.parameters) = before;
    return moved;
  });
  subproblem_.parameters.assign(subproblem.parameters.begin(), subproblem.parameters.end() - 1);

  if (reached > 0 && reached < 1)
    failure_ = {
        Status::not_converged,
        fmt::format(
            "Newton's method stalls, and solutions end where the nonlinear terms have {:.3g} of their "
            "strength: the problem may have no solution. If it has, give a start near it under [guess]",
            reached)};
  return reached == 1;
}

}  // namespace jetspan::detail::least_squares
