#include "solve/drivers/weak/transient.h"

#include <fmt/format.h>

#include <utility>

#include "core/problem/viscosity.h"
#include "solve/adapt/loop.h"
#include "solve/adapt/weak/coarsening.h"
#include "solve/adapt/weak/march_errors.h"
#include "solve/adapt/weak/plan.h"
#include "solve/adapt/weak/step_indicators.h"
#include "solve/drivers/tolerance_controller.h"
#include "solve/drivers/weak/engine.h"
#include "solve/drivers/weak/short_cut.h"
#include "solve/forms/brief_data.h"
#include "solve/solution/describe.h"
#include "solve/time/weak/record.h"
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
        engine_(budget, evolution.instant, {.finds_constants = false}, parameters_),
        first_mesh_(engine_.mesh.patches),
        dimension_(evolution.instant.dimension()),
        span_(evolution),
        hidden_starts_(engine_.arrangement->materials(), starts_of(evolution)),
        brief_(model, parameters, policy.weak.negligible_feature * budget.options.tolerance),
        floors_(model.unknown_count()) {
    for (int i = 0; i < model.unknown_count(); ++i) {
      has_rate_.push_back(evolution.orders[engine_.form.unknowns()[i]] > 0);
      is_constraint_.push_back(!has_rate_[i] && i >= engine_.form.channels().primal);
    }
  }

  Result run(double target, double /*work_limit*/) override {
    restart(target);
    std::optional<Failure> failure;
    while (time_ != evolution_.last && !failure) {
      if (adapt(*this, budget_, {.most_rounds = policy.steps.most_rounds}) == LoopEnd::failed)
        failure = breakdown();
      else if (!reference_step())

        failure = retreat() ? std::nullopt : std::optional(breakdown());
      else if (keeps_quick_waves())
        advance();
      if (!failure) failure = blow_up_.verdict(false);
    }
    Result result = salvage();
    if (failure) result.failure = failure;
    return result;
  }

  Result salvage() override {
    if (record_->patches().empty()) return first_solution_;
    Result result{.modes = {{Field(record_->patches()), {parameters_.begin(), parameters_.end() - 2}}},
                  .errors = record_->estimate().errors(),
                  .indicator = std::min(first_target_, errors_.largest_indicator),
                  .worst_point = errors_.worst_place,
                  .residual = errors_.largest_indicator};
    if (!result.worst_point.empty())
      result.worst_point.insert(result.worst_point.begin() + model_.time_axis.value_or(0),
                                errors_.worst_time);
    for (double& error : result.errors) error = std::hypot(safety() * error, lost_) + errors_.defect;
    result.reference = result.modes[0];
    tangents_->add_to(result, record_->estimate());
    if (time_ != evolution_.last)
      result.failure = {Status::not_converged,
                        fmt::format("the solution reaches only {}", describe_time(time_))};
    return result;
  }

  bool resumes() const override { return false; }
  double first_aim() const override { return policy.steps.first_aim; }
  double loosest_target() const override { return policy.steps.loosest_target; }

  bool has_ended() const { return runs_ > 1 || time_ == evolution_.last; }

  /// Up to when some run's estimate was within the tolerance, if it then rose far above it.
  std::optional<std::string> sure_until() const {
    if (!(record_->estimate().largest() > policy.controller.lost_error) || sure_until_ == evolution_.first)
      return std::nullopt;
    return describe_time(sure_until_);
  }

 private:
  double target() const override { return target_; }
  double duration() const { return span_.duration(); }
  bool has_constraint() const { return std::ranges::count(is_constraint_, true) > 0; }
  double step_length() const { return std::abs(end_ - time_); }
  double progress() const { return (time_ - evolution_.first) / (evolution_.last - evolution_.first); }
  /// Just before it, since data may switch there.
  Vector parameters_at_end() const { return answer_->parameters_at(std::lerp(time_, end_, 1 - 1e-9)); }
  std::string describe_time(double time) const {
    return fmt::format("{} = {:.6g}", evolution_.instant.parameters[evolution_.time].name, time);
  }

  void restart(double target) {
    // The last run tells how large the solution will be. Early errors count by what they then grow to.
    for (int i = 0; i < std::ssize(floors_) && record_; ++i)
      floors_[i] = record_->estimate().largest() < policy.estimate.no_digit
                       ? history_scale(i) * std::exp(-exponent_)
                       : 0;
    ++runs_;
    last_exponent_ = exponent_;
    target_ = first_target_ = target;
    time_ = last_switch_ = sure_until_ = evolution_.first;
    length_ = duration();
    exponent_ = lost_ = checked_length_ = 0;
    is_cautious_ = false;
    errors_ = {};
    failures_ = 0;
    blow_up_ = {model_, evolution_.first, evolution_.last};
    peaks_.assign(floors_.size(), 0);
    record_.emplace(model_, budget_.options.tolerance);
    scales_ = floors_;
    usual_degree_ = first_degree(dimension_, target) + policy.steps.more_degrees[dimension_ - 1];
    engine_.mesh.patches = first_mesh_;
    for (MeshPatch& patch : engine_.mesh.patches) patch.degree = usual_degree_;
    const int stages =
        std::min(Radau::most_stages - 1,
                 static_cast<int>(std::lround(policy.steps.least_stages -
                                              policy.steps.stages_a_digit * std::log10(target))));
    answer_.emplace(engine_.discretiser, evolution_, parameters_, stages);
    reference_.emplace(engine_.discretiser, evolution_, parameters_, stages + 1);
    tangents_.emplace(model_, *reference_, constants_);
    answer_mesh_.clear();
    reference_mesh_.clear();
    stability_ = {};
  }

  double history_scale(int unknown) const {
    return record_->estimate().moments()[engine_.form.unknowns()[unknown]].deviation();
  }

  /// Steps end on switches, and leave no sliver before one.
  double step_end() const {
    const auto next = std::ranges::find_if(evolution_.switches,
                                           [&](double time) { return (time - time_) * span_.direction > 0; });
    const double stop = next == evolution_.switches.end() ? evolution_.last : *next,
                 room = std::abs(stop - time_);
    return room <= 1.1 * length_ ? stop : time_ + span_.direction * (room < 2 * length_ ? room / 2 : length_);
  }

  bool shorten(double factor) {
    const double shortest =
        policy.steps.shortest * std::max(std::abs(time_), time_ == evolution_.first ? duration() : 0);
    const double length = step_length();
    length_ = std::max(shortest, length / factor);
    return length_ < 0.99 * length;
  }

  bool retreat() { return ++failures_ < policy.steps.most_failures && shorten(policy.steps.retreat); }

  /// Brings a track onto a mesh, unless it is on it.
  void place(Track& track, PatchMesh& its_mesh, PatchMesh mesh) {
    const auto is_same = [](const MeshPatch& a, const MeshPatch& b) {
      return a.partition == b.partition && a.degree == b.degree;
    };
    if (std::ranges::equal(its_mesh, mesh, is_same)) return;
    its_mesh = std::move(mesh);
    if (time_ != evolution_.first) return track.move_to(its_mesh);
    track.start(its_mesh, starts_);
  }

  double accuracy() const {
    return std::max(
        policy.steps.accuracy * target_ * std::sqrt(std::max(step_length() / duration(), 0.01) * 10), 1e-15);
  }

  std::vector<double> step_times() const {
    std::vector<double> times;
    for (const double node : answer_->radau().nodes) times.push_back(std::lerp(time_, end_, node));
    return times;
  }

  /// Shortens the step until it sees the data, Newton's method converges on it, and disturbances grow little
  /// in it.
  std::optional<double> solve() override {
    for (;;) {
      budget_.check_time();
      end_ = step_end();
      const BriefData::Sight sight = brief_.look(time_, step_times());
      if (sight.hides && shorten(2)) continue;
      for (const double time : sight.peaks)
        engine_.resolve_data(answer_->parameters_at(time), budget_.options.tolerance);
      const auto spaces = engine_.resolve_data(parameters_at_end(), budget_.options.tolerance,
                                               time_ == evolution_.first ? &hidden_starts_ : nullptr);
      place(*answer_, answer_mesh_, engine_.mesh.patches);
      const int factorisations = answer_->factorisations();
      if (!answer_->try_step(time_, end_, scales_, {accuracy(), accuracy()})) {
        if (!answer_->is_elliptic() && time_ == evolution_.first && failures_ > 2 && halve_mesh()) continue;
        if (retreat()) continue;
        return std::nullopt;
      }
      const double frequency = brief_.frequency(time_, end_), radians = frequency * step_length();
      if (answer_->factorisations() > factorisations)
        stability_ = Stability(answer_->system(), span_, frequency);
      if (const double lasting = stability_.ringing(frequency) * duration() * frequency;
          lasting > policy.steps.resonant_gain && radians > reference_->radau().longest_phase(lasting) &&
          shorten(1.3 * radians / reference_->radau().longest_phase(lasting)))
        continue;
      // A long step would damp what the equations make grow without bound.
      if (stability_.is_unbounded && retreat()) continue;
      if (stability_.is_unbounded) return std::nullopt;
      if (stability_.growth * step_length() > 1.3 * policy.steps.most_exponent &&
          shorten(std::min(policy.steps.most_shrinkage,
                           stability_.growth * step_length() / policy.steps.most_exponent)))
        continue;
      if (answer_->skips_a_law() && shorten(2)) continue;
      assess();
      if (first_solution_.modes.empty()) keep_first_solution();
      if (const double excess = step_length() / (policy.steps.first_share * duration());
          resolves_layers_ && time_ == last_switch_ && excess > 1.2 && in_time_.error > 0.01 * target_ &&
          shorten(excess))
        continue;
      return std::max(space_error(), in_time_.error);
    }
  }

  void keep_first_solution() {
    Record rough(model_, budget_.options.tolerance);
    rough.add(*answer_, *answer_, time_, end_, scales_);
    first_solution_.modes = {{Field(rough.patches()), {parameters_.begin(), parameters_.end() - 2}}};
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

  Indicators indicators_of(const Vector& x, const std::optional<Vector>& parameters,
                           const std::vector<bool>& ignored) {
    Indicators found = find_local_indicators(answer_->system(), x, parameters, scales_, ignored);
    if (parameters) add_load_errors(answer_->system(), x, *parameters, span_, found);
    factors_ = persistence(answer_->system(), found, span_, std::abs(end_ - last_switch_));
    weights_ = factors_;
    for (std::size_t id = 0; id < factors_.size(); ++id) {
      if (resolves_layers_)
        weights_[id] *=
            std::min(policy.steps.most_emphasis,
                     std::sqrt(span_.bounds.width(0) / answer_mesh_[id].partition->brick().width(0)));
      found.patches[id].local *= weights_[id];
      found.patches[id].wave_degrees = stability_.wave_degrees[id];
    }
    return found;
  }

  void assess() {
    // A long step that is then refused has still told how large the solution will be.
    const Vector variations = variations_over_step(answer_->system(), answer_->polynomial());
    for (std::size_t i = 0; i < scales_.size() && runs_ == 1 && time_ == last_switch_; ++i)
      floors_[i] = std::max(floors_[i], policy.steps.look_ahead * variations[i] * (has_rate_[i] ? 1 : 0));
    for (std::size_t i = 0; i < scales_.size(); ++i) scales_[i] = std::max(scales_[i], floors_[i]);
    if (has_constraint()) {  // In a parallel flow some unknowns are zero.
      const Vector typical = answer_->system().sizes(answer_->end()).typical;
      for (std::size_t i = 0; i < scales_.size(); ++i)
        if (variations[i] < policy.estimate.negligible * target_ * typical[i])
          scales_[i] = std::max(scales_[i], typical[i]);
    }
    indicators_ = indicators_of(answer_->end(), parameters_at_end(), is_constraint_);
    Vector scales = indicators_.scales;
    for (std::size_t i = 0; i < scales.size(); ++i)
      scales[i] = has_rate_[i] ? std::max(scales[i], variations[i]) : 0;
    in_time_ = time_indicator(answer_->system(), answer_->polynomial(), scales, weights_);
    if (time_ == evolution_.first) include_past();
  }

  /// The mesh must hold the start of the step too.
  void include_past() {
    std::vector<bool> algebraic = has_rate_;
    algebraic.flip();
    indicators_.include(indicators_of(answer_->state(), std::nullopt, algebraic));
  }

  double space_error() const { return holds_waves(engine_.mesh, indicators_) ? indicators_.total() : 1; }

  bool at_rounding() override {
    return std::max(space_error(), in_time_.error) < policy.weak.rounding_error / 1e3;
  }

  double shortening() const {
    return std::pow(in_time_.error / (policy.steps.aim * target_), 1.0 / (answer_->radau().stages() + 1));
  }

  /// A step that is far too long says little about the mesh that a shorter one needs.
  bool refine() override {
    const double in_space = space_error();
    const bool is_long =
        in_time_.error > target_ &&
        shorten(std::clamp(shortening() * (in_time_.decay > 0.5 ? 2 : 1), 1.3, policy.steps.most_shrinkage));
    if (in_space <= target_ || (is_long && in_time_.error > in_space / 2)) return is_long;
    if (time_ != evolution_.first) include_past();
    WeakPolicy::Limits limits = policy.weak.by_dimension[dimension_ - 1];
    limits.lowest_degree = std::max(limits.lowest_degree, usual_degree_ - policy.steps.degrees_below);
    limits.highest_degree = usual_degree_ + policy.steps.degrees_above;
    limits.cost_power = policy.steps.cost_power * dimension_ + 1;
    const double total = indicators_.total(), aim = policy.steps.refinement_aim * target_;
    const auto plan = plan_refinement(engine_.mesh, indicators_,
                                      std::clamp(aim, total / limits.most_gain, total / 2), aim, limits);
    if (plan) engine_.mesh.patches = engine_.realised(*plan);
    return is_long || plan;
  }

  int more_degrees() const { return policy.steps.reference_degrees[dimension_ - 1]; }

  bool reference_step() {
    PatchMesh richer = answer_mesh_;
    for (MeshPatch& patch : richer) patch.degree += more_degrees();
    place(*reference_, reference_mesh_, std::move(richer));
    return reference_->try_step(time_, end_, indicators_.scales, {accuracy() / 2, reference_accuracy()}) &&
           tangents_->follow(time_, end_, time_ == evolution_.first ? &starts_ : nullptr, indicators_.scales,
                             accuracy());
  }

  /// Both solutions' iterations would neglect the same faint modes. The reference's go on for as far as such
  /// a mode may yet grow, or add up.
  double reference_accuracy() const {
    const double rest = std::abs(evolution_.last - time_), length = step_length();
    double exponent = std::max(stability_.growth * rest, last_exponent_ - exponent_);
    const double lasting = stability_.ringing(1 / duration());
    // Coefficients that change can pump a wave, which frozen ones do not show.
    if (engine_.form.is_linear() && !evolution_.has_steady_terms)
      exponent += lasting * rest * brief_.frequency(time_, end_);
    return std::exp(-exponent) *
           std::min(accuracy() / 2, policy.steps.accuracy * target_ * length / (lasting * duration()));
  }

  /// Both solutions lose an oscillation that is far too quick for the step, so their distance does not show
  /// it. This shortens the step if the loss is too large, and otherwise notes it.
  bool keeps_quick_waves() {
    const double length = step_length(), lasting = stability_.ringing(answer_->radau().stages() / length);
    if (length > 1.001 * checked_length_ && lasting > 0) {
      const double lost =
          reference_->lost(time_, indicators_.scales) * std::sqrt(std::min(lasting, 1 - progress()));
      if (lost > policy.steps.lost_share * target_ && shorten(2)) {
        is_cautious_ = true;
        return false;
      }
      lost_ = std::hypot(lost_, lost);
      is_cautious_ = is_cautious_ && lost > 0.01 * target_;
    }
    checked_length_ = length;
    return true;
  }

  double safety() const { return errors_.safety(exponent_ > policy.steps.most_exponent); }

  void advance() {
    const double length = step_length();
    const double distance = record_->add(*answer_, *reference_, time_, end_, indicators_.scales);
    errors_.add(answer_->system(), indicators_, in_time_, length / duration(), end_, more_degrees());
    tangents_->accept(time_, end_);
    answer_->accept();
    reference_->accept();
    time_ = end_;
    watch_growth();
    exponent_ += length * stability_.growth;
    const double estimate = safety() * record_->estimate().largest();
    if (estimate <= budget_.options.tolerance) sure_until_ = time_;
    budget_.monitor.report({.stage = "stepping",
                            .time_reached = time_,
                            .patches = answer_->system().patch_count(),
                            .error_estimate = estimate});
    if (record_->bytes() + answer_->system().bytes() + reference_->system().bytes() >
        budget_.memory_budget / 2)
      throw Interrupted{.out_of_memory = true};

    const Sizes sizes = answer_->system().sizes(answer_->state());
    const auto is_zero = [&](int i) {
      return has_constraint() &&
             sizes.variations[i] < policy.estimate.negligible * target_ * sizes.typical[i];
    };
    for (int i = 0; i < std::ssize(scales_); ++i)
      scales_[i] = std::max(
          {floors_[i], history_scale(i) * std::sqrt(progress()),
           policy.estimate.rounding * sizes.typical[i] / target_ * 10,
           is_zero(i) ? indicators_.scales[i] : std::min(sizes.variations[i], indicators_.scales[i])});
    // A step that a switch cut short says nothing against the length that was planned.
    const double growth = std::exchange(failures_, 0) > 0
                              ? 1
                              : std::min(1 / shortening(), is_cautious_ ? policy.steps.cautious_growth
                                                                        : policy.steps.most_growth);
    length_ = std::min(std::max(length * growth, length < 0.5 * length_ ? length_ : 0),
                       policy.steps.most_exponent / stability_.growth);
    if (std::ranges::count(evolution_.switches, time_) > 0) {
      last_switch_ = time_;
      checked_length_ = 0;
      answer_->forget();
      reference_->forget();
    }
    steer(distance);
    if (time_ != evolution_.last) coarsen();
  }

  void watch_growth() {
    const System& system = answer_->system();
    for (int id = 0; id < system.patch_count(); ++id)
      for (int k = 0; k < std::ssize(system.space(id).parts); ++k)
        for (int i = 0; i < std::ssize(peaks_); ++i) {
          double& peak = peaks_[engine_.form.unknowns()[i]];
          if (has_rate_[i])
            peak = std::max(peak, std::abs(system.coefficients(answer_->state(), id, k, i)[0]));
        }
    blow_up_.note(time_, peaks_, true, record_->estimate().outgrown());
  }

  void coarsen() {
    const double allowed =
        policy.steps.merge_share * target_ / std::sqrt(static_cast<double>(answer_mesh_.size()));
    // What is allowed only for a short while would soon have to be refined again.
    for (std::size_t id = 0; id < factors_.size(); ++id)
      indicators_.patches[id].local *= std::min(1 / factors_[id], 2.0);
    if (const auto plan = plan_coarsening(*engine_.arrangement, answer_mesh_, indicators_, first_mesh_,
                                          usual_degree_, allowed, policy.steps.least_saving))
      engine_.mesh.patches = engine_.realised(*plan);
  }

  /// Errors that add up call for a tighter target before they pass the tolerance. But a complete solution of
  /// lower accuracy is worth more than an exact start.
  void steer(double distance) {
    const double used = budget_.monitor.seconds() / budget_.options.max_seconds;
    if (runs_ <= 2 && used > 0.5 + 0.4 * progress())
      target_ = std::min(1.5 * target_, policy.controller.lost_error);
    else if (safety() * distance >
                 std::lerp(policy.steps.early_share, 1.0, progress()) * budget_.options.tolerance &&
             std::ranges::min(factors_) == 1)
      target_ = std::max(target_ / policy.steps.tightening, first_target_ / policy.steps.most_tightening);
  }

  bool is_degenerate() const { return !answer_->is_elliptic() || !reference_->is_elliptic(); }

  Failure breakdown() const {
    const bool never_moved = time_ == evolution_.first && runs_ == 1;
    if (never_moved && stability_.is_unbounded) throw Backward{{"ever finer waves grow ever faster"}};
    if (never_moved && is_degenerate()) throw Degenerate{{"the diffusion vanishes or turns negative"}};
    if (never_moved) throw Stalled{{"Newton's method stalls on the first step"}};
    if (std::optional<Failure> failure = blow_up_.verdict(true)) return *failure;
    return {Status::not_converged,
            fmt::format("no step past {} could be solved, however short{}", describe_time(time_),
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
  Span span_;
  HiddenData hidden_starts_;
  BriefData brief_;
  std::vector<bool> has_rate_, is_constraint_;  ///< By the form's unknown,
  Vector floors_;                               ///< and the least scales, from a look at later times.
  int runs_ = 0;
  Result first_solution_;  ///< To show if no step is finished.

  // The state of one run.
  double target_ = 0, first_target_ = 0;
  int usual_degree_ = 0, failures_ = 0;
  double time_ = 0, length_ = 0, last_switch_ = 0, sure_until_ = 0;
  std::optional<Track> answer_, reference_;
  PatchMesh answer_mesh_, reference_mesh_;
  Vector scales_;
  std::optional<Record> record_;
  std::optional<Tangents> tangents_;
  BlowUpWatch blow_up_{model_, 0, 0};
  Vector peaks_;  ///< The largest mean that each of the model's unknowns has had on a part.
  double exponent_ = 0,
         last_exponent_ = 0;  ///< By which disturbances may have grown, and did in the last run.
  MarchErrors errors_;
  double lost_ = 0, checked_length_ = 0;  ///< In quick oscillations, and the length at which no more is.
  bool is_cautious_ = false;              ///< A longer step would have lost too much.

  // Of the step that was last tried.
  double end_ = 0;
  Stability stability_;
  Indicators indicators_;
  std::vector<double> factors_, weights_;  ///< Of the patches' errors: by how long they last, and in all.
  TimeIndicator in_time_;
};

}  // namespace

Result solve_transient(Budget& budget, const Model& model, const Evolution& evolution,
                       const Vector& parameters, const std::vector<int>& tangents) {
  std::optional<Result> quick =
      tangents.empty() ? solve_by_short_cut(budget, model, evolution, parameters) : std::nullopt;
  if (quick && (!quick->failure || budget.monitor.should_stop(0.5))) return std::move(*quick);
  Stepping stepping(budget, model, evolution, parameters, tangents);
  Result result = converge(budget, model, stepping, budget.options.tolerance);
  if (const auto time = stepping.sure_until(); time && result.failure)
    result.failure->message += fmt::format(" The answer holds up to {}.", *time);
  const bool is_worse =
      quick && result.failure && (!stepping.has_ended() || quick->estimate() < result.estimate());
  return is_worse ? std::move(*quick) : std::move(result);
}

}  // namespace jetspan::detail::weak
