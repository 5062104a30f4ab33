#pragma once

// A sparse system that is a sum of small dense ones, the members, which share groups of unknowns. Clusters of
// members merge up a tree, and each merge condenses the groups that nothing else has.

#include "linalg/front.h"
#include "linalg/merge_tree.h"

namespace jetspan::detail {

class Multifrontal {
 public:
  Multifrontal() = default;
  /// Plans the merges. `member_groups[i]` names the groups of member i, each once, in the order of its rows.
  /// In a vector the groups follow one another by their numbers.
  Multifrontal(std::vector<std::vector<int>> member_groups, std::vector<Index> group_sizes);

  /// What `factorise` will take.
  double flops(bool symmetric) const;
  double bytes(bool symmetric) const;

  /// `members` are whole matrices, also if they are symmetric. Subtrees, and then the large fronts above
  /// them, run on all threads. `poll` is as for `Front`.
  void factorise(std::span<const Matrix* const> members, bool symmetric, int threads,
                 const std::function<void()>& poll = {});
  /// Frees the factors.
  void release() { fronts_.clear(); }

  /// Takes `width` right sides, as in columns.h, to the solutions. It does not depend on the number of
  /// threads.
  void solve(std::span<double> x, Side side = Side::plain, int threads = 1, int width = 1) const;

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
  bool has_front(int id) const { return id >= tree_.member_count || tree_.clusters[id].closed > 0; }
  /// The groups that a cluster passes on, in the order of its Schur complement.
  std::vector<int> open_groups(int id) const;
  std::vector<Run> runs(const std::vector<int>& groups, const MergeTree::Cluster& within) const;
  void factorise_cluster(int id, std::span<const Matrix* const> members, std::vector<Matrix>& complements,
                         bool symmetric, int threads, const std::function<void()>& poll);

  std::vector<std::vector<int>> member_groups_;
  std::vector<Index> starts_;  ///< Of each group in a vector.
  MergeTree tree_;
  std::vector<Front> fronts_;  ///< By cluster.
  Division for_solving_;
};

}  // namespace jetspan::detail
