#include "solve/time/volumes/march.h"

#include <algorithm>

#include "linalg/product.h"
#include "solve/forms/volumes/policy.h"
#include "solve/time/volumes/history.h"

namespace jetspan::detail::volumes {
namespace {

CellTree first_tree(const Model& instant, int depth) {
  unsigned periodic = 0;
  for (const int axis : instant.periodic_axes) periodic |= 1U << axis;
  return {instant.dimension(), periodic, std::min(depth, policy.start_level[instant.dimension() - 1])};
}

class March {
 public:
  March(Budget& budget, const Model& model, const Evolution& evolution, const LawTapes& law,
        const std::vector<double>& parameters, int depth)
      : budget_(budget),
        model_(model),
        evolution_(evolution),
        law_(law),
        parameters_(instant_parameters(evolution, parameters)),
        depth_(depth),
        least_level_(
            std::min(depth, std::max(policy.least_level[evolution.instant.dimension() - 1], depth / 2))),
        tree_(first_tree(evolution.instant, depth)),
        scheme_(std::make_unique<Scheme>(law, tree_, evolution.instant, depth)),
        time_(evolution.first),
        extremes_(model.unknown_count(), {INFINITY, -INFINITY}),
        ranges_(extremes_.size()) {}

  std::optional<Marched> run() {
    sample_start();
    for (int round = 0; round < depth_; ++round) {
      if (!adapt()) break;
      sample_start();
    }
    history_.emplace(model_, tree_, depth_, time_);
    std::vector<double> stops = evolution_.switches;
    stops.push_back(evolution_.last);
    bool is_smooth = true;
    for (const double stop : stops) {
      for (int round = 0; round < depth_ && time_ > evolution_.first && adapt();) ++round;
      for (int count = 1; time_ < stop; ++count) {
        if (!step(stop)) return std::nullopt;
        if (count % policy.kept_steps != 0) continue;
        adapt();
        for (int cell = 0; cell < tree_.size(); ++cell) is_smooth = is_smooth && tree_[cell].level < depth_;
        budget_.check_time();
        // The last two solutions are held too.
        if (2 * history_->bytes() > budget_.memory_budget) throw Interrupted{.out_of_memory = true};
      }
    }
    return Marched{history_->take_field(), is_smooth};
  }

 private:
  void sample_start() {
    states_ = law_.starts(scheme_->centers(), parameters_);
    stored_ = law_.stored(scheme_->centers(), states_, parameters_);
  }

  /// Data may switch at the ends of a step, so the time is just inside it.
  Scheme::Rates rates_at(double time, Scheme::Slopes& slopes) {
    parameters_[evolution_.time] = time;
    budget_.work += policy.face_work * static_cast<double>(states_.values().size()) * tree_.dimension();
    return scheme_->rates(states_, slopes, ranges_, parameters_);
  }
  double inset() const { return 1e-14 * std::max(std::abs(evolution_.first), std::abs(evolution_.last)); }

  /// Heun's method, which is a mean of Euler's steps and so keeps their bounds. If waves speed up much within
  /// the step, it is taken again.
  bool step(double stop) {
    Scheme::Slopes slopes = scheme_->slopes(states_, false);
    const Scheme::Rates first = rates_at(time_ + inset(), slopes);
    const double longest = (evolution_.last - evolution_.first) / (1 << least_level_);
    const Matrix before = states_;
    double wanted = std::min(longest, policy.courant / first.pace);
    for (int tries = 0; tries < policy.most_tries && std::isfinite(first.pace); ++tries, states_ = before) {
      const double end = stop - time_ < wanted + 8 * inset() ? stop : time_ + wanted, length = end - time_;
      if (wanted < 100 * inset()) return false;
      Matrix next = stored_;
      add_multiple(length, first.of_stored, next);
      if (!law_.recover(scheme_->centers(), next, states_, parameters_)) return false;
      Scheme::Slopes later = scheme_->slopes(states_, false);
      const Scheme::Rates second = rates_at(end - inset(), later);
      wanted = std::isnan(second.pace) ? length / 2 : policy.courant / second.pace;
      if (length > 1.5 * wanted) continue;
      add_multiple(length / 2, first.of_stored, stored_);
      add_multiple(length / 2, second.of_stored, stored_);
      if (!law_.recover(scheme_->centers(), stored_, states_, parameters_)) return false;
      history_->add(time_ = end, before, states_, slopes, ranges_);
      return true;
    }
    return false;
  }

  std::vector<int> wanted_levels() {
    Scheme::Slopes slopes = scheme_->slopes(states_, true);
    rates_at(time_ + inset(), slopes);
    std::vector<double> excess(tree_.size());
    for (int k = 0; k < states_.rows(); ++k) {
      const auto [least, most] = std::ranges::minmax(std::span(states_.row(k), states_.cols()));
      extremes_[k] = {std::min(extremes_[k].lo, least), std::max(extremes_[k].hi, most)};
      ranges_[k] = std::max(extremes_[k].width(), 1e-9 * std::abs(most));
      const double allowed = policy.bend * ranges_[k] / (1 << depth_) + 1e-300;
      for (int cell = 0; cell < tree_.size(); ++cell)
        excess[cell] = std::max(excess[cell], slopes.bends(k, cell) / allowed);
    }
    std::vector<int> levels;
    for (int cell = 0; cell < tree_.size(); ++cell) {
      const int change = excess[cell] > 1 ? 1 : excess[cell] < policy.merge_share ? -1 : 0;
      levels.push_back(std::clamp(tree_[cell].level + change, least_level_, depth_));
    }
    return levels;
  }

  /// Keeps the integral of what is stored. False if the mesh stays as it is.
  bool adapt() {
    const std::vector<int> levels = wanted_levels();
    const Scheme::Slopes slopes = scheme_->slopes(stored_, false);
    const std::vector<CellTree::Origin> origins = tree_.adapt(levels, policy.margin);
    if (origins.empty()) return false;
    Matrix stored(stored_.rows(), tree_.size()), states = stored;
    const int siblings = 1 << tree_.dimension();
    for (Index k = 0; k < stored.rows(); ++k)
      for (int cell = 0; cell < tree_.size(); ++cell) {
        const auto [first, change] = origins[cell];
        states(k, cell) = states_(k, first);
        double& value = stored(k, cell) = stored_(k, first);
        for (int j = 1; j < siblings && change < 0; ++j)
          value += (stored_(k, first + j) - stored_(k, first)) / siblings;
        for (int axis = 0; axis < tree_.dimension() && change > 0; ++axis)
          value += (tree_[cell].index[axis] % 2 - 0.5) * tree_[cell].size() * slopes.along[axis](k, first);
      }
    stored_ = std::move(stored);
    states_ = std::move(states);
    scheme_ = std::make_unique<Scheme>(law_, tree_, evolution_.instant, depth_);
    if (!law_.recover(scheme_->centers(), stored_, states_, parameters_))
      std::ranges::fill(states_.values(), NAN);  // The next step fails.
    if (history_) history_->follow(origins);
    return true;
  }

  Budget& budget_;
  const Model& model_;
  const Evolution& evolution_;
  const LawTapes& law_;
  std::vector<double> parameters_;
  int depth_, least_level_;
  CellTree tree_;
  std::unique_ptr<Scheme> scheme_;
  std::optional<History> history_;
  double time_;
  Matrix states_, stored_;
  std::vector<Interval> extremes_;  ///< Of each unknown, so far,
  std::vector<double> ranges_;      ///< and their distance.
};

}  // namespace

std::optional<Marched> march(Budget& budget, const Model& model, const Evolution& evolution,
                             const LawTapes& law, const std::vector<double>& parameters, int depth) {
  const PhaseTimer timer(budget.monitor, "finite volumes");
  return March(budget, model, evolution, law, parameters, depth).run();
}

}  // namespace jetspan::detail::volumes
