#include "solve/drivers/weak/adaptation.h"

#include "solve/adapt/loop.h"
#include "solve/adapt/weak/plan.h"
#include "solve/discrete/weak/linear_solve.h"
#include "solve/drivers/weak/estimate.h"
#include "solve/verify/verdict.h"
#include "solve/verify/weak/resonance.h"

namespace jetspan::detail::weak {
namespace {

class Adaptation final : public AdaptiveProblem {
 public:
  Adaptation(Engine& engine, LevelSolver& solver, double tolerance, std::vector<Mode> start)
      : engine_(engine),
        solver_(solver),
        tolerance_(tolerance),
        dimension_(engine.model.dimension()),
        start_(std::move(start)),
        ignored_(engine.model.unknown_count()) {}

  Adapted run() {
    std::optional<Stop> stop;
    try {
      stop = climb();
    } catch (const Interrupted& interrupted) {
      stop = interrupted.out_of_memory ? Stop::memory : Stop::time;
      if (!salvage()) throw;
    }
    if (stop) best_.result.failure = explain(engine_.budget, engine_.model, best_.result, tolerance_, *stop);
    best_.result.exhausted = stop == Stop::rounding || stop == Stop::no_gain;
    for (std::size_t i = 0; i < ignored_.size() && !stop; ++i)
      if (const int unknown = engine_.form.unknowns()[i]; ignored_[i] && !engine_.model.waives(unknown))
        best_.result.failure = lack_of_norm(engine_.model, unknown);
    return std::move(best_);
  }

 private:
  std::optional<Stop> climb() {
    Budget& budget = engine_.budget;
    for (int idle = 0;;) {
      const LoopEnd end =
          adapt(*this, budget,
                {.slack = policy.weak.slack * limits().reach, .seconds_limit = budget.options.max_seconds});
      if (end == LoopEnd::failed) throw Stalled{{"Newton's method stalls"}};
      const double before = best_.result.errors.empty() ? INFINITY : considered(best_.result.errors);
      const double error = estimate();
      if (is_unsettled_) continue;
      if (error <= tolerance_) return std::nullopt;
      idle = error < policy.loop.progress * before ? 0 : idle + 1;
      if (too_dear_) return Stop::memory;
      if (end == LoopEnd::exhausted || idle > policy.weak.stall_rounds / 2)
        return error < policy.weak.rounding_error ? Stop::rounding : Stop::no_gain;
      if (!refine()) return too_dear_ ? Stop::memory : Stop::no_gain;
    }
  }

  double target() const override { return tolerance_; }
  const WeakPolicy::Limits& limits() const { return policy.weak.by_dimension[dimension_ - 1]; }
  Measure measure() const { return engine_.model.eigen ? Measure::together : Measure::each; }
  double accuracy() const { return policy.weak.iteration_accuracy * tolerance_; }

  std::optional<double> solve() override {
    if (is_current_) return indicator();
    for (int tries = 0;; ++tries) {
      best_.level = {};
      const auto spaces = engine_.resolve_data(solver_.parameters(), tolerance_);
      if (level_.system) level_.system->release();
      // A coarse mesh deserves few digits.
      const double wanted =
          !indicators_.patches.empty()
              ? indicators_.total() * policy.weak.iteration_accuracy * policy.weak.iteration_accuracy
              : 1e-6;
      if (auto level =
              solver_.solve(engine_.mesh.patches, start_, std::max(accuracy(), std::min(wanted, 1e-6)))) {
        level_ = std::move(*level);
        break;
      }
      const auto plan = plan_halving(engine_.mesh, std::vector(engine_.mesh.patches.size(), 7U));
      if (!plan || std::ssize(*plan) > policy.weak.most_trial_patches || tries * dimension_ >= 6)
        return std::nullopt;
      engine_.mesh.patches = engine_.realised(*plan);
    }
    is_current_ = true;
    const double before = indicators_.total();
    Indicators found = indicators_of(level_);
    // The change from the last level is no estimate, but it does tell when one is worth making.
    if (best_.result.errors.empty() && before < policy.weak.unresolved && found.total() < before / 2) {
      const double change = considered(compare(engine_, solver_, start_, level_, 1, tolerance_).errors);
      measured_calibration_ = limits().calibration * change / before;
      calibration_ =
          std::clamp(measured_calibration_, policy.weak.least_calibration, 1 / policy.weak.least_calibration);
      // Pollution may cancel in one change, so a small one does not earn the reach as well.
      if (2 * found.local_total() < found.total())
        calibration_ = std::max(calibration_, std::min(limits().reach * calibration_, limits().calibration));
    }
    indicators_ = std::move(found);  // Only now, since an interruption must find them with their modes.
    start_ = level_.modes;
    if (history_.empty() && !has_waves(*level_.system)) gain_of(level_);
    engine_.budget.has_solution = true;
    engine_.budget.monitor.report({.stage = "refining", .patches = level_.system->patch_count()});
    note_round();
    if (history_.size() > 1) watch_balance(history_.end()[-2].imbalance, history_.back().imbalance);
    if (review_multipliers()) {
      indicators_ = indicators_of(level_);
      history_.clear();
      note_round();
    }
    worst_point_ = worst_point(level_, indicators_);
    return indicator();
  }

  void note_round() {
    history_.push_back({indicator() / calibration_, level_.system->bytes(), indicators_.by_unknown,
                        level_.system->imbalance(level_.states[0])});
  }

  double indicator() const {
    return holds_waves(engine_.mesh, indicators_) ? calibration_ * indicators_.total()
                                                  : 1e3 * std::max(1.0, indicators_.total());
  }

  // Until the patches begin to resolve the solution, the indicator need not fall.
  bool at_rounding() override {
    const Round& now = history_.back();
    if (now.indicator < policy.weak.rounding_error / 100) return true;
    const Round* last_gain = history_.data();
    for (const Round& round : history_)
      if (round.indicator < policy.loop.progress * last_gain->indicator) last_gain = &round;
    const auto idle = &now - last_gain;
    const bool has_grown =
        now.bytes > policy.weak.stall_growth * std::max(last_gain->bytes, policy.weak.small_bytes) &&
        now.indicator < policy.weak.unresolved;
    return idle >= policy.weak.stall_rounds || (idle >= 3 && has_grown);
  }

  bool refine() override {
    if ((too_dear_ = is_out_of_reach())) return false;
    const double total = indicators_.total(), aim = limits().aim * limits().reach * tolerance_ / calibration_;
    const auto plan = plan_refinement(engine_.mesh, indicators_,
                                      std::clamp(aim, total / limits().most_gain, total / 2), aim, limits());
    if (!plan) return false;
    is_current_ = false;
    engine_.mesh.patches = engine_.realised(*plan);
    return true;
  }

  /// Takes the memory to be a power of the accuracy, as it was over the last rounds.
  bool is_out_of_reach() const {
    const double budget = engine_.budget.memory_budget;
    if (history_.size() < 4 || history_.back().bytes < policy.weak.large_share * budget) return false;
    const Round &now = history_.back(), &then = history_[history_.size() - 4];
    const double power =
        std::log(now.bytes / then.bytes) / std::log(std::max(1.1, then.indicator / now.indicator));
    return now.bytes * std::pow(indicator() / tolerance_, power) > policy.weak.hopeless * budget;
  }

  Indicators indicators_of(const Level& level) const {
    const Vector smooth = probe(*level.system, engine_.arrangement->bounds());
    // A solution that is zero says nothing of the mesh that a resonance needs, so another source's does.
    const bool is_blind =
        may_resonate(level) && std::ranges::all_of(level.states[0], [](double entry) { return entry == 0; });
    const Vector state =
        is_blind ? level.system->precondition(level.system->load(smooth, Vector(ignored_.size(), 1.0)))
                 : level.states[0];
    Indicators all = find_indicators(*level.system, state, smooth, ignored_, measure());
    for (std::size_t k = 1; k < level.states.size(); ++k)
      all.include(find_indicators(*level.system, level.states[k], smooth, ignored_, measure()));
    if (!std::isfinite(all.total())) throw Unsuitable{"the solution is not finite"};
    return all;
  }

  bool may_resonate(const Level& level) const { return solver_.needs_inverse() && has_waves(*level.system); }

  double gain_of(const Level& level) {
    if (!solver_.needs_inverse()) return 1;
    return resonance_.gain(*level.system, level.states[0]);
  }

  /// The largest error of the unknowns that have not been given up.
  double considered(const std::vector<double>& errors) const {
    double largest = 0;
    for (std::size_t i = 0; i < ignored_.size(); ++i)
      if (!ignored_[i]) largest = std::max(largest, errors[engine_.form.unknowns()[i]]);
    return largest;
  }

  /// A slack that refinement does not change is a source that nothing balances.
  void watch_balance(double before, double now) const {
    if (now > std::max(tolerance_, policy.weak.rounding_error) &&
        std::max(now, before) < policy.weak.steady_imbalance * std::min(now, before) &&
        indicators_.total() < std::min(now, policy.weak.unresolved) / 3)
      throw Unbalanced{{"sources and fluxes do not balance"}};
  }

  /// A pressure may have no finite norm, as in a driven cavity. Its error then stays while the others' fall,
  /// and they still get their digits. One that was only slow to start counts again. True if anything has
  /// changed.
  bool review_multipliers() {
    const int primal = engine_.form.channels().primal;
    for (int i = primal; i < std::ssize(ignored_); ++i)
      if (ignored_[i] && history_.back().by_unknown[i] < policy.weak.unresolved / 10) {
        ignored_[i] = false;
        return true;
      }
    if (history_.size() < 4) return false;
    const std::vector<double>&now = history_.back().by_unknown,
          &before = history_[history_.size() - 4].by_unknown;
    const auto of_primal = [&](const std::vector<double>& errors) {
      return *std::max_element(errors.begin(), errors.begin() + primal);
    };
    for (int i = primal; i < std::ssize(ignored_); ++i)
      if (!ignored_[i] && now[i] > policy.loop.progress * before[i] &&
          std::all_of(history_.end() - 4, history_.end(),
                      [&](const Round& round) { return round.by_unknown[i] > policy.weak.unresolved; }) &&
          of_primal(now) < std::min(of_primal(before) / 4, now[i] / 10))
        return ignored_[i] = true;
    return false;
  }

  struct Reference {
    PatchMesh mesh;
    std::optional<Level> level;
    Indicators indicators;
    double safety = 1;
    Result result;  ///< Its distance from the answer, times that.
  };

  /// If the answer is near enough for the verdict, the reference is planned to meet the tolerance. Where it
  /// then falls short, it is the reference that is refined, and most of its leaves serve again.
  Reference solve_reference(bool grades_all) {
    const double total = indicators_.total(), error_over_total = calibration_ / limits().calibration;
    const bool is_near = policy.weak.least_safety * error_over_total * total < tolerance_;
    const double aim =
        policy.weak.reference_aim * tolerance_ / std::max(policy.weak.planned_calibration, error_over_total);
    Reference found{
        engine_.realised(plan_reference(engine_.mesh, indicators_, dimension_, grades_all,
                                        is_near ? reference_target(indicators_, aim) : INFINITY))};
    for (int round = 0;; ++round) {
      found.level = solver_.solve(found.mesh, found.level ? found.level->modes : level_.modes, accuracy());
      if (!found.level) throw Stalled{{"Newton's method stalls on finer patches"}};
      found.indicators = indicators_of(*found.level);
      found.safety = total > 0 ? safety_for(found.indicators, total) : 1;
      found.result = compare(engine_, solver_, level_.modes, *found.level, found.safety, tolerance_);
      const double excess = considered(found.result.errors) / tolerance_;
      if (excess <= 1 || round == policy.weak.most_sharpenings ||
          !(excess / found.safety * policy.weak.least_safety < policy.weak.sharpening_reach))
        return found;
      Mesh mesh = engine_.mesh;
      mesh.patches = found.mesh;
      const auto plan = plan_sharpening(mesh, found.indicators, dimension_,
                                        policy.weak.sharpening_aim * found.indicators.total() / excess);
      if (!plan) return found;
      found.level->system->release();
      found.mesh = engine_.realised(*plan);
    }
  }

  /// Solves again on richer patches, keeps that solution if it is the best, and returns its error.
  double estimate() {
    const double coarse_gain = gain_of(level_);
    const bool grades_all = may_resonate(level_);
    level_.system.reset();  // Fresh memory is dearer than making the leaves again, which few solves need.
    const double total = indicators_.total();
    auto [richer, reference, finer, safety, result] = solve_reference(grades_all);
    const double imbalance = reference->system->imbalance(reference->states[0]);
    watch_balance(history_.back().imbalance, imbalance);
    std::vector<double> distances = result.errors;
    for (double& distance : distances) distance /= safety;
    // The indicators do not see rounding.
    for (double& error : result.errors)
      error = std::max(error, std::min(error / safety, policy.weak.unseen_rounding));
    // The verdict does not trust the indicators as far as the estimate does.
    std::vector<double> errors = result.errors;
    for (std::size_t k = 0; k < errors.size(); ++k)
      errors[k] = std::max(errors[k], policy.weak.least_safety * distances[k]);
    // A small unknown that only the reference resolves is not zero, though the answer's error exceeds it.
    for (std::size_t i = 0; i < ignored_.size() && finer.total() > total; ++i)
      if (const int k = engine_.form.unknowns()[i];
          !engine_.model.waives(k) && finer.by_unknown[i] < policy.weak.unresolved &&
          policy.weak.least_calibration * finer.by_unknown[i] > errors[k])
        errors[k] = result.errors[k] = finer.by_unknown[i];
    const bool resonates = may_resonate(*reference);
    const double rounding = resonates ? policy.weak.constant_rounding * coarse_gain : 0;
    for (auto* list : {&errors, &result.errors})
      for (double& error : *list)
        error += reference->noise + finer.defect + rounding +
                 (imbalance > policy.weak.rounding_error ? imbalance : 0);
    if (std::ranges::max(errors) > tolerance_) result.errors = errors;
    const double error = considered(errors);
    // Near a resonance, the distance may be the reference solution's rounding, which no refinement lowers.
    const double gain = resonates || error <= tolerance_ ? gain_of(*reference) : coarse_gain;
    const double hidden = resonates ? std::max(rounding, policy.weak.constant_rounding * gain) : 0;
    is_unsettled_ = error - hidden <= tolerance_ && is_gain_unsettled(coarse_gain, gain, resonates);
    if (is_unsettled_) {
      // A gain that stays so large, and does not settle, is set by rounding.
      if (resonates && std::min(gain, coarse_gain) > policy.weak.singular_gain / 100 && ++doubts_ > 2)
        refuse_singular(*reference->system);
      if (!resonates || ++enrichments_ > policy.weak.most_enrichments)
        throw Unsuitable{"the operator is nearly singular"};
      engine_.mesh.patches = richer;
      is_current_ = false;
      history_.clear();
      return error;
    }

    if (total > 0)
      measured_calibration_ = calibration_ =
          std::max(error / std::max(total, finer.total()), policy.weak.least_calibration);
    result.indicator = result.residual = finer.total();
    result.worst_point = worst_point(*reference, finer);
    engine_.budget.monitor.report({.stage = "estimating",
                                   .patches = reference->system->patch_count(),
                                   .error_estimate = result.estimate()});
    if (error > tolerance_) reference->system->release();
    if (best_.result.errors.empty() || error < 2 * considered(best_.result.errors))
      best_ = {std::move(result), std::move(*reference)};
    return error;
  }

  std::vector<double> worst_point(const Level& level, const Indicators& indicators) const {
    const double local = indicators.local_total();
    int worst = 0;
    for (int id = 0; id < level.system->patch_count(); ++id)
      if (indicators.share(id, local) > indicators.share(worst, local)) worst = id;
    const Vector3 point = level.system->space(worst).partition->parts()[0].witness;
    return {point.begin(), point.begin() + dimension_};
  }

  /// After an interruption, the last level may be better than the last reference. Only its indicators tell
  /// its error. False if there is no solution at all.
  bool salvage() {
    best_.level = {};
    if (indicators_.patches.empty()) return false;
    const double error =
        indicators_.total() > policy.weak.unresolved || std::isinf(measured_calibration_)
            ? INFINITY
            : policy.weak.unconfirmed_safety * std::max(1.0, measured_calibration_) * indicators_.total();
    if (!best_.result.modes.empty() && considered(best_.result.errors) < error) return true;
    best_.result = {start_, std::vector(ignored_.size(), error), indicators_.total(), worst_point_,
                    indicators_.total()};
    best_.result.reference = start_[0];
    for (std::size_t i = 0; i < ignored_.size(); ++i)
      if (ignored_[i] && !engine_.model.waives(engine_.form.unknowns()[i]))
        best_.result.errors[engine_.form.unknowns()[i]] =
            policy.weak.unconfirmed_safety * indicators_.by_unknown[i];
    return true;
  }

  struct Round {
    double indicator = 0, bytes = 0;
    std::vector<double> by_unknown;
    double imbalance = 0;
  };

  Engine& engine_;
  LevelSolver& solver_;
  double tolerance_;
  int dimension_;
  std::vector<Mode> start_;    ///< Those of the last level that has indicators.
  std::vector<bool> ignored_;  ///< By the form's unknown.
  Level level_;
  Indicators indicators_;
  std::vector<double> worst_point_;
  bool is_current_ = false;  ///< The level is that of the engine's mesh.
  bool too_dear_ = false;
  double calibration_ = limits().calibration;  ///< The estimate over the indicators' total.
  /// Without bounds. Indicators that no change has been compared with may miss a loose rigid motion of any
  /// size.
  double measured_calibration_ = INFINITY;
  std::vector<Round> history_;
  ResonanceTest resonance_;
  bool is_unsettled_ =
      false;  ///< The last reference was nearer to a resonance, and its mesh is now the engine's.
  int enrichments_ = 0, doubts_ = 0;
  Adapted best_;
};

}  // namespace

Adapted solve_adaptively(Engine& engine, LevelSolver& solver, double tolerance, std::vector<Mode> start) {
  return Adaptation(engine, solver, tolerance, std::move(start)).run();
}

}  // namespace jetspan::detail::weak
