#include "solve/drivers/weak/short_cut.h"

#include <utility>

#include "linalg/norm.h"
#include "linalg/product.h"
#include "solve/adapt/loop.h"
#include "solve/adapt/weak/distances.h"
#include "solve/adapt/weak/plan.h"
#include "solve/basis/stepped.h"
#include "solve/discrete/weak/transfer.h"
#include "solve/drivers/weak/engine.h"
#include "solve/drivers/weak/estimate.h"
#include "solve/time/weak/reduced_march.h"
#include "solve/verify/verdict.h"

namespace jetspan::detail::weak {
namespace {

class ShortCut final : private AdaptiveProblem {
 public:
  ShortCut(Budget& budget, const Model& model, const Signals& signals, const Vector& parameters)
      : budget_(budget),
        model_(model),
        evolution_(signals.evolution),
        given_(parameters),
        parameters_(instant_parameters(evolution_, parameters)),
        engine_(budget, evolution_.instant, {.finds_constants = false}, parameters_),
        dimension_(evolution_.instant.dimension()),
        span_(evolution_),
        hidden_starts_(engine_.arrangement->materials(), starts_of(evolution_)),
        brief_(model, parameters, policy.weak.negligible_feature * budget.options.tolerance),
        march_(engine_.discretiser, signals, parameters_, brief_, span_) {
    const int more =
        (evolution_.orders[0] == 2 ? travelling_degree() : marching_degree(dimension_, target(), false)) -
        first_degree(dimension_, target());
    for (MeshPatch& patch : engine_.mesh.patches) patch.degree += more;
  }

  Result run() {
    std::optional<Stop> stop;
    try {
      stop = climb();
    } catch (const Interrupted& interrupted) {
      if (best_.modes.empty() && !answer_.system) throw;
      if (best_.modes.empty()) best_ = result_of(answer_, answer_.system->field(answer_.modes).patches());
      stop = interrupted.out_of_memory ? Stop::memory : Stop::time;
    } catch (const Unsuitable&) {
      // Steps go on from here, and may end with less than this has.
      if (best_.modes.empty()) throw;
      stop = Stop::no_gain;
    }
    if (stop) best_.failure = explain(budget_, model_, best_, target(), *stop);
    return std::move(best_);
  }

 private:
  double target() const override { return budget_.options.tolerance; }
  const WeakPolicy::Limits& limits() const { return policy.weak.by_dimension[dimension_ - 1]; }

  /// A low degree puts what travels out of phase, which no indicator shows.
  int travelling_degree() const {
    const int least = first_degree(dimension_, target()) + policy.krylov.travel_degrees;
    if (evolution_.orders[0] == 1 || dimension_ != 2) return least;
    return std::max(least,
                    std::min(least + policy.krylov.plane_wave_degrees, policy.krylov.plane_wave_limit));
  }

  std::optional<Stop> climb() {
    for (int idle = 0;;) {
      const LoopEnd end =
          adapt(*this, budget_,
                {.slack = policy.weak.slack * limits().reach, .seconds_limit = budget_.options.max_seconds});
      Result result = estimate();
      const double error = result.estimate();
      idle = error < policy.loop.progress * best_.estimate() ? 0 : idle + 1;
      if (best_.modes.empty() || error < best_.estimate()) best_ = std::move(result);
      if (error <= target() && holds_waves(engine_.mesh, indicators_)) return std::nullopt;
      if (indicators_.total() > 0)
        calibration_ = std::max(error / indicators_.total(), policy.weak.least_calibration);
      if (end == LoopEnd::exhausted || idle > policy.controller.idle_results || !refine())
        return error < policy.weak.rounding_error ? Stop::rounding : Stop::no_gain;
    }
  }

  Result estimate() {
    const double aim = policy.weak.reference_aim * target() /
                       std::max(policy.weak.planned_calibration, calibration_ / limits().calibration);
    const PatchMesh richer = engine_.realised(
        plan_reference(engine_.mesh, indicators_, dimension_, false, reference_target(indicators_, aim)));
    const Separated reference = solve_on(richer, target() / 2, ReducedMarch::Role::reference);
    const Indicators finer = indicators_of(reference);
    const double left =
        indicators_.total() > 0 ? std::min(finer.total() / indicators_.total(), policy.weak.largest_left) : 0;
    Result result = compare(answer_, reference,
                            std::max(policy.weak.least_safety, policy.steps.safety * left / (1 - left)));
    for (double& error : result.errors) error += finer.defect;
    result.indicator = result.residual = finer.total();
    return result;
  }

  Separated solve_on(const PatchMesh& mesh, double target, ReducedMarch::Role role) {
    const auto starts = [&](const Points& points, int order) {
      return values_at(evolution_.instant.graph, order == 0 ? evolution_.instant.guesses : evolution_.rates,
                       points, parameters_);
    };
    return march_.solve(mesh, starts, target, role);
  }

  std::optional<double> solve() override {
    // A mesh that is far from the target needs no large space.
    const double most_gain = limits().most_gain, before = indicators_.total();
    const double expected = answer_.system ? last_indicator_ / most_gain : INFINITY;
    const auto spaces = engine_.resolve_data(parameters_, budget_.options.tolerance, &hidden_starts_);
    const double accuracy = std::max(
        target(), std::min(expected / policy.controller.least_step, policy.krylov.telling_indicator));
    const Separated last =
        std::exchange(answer_, solve_on(engine_.mesh.patches, accuracy, ReducedMarch::Role::answer));
    budget_.has_solution = true;
    budget_.monitor.report({.stage = "refining", .patches = answer_.system->patch_count()});
    indicators_ = indicators_of(answer_);
    if (!std::isfinite(indicators_.total())) throw Unsuitable{"the solution is not finite"};
    history_.push_back(indicators_.total());
    // The change from the last mesh is no estimate, but it does tell when one is worth making.
    if (last.system && before < policy.krylov.telling_indicator &&
        indicators_.total() < policy.loop.progress * before)
      calibration_ = std::clamp(compare(last, answer_, policy.krylov.calibration).estimate() / before,
                                policy.weak.least_calibration, 1 / policy.weak.least_calibration);
    last_indicator_ = indicator();
    return last_indicator_ <= target() && accuracy > policy.controller.least_step * target()
               ? solve()
               : last_indicator_;
  }

  double indicator() const {
    return holds_waves(engine_.mesh, indicators_) ? calibration_ * indicators_.total()
                                                  : std::max(1.0, indicators_.total());
  }

  bool at_rounding() override {
    const auto rounds = std::ssize(history_);
    return history_.back() < policy.weak.rounding_error / 1e3 ||
           (rounds > policy.weak.stall_rounds &&
            history_.back() > policy.loop.progress * history_[rounds - 1 - policy.weak.stall_rounds]);
  }

  bool refine() override {
    WeakPolicy::Limits limits = this->limits();
    if (answer_.stability.ringing(1 / span_.duration()) > 0) limits.lowest_degree = travelling_degree();
    const double total = indicators_.total(), aim = limits.aim * limits.reach * target() / calibration_;
    const auto plan = plan_refinement(engine_.mesh, indicators_,
                                      std::clamp(aim, total / limits.most_gain, total / 2), aim, limits);
    if (plan) engine_.mesh.patches = engine_.realised(*plan);
    return plan.has_value();
  }

  /// The squares of the modes' errors add up, and so do those of sums of modes, on average. The start counts
  /// by how long its errors last.
  Indicators indicators_of(const Separated& solution) const {
    const System& system = *solution.system;
    const Vector scales = variations_over_step(system, solution.modes);
    const std::vector<bool> ignored(scales.size());
    std::vector all{find_local_indicators(system, solution.start, std::nullopt, scales, ignored)};
    const std::vector<double> factors = persistence(system, all[0], span_, 0);
    for (std::size_t id = 0; id < factors.size(); ++id) all[0].patches[id].local *= factors[id];
    for (Index first = 0; first < std::min<Index>(policy.krylov.sketches, solution.modes.rows()); ++first) {
      Vector x(solution.modes.cols()), signals(solution.signals.cols());
      for (Index k = first; k < solution.modes.rows(); k += policy.krylov.sketches) {
        add_multiple(1, solution.modes.row(k), std::ssize(x), x.data());
        add_multiple(1, solution.signals.row(k), std::ssize(signals), signals.data());
      }
      const Vector parameters = march_.parameters_with(signals);
      all.push_back(find_local_indicators(system, x, parameters, scales, ignored));
      add_load_errors(system, x, parameters, span_, all.back());
    }
    Indicators sum = in_squares(all, 1);
    for (std::size_t id = 0; id < factors.size(); ++id)
      sum.patches[id].wave_degrees = solution.stability.wave_degrees[id];
    return sum;
  }

  /// `patches` are those of its modes.
  Result result_of(const Separated& solution, std::vector<Patch> patches) const {
    const int axis = model_.time_axis.value_or(0);
    for (Patch& patch : patches) {
      patch.region.lo.insert(patch.region.lo.begin() + axis, evolution_.first);
      patch.region.hi.insert(patch.region.hi.begin() + axis, evolution_.last);
      patch.map = InputMap::onto_unit_box(patch.region);
      patch.basis = std::make_shared<SteppedPolynomials>(
          std::static_pointer_cast<const PiecewisePolynomials>(patch.basis), axis, solution.history);
      const Index size = patch.basis->size();
      patch.weights = copy_of({patch.weights.row(0), model_.unknown_count(), size, size});
    }
    Result result{.modes = {{Field(std::move(patches)), given_}}};
    result.reference = result.modes[0];
    return result;
  }

  /// Both solutions are taken to one orthonormal set of functions of time, which starts with the reference's.
  Result compare(const Separated& answer, const Separated& reference, double safety) const {
    const System& system = *reference.system;
    const PhaseTimer timer(budget_.monitor, "estimate");
    Matrix functions = reference.history->refined_by(*answer.history).coefficients;
    const Matrix transfer = extend_basis(
        functions, answer.history->refined_by(*reference.history).coefficients, policy.estimate.rounding);
    Matrix change = product(transfer, Transfer().project(*answer.system, answer.modes, system));
    add_multiple(-1, reference.modes, change.view().block(0, 0, reference.modes.rows(), change.cols()));
    std::vector<Patch> patches = system.field(reference.modes).patches();
    ErrorEstimate estimate(model_, budget_.options.tolerance);
    const std::vector<ErrorEstimate::Part> parts =
        add_patches(system, {}, estimate, [&](int id, Distances& distances) {
          for (int k = 0; k < std::ssize(system.space(id).parts); ++k) {
            const double measure = system.space(id).parts[k].volume * span_.duration();
            Matrix own = system.coefficients_of(reference.modes, id, k);
            const Matrix changes = system.coefficients_of(change, id, k);
            for (Index unknown = 0; unknown < model_.unknown_count(); ++unknown) {
              const auto squares = [&](const Matrix& all) {
                const Index count = std::ssize(all.values()) / model_.unknown_count();
                return measure * squared_norm(all.values().subspan(unknown * count, count));
              };
              const double mean = std::exchange(own(unknown * reference.modes.rows(), 0), 0.0);
              distances[unknown].squares += safety * safety * squares(changes);
              distances[unknown].moments.add({.weight = measure, .mean = mean, .squares = squares(own)});
            }
          }
        });
    for (std::size_t id = 0; id < patches.size(); ++id) patches[id].error = estimate.density(parts[id]);
    Result result = result_of(reference, std::move(patches));
    result.errors = estimate.errors();
    return result;
  }

  Budget& budget_;
  const Model& model_;
  const Evolution& evolution_;
  Vector given_, parameters_;  ///< The model's, and the instant's.
  Engine engine_;
  int dimension_;
  Span span_;
  HiddenData hidden_starts_;
  BriefData brief_;
  ReducedMarch march_;

  double calibration_ = policy.krylov.calibration;  ///< The error over the indicators' total.
  Result best_;
  Separated answer_;
  Indicators indicators_;
  double last_indicator_ = INFINITY;  ///< On the mesh that those are of.
  std::vector<double> history_;       ///< Of their total.
};

}  // namespace

std::optional<Result> solve_by_short_cut(Budget& budget, const Model& model, const Evolution& evolution,
                                         const Vector& parameters) try {
  const bool is_line =
      evolution.instant.dimension() == 1 && std::ssize(evolution.switches) <= policy.krylov.line_switches;
  if (is_line || evolution.last < evolution.first ||
      std::ranges::count(evolution.orders, evolution.orders[0]) < std::ssize(evolution.orders) ||
      std::ranges::count(flux_form_of(model).is_multiplier, true) > 0)
    return std::nullopt;
  const std::optional<Signals> signals = with_signals(evolution, policy.krylov.most_signals);
  if (!signals) return std::nullopt;
  return ShortCut(budget, model, *signals, parameters).run();
} catch (const Unsuitable&) {
  return std::nullopt;
}

}  // namespace jetspan::detail::weak
