#pragma once

// Least squares for many small dense problems that share some unknowns. Each leaf removes its own unknowns;
// neighbouring clusters then merge, and remove the shared unknowns that nothing else uses.

#include <memory>
#include <vector>

#include "linalg/merge_tree.h"
#include "linalg/reflectors.h"

namespace jetspan::detail {

/// One small problem with its own unknowns eliminated. It depends on no other, so it can be reused.
class Leaf {
 public:
  /// `own_rows` involve the leaf's own unknowns only. `coupled_rows` have further columns, for shared ones.
  Leaf(Matrix own_rows, Matrix coupled_rows, double ridge, int threads = 1,
       const std::function<void()>& poll = {});

  double flops() const { return own_.flops() + coupled_.flops(); }
  Index bytes() const;

 private:
  friend class Elimination;

  Index own_rows_;
  Matrix solved_;     ///< Upper trapezoid: the own unknowns in terms of the shared ones.
  Matrix remainder_;  ///< What is left of the coupled rows: shared unknowns only.
  Reflectors own_, coupled_;
};

struct SharedSolution {
  std::vector<std::vector<double>> own;     ///< By member.
  std::vector<std::vector<double>> shared;  ///< By group.
  /// The residual in an orthonormal basis, the same for every right-hand side.
  std::vector<double> leftover;
};

/// A factorisation that solves for any right-hand side. Results do not depend on the number of threads.
class Elimination {
 public:
  struct Member {
    std::shared_ptr<const Leaf> leaf;
    std::vector<int> groups;  ///< The groups of shared unknowns in the leaf's further columns, each once.

    bool operator==(const Member&) const = default;
  };

  Elimination() = default;
  /// `ridge` keeps shared unknowns that nothing determines finite.
  Elimination(std::vector<Member> members, std::vector<Index> group_sizes, double ridge, int threads,
              std::function<void()> poll = {});

  /// `sides[i]` is member i's right-hand side: its own rows, then its coupled rows.
  SharedSolution solve(std::vector<std::vector<double>> sides, int threads) const;

  bool is_of(const std::vector<Member>& members, double ridge) const {
    return ridge == ridge_ && members == members_;
  }

  double flops() const;  ///< Of the merges, without the leaves.
  Index bytes() const;   ///< With the leaves.

 private:
  using Cluster = MergeTree::Cluster;
  struct Factors {
    Matrix solved;  ///< The first `closed` rows of the cluster's triangle.
    Reflectors reflectors;
  };

  void factorise_member(int id, Matrix& triangle, int threads);
  void factorise_merge(int id, std::vector<Matrix>& triangles, int threads);

  std::function<void()> poll_;  ///< As for `Reflectors`.
  std::vector<Member> members_;
  double ridge_ = 0;
  MergeTree tree_;
  std::vector<Factors> factors_;  ///< By cluster.
};

}  // namespace jetspan::detail
