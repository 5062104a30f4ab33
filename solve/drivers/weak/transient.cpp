#include "solve/drivers/weak/transient.h"

#include <fmt/format.h>

#include <utility>

#include "core/problem/viscosity.h"
#include "solve/adapt/loop.h"
#include "solve/adapt/weak/coarsening.h"
#include "solve/adapt/weak/line_coarsening.h"
#include "solve/adapt/weak/march_errors.h"
#include "solve/adapt/weak/plan.h"
#include "solve/adapt/weak/steering.h"
#include "solve/drivers/tolerance_controller.h"
#include "solve/drivers/weak/engine.h"
#include "solve/drivers/weak/front_follower.h"
#include "solve/drivers/weak/short_cut.h"
#include "solve/forms/weak/front_policy.h"
#include "solve/solution/describe.h"
#include "solve/time/weak/record.h"
#include "solve/time/weak/step_errors.h"
#include "solve/time/weak/tangents.h"
#include "solve/verify/blow_up.h"

namespace jetspan::detail::weak {
namespace {

/// Marches an answer and a richer reference solution side by side. The answer's indicators choose the steps
/// and the mesh, each goes on from its own past, and the reference solution is kept.
class Stepping final : public Strategy, private AdaptiveProblem {
 public:
  Stepping(Budget& budget, const Model& model, const Evolution& evolution, const Vector& parameters,
           std::vector<int> constants)
      : budget_(budget),
        model_(model),
        evolution_(evolution),
        parameters_(instant_parameters(evolution, parameters)),
        constants_(std::move(constants)),
        engine_(budget, evolution.instant, {.finds_constants = false, .moves = evolution.follows_fronts()},
                parameters_),
        first_mesh_(engine_.mesh.patches),
        dimension_(evolution.instant.dimension()),
        span_(evolution),
        hidden_starts_(engine_.arrangement->materials(), starts_of(evolution)),
        brief_(model, parameters, policy.weak.negligible_feature * budget.options.tolerance),
        scales_(engine_.form, evolution),
        clock_(evolution) {}

  // A shock that is barely resolved may undershoot to a state from which no step goes on.
  Result run(double target, double /*work_limit*/) override {
    Result result = march(target);
    const bool has_undershot =
        result.failure && result.failure->is_degenerate && has_inviscid_unknown(model_);
    if (has_undershot) result = march(target / policy.controller.least_step);
    return result;
  }

  Result salvage() override {
    if (record_->is_empty()) return first_solution_;
    Result result{.errors = record_->estimate().errors(),
                  .indicator = std::min(steering_.nominal(), errors_.largest_indicator),
                  .worst_point = errors_.worst_place,
                  .residual = follower_ ? errors_.summed(engine_.form, record_->estimate())
                                        : errors_.largest_indicator};
    result.modes.push_back(mode_of(*record_));
    if (!result.worst_point.empty())
      result.worst_point.insert(result.worst_point.begin() + model_.time_axis.value_or(0),
                                errors_.worst_time);
    for (double& error : result.errors)
      error = std::hypot(safety() * error, std::hypot(lost_, unfinished_)) + errors_.defect;
    // Only a fit reads the reference's field, and a copy would grow with the span.
    result.reference = {model_.observations.empty() ? Field() : result.modes[0].field,
                        result.modes[0].parameters};
    tangents_->add_to(result, record_->estimate());
    if (record_->estimate().largest() > policy.controller.lost_error && sure_until_ != evolution_.first)
      result.sure_until = describe_time(sure_until_);
    if (!clock_.has_ended())
      result.failure = {Status::not_converged,
                        fmt::format("the solution reaches only {}", describe_time(clock_.time()))};
    return result;
  }

  bool resumes() const override { return false; }
  double first_aim() const override { return policy.steps.first_aim; }
  double loosest_target() const override {
    if (evolution_.follows_fronts()) return evolution_.front_target;
    return is_blurred_ ? policy.steps.blurred_target : policy.steps.loosest_target[dimension_ - 1];
  }

  bool has_ended() const { return runs_ > 1 || clock_.has_ended(); }

 private:
  double target() const override { return (follower_ ? follower_->care() : 1) * steering_.target(); }
  std::string describe_time(double time) const {
    return fmt::format("{} = {:.6g}", evolution_.instant.parameters[evolution_.time].name,
                       model_.map_of(model_.time_axis.value_or(0)).position(time));
  }

  Mode mode_of(Record& record) const {
    return {record.take_field(), {parameters_.begin(), parameters_.end() - 2}};
  }

  Result march(double target) {
    restart(target);
    std::optional<Failure> failure;
    while (!clock_.has_ended() && !failure) {
      if (adapt(*this, budget_, {.most_rounds = policy.steps.most_rounds}) == LoopEnd::failed)
        failure = breakdown();
      else if (!reference_step())
        failure = clock_.retreat() ? std::nullopt : std::optional(breakdown());
      else if (keeps_quick_waves())
        advance();
      if (!failure) failure = blow_up_.verdict(false);
    }
    Result result = salvage();
    if (failure) result.failure = failure;
    result.exhausted = noise_ > steering_.nominal();
    return result;
  }

  void restart(double target) {
    if (record_) scales_.restart(record_->estimate(), exponent_);
    ++runs_;
    last_exponent_ = exponent_;
    steering_.restart(target, have_grown());
    clock_ = StepClock(evolution_);
    sure_until_ = evolution_.first;
    exponent_ = distance_ = contraction_ = lost_ = unfinished_ = checked_length_ = 0;
    is_cautious_ = false;
    errors_ = {};
    blow_up_ = {model_, evolution_.first, evolution_.last};
    peaks_.assign(model_.unknown_count(), 0);
    if (!evolution_.variations.empty()) {
      Vector known;
      for (const int unknown : engine_.form.unknowns()) known.push_back(evolution_.variations[unknown]);
      scales_.look_ahead(known, 0);
    }
    record_.emplace(model_, budget_.options.tolerance);
    const bool is_linear = engine_.form.is_linear();
    usual_degree_ =
        marching_degree(dimension_, target, !is_blurred_ && (is_linear || engine_.form.has_drift()));
    engine_.mesh.patches = first_mesh_;
    for (MeshPatch& patch : engine_.mesh.patches) patch.degree = usual_degree_;
    const double for_digits = policy.steps.least_stages - policy.steps.stages_a_digit * std::log10(target);
    int stages = std::min(Radau::most_stages - 1, static_cast<int>(std::lround(for_digits)));
    if (is_linear) stages = std::max(stages, policy.steps.linear_stages[dimension_ - 1]);
    if (engine_.form.has_drift() &&
        std::ranges::count(scales_.is_constraint(), true) > model_.auxiliary_count)
      stages = std::max(stages, policy.steps.flow_stages);
    if (evolution_.follows_fronts()) follower_.emplace(evolution_, engine_.discretiser, first_mesh_);
    answer_ = std::make_shared<Track>(engine_.discretiser, evolution_, parameters_, stages);
    reference_ = follower_
                     ? answer_
                     : std::make_shared<Track>(engine_.discretiser, evolution_, parameters_, stages + 1);
    tangents_.emplace(model_, *reference_, constants_);
    answer_mesh_.clear();
    reference_mesh_.clear();
    stability_ = {};
  }

  /// Brings a track onto a mesh, unless it is on it.
  void place(Track& track, PatchMesh& its_mesh, PatchMesh mesh) {
    const auto is_same = [](const MeshPatch& a, const MeshPatch& b) {
      return a.partition == b.partition && a.degree == b.degree;
    };
    if (std::ranges::equal(its_mesh, mesh, is_same)) return;
    its_mesh = std::move(mesh);
    if (!clock_.is_at_start()) return track.move_to(its_mesh);
    track.start(its_mesh, starts_);
  }

  double accuracy() const {
    return std::max(policy.steps.accuracy * target() *
                        std::sqrt(std::max(clock_.length() / clock_.duration(), 0.01) * 10),
                    1e-15);
  }

  /// Shortens the step until it sees the data, Newton's method converges on it, and disturbances grow little
  /// in it.
  std::optional<double> solve() override {
    // A try that fails may leave factors on which the next succeeds.
    for (int factorisations = answer_->factorisations();;) {
      budget_.check_time();
      clock_.plan();
      const BriefData::Sight sight = brief_.look(clock_.time(), clock_.times(answer_->radau().nodes));
      if (sight.hides && clock_.shorten(2)) continue;
      for (const double time : sight.peaks) resolve_data(answer_->parameters_at(time));
      if (follower_) resolve_data(parameters_at_end(*answer_, clock_));
      const auto spaces = engine_.resolve_data(parameters_at_end(*answer_, clock_), budget_.options.tolerance,
                                               clock_.is_at_start() ? &hidden_starts_ : nullptr);
      place(*answer_, answer_mesh_, engine_.mesh.patches);
      if (follower_ && !follower_->aim(*answer_, clock_.end(), scales_.values())) {
        if (clock_.shorten(front_policy.shortening)) continue;
        return std::nullopt;
      }
      const double rough = policy.steps.answer_slack * accuracy();
      if (!answer_->try_step(clock_.time(), clock_.end(), scales_.values(),
                             follower_ ? follower_->accuracy(accuracy()) : Track::Accuracy{rough, rough})) {
        if (follower_ && !clock_.is_at_start()) follower_->note_failure();
        if (!answer_->is_elliptic() && clock_.is_at_start() && clock_.failures() > 2 && halve_mesh())
          continue;
        if (clock_.retreat()) continue;
        return std::nullopt;
      }
      const double frequency = brief_.frequency(clock_.time(), clock_.end()),
                   radians = frequency * clock_.length();
      if (std::exchange(factorisations, answer_->factorisations()) < answer_->factorisations())
        stability_ = Stability(answer_->system(), span_, frequency);
      if (const double lasting = stability_.ringing(frequency) * clock_.duration() * frequency;
          lasting > policy.steps.resonant_gain && radians > reference_->radau().longest_phase(lasting) &&
          clock_.shorten(1.3 * radians / reference_->radau().longest_phase(lasting)))
        continue;
      // A viscosity bounds the growth, if only beyond the waves that the symbol is searched for.
      if (follower_) stability_.is_unbounded = false;
      // A long step would damp what the equations make grow without bound.
      if (stability_.is_unbounded && clock_.retreat()) continue;
      if (stability_.is_unbounded) return std::nullopt;
      if (stability_.growth * clock_.length() > 1.3 * policy.steps.most_exponent &&
          clock_.shorten(std::min(policy.steps.most_shrinkage,
                                  stability_.growth * clock_.length() / policy.steps.most_exponent)))
        continue;
      if (answer_->skips_a_law() && clock_.shorten(2)) continue;
      step_.assess(*answer_, target(), runs_ == 1 && clock_.is_at_switch());
      watch_rounding();
      if (first_solution_.modes.empty()) keep_first_solution();
      if (const double excess = clock_.length() / (policy.steps.first_share * clock_.duration());
          resolves_layers_ && clock_.is_at_switch() && excess > 1.2 &&
          step_.in_time.error > 0.01 * target() && clock_.shorten(excess))
        continue;
      return std::max(space_error(), step_.in_time.error);
    }
  }

  void resolve_data(const Vector& parameters) {
    const PatchMesh before = engine_.mesh.patches;
    engine_.resolve_data(parameters, budget_.options.tolerance);
    if (follower_) follower_->pin(before, engine_.mesh.patches);
  }

  void keep_first_solution() {
    Record rough(model_, budget_.options.tolerance);
    rough.add(answer_->polynomial(), *answer_, clock_.time(), clock_.end(), scales_.values());
    first_solution_.modes = {mode_of(rough)};
    budget_.has_solution = true;
  }

  /// A coarse projection of a start may overshoot the states at which the equations are elliptic.
  bool halve_mesh() {
    const auto plan = plan_halving(engine_.mesh, std::vector(engine_.mesh.patches.size(), 7U));
    if (!plan || std::ssize(*plan) > policy.weak.most_trial_patches || engine_.form.is_linear())
      throw Degenerate{{"the equations are not elliptic"}};
    engine_.mesh.patches = engine_.realised(*plan);
    return true;
  }

  double space_error() const {
    return !holds_waves(engine_.mesh, step_.in_space) ? 1
           : step_.in_space.total() < noise_          ? std::min(step_.in_space.total(), target())
                                                      : step_.in_space.total();
  }

  /// A tiny indicator that a finer mesh has not lowered is rounding, which finer meshes only raise.
  void watch_rounding() {
    const double total = step_.in_space.total(), before = std::exchange(before_refining_, INFINITY);
    if (total < policy.weak.rounding_error && total > policy.loop.progress * before)
      noise_ = std::max(noise_, policy.steps.noise_margin * total);
  }

  bool at_rounding() override {
    return std::max(space_error(), step_.in_time.error) < policy.weak.rounding_error / 1e3;
  }

  double shortening() const {
    return std::pow(step_.in_time.error / (policy.steps.aim * target()),
                    1.0 / (answer_->radau().stages() + 1));
  }

  /// A step that is far too long says little about the mesh that a shorter one needs.
  bool refine() override {
    const double in_space = space_error();
    const bool is_long = step_.in_time.error > target() &&
                         clock_.shorten(std::clamp(shortening() * (step_.in_time.decay > 0.5 ? 2 : 1), 1.3,
                                                   policy.steps.most_shrinkage));
    if (in_space <= target() || (is_long && step_.in_time.error > in_space / 2)) return is_long;
    if (!clock_.is_at_start()) step_.include_past(*answer_);
    WeakPolicy::Limits limits = policy.weak.by_dimension[dimension_ - 1];
    limits.lowest_degree = std::max(limits.lowest_degree, usual_degree_ - policy.steps.degrees_below);
    limits.highest_degree = usual_degree_ + policy.steps.degrees_above;
    if (dimension_ == 2)
      limits.highest_degree =
          std::max(limits.highest_degree,
                   std::min(usual_degree_ + policy.steps.plane_degrees_above, policy.steps.plane_limit));
    limits.cost_power = policy.steps.cost_power * dimension_ + 1;
    limits.grades = dimension_ == 1 || clock_.is_at_switch();
    const double total = step_.in_space.total(), aim = policy.steps.refinement_aim[dimension_ - 1] * target();
    const auto plan = plan_refinement(engine_.mesh, step_.in_space,
                                      std::clamp(aim, total / limits.most_gain, total / 2), aim, limits);
    if (plan) engine_.mesh.patches = engine_.realised(*plan);
    if (!is_long) before_refining_ = total;
    return is_long || plan;
  }

  int more_degrees() const { return policy.steps.reference_degrees[dimension_ - 1]; }

  bool reference_step() {
    if (follower_) {
      embedded_ = answer_->polynomial();
      return true;
    }
    PatchMesh richer = answer_mesh_;
    for (MeshPatch& patch : richer) patch.degree += more_degrees();
    place(*reference_, reference_mesh_, std::move(richer));
    embedded_ = transfer_.project(answer_->system(), answer_->polynomial(), reference_->system());
    const bool is_guided = distance_ < policy.steps.guiding_distance;
    return reference_->try_step(clock_.time(), clock_.end(), step_.in_space.scales,
                                {accuracy(), reference_accuracy(),
                                 budget_.options.tolerance * clock_.length() / clock_.duration()},
                                is_guided ? &embedded_ : nullptr) &&
           tangents_->follow(clock_.time(), clock_.end(), clock_.is_at_start() ? &starts_ : nullptr,
                             step_.in_space.scales, accuracy());
  }

  /// Both solutions' iterations would neglect the same faint modes. The reference's go on for as far as such
  /// a mode may yet grow, or add up.
  double reference_accuracy() const {
    const double rest = std::abs(evolution_.last - clock_.time()), length = clock_.length();
    double exponent = std::max(stability_.growth * rest, last_exponent_ - exponent_);
    const double lasting = stability_.ringing(1 / clock_.duration());
    // Coefficients that change can pump a wave, which frozen ones do not show.
    if (engine_.form.is_linear() && !evolution_.has_steady_terms)
      exponent += lasting * rest * brief_.frequency(clock_.time(), clock_.end());
    return std::exp(-exponent) *
           std::min(accuracy(), policy.steps.accuracy * target() * length / (lasting * clock_.duration()));
  }

  /// Both solutions lose an oscillation that is far too quick for the step, so their distance does not show
  /// it. This shortens the step if the loss is too large, and otherwise notes it.
  bool keeps_quick_waves() {
    const double length = clock_.length(), lasting = stability_.ringing(answer_->radau().stages() / length);
    if (length > 1.001 * checked_length_ && lasting > 0) {
      const double lost = reference_->lost(clock_.time(), step_.in_space.scales) *
                          std::sqrt(std::min(lasting, 1 - clock_.progress()));
      const double aim =
          std::max(target(), follower_ ? front_policy.lost_share * budget_.options.tolerance : 0);
      if (lost > policy.steps.lost_share * aim && clock_.shorten(2)) {
        is_cautious_ = true;
        return false;
      }
      lost_ = std::hypot(lost_, lost);
      is_cautious_ = is_cautious_ && lost > 0.01 * aim;
    }
    checked_length_ = length;
    return true;
  }

  bool have_grown() const { return exponent_ > policy.steps.most_exponent; }
  /// The reference solution has no less rounding than the answer.
  double safety() const { return errors_.safety(have_grown() || noise_ > 0); }

  void advance() {
    const double length = clock_.length();
    distance_ = record_->add(embedded_, *reference_, clock_.time(), clock_.end(), step_.in_space.scales);
    errors_.add(answer_->system(), step_.in_space, step_.in_time, length / clock_.duration(), clock_.end(),
                more_degrees());
    unfinished_ = std::hypot(unfinished_, reference_->unfinished() * std::sqrt(length / clock_.duration()));
    tangents_->accept(clock_.time(), clock_.end());
    const Vector middle = answer_->stage(answer_->radau().stages() / 2);
    answer_->accept();
    if (!follower_) reference_->accept();
    const double most_growth = is_cautious_ ? policy.steps.cautious_growth
                               : follower_  ? front_policy.most_growth
                                            : policy.steps.most_growth;
    clock_.advance(std::min({1 / shortening(), newton_growth(), most_growth}),
                   policy.steps.most_exponent / stability_.growth);
    watch_growth();
    exponent_ += length * stability_.growth;
    const double estimate = safety() * record_->estimate().largest();
    if (estimate <= budget_.options.tolerance) sure_until_ = clock_.time();
    budget_.monitor.report({.stage = "stepping",
                            .time_reached = clock_.time(),
                            .patches = answer_->system().patch_count(),
                            .error_estimate = estimate});
    if (record_->bytes() + answer_->system().bytes() + reference_->system().bytes() >
        budget_.memory_budget / 2)
      throw Interrupted{.out_of_memory = true};

    scales_.update(answer_->system().sizes(answer_->state()), step_.in_space.scales, record_->estimate(),
                   clock_.progress(), target());
    if (clock_.is_at_switch()) {
      checked_length_ = 0;
      blow_up_.note_switch();
      answer_->forget();
      reference_->forget();
    }
    const double used = budget_.monitor.seconds() / budget_.options.max_seconds;
    steering_.note({clock_.progress(), distance_, safety(), std::ranges::min(step_.factors) == 1,
                    runs_ <= 2 && !follower_ && used > 0.5 + 0.4 * clock_.progress()});
    if (runs_ == 1 && used < policy.steps.spare_time) abandon_if_short();
    if (!clock_.has_ended()) coarsen(length, middle);
  }

  /// Once early errors have grown past the tolerance, only a new start helps.
  void abandon_if_short() const {
    const double done = clock_.progress(),
                 heading = safety() * std::hypot(std::sqrt(done) * record_->estimate().largest(),
                                                 std::sqrt(1 - done) * distance_);
    if (have_grown() && done < policy.steps.latest_abandonment &&
        distance_ > policy.steps.old_distance * steering_.nominal() && heading > budget_.options.tolerance)
      throw FallsShort{heading};
  }

  /// Newton's method slows with the square of a step's length, unless something else is what holds it back.
  double newton_growth() {
    const double last =
        std::exchange(contraction_, std::max(answer_->contraction(), reference_->contraction()));
    const double fitting = std::sqrt(policy.steps.aimed_contraction / contraction_);
    return std::max(fitting, contraction_ > policy.steps.slowing * last ? policy.steps.newton_shrinkage
                                                                        : policy.steps.newton_growth);
  }

  void watch_growth() {
    const System& system = answer_->system();
    for (int id = 0; id < system.patch_count(); ++id)
      for (int k = 0; k < std::ssize(system.space(id).parts); ++k)
        for (int i = 0; i < std::ssize(peaks_); ++i) {
          double& peak = peaks_[engine_.form.unknowns()[i]];
          if (scales_.has_rate()[i])
            peak = std::max(peak, std::abs(system.coefficients(answer_->state(), id, k, i)[0]));
        }
    blow_up_.note(clock_.time(), peaks_, true, record_->estimate().outgrown());
  }

  void coarsen(double length, const Vector& middle) {
    const double allowed = (follower_ ? front_policy.merge_share : policy.steps.merge_share) * target() /
                           std::sqrt(static_cast<double>(answer_mesh_.size()));
    if (follower_) {
      follower_->advance(*answer_, answer_mesh_, clock_.time());
      engine_.mesh.patches = engine_.realised(plan_line_coarsening(
          answer_->system(), answer_->state(), step_.in_space, follower_->pinned(), usual_degree_, allowed));
      return;
    }
    // What is allowed only for a short while would soon have to be refined again.
    for (std::size_t id = 0; id < step_.factors.size(); ++id)
      step_.in_space.patches[id].local *= std::min(1 / step_.factors[id], 2.0);
    std::optional<PhaseTimer> timer(std::in_place, budget_.monitor, "coarsening");
    Vector scales = step_.in_space.scales;
    for (std::size_t i = 0; i < scales.size(); ++i) scales[i] *= scales_.is_constraint()[i] ? 0 : 1;
    // A standing wave may be passing through zero at the end of the step.
    JointFit fit(answer_->system(), {middle, answer_->state()}, std::move(scales));
    const auto plan =
        plan_coarsening(answer_mesh_, first_mesh_, step_.in_space, fit,
                        {usual_degree_, allowed, (1 - clock_.progress()) * clock_.duration() / length,
                         [&](const Brick& brick) { return step_.emphasis(brick); }});
    timer.reset();
    if (plan) engine_.mesh.patches = engine_.realised(*plan);
  }

  bool is_degenerate() const { return !answer_->is_elliptic() || !reference_->is_elliptic(); }

  Failure breakdown() const {
    const bool never_moved = clock_.is_at_start() && runs_ == 1;
    if (never_moved && stability_.is_unbounded) throw Backward{{"ever finer waves grow ever faster"}};
    if (never_moved && is_degenerate()) throw Degenerate{{"the diffusion vanishes or turns negative"}};
    if (never_moved) throw Stalled{{"Newton's method stalls on the first step"}};
    if (std::optional<Failure> failure = blow_up_.verdict(true)) return *failure;
    return {Status::not_converged,
            fmt::format("no step past {} could be solved, however short{}", describe_time(clock_.time()),
                        !is_degenerate() && !stability_.is_unbounded
                            ? ""
                            : ": the diffusion turns negative or vanishes there"),
            std::nullopt, is_degenerate()};
  }

  Budget& budget_;
  const Model& model_;
  const Evolution& evolution_;
  Vector parameters_;
  std::vector<int> constants_;  ///< That tangents are wanted for.
  Track::Starts starts_ = [this](const Points& points, int order, const Vector& parameters) {
    return order == 0 ? engine_.start_values(points, parameters)
                      : values_at(evolution_.instant.graph, evolution_.rates, points, parameters);
  };
  Engine engine_;
  PatchMesh first_mesh_;
  int dimension_;
  /// Further than the L2 norm asks. That is cheap on a line, unless they are shocks.
  bool resolves_layers_ = dimension_ == 1 && !has_inviscid_unknown(model_);
  bool is_blurred_ = dimension_ > 1 &&
                     has_inviscid_unknown(model_) && budget_.options.tolerance >= policy.steps.blurred_target;
  Span span_;
  HiddenData hidden_starts_;
  BriefData brief_;
  MarchScales scales_;
  int runs_ = 0;
  double noise_ = 0;       ///< Indicators in space below this are rounding.
  Result first_solution_;  ///< To show if no step is finished.

  // The state of one run.
  Steering steering_{budget_.options.tolerance, loosest_target() * policy.steps.late_looseness};
  int usual_degree_ = 0;
  StepClock clock_;
  double sure_until_ = 0;
  std::optional<FrontFollower> follower_;
  /// With a follower they are one: a mesh can hold only one solution's fronts, and the caller compares
  /// marches.
  std::shared_ptr<Track> answer_, reference_;
  PatchMesh answer_mesh_, reference_mesh_;
  Transfer transfer_;
  std::optional<Record> record_;
  std::optional<Tangents> tangents_;
  BlowUpWatch blow_up_{model_, 0, 0};
  Vector peaks_;  ///< The largest mean that each of the model's unknowns has had on a part.
  double exponent_ = 0,
         last_exponent_ = 0;               ///< By which disturbances may have grown, and did in the last run.
  double distance_ = 0, contraction_ = 0;  ///< Between the two, and of Newton's method, in the last step.
  MarchErrors errors_;
  double unfinished_ = 0;  ///< By the reference's iterations. The answer's leave much the same.
  double lost_ = 0, checked_length_ = 0;  ///< In quick oscillations, and the length at which no more is.
  bool is_cautious_ = false;              ///< A longer step would have lost too much.

  // Of the step that was last tried.
  Stability stability_;
  double before_refining_ = INFINITY;  ///< The indicators' total, if only the mesh has changed since.
  Matrix embedded_;                    ///< The answer's polynomial, on the reference's patches.
  StepErrors step_{{evolution_, span_, clock_, stability_, scales_, brief_, resolves_layers_}};
};

}  // namespace

Result solve_transient(Budget& budget, const Model& model, const Evolution& evolution,
                       const Vector& parameters, const std::vector<int>& tangents) {
  std::optional<Result> quick =
      model.observations.empty() ? solve_by_short_cut(budget, model, evolution, parameters) : std::nullopt;
  if (quick && (!quick->failure || budget.monitor.should_stop(0.5))) return std::move(*quick);
  Stepping stepping(budget, model, evolution, parameters, tangents);
  Result result = converge(budget, model, stepping, budget.options.tolerance);
  if (result.sure_until && result.failure)
    result.failure->message +=
        fmt::format("{} The answer holds up to {}.", result.failure->message.ends_with('.') ? "" : ".",
                    *result.sure_until);
  const bool is_worse =
      quick && result.failure && (!stepping.has_ended() || quick->estimate() < result.estimate());
  return is_worse ? std::move(*quick) : std::move(result);
}

}  // namespace jetspan::detail::weak
