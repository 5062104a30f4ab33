#include "solve/time/slabs.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "solve/adapt/least_squares/coarsening.h"
#include "solve/adapt/loop.h"
#include "solve/forms/policy.h"
#include "solve/nonlinear/least_squares/starting_guess.h"
#include "solve/solution/describe.h"
#include "solve/solution/past.h"
#include "solve/verify/least_squares/posedness.h"

namespace jetspan::detail::least_squares {
namespace {

/// The times that conditions are fixed at.
std::vector<double> condition_times(const Model& model) {
  std::vector<double> times;
  for (const Condition& condition : model.conditions)
    for (const Locus::Fixed fixed : condition.locus.fixed)
      if (fixed.axis == model.time_axis) times.push_back(fixed.value);
  return times;
}

double bytes_of(const Field& field) {
  double bytes = 0;
  for (const Patch& patch : field.patches())
    bytes += 400 + static_cast<double>(patch.weights.values().size_bytes());
  return bytes;
}

/// A time plus such a length is nearly always exact, so that slabs of one length are alike to the last bit.
double with_few_digits(double length) {
  int exponent = 0;
  const double fraction = std::frexp(length, &exponent);
  return std::ldexp(std::round(fraction * 1024), exponent - 10);
}

/// The mean over a slab, and at least zero.
double growth_rate(const LevelSolution& level) {
  double total = 0, volume = 0;
  for (std::size_t id = 0; id < level.assessments.size(); ++id) {
    const double share =
        volume_share(level.space->subproblem.operators->model.domain, level.space->elements[id].cell.box);
    total += share * std::max(0.0, level.assessments[id].waves.growth);
    volume += share;
  }
  return total / volume;
}

}  // namespace

bool can_march(const Operators& operators) {
  const Model& model = operators.model;
  if (!model.time_axis || !operators.free_parameters.empty()) return false;
  const int axis = *model.time_axis;
  const std::vector<double> times = condition_times(model);
  const auto all_at = [&](double end) {
    return std::count(times.begin(), times.end(), end) == std::ssize(times);
  };
  return std::count(model.periodic_axes.begin(), model.periodic_axes.end(), axis) == 0 && !times.empty() &&
         (all_at(model.domain.bounds().lo[axis]) || all_at(model.domain.bounds().hi[axis]));
}

Model with_march_axis(Model model) {
  if (model.dimension() > 1 || model.time_axis || model.eigen || !model.periodic_axes.empty()) return model;
  const auto is_at = [&](double end) {
    return std::ranges::all_of(model.conditions, [&](const Condition& condition) {
      return condition.locus.fixed.size() == 1 && condition.locus.fixed[0].value == end;
    });
  };
  const bool is_determined = std::ssize(model.conditions) ==
                             std::transform_reduce(model.orders.begin(), model.orders.end(), 0, std::plus<>(),
                                                   [](const std::vector<int>& orders) { return orders[0]; });
  if (is_determined && (is_at(model.domain.bounds().lo[0]) || is_at(model.domain.bounds().hi[0])))
    model.time_axis = 0;
  return model;
}

Marching::Marching(Context& context, Subproblem subproblem, std::vector<int> tangent_parameters)
    : context_(context),
      model_(subproblem.operators->model),
      subproblem_(std::move(subproblem)),
      tangent_parameters_(std::move(tangent_parameters)),
      axis_(model_.time_axis.value_or(0)),
      first_(model_.domain.bounds().lo[axis_]),
      last_(model_.domain.bounds().hi[axis_]),
      scaler_(model_) {
  subproblem_.marches = true;
  subproblem_.backward = condition_times(model_)[0] == last_;
  if (subproblem_.backward) std::swap(first_, last_);
}

void Marching::restart(double target, double work_limit) {
  ++runs_;
  target_ = target;
  work_limit_ = work_limit;
  first_work_ = context_.budget.work;
  time_ = first_;
  length_ = std::abs(last_ - first_);
  exhausted_ = false;
  subproblem_.past = nullptr;
  if (model_.past) model_.past->clear();
  // The last run tells how large the solution will be. Early errors count by what they then grow to.
  const std::vector<Moments> last_sizes = std::exchange(scaler_, Scaler(model_)).history;
  if (model_.dimension() > 1 && estimator_ && estimator_->estimate().largest() < policy.slabs.nonlinear_look)
    for (int k = 0; k < model_.unknown_count(); ++k)
      scaler_.floor[k] = last_sizes[k].spread() * std::exp(-growth_) / 4;
  growth_ = 0;
  scaler_.least_variation = least_variation_for(target);
  estimator_.emplace(*subproblem_.operators, tangent_parameters_, context_.budget.options.tolerance);
  blow_up_ = {model_, first_, last_};
  longest_ = {};
  context_.held_bytes = 0;
  mesh_ = initial_mesh(model_, slab_bounds(), context_.base_degrees);
}

/// The next slab of a march. Refinement shortens it, or changes its mesh in space.
class Marching::Slab final : public AdaptiveProblem {
 public:
  explicit Slab(Marching& march)
      : march_(march),
        model_(march.model_),
        budget_(march.context_.budget),
        shortest_(march.shortest_length()) {}

  double target() const override { return march_.target_; }

  /// Shortens the slab until Newton's method converges on it and disturbances grow little within it. Fails on
  /// the shortest slab, or if the work passes its limit with most of the way still to go.
  std::optional<double> solve() override {
    for (;;) {
      // A slab that reaches the end loses nothing by going on: each round gives a whole solution.
      if (budget_.work > march_.work_limit_ && march_.progress() < policy.slabs.restart_progress &&
          march_.slab_end() != march_.last_)
        return std::nullopt;
      solve_once();
      const double length = this->length();
      if (!level->solved()) {
        if (length < 2 * shortest_) return std::nullopt;
        march_.length_ = std::max(shortest_, length / 4);
        trusted_ = {};
        continue;
      }
      // Newton's method may take a poor fit for a solution, and a short slab's indicator counts for little.
      if (march_.is_steep_start() && worst_of(level->assessments).indicator > policy.continuation.trusted &&
          length >= 2 * shortest_) {
        march_.length_ = std::max(shortest_, length / 4);
        continue;
      }
      march_.longest_stable_ = policy.slabs.most_growth / growth_rate(*level);
      if (length <= policy.slabs.growth_slack * march_.longest_stable_ || length < 2 * shortest_)
        return level->indicator();
      march_.length_ = std::max({shortest_, march_.longest_stable_, length / 4});
    }
  }

  /// No refinement lowers what is inherited from the past, which has met a slightly looser target.
  bool at_rounding() override {
    return march_.is_noise(*level) ||
           (march_.subproblem_.past != nullptr && level->indicator() < policy.slabs.inherited * target());
  }

  bool refine() override {
    const double indicator = level->indicator();
    look_ahead();
    if (indicator < policy.continuation.trusted) trusted_ = level->field;

    Refinement refinement = plan_refinement(*level->space, level->assessments, target(), march_.axis_);
    const bool shortens = refinement.slab_factor < 1 && length() >= 2 * shortest_;
    if (!refinement.changed && !shortens) {
      march_.exhausted_ = march_.exhausted_ || model_.dimension() > 4;
      return false;
    }
    march_.mesh_ = std::move(refinement.mesh);
    if (shortens) march_.length_ = std::max(shortest_, length() * refinement.slab_factor);
    march_.hurry();
    return true;
  }

  std::optional<LevelSolution> level;  ///< Of the last solve.

 private:
  double length() const { return std::abs(march_.slab_end() - march_.time_); }

  void solve_once() {
    level.reset();
    const Subproblem& subproblem = march_.subproblem_;
    const int axis = march_.axis_;
    const double end = march_.slab_end();
    for (Cell& cell : march_.mesh_)
      std::tie(cell.box.lo[axis], cell.box.hi[axis]) = std::minmax({march_.time_, end});
    Guess guess;
    if (!subproblem.operators->linear)
      guess = !trusted_.patches().empty()  ? guess_from(trusted_)
              : subproblem.past != nullptr ? frozen_past(subproblem, axis)
                                           : starting_guess(march_.context_, subproblem, march_.mesh_, axis);

    level.emplace(march_.context_, subproblem, march_.mesh_, guess, march_.scaler_, target());

    Result& first = march_.first_solution_;
    if (level->newton.end == NewtonResult::End::not_finite && first.modes.empty()) refuse_start(model_);
    if (first.modes.empty() || (march_.time_ == march_.first_ && end == march_.last_ && level->solved())) {
      first = {.modes = {{level->field, subproblem.parameters}},
               .indicator = level->indicator(),
               .residual = level->indicator()};
      budget_.has_solution = true;
    }
  }

  /// A coarse look at the times ahead tells how large the solution will be, and so how little a start from
  /// rest needs. A later run does without, in case small early errors are what grew.
  void look_ahead() {
    if (march_.runs_ > 1 || model_.dimension() == 1 ||
        !(level->indicator() <
          (march_.subproblem_.operators->linear ? policy.slabs.linear_look : policy.slabs.nonlinear_look)))
      return;
    for (int k = 0; k < model_.unknown_count(); ++k)
      march_.scaler_.floor[k] = std::max(march_.scaler_.floor[k], level->typical[k] / 2);
  }

  Marching& march_;
  const Model& model_;
  Budget& budget_;
  double shortest_;
  Field trusted_;  ///< The last solution that is good enough to start Newton's method from.
};

Result Marching::run(double target, double work_limit) {
  restart(target, work_limit);
  std::optional<Failure> failure;
  for (int shortest_slabs = 0; time_ != last_ && !failure;) {
    Slab slab(*this);
    const bool solved =
        adapt(slab, context_.budget,
              {.slack = policy.slabs.slack, .most_rounds = policy.slabs.most_rounds}) != LoopEnd::failed;
    if (!solved && context_.budget.work > work_limit_) return {.at_limit = true};
    shortest_slabs = length_ > 4 * shortest_length() ? 0 : shortest_slabs + 1;
    if (!solved || shortest_slabs > policy.slabs.most_shortest) {
      failure = breakdown();
      break;
    }
    estimator_->add(*slab.level, axis_);
    advance(*slab.level);
    context_.budget.monitor.report({.stage = "marching",
                                    .time_reached = time_,
                                    .patches = static_cast<int>(mesh_.size()),
                                    .error_estimate = estimator_->estimate().largest()});
    failure = runaway();
    hurry();
  }

  if (!null_space_tested_ && !failure) {
    Subproblem subproblem = subproblem_;
    subproblem.past = longest_.past.patches().empty() ? nullptr : &longest_.past;
    failure =
        test_null_space(context_, subproblem, longest_.bounds, longest_.field, longest_.typical).failure;
    null_space_tested_ = true;
  }
  Result result = salvage();
  result.failure = failure;
  result.exhausted = exhausted_;

  return result;
}

/// Makes a solved slab the past, and plans the next.
void Marching::advance(LevelSolution& level) {
  const Box slab = slab_bounds();
  const double length = slab.width(axis_);
  if (longest_.bounds.lo.empty() || length > longest_.bounds.width(axis_))
    longest_ = {slab, subproblem_.past != nullptr ? past_ : Field(), level.field, level.typical};
  for (int k = 0; k < model_.unknown_count(); ++k) {
    scaler_.history[k].add(level.moments[k]);
    // An ODE keeps its relative accuracy as it decays, since that is cheap and what is tiny may grow again.
    if (model_.dimension() > 1) scaler_.floor[k] = std::max(scaler_.floor[k], level.typical[k] / 4);
  }
  scaler_.fallback = level.typical;
  growth_ += length * growth_rate(level);
  std::vector<double> sizes;
  for (const Moments& moments : scaler_.history) sizes.push_back(moments.magnitude());
  blow_up_.note(
      slab_end(), sizes,
      std::ranges::max(level.assessments, {}, &Assessment::indicator).indicator < policy.slabs.evident_fit,
      estimator_->estimate().outgrown());
  worst_point_ = worst_of(level.assessments).worst_point;
  is_unbounded_ =
      std::ranges::all_of(level.assessments, [](const Assessment& cell) { return cell.waves.is_unbounded; });

  Refinement next = coarsen(*level.space, level.assessments, target_, axis_);
  // The same slab again needs no factorisation, which is worth more than a slightly longer one.
  if (subproblem_.operators->autonomous && subproblem_.past != nullptr && level.indicator() <= target_ &&
      next.slab_factor * static_cast<double>(mesh_.size()) <
          policy.slabs.repeat_gain * static_cast<double>(next.mesh.size()))
    next = {.mesh = mesh_};
  mesh_ = std::move(next.mesh);
  time_ = slab_end();
  // A slab that a break cut short says nothing against the length that was planned.
  length_ = std::max(length * next.slab_factor, length < 0.5 * length_ ? length_ : 0);
  length_ = with_few_digits(std::min(length_, std::max(length, longest_stable_)));
  past_ = std::move(level.field);
  subproblem_.past = &past_;
  context_.held_bytes += 3 * bytes_of(past_);
}

/// A reason not to go on: the solution or its error grows without bound.
std::optional<Failure> Marching::runaway() const {
  if (std::optional<Failure> failure = blow_up_.verdict(false)) return failure;
  if (!(estimator_->estimate().outgrown() && !blow_up_.is_growing() &&
        context_.budget.work - first_work_ > policy.slabs.outgrown_work && progress() < 0.5))
    return std::nullopt;
  return Failure{
      Status::not_converged,
      fmt::format(
          "the estimated error has grown as large as the solution by {} = {:.6g}. {}",
          model_.coordinates[axis_], stated_time(),
          is_unbounded_
              ? "Ever finer waves grow ever faster there, as when diffusion runs backwards: check the signs"
              : "The fit is worst near " + describe_point(model_, worst_point_))};
}

bool Marching::is_steep_start() const {
  return model_.dimension() == 1 && !model_.linear && first_ == 0 && time_ == 0;
}

/// Doubles have room for far shorter slabs near a time of zero, and an ODE may start as steeply.
double Marching::shortest_length() const {
  const double usual = least_width(model_.domain, axis_);
  if (is_steep_start()) return policy.slabs.shortest_start * std::abs(last_);
  return model_.dimension() == 1 && first_ == 0 && time_ != 0 ? usual * std::abs(time_ / last_) : usual;
}

Box Marching::slab_bounds() const {
  Box slab = model_.domain.bounds();
  std::tie(slab.lo[axis_], slab.hi[axis_]) = std::minmax({time_, slab_end()});
  return slab;
}

Result Marching::salvage() {
  Result result = estimator_->result();
  if (result.modes.empty()) return first_solution_;
  if (time_ != last_)
    result.failure = {Status::not_converged, fmt::format("the solution reaches only {} = {:.6g}",
                                                         model_.coordinates[axis_], stated_time())};
  return result;
}

/// Slabs end on breaks, and leave no sliver before one. All that a delay reads lies before its slab.
double Marching::slab_end() const {
  double stop = last_;
  for (const Break& plane : model_.breaks)
    if (plane.axis == axis_ && (plane.position - time_) * (stop - plane.position) > 0) stop = plane.position;
  const double room = std::abs(stop - time_), length = std::min(length_, model_.least_delay);
  if (room <= std::min(1.1 * length, model_.least_delay + 100 * model_.rounding(axis_))) return stop;
  return time_ + std::copysign(room < 2 * length ? room / 2 : length, stop - time_);
}

/// Whether an indicator that refinement does not lower is rounding. If so, later slabs ask for no more than
/// it.
bool Marching::is_noise(const LevelSolution& level) {
  if (level.near_rounding()) {
    target_ = 3 * level.indicator();
    exhausted_ = true;
    return true;
  }
  // What has decayed may have reached the rounding of terms that have not.
  bool raised = false;
  for (int k = 0; k < model_.unknown_count(); ++k) {
    const double noise = level.indicator() * level.typical[k];
    if (!(noise < 1e-14 * scaler_.history[k].magnitude())) continue;
    scaler_.floor[k] = 10 * noise / target_;
    raised = true;
  }
  return raised && model_.unknown_count() == 1;
}

/// A complete solution of lower accuracy is worth more than an exact start.
void Marching::hurry() {
  const double limit = context_.budget.options.max_seconds;
  const double used = std::isfinite(limit) ? context_.budget.monitor.seconds() / limit
                                           : (context_.budget.work - first_work_) / policy.slabs.most_work;
  if (runs_ <= 2 && used > 0.5 + 0.4 * progress()) target_ = std::min(1.5 * target_, 0.03);
}

/// Why slabs have shrunk to nothing.
Failure Marching::breakdown() const {
  return blow_up_.verdict(true).value_or(Failure{
      Status::not_converged, fmt::format("no slab past {} = {:.6g} could be solved, however short{}",
                                         model_.coordinates[axis_], stated_time(),
                                         worst_point_.size() > 1 ? ". The last one fitted worst near " +
                                                                       describe_point(model_, worst_point_)
                                                                 : "")});
}

}  // namespace jetspan::detail::least_squares
