#pragma once

// A sparse system that is a sum of small dense ones, the members, which share groups of unknowns. Clusters of
// members merge up a tree, and each merge condenses the groups that nothing else has.

#include <span>

#include "linalg/front.h"
#include "linalg/merge_tree.h"

namespace jetspan::detail {

struct FrontPlan {
  /// `groups[i]` names the groups of member i, each once, in the order of its rows.
  FrontPlan(std::vector<std::vector<int>> groups, std::vector<Index> group_sizes);

  /// The same tree, where each member starts with one more group that is its own. Those groups come first.
  FrontPlan with_own_groups(std::span<const Index> sizes) const;

  Index unknown_count() const { return starts.empty() ? 0 : starts.back() + tree.group_sizes.back(); }
  /// What a factorisation on the host takes.
  double flops(bool symmetric) const;
  double bytes(bool symmetric) const;

  /// A member that closes nothing goes into its parent as it is.
  bool has_front(int id) const { return id >= tree.member_count || tree.clusters[id].closed > 0; }
  /// The groups that a cluster passes on, in the order of its Schur complement.
  std::vector<int> open_groups(int id) const;

  std::vector<std::vector<int>> member_groups;
  std::vector<Index> starts;  ///< In a vector the groups follow one another by their numbers.
  MergeTree tree;
};

/// The factors of all fronts of a plan.
class FrontFactors {
 public:
  virtual ~FrontFactors() = default;

  /// Takes `width` right sides, as in columns.h, to the solutions. It does not depend on the number of
  /// threads.
  virtual void solve(std::span<double> x, Side side, int threads, int width) const = 0;
};

}  // namespace jetspan::detail
