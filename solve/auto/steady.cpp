#include "solve/auto/steady.h"

#include <fmt/format.h>

#include "solve/auto/estimator.h"
#include "solve/auto/refinement.h"
#include "solve/auto/starting_guess.h"

namespace jetspan::detail::automatic {

Steady::Steady(Context& context, Stage stage, std::vector<int> tangent_parameters)
    : context_(context),
      stage_(std::move(stage)),
      tangent_parameters_(std::move(tangent_parameters)),
      scaler_(stage_.operators->model),
      mesh_(initial_mesh(stage_.operators->model, stage_.operators->model.domain.bounds(),
                         context.base_degrees)) {
  if (!stage_.operators->linear) first_guess_ = starting_guess(context, stage_, mesh_, std::nullopt);
}

Pass Steady::run(double target, double work_limit) {
  scaler_.least_variation = least_variation_for(target);
  End end = adapt(stage_, target, work_limit);
  // Constants that the conditions do not determine make the steps wander.
  const Operators& operators = *stage_.operators;
  if (end == End::stalled && operators.free_parameters.size() > operators.means.size())
    failure_ = find_freedom(context_, stage_, operators.model.domain.bounds(), latest_.modes[0].field,
                            scaler_.fallback);
  if (end == End::stalled && !failure_ && continue_from_linear()) end = adapt(stage_, target, work_limit);
  if (end == End::stalled && !failure_)
    failure_ = {Status::not_converged,
                "Newton's method stalls; give a start nearer to the solution, under [guess]"};
  if (!failure_ && !freedom_checked_) {
    attempt_->newton.linearisation.reset();
    failure_ = find_freedom(context_, stage_, stage_.operators->model.domain.bounds(), attempt_->field,
                            attempt_->typical);
    freedom_checked_ = true;
  }
  if (failure_) return salvage();

  Estimator estimator(*stage_.operators, tangent_parameters_);
  estimator.add(*attempt_, std::nullopt);
  Pass pass = estimator.pass();
  pass.at_limit = end == End::at_limit;
  pass.exhausted = end == End::exhausted;
  return pass;
}

Pass Steady::salvage() {
  Pass pass = latest_;
  pass.failure = failure_;
  for (Mode& mode : pass.modes)
    mode.parameters.resize(stage_.parameters.size());  // Less that of a continuation.
  return pass;
}

Steady::End Steady::adapt(Stage& stage, double target, double work_limit) {
  double least = INFINITY;
  for (int idle_rounds = 0, rounds = 0;; ++rounds) {
    const double started = context_.monitor.seconds();
    if (!attempt_) {
      if (!solve_on_mesh(stage, target)) return End::stalled;
      if (!check_posedness(stage)) return End::failed;
    }
    const double misfit = attempt_->misfit();
    context_.monitor.report({.stage = "refining", .patches = static_cast<int>(mesh_.size())});
    if (misfit <= 1.5 * target)
      return End::reached;  // The last few cells are not worth a round of their own.
    idle_rounds = misfit < 0.6 * least ? 0 : idle_rounds + 1;
    least = std::min(least, misfit);
    if (idle_rounds >= 2 && attempt_->near_rounding()) return End::exhausted;
    // The next round and the estimate together take several times as long as this round.
    const double now = context_.monitor.seconds();
    if (rounds > 0 &&
        (context_.work > work_limit || now + 10 * (now - started) > context_.options.max_seconds))
      return End::at_limit;

    Refinement refinement = refine(*attempt_->space, attempt_->assessments, target, std::nullopt);
    if (!refinement.changed) return End::exhausted;
    mesh_ = std::move(refinement.mesh);
    attempt_.reset();
  }
}

/// Newton's method may stall only because the mesh is too coarse to hold the solution, so try finer ones too.
bool Steady::solve_on_mesh(Stage& stage, double target) {
  const Model& model = stage.operators->model;
  Mesh mesh = mesh_;
  for (int tries = 0;; ++tries) {
    attempt_.emplace(context_, stage, mesh, trusted_.patches().empty() ? first_guess_ : guess_from(trusted_),
                     scaler_, target);
    if (attempt_->newton.end == NewtonResult::End::not_finite && latest_.modes.empty()) refuse_start(model);
    if (attempt_->newton.end == NewtonResult::End::not_finite) break;
    if (attempt_->solved() || latest_.modes.empty()) {
      latest_ = {.modes = {{attempt_->field, attempt_->newton.iterate.parameters}},
                 .misfit = attempt_->misfit(),
                 .worst_point = worst_of(attempt_->assessments).worst_point,
                 .residual = attempt_->misfit()};
      context_.has_solution = true;
    }
    if (attempt_->solved()) {
      mesh_ = std::move(mesh);
      scaler_.fallback = attempt_->typical;
      // Once the mesh resolves the solution, an unknown that is small really is.
      scaler_.floor =
          attempt_->misfit() > 1e-5 ? attempt_->newton.floor : std::vector<double>(scaler_.floor.size());
      if (attempt_->misfit() < 0.1) {
        trusted_ = attempt_->field;
        stage.parameters = attempt_->newton.iterate.parameters;
      }
      return true;
    }
    if (&stage != &stage_ || mesh.size() > 32 ||
        tries >= (model.dimension() == 1   ? 5
                  : model.dimension() == 2 ? 2
                                           : 0))
      break;
    for (int axis = 0; axis < model.dimension(); ++axis) mesh = split(model.domain, mesh, axis);
  }
  attempt_.reset();
  return false;
}

/// Refining a problem without a solution would never end, so a linear one is tested on its first meshes.
bool Steady::check_posedness(const Stage& stage) {
  if (&stage != &stage_) return true;
  if (!stage.operators->means.empty()) failure_ = balance_.check(*attempt_);
  if (!failure_ && !freedom_checked_ && stage.operators->linear) {
    failure_ = find_freedom(context_, stage, stage.operators->model.domain.bounds(), attempt_->field,
                            attempt_->typical);
    freedom_checked_ = true;
  }
  return !failure_;
}

/// Turns the nonlinear terms on by degrees, with the mesh following the solution.
bool Steady::continue_from_linear() {
  const Model& model = stage_.operators->model;
  mesh_ = initial_mesh(model, model.domain.bounds(), context_.base_degrees);
  const Discretisation space(context_, stage_, mesh_);
  std::vector<double> levels;
  for (const Moments& moments : space.moments(space.sample(first_guess_))) levels.push_back(moments.mean);
  const Model weakened = homotopy(model, levels);
  const Operators operators(weakened,
                            stage_.operators->free_parameters.size() > stage_.operators->means.size());
  Stage stage{&operators, stage_.parameters};
  stage.parameters.push_back(0);
  trusted_ = {};

  double reached = 0;
  for (double share = 0, step = 0.25; reached < 1 && step > 1e-3 * std::max(reached, 1e-6);) {
    const Mesh mesh = mesh_;
    const Field field = trusted_;
    const std::vector<double> parameters = stage.parameters;
    stage.parameters.back() = share;
    const End end = adapt(stage, 1e-4, context_.work + 1e11);
    const bool moved = end != End::stalled && attempt_->misfit() < 1e-2;
    attempt_.reset();
    if (moved) {
      step *= share > 0 ? 2 : 1;
      reached = share;
    } else {
      if (share == 0) break;
      step = (share - reached) / 4;
      mesh_ = mesh;
      trusted_ = field;
      stage.parameters = parameters;
    }
    share = std::min(1.0, reached + step);
  }
  stage_.parameters.assign(stage.parameters.begin(), stage.parameters.end() - 1);

  if (reached > 0 && reached < 1)
    failure_ = {
        Status::not_converged,
        fmt::format(
            "Newton's method stalls, and solutions end where the nonlinear terms have {:.3g} of their "
            "strength: the problem may have no solution. If it has, give a start near it under [guess]",
            reached)};
  return reached == 1;
}

}  // namespace jetspan::detail::automatic
