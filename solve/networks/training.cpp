#include "solve/networks/training.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "nn/lbfgs.h"
#include "nn/levenberg_marquardt.h"
#include "solve/networks/projection.h"
#include "solve/networks/whitening.h"

namespace jetspan::detail::networks {
namespace {

/// The constants of the Levenberg-Marquardt stage.
struct SecondOrderPolicy {
  /// One of its steps does the work of about this many others, so points change sooner.
  int steps_per_step = 125;
  /// It fits its points so closely that a whole new set would undo many steps. So these shares are exchanged:
  /// the worst of the candidates, and some more by chance.
  double worst_share = 0.03, chance_share = 0.05;
  Index candidates_per_point = 4;
  /// A condition gets new points if its loss there is so many times that on its own.
  double overfit_ratio = 6;
  /// Once the damping is this low, the loss is so near zero that its terms no longer compete. What is left in
  /// the conditions is error, while the equations' residual is divided by a high wavenumber. So the
  /// conditions' weight then doubles with each exchange, up to this factor; more slows the training.
  double settled_damping = 1e-13, condition_weight = 128;
  /// The residual's smooth part, which causes most of the error, is zero only in the sum over the points. So
  /// a settled run closes on this many times as many, evenly spread: for so many steps, or this share of its
  /// time.
  Index closing_points = 6;
  int closing_steps = 5;
  double closing_time = 0.06;
  /// The points that it had stay, for the narrow places that they know, with this share of the weight.
  double kept_weight = 0.02;
  /// With no training left to slow, the conditions weigh so much more again.
  double closing_weight = 32;
};
constexpr SecondOrderPolicy second_order;

constexpr double overfit_ratio = 1.5;
constexpr int steps_per_floor = 100;
constexpr Index candidates_per_point = 8;
constexpr std::size_t history_limit = 1000;

/// The loss at evenly spaced steps from the first on, and at the last.
class LossHistory {
 public:
  void add(double loss) {
    last_ = loss;
    if (count_++ % spacing_ != 0) return;
    if (kept_.size() == history_limit - 2) {
      for (std::size_t i = 0; 2 * i < kept_.size(); ++i) kept_[i] = kept_[2 * i];
      kept_.resize(kept_.size() / 2);
      spacing_ *= 2;
    }
    kept_.push_back(loss);
  }

  std::vector<double> values() const {
    std::vector<double> result = kept_;
    if (count_ > 0 && (count_ - 1) % spacing_ != 0) result.push_back(last_);
    return result;
  }

 private:
  std::vector<double> kept_;
  Index count_ = 0, spacing_ = 1;
  double last_ = 0;
};

/// `count` of the candidates, each with a chance in proportion to size / mean(size) + 1. The chances are
/// compared with multiples of sqrt(2) modulo 1, which keeps evenly spread candidates evenly spread.
Points select_points(const Points& candidates, std::span<const double> sizes, Index count, Random& random) {
  const double mean = std::accumulate(sizes.begin(), sizes.end(), 0.0) / static_cast<double>(sizes.size());
  std::vector<std::pair<double, Index>> keys;
  double threshold = random.uniform();
  for (Index i = 0; i < candidates.size(); ++i) {
    threshold += std::numbers::sqrt2;
    threshold -= std::floor(threshold);
    keys.emplace_back(threshold / (mean > 0 ? sizes[i] / mean + 1 : 1), i);
  }
  std::sort(keys.begin(), keys.end());
  Points chosen{candidates.dimension};
  for (Index i = 0; i < std::min(count, candidates.size()); ++i) chosen.push_back(candidates[keys[i].second]);
  return chosen;
}

double sum_of_squares(std::span<const double> values) {
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

/// Whether points may be redrawn before this step. They are not when too few steps remain to adapt to them.
bool is_redraw(int step, int interval, int steps) {
  return interval > 0 && step > 0 && step % interval == 0 && steps - step >= interval / 2;
}

class Trainer {
 public:
  Trainer(Run& run, std::vector<double>& x, double time_share)
      : run_(run),
        settings_(run.settings),
        x_(x),
        time_share_(time_share),
        random_(run.random(Stream::training_points)),
        draw_(run.training_draw()),
        workspace_(run.device.open(run.layout)),
        objective_(workspace_->objective()),
        position_(objective_.new_vector()) {
    set_blocks(run.terms.draw(draw_, random_));
  }

  void train() {
    // Levenberg-Marquardt gains the most in a given time, so the others leave it half.
    const double whole_share = time_share_;
    if (settings_.lm_steps > 0) time_share_ /= 2;
    objective_.write(x_, position_);
    if (settings_.adam_steps > 0) adam();
    if (settings_.lbfgs_steps > 0 && !out_of_time()) lbfgs();
    objective_.read(position_, x_);
    time_share_ = whole_share;
    if (settings_.lm_steps > 0 && !out_of_time()) levenberg_marquardt();
    run_.summary.loss_history = history_.values();
  }

 private:
  bool out_of_time() { return run_.out_of_time(time_share_); }

  void set_blocks(std::vector<PointBlock> blocks) {
    blocks_ = std::move(blocks);
    for (PointBlock& block : blocks_) block.row_norm = 0;  // For the projection.
    step_flops_ = 3 * run_.forward_flops(blocks_);
    workspace_->set_blocks(blocks_);
  }

  void count_step(const char* stage, double loss) {
    history_.add(loss);
    run_.monitor.report({.stage = stage, .step = ++run_.summary.steps, .loss = loss});
  }

  std::vector<double> residuals(Workspace& workspace) const {
    std::vector<double> result(workspace.least_squares().residual_count());
    workspace.least_squares().residuals(x_, result);
    return result;
  }

  /// New points for every term, and for the equations more than training takes.
  struct Candidates {
    std::vector<PointBlock> blocks;
    std::vector<double> residuals;  ///< Of `x_`.
    std::vector<double> sizes;      ///< Of the equations' residuals at each of their points.
  };

  Candidates draw_candidates(Index per_point) {
    Draw many = draw_;
    many.counts.interior *= per_point;
    Candidates fresh{run_.terms.draw(many, random_)};
    const std::unique_ptr<Workspace> probe = run_.device.open(run_.layout);
    probe->set_blocks(fresh.blocks);
    fresh.residuals = residuals(*probe);
    fresh.sizes.resize(fresh.blocks[0].points.size());
    for (Index i = 0; i < fresh.blocks[0].residual_count(); ++i)
      fresh.sizes[i % std::ssize(fresh.sizes)] += fresh.residuals[i] * fresh.residuals[i];
    for (double& size : fresh.sizes) size = std::sqrt(size);
    return fresh;
  }

  /// New points for every term, if `x_` does clearly worse on them than on the present ones. Until it does, a
  /// redraw would only undo the optimiser's work. The equations' points crowd where their residual is large.
  void redraw() {
    Candidates fresh = draw_candidates(candidates_per_point);
    const double fresh_loss = sum_of_squares(fresh.residuals);
    if (!std::isfinite(fresh_loss) || fresh_loss <= overfit_ratio * sum_of_squares(residuals(*workspace_)))
      return;
    fresh.blocks[0] = run_.terms.equations(
        select_points(fresh.blocks[0].points, fresh.sizes, draw_.counts.interior, random_), draw_.weights);
    set_blocks(std::move(fresh.blocks));
  }

  /// The equations' oldest points give way to some at which the residual is large.
  void exchange_points() {
    Candidates fresh = draw_candidates(second_order.candidates_per_point);
    if (!std::isfinite(sum_of_squares(fresh.residuals))) return;
    const Points& candidates = fresh.blocks[0].points;
    const auto share = [&](double part) {
      return static_cast<Index>(std::ceil(part * static_cast<double>(draw_.counts.interior)));
    };
    Points points = select_points(candidates, fresh.sizes, share(second_order.chance_share), random_);
    std::vector<Index> order(fresh.sizes.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](Index i) { return fresh.sizes[i]; });
    for (Index i = 0; i < std::min(share(second_order.worst_share), std::ssize(order)); ++i)
      points.push_back(candidates[order[i]]);
    for (Index i = 0; points.size() < blocks_[0].points.size(); ++i) points.push_back(blocks_[0].points[i]);

    const std::vector<double> own = residuals(*workspace_);
    std::span<const double> seen = own, unseen = fresh.residuals;
    for (std::size_t k = 0; k < blocks_.size(); ++k) {
      const Index count = blocks_[k].residual_count(), fresh_count = fresh.blocks[k].residual_count();
      if (sum_of_squares(unseen.first(fresh_count)) <=
          second_order.overfit_ratio * sum_of_squares(seen.first(count)))
        fresh.blocks[k] = blocks_[k];
      seen = seen.subspan(count);
      unseen = unseen.subspan(fresh_count);
    }
    fresh.blocks[0] = run_.terms.equations(std::move(points), draw_.weights);
    set_blocks(std::move(fresh.blocks));
  }

  void spread_points() {
    Draw many = draw_;
    for (Index* count : {&many.counts.interior, &many.counts.boundary, &many.counts.initial})
      *count *= second_order.closing_points;
    for (const Term term : {Term::boundary, Term::initial})
      many.weights[static_cast<int>(term)] *= settings_.raise_conditions ? second_order.closing_weight : 1;
    std::vector<PointBlock> blocks = run_.terms.draw(many, random_);
    blocks.push_back(blocks_[0]);
    for (double& factor : blocks.back().factors) factor *= std::sqrt(second_order.kept_weight);
    set_blocks(std::move(blocks));
  }

  void adam() {
    PhaseTimer timer(run_.monitor, "Adam");
    AdamState state{position_, objective_.new_vector(), objective_.new_vector(), objective_.new_vector(),
                    settings_.learning_rate};
    // With learned weights the loss has no zero, and a ratio means nothing.
    const bool stops = settings_.stop_ratio > 0 && !settings_.learn_weights;
    const double stop_loss =
        stops ? settings_.stop_ratio * objective_.evaluate(position_, state.gradient) : -HUGE_VAL;
    // A run is short enough for the clock to be read often.
    std::vector<double> losses(static_cast<std::size_t>(std::clamp(4e9 / step_flops_, 1.0, 50.0))),
        last_finite = x_;
    const int interval = settings_.resample_every;
    while (state.steps < settings_.adam_steps && !out_of_time()) {
      if (is_redraw(state.steps, interval, settings_.adam_steps)) redraw();
      int wanted = std::min(static_cast<int>(losses.size()), settings_.adam_steps - state.steps);
      if (interval > 0) wanted = std::min(wanted, interval - state.steps % interval);
      const int taken = objective_.run_adam(state, stop_loss, std::span(losses).first(wanted));
      timer.flops += taken * step_flops_;
      for (int step = 0; step < taken; ++step) count_step("Adam", losses[step]);
      if (taken > 0) last_finite = x_;
      objective_.read(position_, x_);
      if (taken < wanted) break;
    }
    if (std::isfinite(objective_.evaluate(position_, state.gradient))) return;
    objective_.write(last_finite, position_);
    run_.summary.notes.push_back(
        fmt::format("the loss was not finite after {} steps of Adam, which were partly undone; try a "
                    "smaller solver.learning_rate",
                    state.steps));
  }

  /// The best s_k turns a term into log(L_k) / 2, which has no lower bound: L-BFGS would give up everything
  /// else to take one term, such as two boundary values, to zero. So each L_k gets a constant residual worth
  /// a hundredth of the present loss, and no weight grows past about a hundred times another.
  void floor_learned_terms() {
    workspace_->set_blocks(blocks_);
    const double floor = std::sqrt(0.01 * sum_of_squares(residuals(*workspace_)));
    Graph graph;
    const std::vector<NodeId> one{graph.constant(1)};
    PointBlock constant{.formula = std::make_shared<JetFormula>(graph, one),
                        .points = {run_.model.dimension(), run_.model.domain.bounds().lo},
                        .factors = {floor}};
    std::vector<PointBlock> blocks = blocks_;
    for (constant.term = 0; constant.term < run_.layout.balanced_terms; ++constant.term)
      blocks.push_back(constant);
    workspace_->set_blocks(std::move(blocks));
  }

  void lbfgs() {
    PhaseTimer timer(run_.monitor, "L-BFGS");
    Lbfgs optimizer(
        objective_, position_, Lbfgs::default_memory,
        settings_.whiten_rbf ? whiten_radial_layer(run_.layout, x_, blocks_[0].points) : Preconditioner());
    for (int step = 0; step < settings_.lbfgs_steps && !out_of_time(); ++step) {
      const bool may_redraw = is_redraw(step, settings_.resample_every, settings_.lbfgs_steps);
      if (may_redraw || (settings_.learn_weights && step % steps_per_floor == 0)) {
        objective_.read(position_, x_);
        if (may_redraw) redraw();
        if (settings_.learn_weights) floor_learned_terms();
        optimizer.refresh();
      }
      if (!optimizer.step()) break;
      count_step("L-BFGS", optimizer.loss());
    }
    timer.flops = static_cast<double>(optimizer.evaluations()) * step_flops_;
  }

  /// The shorter and the longer side of the Jacobian.
  std::pair<double, double> jacobian_sides() const {
    const auto rows = static_cast<double>(workspace_->least_squares().residual_count());
    const auto columns = static_cast<double>(run_.layout.balance_offset() - run_.layout.first_trained());
    return {std::min(rows, columns), std::max(rows, columns)};
  }

  /// Of a place in `LossTerms::terms`.
  void multiply_weight(int term, double weight) {
    draw_.weights[static_cast<int>(run_.terms.terms()[term])] *= weight;
    for (PointBlock& block : blocks_)
      if (block.term == term)
        for (double& factor : block.factors) factor *= std::sqrt(weight);
    workspace_->set_blocks(blocks_);
  }

  /// Levenberg-Marquardt needs a plain sum of squares, so learned weights stay as they have come to be.
  void freeze_learned_weights() {
    for (int k = 0; k < run_.layout.balanced_terms; ++k)
      multiply_weight(k, 0.5 * std::exp(-2 * x_[run_.layout.balance_offset() + k]));
  }

  void raise_conditions() {
    for (int k = 0; k < std::ssize(run_.terms.terms()); ++k)
      if (const Term term = run_.terms.terms()[k];
          (term == Term::boundary || term == Term::initial) &&
          draw_.weights[static_cast<int>(term)] < second_order.condition_weight)
        multiply_weight(k, 2);
  }

  void levenberg_marquardt() {
    PhaseTimer timer(run_.monitor, "Levenberg-Marquardt");
    if (settings_.learn_weights) freeze_learned_weights();
    Projected problem(run_.layout, *workspace_);
    LevenbergMarquardt optimizer(problem);
    const int interval =
        (settings_.resample_every + second_order.steps_per_step - 1) / second_order.steps_per_step;
    const auto [shorter, longer] = jacobian_sides();
    // More points for a Jacobian that is far wider than tall could pass the memory limit.
    const bool may_close =
        interval > 0 && 2 * workspace_->least_squares().residual_count() >= run_.layout.size();
    bool is_closing = false;
    for (int step = 0; step < settings_.lm_steps && !out_of_time(); ++step) {
      const bool is_settled = optimizer.damping() < second_order.settled_damping;
      const bool is_late = settings_.lm_steps - step <= second_order.closing_steps ||
                           run_.monitor.should_stop(time_share_ * (1 - second_order.closing_time));
      if (!is_closing && may_close && is_settled && is_late) {
        is_closing = true;
        spread_points();
      } else if (!is_closing && is_redraw(step, interval, settings_.lm_steps)) {
        if (settings_.raise_conditions && is_settled) raise_conditions();
        exchange_points();
      }
      timer.flops += step_flops_ + longer * shorter * shorter;
      if (!optimizer.step(x_)) break;
      count_step("Levenberg-Marquardt", optimizer.loss());
    }
    timer.flops += optimizer.factorizations() * (3 * step_flops_ + shorter * shorter * shorter / 3);
  }

  Run& run_;
  const Settings& settings_;
  std::vector<double>& x_;
  double time_share_;
  Random random_;
  Draw draw_;
  std::unique_ptr<Workspace> workspace_;
  Objective& objective_;
  VectorId position_;
  std::vector<PointBlock> blocks_;
  double step_flops_ = 0;
  LossHistory history_;
};

}  // namespace

void train(Run& run, std::vector<double>& x, double time_share) { Trainer(run, x, time_share).train(); }

void train_towards(Run& run, std::vector<PointBlock> blocks, std::vector<double>& x) {
  const PhaseTimer timer(run.monitor, "start");
  Layout layout = run.layout;
  layout.balanced_terms = 0;
  const std::unique_ptr<Workspace> workspace = run.device.open(layout);
  workspace->set_blocks(std::move(blocks));
  Objective& objective = workspace->objective();
  const VectorId position = objective.new_vector();
  const std::span<double> trained = std::span(x).first(layout.size());
  objective.write(trained, position);
  Lbfgs optimizer(objective, position);
  for (int step = 0; step < 300 && !run.out_of_time(); ++step)
    if (!optimizer.step()) break;
  objective.read(position, trained);
}

}  // namespace jetspan::detail::networks
