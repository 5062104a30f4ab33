#include "linalg/multifrontal.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <queue>

#include "core/parallel.h"
#include "linalg/product.h"

namespace jetspan::detail {
namespace {

/// So many subtrees for each thread even out their loads.
constexpr int subtrees_a_thread = 6;
/// A solve's sums follow its subtrees, so they are the same for any number of threads: this share of the
/// tree.
constexpr double solving_share = 1.0 / 16;

class HostFactors final : public FrontFactors {
 public:
  HostFactors(std::shared_ptr<const FrontPlan> plan, std::span<const Matrix* const> members, bool symmetric,
              int threads, const std::function<void()>& poll);

  void solve(std::span<double> x, Side side, int threads, int width) const override;

 private:
  /// Consecutive unknowns of a child, and where they are in its parent.
  struct Run {
    Index from = 0, to = 0, length = 0;
  };

  /// Independent subtrees, the heaviest first, and the clusters above them. In each, children come first.
  struct Division {
    std::vector<std::vector<int>> subtrees;
    std::vector<int> top;
  };

  /// No subtree has more than this share of the work.
  Division divide(double share, bool symmetric) const;
  std::vector<Run> runs(const std::vector<int>& groups, const MergeTree::Cluster& within) const;
  void factorise_cluster(int id, std::span<const Matrix* const> members, std::vector<Matrix>& complements,
                         bool symmetric, int threads, const std::function<void()>& poll);

  std::shared_ptr<const FrontPlan> plan_;
  const MergeTree& tree_ = plan_->tree;
  std::vector<Front> fronts_;  ///< By cluster.
  Division for_solving_;
};

std::vector<HostFactors::Run> HostFactors::runs(const std::vector<int>& groups,
                                                const MergeTree::Cluster& within) const {
  std::vector<Run> found;
  for (Index from = 0; const Index to : tree_.places(groups, within)) {
    if (found.empty() || to != found.back().to + found.back().length || to == within.closed)
      found.push_back({from, to});
    ++found.back().length;
    ++from;
  }
  return found;
}

void HostFactors::factorise_cluster(int id, std::span<const Matrix* const> members,
                                    std::vector<Matrix>& complements, bool symmetric, int threads,
                                    const std::function<void()>& poll) {
  if (!plan_->has_front(id)) return;
  if (poll) poll();
  const MergeTree::Cluster& cluster = tree_.clusters[id];
  const Index closed = cluster.closed;
  FrontBlocks blocks(closed, cluster.width - closed, symmetric);
  const auto add = [&](const Matrix& child, const std::vector<int>& groups) {
    const std::vector<Run> all = runs(groups, cluster);
    parallel_for(std::ssize(all), child.rows() > 500 ? threads : 1, [&](Index k) {
      const Run& rows = all[k];
      for (Index i = 0, to = rows.to; i < rows.length; ++i, ++to)
        for (const Run& cols : all) {
          const double* from = child.row(rows.from + i) + cols.from;
          if (symmetric && cols.to < rows.to) continue;
          if (cols.to >= closed) {
            double* row = to < closed ? blocks.a12.row(to) : blocks.a22.row(to - closed);
            add_multiple(1, from, cols.length, row + cols.to - closed);
          } else if (to < closed) {
            add_multiple(1, from, cols.length, blocks.a11.row(to) + cols.to);
          } else {
            for (Index j = 0; j < cols.length; ++j) blocks.a21t(cols.to + j, to - closed) += from[j];
          }
        }
    });
  };
  if (id < tree_.member_count) add(*members[id], plan_->member_groups[id]);
  for (const int child : cluster.children) {
    if (child < 0) continue;
    add(plan_->has_front(child) ? complements[child] : *members[child], plan_->open_groups(child));
    complements[child] = {};
  }
  fronts_[id] = Front(blocks, threads, poll);
  complements[id] = std::move(blocks.a22);
}

HostFactors::Division HostFactors::divide(double share, bool symmetric) const {
  std::vector<double> work;  // Of each subtree. Gathering an entry costs as much as many operations.
  for (const auto& cluster : tree_.clusters) {
    work.push_back(Front::flops(cluster.closed, cluster.width - cluster.closed, symmetric) +
                   50 * static_cast<double>(cluster.width * cluster.width));
    for (const int child : cluster.children) work.back() += child < 0 ? 0 : work[child];
  }
  const auto is_lighter = [&](int a, int b) { return work[a] < work[b]; };
  std::priority_queue<int, std::vector<int>, decltype(is_lighter)> heaviest(is_lighter);
  Division division;
  for (heaviest.push(static_cast<int>(work.size()) - 1); !heaviest.empty();) {
    const int id = heaviest.top();
    heaviest.pop();
    if (id >= tree_.member_count && work[id] > share * work.back()) {
      division.top.push_back(id);
      for (const int child : tree_.clusters[id].children) heaviest.push(child);
      continue;
    }
    std::vector<int>& order =
        division.subtrees.emplace_back();  // Depth first, so that few Schur complements wait at a time.
    for (std::vector<int> pending{id}; !pending.empty();) {
      order.push_back(pending.back());
      pending.pop_back();
      for (const int child : tree_.clusters[order.back()].children)
        if (child >= 0) pending.push_back(child);
    }
    std::ranges::reverse(order);
  }
  std::ranges::sort(division.top);
  return division;
}

HostFactors::HostFactors(std::shared_ptr<const FrontPlan> plan, std::span<const Matrix* const> members,
                         bool symmetric, int threads, const std::function<void()>& poll)
    : plan_(std::move(plan)), fronts_(tree_.clusters.size()), for_solving_(divide(solving_share, symmetric)) {
  const Division division = divide(threads > 1 ? 1.0 / (subtrees_a_thread * threads) : 1, symmetric);
  std::vector<Matrix> complements(tree_.clusters.size());
  parallel_for(std::ssize(division.subtrees), threads, [&](Index k) {
    for (const int id : division.subtrees[k]) factorise_cluster(id, members, complements, symmetric, 1, poll);
  });
  for (const int id : division.top) factorise_cluster(id, members, complements, symmetric, threads, poll);
}

void HostFactors::solve(std::span<double> x, Side side, int threads, int width) const {
  // `place(group)` is where a group's numbers are. Going back, only those that the cluster closes change.
  const auto pass = [&](int id, bool forward, std::vector<double>& local, const auto& place) {
    const MergeTree::Cluster& cluster = tree_.clusters[id];
    if (cluster.closed == 0) return;
    local.clear();
    for (const int group : cluster.groups) {
      const double* from = place(group);
      local.insert(local.end(), from, from + tree_.group_sizes[group] * width);
    }
    if (forward)
      fronts_[id].forward(local.data(), local.data() + cluster.closed * width, side, width);
    else
      fronts_[id].backward(local.data(), local.data() + cluster.closed * width, side, width);
    for (const double* from = local.data(); const int group : cluster.groups) {
      if (forward || tree_.closed_at[group] == id)
        std::copy_n(from, tree_.group_sizes[group] * width, place(group));
      from += tree_.group_sizes[group] * width;
    }
  };
  const auto in_x = [&](int group) { return x.data() + plan_->starts[group] * width; };
  const std::vector<std::vector<int>>& subtrees = for_solving_.subtrees;

  // What each subtree adds to the groups that it leaves open, which others share.
  std::vector<std::map<int, std::vector<double>>> passed(subtrees.size());
  parallel_for(std::ssize(subtrees), threads, [&](Index k) {
    const auto place = [&](int group) {
      return tree_.closed_at[group] <= subtrees[k].back()
                 ? in_x(group)
                 : passed[k].try_emplace(group, tree_.group_sizes[group] * width).first->second.data();
    };
    std::vector<double> local;
    for (const int id : subtrees[k]) pass(id, true, local, place);
  });
  for (const auto& of_subtree : passed)
    for (const auto& [group, sum] : of_subtree) add_multiple(1, sum.data(), std::ssize(sum), in_x(group));
  std::vector<double> of_top;
  for (const int id : for_solving_.top) pass(id, true, of_top, in_x);
  for (auto id = for_solving_.top.rbegin(); id != for_solving_.top.rend(); ++id)
    pass(*id, false, of_top, in_x);
  parallel_for(std::ssize(subtrees), threads, [&](Index k) {
    std::vector<double> local;
    for (auto id = subtrees[k].rbegin(); id != subtrees[k].rend(); ++id) pass(*id, false, local, in_x);
  });
}

}  // namespace

void Multifrontal::factorise(std::span<const Matrix* const> members, bool symmetric, int threads,
                             const std::function<void()>& poll) {
  release();
  factors_ = std::make_shared<const HostFactors>(plan_, members, symmetric, threads, poll);
}

bool Multifrontal::factorise(Accelerator& accelerator, std::span<const Matrix* const> members, bool symmetric,
                             int threads, const std::function<void()>& poll) {
  std::map<const Matrix*, SummedMember> sums;
  std::vector<const SummedMember*> listed;
  for (const Matrix* member : members) {
    SummedMember own{BlockSum(member->rows(), false), std::vector<Index>(member->rows())};
    own.sum.add({}, 1, own.sum.refer(*member));
    std::iota(own.order.begin(), own.order.end(), 0);
    listed.push_back(&sums.try_emplace(member, std::move(own)).first->second);
  }
  return factorise(accelerator, listed, symmetric, threads, poll);
}

bool Multifrontal::factorise(Accelerator& accelerator, std::span<const SummedMember* const> members,
                             bool symmetric, int threads, const std::function<void()>& poll) {
  release();
  factors_ = accelerator.factorise(plan_, members, symmetric, threads, poll);
  return factors_ != nullptr;
}

}  // namespace jetspan::detail
