#include "solve/drivers/weak/eigenproblem.h"

#include <utility>

#include "core/random.h"
#include "linalg/arnoldi.h"
#include "linalg/norm.h"
#include "solve/discrete/weak/linear_solve.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {
namespace {

using Complex = std::complex<double>;

class EigenSolver final : public LevelSolver {
 public:
  EigenSolver(Engine& engine, Vector parameters)
      : engine_(engine),
        request_(engine.model.eigen.value_or(EigenRequest{})),
        parameters_(std::move(parameters)),
        wanted_(Index{request_.count + (engine.form.has_potential() ? 1 : 0)} *
                (engine.model.complex ? 2 : 1)),
        spare_(2 + wanted_ / 4) {}

  std::optional<Level> solve(const PatchMesh& mesh, std::span<const Mode> start, double accuracy) override {
    Index functions = 0;
    for (const MeshPatch& patch : mesh)
      functions += Polynomials::count(engine_.model.dimension(), patch.degree);
    if (functions * engine_.form.channels().primal < policy.weak.functions_a_mode * (wanted_ + spare_))
      return std::nullopt;
    if (unit_ == 0) offset_ = policy.weak.shift_offset * (unit_ = rayleigh_quotient(mesh));
    Level level{factorised(mesh, request_.shift(offset_))};
    find_pairs(*level.system, start, accuracy);
    // The shift is a little off the value that was asked for, which may be an eigenvalue itself. Much further
    // off, the wanted eigenvalues would be hard to tell apart.
    const double better =
        std::max(policy.weak.shift_offset * std::abs(pairs_.back().value - request_.near), 1e-9 * unit_);
    if (offset_ > 10 * better) {
      offset_ = better;
      return solve(mesh, start, accuracy);
    }
    if (offset_ > std::abs(pairs_.back().value - request_.near) / 3 && offset_ <= 1e-8 * unit_)
      throw Unsuitable{"the eigenvalues are too small beside the operator"};
    if (!keep_modes(level)) return std::nullopt;
    return level;
  }

  // A mode should be its projection onto those of the same eigenvalue. One that only the reference has was
  // missed.
  Vector counterpart(const Level& reference, const Vector& answer, const Mode& mode, int index,
                     double& moved) const override {
    const Complex right = request_.value_in(reference.modes[index].parameters),
                  own = request_.value_in(mode.parameters);
    const Complex value =
        std::ranges::min(pairs_, {}, [&](const Eigenpair& pair) { return std::abs(pair.value - own); }).value;
    moved = std::max(std::abs(value - own),
                     std::abs(std::abs(own - request_.near) - std::abs(right - request_.near))) /
            size_of(right);
    std::vector<KrylovVector> twins;
    for (const Eigenpair& pair : pairs_) {
      KrylovVector twin = pair.vector;
      if (std::abs(pair.value - value) <= std::max(closeness(), moved) * size_of(value) &&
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
  double size_of(Complex value) const {
    const double others = std::max(std::abs(pairs_.back().value), offset_);
    return std::abs(value) > policy.weak.zero_eigenvalue * others ? std::abs(value) : others;
  }

  std::unique_ptr<System> factorised(const PatchMesh& mesh, Complex shift) {
    request_.set(parameters_, shift);
    auto system = std::make_unique<System>(engine_.discretiser, mesh, parameters_);
    if (!system->linearise(system->zero())) throw Unsuitable{"the equations are not elliptic"};
    return system;
  }

  /// M x, where the residual is (L - E M) x. At so large a value the rest is below rounding.
  Vector mass_times(const System& system, const Vector& x) const {
    constexpr double huge = 0x1p300;
    Vector parameters = system.parameters(x);
    request_.set(parameters, -huge);
    Vector result = system.residual(x, parameters);
    for (double& entry : result) entry /= huge;
    return result;
  }

  /// Of a smooth function: a size for the eigenvalues that is seldom too small.
  double rayleigh_quotient(const PatchMesh& mesh) {
    const std::unique_ptr<System> system = factorised(mesh, 0);
    const Vector x = probe(*system, engine_.arrangement->bounds());
    const auto along = [&](const Vector& image) {
      return std::hypot(
          dot(x.data(), image.data(), std::ssize(x)),
          request_.is_complex ? dot(system->times_i(x).data(), image.data(), std::ssize(x)) : 0);
    };
    const double quotient = along(system->apply(x)) / along(mass_times(*system, x));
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

  static std::function<KrylovVector(const KrylovVector&)> times_i(const System& system) {
    return [&system](const KrylovVector& vector) {
      return with_values(system, system.times_i(vector.amplitudes));
    };
  }

  /// A potential that is constant stands for no mode.
  static bool is_level(const System& system, const Vector& x) {
    constexpr double flat = 1e-3;
    const Sizes sizes = system.sizes(x);
    const auto primal = static_cast<std::size_t>(system.form().channels().primal);
    return norm(std::span(sizes.variations).first(primal)) <
           flat * norm(std::span(sizes.means).first(primal));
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
    pairs_ = nearest_pairs(
        {request_.shift(offset_), apply, revalue, request_.is_complex ? times_i(system) : nullptr},
        std::move(block), spare_, 3 * accuracy);
    if (system.form().has_potential())
      std::erase_if(pairs_, [&](const Eigenpair& pair) { return is_level(system, pair.vector.amplitudes); });
    if (pairs_.empty()) throw Unsuitable{"the eigenvalue multiplies nothing"};
    std::ranges::stable_sort(pairs_, {},
                             [&](const Eigenpair& pair) { return std::abs(pair.value - request_.near); });
  }

  bool keep_modes(Level& level) {
    const System& system = *level.system;
    std::vector<Eigenpair> pairs = pairs_;
    if (request_.is_complex)
      pairs = distinct_modes(pairs, times_i(system), [&](Complex a, Complex b) {
        return std::abs(a - b) <= closeness() * size_of(a);
      });
    for (Eigenpair& pair : pairs) {
      if (std::ssize(level.modes) == request_.count) break;
      if (!request_.is_complex && std::abs(pair.value.imag()) > 1e-4 * size_of(pair.value)) {
        // On a coarse mesh it may be an artefact. One that stays put under refinement is not.
        if (std::abs(pair.value - std::exchange(last_complex_, pair.value)) <
            1e-2 * std::abs(pair.value.imag()))
          throw Unsuitable{"an eigenvalue is complex"};
        return false;
      }
      level.modes.push_back({system.field(pair.vector.amplitudes), parameters_});
      request_.set(level.modes.back().parameters, pair.value);
      level.states.push_back(std::move(pair.vector.amplitudes));
    }
    return std::ssize(level.modes) == request_.count;
  }

  Engine& engine_;
  EigenRequest request_;
  Vector parameters_;
  Index wanted_, spare_;
  double unit_ = 0, offset_ = 0;
  std::vector<Eigenpair> pairs_;  ///< Of the last level, nearest first.
  Complex last_complex_ = INFINITY;
};

/// A boundary frame solves each condition for a value or a flux, and so divides by that term's factor. With
/// the eigenvalue in it, the discrete problem would not be linear in the eigenvalue.
bool has_eigenvalue_in_frame(const Model& model) {
  Graph graph = model.graph;
  return std::ranges::any_of(model.conditions, [&](const Condition& condition) {
    const std::vector<Slot> slots = graph.slots({&condition.residual, 1});
    int order = 0;
    for (const Slot slot : slots) order = std::max(order, slot.derivative.order());
    return std::ranges::any_of(slots, [&](Slot slot) {
      return slot.derivative.order() == order &&
             graph.uses(graph.partial(condition.residual, graph.field(slot))).parameters;
    });
  });
}

}  // namespace

Result solve_eigenproblem(Budget& budget, const Model& model, const Vector& parameters) {
  if (has_eigenvalue_in_frame(model))
    throw Unsuitable{"the eigenvalue multiplies the leading term of a condition"};
  Engine engine(budget, model, {.has_border = false}, parameters);
  EigenSolver solver(engine, parameters);
  return solve_adaptively(engine, solver, budget.options.tolerance).result;
}

}  // namespace jetspan::detail::weak
