// Hands a `Multifrontal` system to a team's sparse solver, with the order of its own plan.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/team.h"
#include "linalg/multifrontal.h"

namespace jetspan::detail {
namespace {

class TeamFactors final : public FrontFactors {
 public:
  TeamFactors(Team& team, Team::Handle handle, Index size, Team::Poll poll)
      : team_(team), handle_(std::move(handle)), size_(size), poll_(std::move(poll)) {}

  void solve(std::span<double> x, Side side, int /*threads*/, int width) const override {
    std::vector<double> sides(size_ * width);
    for (Index i = 0; i < size_; ++i)
      for (int k = 0; k < width; ++k) sides[k * size_ + i] = x[i * width + k];
    sides = team_.solve(handle_, std::move(sides), side == Side::transposed, poll_);
    for (Index i = 0; i < size_; ++i)
      for (int k = 0; k < width; ++k) x[i * width + k] = sides[k * size_ + i];
  }

 private:
  Team& team_;
  Team::Handle handle_;
  Index size_;
  Team::Poll poll_;
};

void add_order(const FrontPlan& plan, SparseShare& share) {
  const MergeTree& tree = plan.tree;
  share.block_starts = {1};
  for (const Index count : tree.group_sizes)
    share.block_starts.push_back(share.block_starts.back() + static_cast<int>(count));
  std::vector<int> groups(tree.group_sizes.size());
  std::iota(groups.begin(), groups.end(), 0);
  std::ranges::stable_sort(groups, {}, [&](int group) { return tree.closed_at[group]; });
  share.turns.resize(share.block_starts.back() - 1);
  int turn = 0;
  for (const int group : groups)
    for (Index j = 0; j < tree.group_sizes[group]; ++j) share.turns[plan.starts[group] + j] = ++turn;
}

void add_terms(const FrontPlan& plan, std::span<const Matrix* const> members, SparseShare& share) {
  std::size_t count = 0;
  for (const Matrix* member : members)
    if (member != nullptr)
      count += share.symmetric ? member->rows() * (member->rows() + 1) / 2 : member->values().size();
  share.rows.reserve(count);
  share.columns.reserve(count);
  share.values.reserve(count);
  for (std::size_t id = 0; id < members.size(); ++id) {
    if (members[id] == nullptr) continue;
    std::vector<int> places;
    for (const int group : plan.member_groups[id])
      for (int place = share.block_starts[group]; place < share.block_starts[group + 1]; ++place)
        places.push_back(place);
    const Index size = std::ssize(places);
    for (Index i = 0; i < size; ++i) {
      const Index first = share.symmetric ? i : 0;
      share.rows.insert(share.rows.end(), size - first, places[i]);
      share.columns.insert(share.columns.end(), places.begin() + first, places.end());
      share.values.insert(share.values.end(), members[id]->row(i) + first, members[id]->row(i) + size);
    }
  }
}

}  // namespace

bool Multifrontal::factorise(Team& team, std::span<const Matrix* const> members, bool symmetric, int threads,
                             double most_bytes, const std::function<void()>& poll) {
  release();
  const Index size = plan_->unknown_count();
  if (size >= std::numeric_limits<int>::max()) return false;
  double terms = 0;
  for (int id = 0; id < plan_->tree.member_count; ++id)
    terms += std::pow(static_cast<double>(plan_->tree.clusters[id].width), 2) / (symmetric ? 2 : 1);
  most_bytes -= (sizeof(double) + 2 * sizeof(int)) * terms / team.size();
  if (most_bytes <= 0) return false;
  SparseShare share{.symmetric = symmetric, .most_bytes = most_bytes, .threads = threads};
  add_order(*plan_, share);
  add_terms(*plan_, members, share);
  Team::Handle handle = team.factorise(std::move(share), poll);
  if (!handle) return false;
  factors_ = std::make_shared<TeamFactors>(team, std::move(handle), size, poll);
  return true;
}

}  // namespace jetspan::detail
