#pragma once

// Linear maps from and to the vectors of a system, written out so that they can be transposed.

#include "solve/discrete/weak/system.h"

namespace jetspan::detail::weak {

/// A sparse matrix, as a sum of blocks.
class BlockMap {
 public:
  void add(Index row, Index col, Matrix values) { blocks_.push_back({row, col, 0, std::move(values)}); }
  void add_identity(Index row, Index col, Index size) { blocks_.push_back({row, col, size, {}}); }
  /// The sum of what `add_patch(patch, map)` adds for each patch of a system, which must outlive it. A rank
  /// of a team keeps only its own blocks.
  static BlockMap by_patches(const System& system,
                             const std::function<void(int patch, BlockMap& map)>& add_patch);
  bool empty() const { return blocks_.empty() && share_ == nullptr; }

  /// total += this from, or its transpose.
  void apply(ConstMatrixView from, MatrixView total, Side side = Side::plain) const;

 private:
  struct Block {
    Index row = 0, col = 0, identity = 0;
    Matrix values;
  };
  std::vector<Block> blocks_;
  const Share* share_ = nullptr;
};

/// Where things lie in the vectors of a system, which must outlive this.
class Locator {
 public:
  explicit Locator(const System& system);

  const System& system() const { return system_; }
  Index size() const { return std::ssize(zero_); }
  /// Of the coefficients of one of the form's unknowns on a part.
  Index first(int patch, int part, int unknown) const;
  Index count(int patch, int unknown) const {
    return std::ssize(system_.coefficients(zero_, patch, 0, unknown));
  }

  /// The points that lie on one part.
  struct Group {
    int patch = 0, part = 0;
    std::vector<Index> points;
    Matrix values;  ///< Points x the part's functions.
  };
  /// Leaves out points that no patch holds.
  std::vector<Group> locate(const Points& points) const;

  /// Adds the value of one of the model's unknowns at each point to `map`, as the row `rows[point]`. Vectors
  /// stand one below another, and `shares(point, k)` is the factor of the k-th.
  void add_values(int unknown, const Points& points, std::span<const Index> rows, ConstMatrixView shares,
                  BlockMap& map) const;

 private:
  const System& system_;
  Vector zero_;
  Field field_;
};

/// As `System::project`, without the traces, for so many vectors one below another.
BlockMap projection(const Locator& from, const Locator& to, int vectors);

}  // namespace jetspan::detail::weak
