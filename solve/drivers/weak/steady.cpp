#include "solve/drivers/weak/steady.h"

#include "solve/forms/policy.h"
#include "solve/nonlinear/homotopy.h"
#include "solve/nonlinear/weak/newton.h"
#include "solve/response/resolution.h"
#include "solve/response/steady_response.h"
#include "solve/verify/weak/resonance.h"

namespace jetspan::detail::weak {
namespace {

Vector negated(Vector vector) {
  for (double& entry : vector) entry = -entry;
  return vector;
}

class SteadySolver final : public LevelSolver {
 public:
  SteadySolver(Engine& engine, Vector parameters) : engine_(engine), parameters_(std::move(parameters)) {}

  std::optional<Level> solve(const PatchMesh& mesh, std::span<const Mode> start, double accuracy) override {
    const WeakForm& form = engine_.form;
    Vector parameters = parameters_;
    for (int k = 0; k < form.border_size() - form.slack_count() && !start.empty() && !form.is_linear(); ++k)
      parameters[form.scalar_parameters()[k]] = start[0].parameters[form.scalar_parameters()[k]];
    Level level{std::make_unique<System>(engine_.discretiser, mesh, parameters)};
    System& system = *level.system;
    Vector x = system.zero();
    if (form.is_linear()) {
      if (!system.linearise(x)) throw Unsuitable{"the equations are not elliptic"};
      const LinearSolution solution = solve_linear(system, negated(system.start_residual()), accuracy);
      if (!(solution.error < policy.weak.probe_accuracy)) refuse_singular(system);
      for (std::size_t j = 0; j < x.size(); ++j) x[j] += solution.x[j];
      level.noise = solution.error;
    } else {
      x = start.empty()
              ? system.project([&](const Points& points) { return engine_.start_values(points, parameters); })
              : system.project(start[0].field);
      const std::optional<double> noise = solve_nonlinear(system, x, accuracy);
      if (!noise) return std::nullopt;
      level.noise = *noise;
    }
    returned_ = system.with_true_fluxes(x);
    level.modes.push_back({system.field(returned_), system.parameters(x), system.readings(x)});
    level.modes[0].parameters.resize(parameters_.size());  // Less the slacks.
    level.states.push_back(std::move(x));
    return level;
  }

  Vector counterpart(const Level& /*reference*/, const Vector& /*answer*/, const Mode& /*mode*/,
                     int /*index*/, double& /*moved*/) const override {
    return returned_;
  }

  const Vector& parameters() const override { return parameters_; }
  bool needs_inverse() const override { return true; }

 private:
  Engine& engine_;
  Vector parameters_;
  Vector returned_;  ///< The state of the last level's field.
};

Adapted solve_from(Engine& engine, const Vector& parameters, double tolerance, std::vector<Mode> start) {
  SteadySolver solver(engine, parameters);
  return solve_adaptively(engine, solver, tolerance, std::move(start));
}

/// Turns the nonlinear terms on by degrees, with the mesh following the solution, and gives the engine that
/// mesh.
std::vector<Mode> continue_from_linear(Engine& engine, Vector parameters, const Roles& roles) {
  const Model weakened = homotopy(engine.model, engine.levels());
  parameters.push_back(0);
  Engine guide(engine.budget, weakened, roles, parameters);
  std::vector<Mode> modes;
  const auto solve = [&](double strength) {
    const PatchMesh mesh = guide.mesh.patches;
    parameters.back() = strength;
    try {
      modes = solve_from(guide, parameters, policy.weak.continuation_tolerance, modes).result.modes;
      return true;
    } catch (const Stalled&) {
      guide.mesh.patches = mesh;
      return false;
    }
  };
  if (continue_to_full(solve) < 1) throw Stalled{{"Newton's method stalls"}};
  std::vector<PlannedPatch> plan;
  for (const MeshPatch& patch : guide.mesh.patches) plan.push_back({patch.brick(), patch.degree});
  engine.mesh.patches = engine.realised(plan);
  engine.mesh.planes = guide.mesh.planes;
  return modes;
}

Adapted solve_or_continue(Engine& engine, const Vector& parameters, const Roles& roles, double tolerance) {
  try {
    return solve_from(engine, parameters, tolerance, {});
  } catch (const Stalled&) {
    if (std::ranges::count(engine.model.guesses, no_node) < engine.model.unknown_count()) throw;
  }
  return solve_from(engine, parameters, tolerance, continue_from_linear(engine, parameters, roles));
}

void hold_fields(Engine& engine) {
  std::vector<PlannedPatch> plan;
  for (const MeshPatch& patch : engine.mesh.patches)
    plan.push_back({patch.brick(), patch.degree, patch.partition});
  plan = resolving(std::move(plan), widths_a_degree(engine.model));
  for (const PlannedPatch& patch : plan) engine.mesh.planes.add(patch.brick);
  engine.mesh.patches = engine.realised(plan);
}

void add_tangents(const Level& level, int count, Result& result) {
  const System& system = *level.system;
  const Vector scales = scales_of(system, level.states[0]);
  result.sensitivities = Matrix(count, std::ssize(scales));
  const std::vector<Vector> residuals = system.tangent_residuals(level.states[0], count);
  for (int j = 0; j < count; ++j) {
    const Vector tangent = solve_linear(system, negated(residuals[j]), 1e-9).x;
    result.tangents.push_back(system.field(tangent));
    const Sizes sizes = system.sizes(tangent);
    for (std::size_t i = 0; i < scales.size(); ++i)
      if (scales[i] > 0)
        result.sensitivities(j, system.form().unknowns()[i]) =
            std::hypot(sizes.variations[i], sizes.means[i]) / scales[i];
  }
}

}  // namespace

Result solve_steady(Budget& budget, const Model& model, const Vector& parameters) {
  if (budget.start != nullptr) try {
      Engine engine(budget, model, {}, parameters);
      const bool has_mesh = engine.adopt(budget.start->field);
      if (has_mesh || !model.linear)
        return solve_from(engine, parameters, budget.options.tolerance, {*budget.start}).result;
    } catch (const Stalled&) {  // NOLINT(bugprone-empty-catch): it starts afresh.
    }
  Engine engine(budget, model, {}, parameters);
  return solve_or_continue(engine, parameters, {}, budget.options.tolerance).result;
}

bool is_plain(Budget& budget, const Model& model, const Vector& parameters) {
  const ShapePtr& shape = model.domain.shape();
  if (!model.linear || !parameters.empty() || !model.breaks.empty() || (shape && shape->basic_count > 1))
    return false;
  Engine engine(budget, model, {}, parameters);
  const std::size_t patches = engine.mesh.patches.size();
  if (!engine.mesh.edges.empty() || !engine.arrangement->materials().switches().empty()) return false;
  const auto spaces = engine.resolve_data(parameters, budget.options.tolerance);
  if (spaces.size() != patches) return false;
  System system(engine.discretiser, engine.mesh.patches, parameters);
  return system.linearise(system.zero());  // That also checks the conditions.
}

ForwardSolve forward_solves(Budget& budget, const Model& model) {
  struct Memory {
    std::optional<Engine> engine;
    std::vector<Mode> modes;
  };
  return [&budget, &model, memory = std::make_shared<Memory>()](const Vector& parameters, double tolerance,
                                                                const std::vector<int>& tangents) {
    const bool responds = !model.field_fit.fields.empty();
    const Roles roles{.finds_constants = false, .tangents = responds ? std::vector<int>() : tangents};
    if (!memory->engine) hold_fields(memory->engine.emplace(budget, model, roles, parameters));
    Engine& engine = *memory->engine;
    const PatchMesh mesh = engine.mesh.patches;
    try {
      auto [result, level] = memory->modes.empty() ? solve_or_continue(engine, parameters, roles, tolerance)
                                                   : solve_from(engine, parameters, tolerance, memory->modes);
      result.reference = result.modes[0];
      if (!level.system) result.errors.clear();
      if (level.system && (!result.failure || level.system->linearise(level.states[0]))) {
        if (responds)
          result.response = steady_response(std::move(level.system), std::move(level.states[0]), tolerance);
        else
          add_tangents(level, static_cast<int>(tangents.size()), result);
      }
      memory->modes = result.modes;
      return result;
    } catch (const Unsuitable&) {
      if (memory->modes.empty()) throw;
      engine.mesh.patches = mesh;
      return Result{};  // The fit takes a shorter step.
    }
  };
}

}  // namespace jetspan::detail::weak
