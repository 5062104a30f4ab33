#include "solve/drivers/least_squares/eigenproblem.h"

#include <fmt/format.h>

#include <set>
#include <utility>

#include "solve/adapt/estimate.h"
#include "solve/adapt/least_squares/hidden_data.h"
#include "solve/adapt/least_squares/reference_mesh.h"
#include "solve/adapt/least_squares/refinement.h"
#include "solve/adapt/loop.h"
#include "solve/discrete/least_squares/shift_invert.h"
#include "solve/drivers/tolerance_controller.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::least_squares {
namespace {

/// The symbol is read this far from an infinite end of a reference coordinate.
constexpr double far_gap = 1e-6;

using Pair = ShiftInvert::Pair;
using Vector = ShiftInvert::Vector;

/// The eigenvalue at which the terms that it multiplies match the derivatives of one wave across the box.
double eigenvalue_unit(const Subproblem& subproblem, int parameter, const Cell& cell) {
  const Block block = std::move(cell_blocks(subproblem, cell, Purpose::solve)[0]);
  const Matrix zeros(std::ssize(block.form->slots), block.points.size());
  std::vector<double> parameters = subproblem.parameters;
  std::ranges::fill(parameters, 0);
  const Matrix derivatives = run_block(block, zeros, parameters).partials;
  parameters[parameter] = 1;
  Matrix masses = run_block(block, zeros, parameters).partials;
  // The residuals are (L - E M) u. Of L only the derivatives count: a potential merely shifts the
  // eigenvalues.
  for (std::size_t i = 0; i < masses.values().size(); ++i) masses.values()[i] -= derivatives.values()[i];
  LocalScales scales{std::vector<double>(subproblem.operators->model.unknown_count(), 1.0)};
  for (int axis = 0; axis < cell.box.dimension(); ++axis)
    scales.wavenumbers.push_back(2 / cell.box.width(axis));
  const Matrix above = block.symbol(derivatives).derivatives().sizes(scales),
               below = block.symbol(masses).sizes(scales);
  std::vector<double> ratios;
  for (std::size_t i = 0; i < above.values().size(); ++i)
    if (above.values()[i] > 0 && below.values()[i] > 0)
      ratios.push_back(above.values()[i] / below.values()[i]);
  if (ratios.empty()) return 1;
  std::nth_element(ratios.begin(), ratios.begin() + std::ssize(ratios) / 2, ratios.end());
  return ratios[ratios.size() / 2];
}

/// The error of a mode. Its reference solution is its projection onto the orthonormal `twins`.
double mode_error(const Discretisation& space, const ShiftInvert& solver, const Field& mode,
                  const std::vector<Vector>& twins, double safety) {
  const Model& model = space.subproblem.operators->model;
  if (twins.empty()) return safety;
  const Iterate answer = space.sample(guess_from(mode));
  const Iterate reference = solver.iterate_of(projection({.values = solver.values_of(answer)}, twins), 0);
  ErrorEstimate estimate(model, space.context.budget.options.tolerance);
  for (Index id = 0; id < std::ssize(space.elements); ++id)
    estimate.add(space.values(answer, id), space.values(reference, id),
                 space.elements[id].blocks[0].points.weights, {}, safety);
  return estimate.joint_error();
}

class Eigensolver final : public Strategy, private AdaptiveProblem {
 public:
  Eigensolver(Context& context, const Operators& operators, const std::vector<double>& parameters)
      : context_(context),
        model_(operators.model),
        request_(model_.eigen.value_or(EigenRequest{})),
        subproblem_{&operators, parameters},
        wanted_(Index{request_.count} * (model_.complex ? 2 : 1)),
        spare_(2 + wanted_ / 4),
        mesh_(initial_mesh(model_, model_.domain.bounds(), context.base_degrees)),
        typical_(model_.unknown_count()) {
    unit_ = eigenvalue_unit(subproblem_, request_.parameter,
                            {model_.domain.bounds(), true, context.base_degrees});
    request_.set(subproblem_.parameters, request_.shift(policy.eigen.shift_offset * unit_));
  }

  Result run(double target, double work_limit) override {
    target_ = target;
    const LoopEnd end =
        adapt(*this, context_.budget,
              {.work_limit = work_limit, .seconds_limit = context_.budget.options.max_seconds});
    if (end == LoopEnd::failed) return latest_;
    Result result = estimate(reference_mesh(*space_, assessments_, std::nullopt));
    result.at_limit = end == LoopEnd::at_limit;
    result.exhausted = end == LoopEnd::exhausted;
    return result;
  }

  Result salvage() override { return latest_; }
  bool resumes() const override { return true; }

 private:
  double target() const override { return target_; }

  /// Iterates no further than the mesh deserves, and again if the iteration's error hides the mesh's.
  std::optional<double> solve() override {
    while (hold_waves(0)) {
    }
    space_.emplace(context_, subproblem_, mesh_);
    for (;;) {
      const ShiftInvert solver(*space_, request_, typical_);
      const double accuracy =
          std::max(policy.eigen.accuracy * target_, std::min(1e-4, 1e-3 * latest_.indicator));
      std::vector<Pair> pairs = solver.nearest(wanted_ + spare_, spare_, fields_, accuracy);
      sort_nearest_first(pairs);
      assessments_ = examine(*space_, solver, pairs);
      context_.budget.monitor.report({.stage = "refining", .patches = static_cast<int>(mesh_.size())});
      if (latest_.failure) return std::nullopt;
      if (latest_.indicator < policy.eigen.trusted && hold_waves(reach())) return solve();
      if (has_continuum_) {
        latest_.failure = {.message =
                               "values as near to 'near' as those wanted belong to the continuous spectrum: "
                               "their waves run to infinity, and are no modes. Put 'near' below the lowest "
                               "mode, and ask for no more than are bound"};
        return std::nullopt;
      }
      if (!(latest_.indicator < 3 * accuracy && accuracy > policy.eigen.accuracy * target_))
        return latest_.indicator;
    }
  }

  bool at_rounding() override { return latest_.indicator < policy.eigen.rounding; }

  bool refine() override {
    Refinement refinement = plan_refinement(*space_, assessments_, target_, std::nullopt);
    if (refinement.changed) mesh_ = std::move(refinement.mesh);
    return refinement.changed;
  }

  /// Patches that cannot hold the waves of an eigenvalue do not show it, and show the others well. This
  /// halves them for the values within `reach` of the one that was asked for, and returns whether it has.
  bool hold_waves(double reach) {
    Mesh mesh;
    for (const Cell& cell : mesh_) {
      const Block block = std::move(cell_blocks(subproblem_, cell, Purpose::solve)[0]);
      std::set<int> axes = short_axes(cell, block, reach);
      // A narrow well may lie between the points, and most of an infinite range does.
      Points suspects = std::ranges::any_of(model_.maps, &AxisMap::is_infinite)
                            ? block.points
                            : Points{block.points.dimension};
      for (const Witness& witness : find_witnesses(model_, cell, block, subproblem_.parameters))
        suspects.push_back(witness.block.points.coordinates);
      for (Index i = 0; i < suspects.size(); ++i)
        axes.merge(short_axes(cell, at_point(block, suspects[i]), reach));
      if (reaches_continuum(cell, block, reach)) return false;
      if (importance(model_, cell.box) < 1) axes.clear();
      for (Cell& part :
           split_along(model_.domain, {cell}, affordable_axes(model_.domain, {axes.begin(), axes.end()})))
        mesh.push_back(std::move(part));
    }
    context_.budget.check_time();
    return std::exchange(mesh_, mesh).size() < mesh.size();
  }

  static Block at_point(const Block& like, std::span<const double> point) {
    return {.form = like.form, .points = {like.points.dimension, {point.begin(), point.end()}, {}, {1.0}}};
  }

  std::set<int> short_axes(const Cell& cell, const Block& block, double reach) const {
    Subproblem subproblem = subproblem_;
    const Matrix zeros(std::ssize(block.form->slots), block.points.size());
    std::set<int> axes;
    for (const double side : {-1, 0, 1}) {
      if (side != 0 && reach == 0) continue;
      request_.set(subproblem.parameters, request_.near + side * reach);
      const FreeWaves waves(subproblem, cell, block, run_block(block, zeros, subproblem.parameters).partials);
      for (const int axis : waves.short_axes(cell, policy.indicators.resolved_waves)) axes.insert(axis);
    }
    return axes;
  }

  /// No mesh holds waves that run to infinity. Their values are no eigenvalues, but may be nearer than those.
  bool reaches_continuum(const Cell& cell, const Block& block, double reach) {
    for (int axis = 0; axis < model_.dimension(); ++axis)
      for (const double end : {cell.box.lo[axis], cell.box.hi[axis]}) {
        if (!model_.map_of(axis).is_infinite() || std::abs(end) != 1) continue;
        std::vector<double> far(block.points[0].begin(), block.points[0].end());
        far[axis] = end * (1 - far_gap);
        has_continuum_ = has_continuum_ || short_axes(cell, at_point(block, far), reach).contains(axis);
      }
    return has_continuum_;
  }

  /// How far the furthest mode so far is from the value that was asked for.
  double reach() const {
    double furthest = 0;
    for (const Mode& mode : latest_.modes)
      furthest = std::max(furthest, std::abs(request_.value_in(mode.parameters) - request_.near));
    return furthest;
  }

  /// One pair for each mode, nearest first.
  std::vector<Pair> wanted_of(const ShiftInvert& solver, std::vector<Pair> pairs) const {
    if (model_.complex)
      pairs = distinct_modes(
          pairs, [&](const Vector& vector) { return solver.times_i(vector); },
          [&](std::complex<double> a, std::complex<double> b) { return same_eigenvalue(a, b); });
    pairs.resize(std::min<std::size_t>(pairs.size(), request_.count));
    return pairs;
  }

  /// Keeps the wanted modes in `latest_`, and returns for each cell the worst of their assessments.
  std::vector<Assessment> examine(const Discretisation& space, const ShiftInvert& solver,
                                  const std::vector<Pair>& pairs) {
    std::vector<Assessment> worst;
    latest_ = {};
    fields_.clear();
    Scaler scaler(model_);
    scaler.least_variation = 1;
    std::fill(typical_.begin(), typical_.end(), 0.0);
    for (const Pair& pair : wanted_of(solver, pairs)) {
      const Iterate iterate = solver.iterate_of(pair.vector, pair.value);
      if (model_.complex) fields_.push_back(space.field(solver.iterate_of(solver.times_i(pair.vector), 0)));
      std::vector<double> typical = scaler.typical(space.moments(iterate));
      for (std::size_t k = 0; k < typical.size(); ++k) typical_[k] = std::max(typical_[k], typical[k]);
      include(worst, assess(space, iterate, typical_));
      latest_.modes.push_back({fields_.emplace_back(space.field(iterate)), iterate.parameters});
    }
    latest_.indicator = latest_.residual =
        std::ssize(latest_.modes) < request_.count ? 1 : worst_of(worst).weighted;
    latest_.worst_point = worst_of(worst).worst_point;
    context_.budget.has_solution = true;
    if (!model_.complex) refuse_complex_values(pairs);
    return worst;
  }

  static void include(std::vector<Assessment>& worst, std::vector<Assessment> more) {
    for (std::size_t id = 0; id < worst.size(); ++id) {
      if (worst[id].weighted > more[id].weighted) std::swap(worst[id], more[id]);
      for (std::size_t axis = 0; axis < more[id].spectra.size(); ++axis)
        more[id].spectra[axis].include(worst[id].spectra[axis]);
    }
    worst = std::move(more);
  }

  /// A complex pair on a coarse mesh may be an artefact. One that stays put under refinement is not.
  void refuse_complex_values(const std::vector<Pair>& pairs) {
    const auto found = std::find_if(
        pairs.begin(), pairs.begin() + std::min(wanted_, std::ssize(pairs)), [&](const Pair& pair) {
          return std::abs(pair.value.imag()) >
                 policy.eigen.complex_part * std::max(unit_, std::abs(pair.value));
        });
    if (found - pairs.begin() >= std::min(wanted_, std::ssize(pairs))) return;
    const std::complex<double> value(found->value.real(), std::abs(found->value.imag()));
    if (std::abs(value - std::exchange(last_complex_, value)) < policy.eigen.settled * value.imag())
      latest_.failure = {
          .message = fmt::format(
              "an eigenvalue is complex, near {:.6g} +- {:.6g}i, so the problem must be complex too",
              value.real(), value.imag()),
          .needs_complex = true};
  }

  /// By distance from the value that was asked for, which is not quite the shift.
  void sort_nearest_first(std::vector<Pair>& pairs) const {
    std::stable_sort(pairs.begin(), pairs.end(), [&](const Pair& a, const Pair& b) {
      return std::abs(a.value - request_.near) < std::abs(b.value - request_.near);
    });
  }

  bool same_eigenvalue(std::complex<double> a, std::complex<double> b) const {
    return std::abs(a - b) <=
           std::min(1e-3, 100 * context_.budget.options.tolerance + 1e-10) * std::max(unit_, std::abs(a));
  }

  /// Finds the pairs again in a reference space. A mode's error is its distance from the modes of the same
  /// eigenvalue there, or the eigenvalue's relative change. One that only the reference space has was missed.
  Result estimate(const ReferenceMesh& reference) const {
    const Discretisation space(context_, subproblem_, reference.mesh);
    const ShiftInvert solver(space, request_, typical_);
    const Index count = wanted_ + spare_;
    std::vector<Pair> pairs =
        solver.nearest(count + 1, spare_ + 1, fields_, policy.eigen.reference_accuracy * target_);
    sort_nearest_first(pairs);
    Result result = latest_;
    const double safety =
        reference.has_non_smooth_cells ? policy.estimate.non_smooth_mode_safety : policy.estimate.mode_safety;
    const std::vector<Pair> right = wanted_of(solver, pairs);
    const bool complete = std::ssize(result.modes) >= request_.count && std::ssize(right) >= request_.count;
    double error = complete ? 0 : INFINITY;
    for (std::size_t j = 0; j < result.modes.size() && complete; ++j) {
      const std::complex<double> value = request_.value_in(result.modes[j].parameters);
      const double distance = std::abs(right[j].value - request_.near);
      std::vector<Vector> twins;
      double gap = INFINITY;
      for (const Pair& pair : pairs) {
        gap = std::min(gap, std::abs(value - pair.value));
        Vector twin = pair.vector;
        if (same_eigenvalue(value, pair.value) && orthonormalise(twin, twins) > 1e-3)
          twins.push_back(std::move(twin));
      }
      const double moved = safety * std::max(gap, std::abs(distance - std::abs(value - request_.near))) /
                           std::max(unit_, std::abs(value));
      error = std::max({error, moved, mode_error(space, solver, result.modes[j].field, twins, safety)});
    }
    result.errors.assign(model_.unknown_count(), error);
    return result;
  }

  Context& context_;
  const Model& model_;
  EigenRequest request_;
  Subproblem subproblem_;
  Index wanted_, spare_;
  double target_ = 0;
  Mesh mesh_;
  std::optional<Discretisation> space_;
  std::vector<Assessment> assessments_;
  std::vector<double> typical_;
  double unit_ = 1;
  std::vector<Field> fields_;
  Result latest_;
  bool has_continuum_ = false;
  std::complex<double> last_complex_ = INFINITY;
};

}  // namespace

Result solve_eigenproblem(Context& context, const Model& model, const std::vector<double>& parameters) {
  Model homogeneous = model;  // Integral conditions only set the modes' size.
  std::erase_if(homogeneous.conditions,
                [](const Condition& condition) { return condition.locus.kind == Locus::Kind::once; });
  for (Parameter& parameter : homogeneous.parameters) parameter.kind = Parameter::Kind::given;
  const Operators operators(homogeneous);
  Eigensolver solver(context, operators, parameters);
  return converge(context.budget, homogeneous, solver, context.budget.options.tolerance);
}

}  // namespace jetspan::detail::least_squares
