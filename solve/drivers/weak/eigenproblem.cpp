#include "solve/drivers/weak/eigenproblem.h"

#include <utility>

#include "core/random.h"
#include "linalg/arnoldi.h"
#include "linalg/product.h"
#include "solve/discrete/weak/linear_solve.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {
namespace {

class EigenSolver final : public LevelSolver {
 public:
  EigenSolver(Engine& engine, Vector parameters)
      : engine_(engine),
        request_(engine.model.eigen.value_or(EigenRequest{})),
        parameters_(std::move(parameters)),
        wanted_(Index{request_.count} * (engine.model.complex ? 2 : 1)),
        spare_(2 + wanted_ / 4) {}

  std::optional<Level> solve(const PatchMesh& mesh, std::span<const Mode> start, double accuracy) override {
    Index functions = 0;
    for (const MeshPatch& patch : mesh)
      functions += Polynomials::count(engine_.model.dimension(), patch.degree);
    if (functions * engine_.form.channels().primal < policy.weak.functions_a_mode * (wanted_ + spare_))
      return std::nullopt;
    if (unit_ == 0) offset_ = policy.weak.shift_offset * (unit_ = rayleigh_quotient(mesh));
    Level level{factorised(mesh, request_.near - offset_)};
    find_pairs(*level.system, start, accuracy);
    // The shift is a little off the value that was asked for, which may be an eigenvalue itself. Much further
    // off, the wanted eigenvalues would be hard to tell apart.
    const double better =
        std::max(policy.weak.shift_offset * std::abs(pairs_.back().value - request_.near), 1e-9 * unit_);
    if (offset_ > 10 * better) {
      offset_ = better;
      return solve(mesh, start, accuracy);
    }
    if (!keep_modes(level)) return std::nullopt;
    return level;
  }

  // A mode should be its projection onto those of the same eigenvalue. One that only the reference has was
  // missed.
  Vector counterpart(const Level& reference, const Vector& answer, const Mode& mode, int index,
                     double& moved) const override {
    const double right = reference.modes[index].parameters[request_.parameter];
    const double distance = std::abs(mode.parameters[request_.parameter] - request_.near);
    moved = std::abs(distance - std::abs(right - request_.near)) / size_of(right);
    const double value = std::ranges::min(pairs_, {}, [&](const Eigenpair& pair) {
                           return std::abs(pair.value - mode.parameters[request_.parameter]);
                         }).value.real();
    std::vector<KrylovVector> twins;
    for (const Eigenpair& pair : pairs_) {
      KrylovVector twin = pair.vector;
      if (std::abs(pair.value.real() - value) <= std::max(closeness(), moved) * size_of(value) &&
          orthonormalise(twin, twins) > 1e-3)
        twins.push_back(std::move(twin));
    }
    return projection(with_values(*reference.system, answer), twins).amplitudes;
  }

  const Vector& parameters() const override { return parameters_; }
  bool needs_inverse() const override { return false; }

 private:
  double closeness() const { return std::min(1e-3, 100 * engine_.budget.options.tolerance + 1e-10); }

  /// What an eigenvalue's error is relative to: itself, unless it is zero beside the others.
  double size_of(double value) const {
    const double others = std::max(std::abs(pairs_.back().value), offset_);
    return std::abs(value) > policy.weak.zero_eigenvalue * others ? std::abs(value) : others;
  }

  std::unique_ptr<System> factorised(const PatchMesh& mesh, double shift) {
    parameters_[request_.parameter] = shift;
    auto system = std::make_unique<System>(engine_.discretiser, mesh, parameters_);
    if (!system->linearise(system->zero())) throw Unsuitable{"the equations are not elliptic"};
    return system;
  }

  /// M x, where the residual is (L - E M) x. At so large a value the rest is below rounding.
  Vector mass_times(const System& system, const Vector& x) const {
    constexpr double huge = 0x1p300;
    Vector parameters = system.parameters(x);
    parameters[request_.parameter] = -huge;
    Vector result = system.residual(x, parameters);
    for (double& entry : result) entry /= huge;
    return result;
  }

  /// Of a smooth function: a size for the eigenvalues that is seldom too small.
  double rayleigh_quotient(const PatchMesh& mesh) {
    const std::unique_ptr<System> system = factorised(mesh, 0);
    const Vector x = probe(*system, engine_.arrangement->bounds());
    const double quotient = std::abs(dot(x.data(), system->apply(x).data(), std::ssize(x)) /
                                     dot(x.data(), mass_times(*system, x).data(), std::ssize(x)));
    return std::isnormal(quotient) ? quotient : 1;
  }

  /// Multipliers follow from the other unknowns, and have other units, so they do not count.
  static KrylovVector with_values(const System& system, Vector x) {
    KrylovVector vector;
    for (int id = 0; id < system.patch_count(); ++id)
      for (int k = 0; k < std::ssize(system.space(id).parts); ++k)
        for (int i = 0; i < system.form().channels().primal; ++i)
          for (const double coefficient : system.coefficients(x, id, k, i))
            vector.values.push_back(coefficient * std::sqrt(system.space(id).parts[k].volume));
    vector.amplitudes = std::move(x);
    return vector;
  }

  void find_pairs(const System& system, std::span<const Mode> start, double accuracy) {
    std::optional<bool> needs_refinement;
    const auto apply = [&](const KrylovVector& vector) {
      const Vector load = mass_times(system, vector.amplitudes);
      if (needs_refinement == false) return with_values(system, system.precondition(load));
      LinearSolution solution = solve_linear(system, load, accuracy);
      if (!std::isfinite(solution.error)) throw Unsuitable{"the operator is singular"};
      needs_refinement = needs_refinement.value_or(false) || solution.refinements > 0;
      return with_values(system, std::move(solution.x));
    };
    // The spare places always start afresh, so that a mode which the starts lack can enter.
    Random random(engine_.budget.options.seed);
    std::vector<KrylovVector> block;
    for (const Mode& mode : start) {
      const Vector x = system.project(mode.field);
      block.push_back(apply({x}));
      if (engine_.model.complex) block.push_back(apply({system.times_i(x)}));
    }
    while (std::ssize(block) < wanted_ + spare_) {
      Vector noise = system.zero();
      for (double& entry : noise) entry = random.uniform(-1, 1);
      block.push_back(apply({noise}));
    }
    const auto revalue = [&](KrylovVector& vector) {
      vector = with_values(system, std::move(vector.amplitudes));
    };
    pairs_ = nearest_pairs({request_.near - offset_, apply, revalue}, std::move(block), spare_, 3 * accuracy);
    if (pairs_.empty()) throw Unsuitable{"the eigenvalue multiplies nothing"};
    std::ranges::stable_sort(pairs_, {},
                             [&](const Eigenpair& pair) { return std::abs(pair.value - request_.near); });
  }

  bool keep_modes(Level& level) {
    const System& system = *level.system;
    std::vector<KrylovVector> taken;
    for (const Eigenpair& pair : pairs_) {
      if (std::ssize(level.modes) == request_.count) break;
      const double value = pair.value.real();
      if (std::abs(pair.value.imag()) > 1e-4 * size_of(std::abs(pair.value))) {
        // On a coarse mesh it may be an artefact. One that stays put under refinement is not.
        if (std::abs(pair.value - std::exchange(last_complex_, pair.value)) <
            1e-2 * std::abs(pair.value.imag()))
          throw Unsuitable{"an eigenvalue is complex"};
        return false;
      }
      KrylovVector vector = pair.vector;
      if (engine_.model.complex) {  // A mode and i times it are one.
        if (!level.modes.empty() && std::abs(value - level.modes.back().parameters[request_.parameter]) >
                                        closeness() * size_of(value))
          taken.clear();
        if (orthonormalise(vector, taken) < 0.3) continue;
        taken.push_back(vector);
        taken.push_back(with_values(system, system.times_i(vector.amplitudes)));
      }
      level.modes.push_back({system.field(vector.amplitudes), parameters_});
      level.modes.back().parameters[request_.parameter] = value;
      level.states.push_back(std::move(vector.amplitudes));
    }
    return std::ssize(level.modes) == request_.count;
  }

  Engine& engine_;
  EigenRequest request_;
  Vector parameters_;
  Index wanted_, spare_;
  double unit_ = 0, offset_ = 0;
  std::vector<Eigenpair> pairs_;  ///< Of the last level, nearest first.
  std::complex<double> last_complex_ = INFINITY;
};

}  // namespace

Result solve_eigenproblem(Budget& budget, const Model& model, const Vector& parameters) {
  Engine engine(budget, model, {.has_border = false}, parameters);
  EigenSolver solver(engine, parameters);
  return solve_adaptively(engine, solver, budget.options.tolerance).result;
}

}  // namespace jetspan::detail::weak
