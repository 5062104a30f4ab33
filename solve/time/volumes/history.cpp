#include "solve/time/volumes/history.h"

#include <utility>

#include "nn/learned_layer.h"
#include "solve/forms/volumes/policy.h"

namespace jetspan::detail::volumes {

History::History(const Model& model, const CellTree& tree, int depth, double start)
    : model_(model),
      tree_(tree),
      depth_(depth),
      unknowns_(model.unknown_count()),
      time_(start),
      sums_(tree.size() * unknowns_) {
  LearnedUnits units{.dimension = model.dimension(), .terms = {Term()}};
  for (int axis = 0; axis < model.dimension(); ++axis) units.terms.push_back({{axis, 1}});
  basis_ = std::make_shared<const LearnedLayer>(std::move(units));
  for (int cell = 0; cell < tree.size(); ++cell) open_.push_back({tree[cell], start});
}

void History::add(double time, const Matrix& before, const Matrix& after, const Scheme::Slopes& slopes,
                  std::span<const double> ranges) {
  const double length = time - std::exchange(time_, time), finest = 1.0 / (1 << depth_);
  for (int cell = 0; cell < tree_.size(); ++cell) {
    const double age = time - open_[cell].since, per_age = 1 / age;
    const double fineness = finest * (1 << tree_[cell].level);
    const double allowed = std::max(policy.bend * finest, policy.history_share * fineness);
    bool is_full = false;
    for (Index k = 0; k < unknowns_; ++k) {
      Sums& sums = sums_[cell * unknowns_ + k];
      if (age == length) sums = {before(k, cell)};
      const double change = after(k, cell) - before(k, cell),
                   middle = before(k, cell) - sums.first + change / 2;
      sums.plain += length * middle;
      sums.by_time += length * (middle * (age - length / 2) + change * length * (1.0 / 12));
      sums.squares += length * (middle * middle + change * change * (1.0 / 12));
      for (int axis = 0; axis < tree_.dimension(); ++axis)
        sums.slopes[axis] += length * slopes.along[axis](k, cell);
      const double mean = sums.plain * per_age, tilt = 2 * sums.by_time * per_age * per_age - mean;
      is_full = is_full || sums.squares * per_age - mean * mean - 3 * tilt * tilt >
                               allowed * allowed * ranges[k] * ranges[k];
    }
    if (is_full) close(cell);
  }
}

void History::close(int cell) {
  const Cell own = open_[cell].cell;
  const double since = std::exchange(open_[cell].since, time_), age = time_ - since;
  if (age == 0) return;
  const Box& bounds = model_.domain.bounds();
  Patch patch{.region = bounds, .basis = basis_, .weights = Matrix(unknowns_, basis_->size())};
  const Sums* sums = &sums_[cell * unknowns_];
  for (Index k = 0; k < unknowns_; ++k) patch.weights(k, 0) = sums[k].first + sums[k].plain / age;
  for (int axis = 0, in_space = 0; axis < bounds.dimension(); ++axis) {
    const bool is_time = axis == model_.time_axis;
    const auto side = [&](int end) {
      return std::lerp(bounds.lo[axis], bounds.hi[axis], (own.index[in_space] + end) * own.size());
    };
    patch.region.lo[axis] = is_time ? since : side(0);
    patch.region.hi[axis] = is_time ? time_ : side(1);
    for (Index k = 0; k < unknowns_; ++k)
      patch.weights(k, 1 + axis) = (is_time ? 3 * (2 * sums[k].by_time / age - sums[k].plain)
                                            : sums[k].slopes[in_space] * own.size() / 2) /
                                   age;
    if (!is_time) ++in_space;
  }
  patch.map = InputMap::onto_unit_box(patch.region);
  patches_.push_back(std::move(patch));
}

void History::follow(std::span<const CellTree::Origin> origins) {
  std::vector<Open> open;
  std::vector<Sums> sums(origins.size() * unknowns_);
  int next = 0;
  for (int cell = 0; cell < tree_.size(); ++cell) {
    const auto [first, change] = origins[cell];
    open.push_back({tree_[cell], change == 0 ? open_[first].since : time_});
    if (change != 0) continue;
    while (next < first) close(next++);
    std::copy_n(&sums_[next++ * unknowns_], unknowns_, &sums[cell * unknowns_]);
  }
  while (next < std::ssize(open_)) close(next++);
  open_ = std::move(open);
  sums_ = std::move(sums);
}

double History::bytes() const {
  return policy.patch_bytes * static_cast<double>(patches_.size() + open_.size());
}

Field History::take_field() {
  for (int cell = 0; cell < tree_.size(); ++cell) close(cell);
  return Field(std::move(patches_));
}

}  // namespace jetspan::detail::volumes
