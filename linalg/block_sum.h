#pragma once

#include <limits>
#include <vector>

#include "linalg/front.h"

namespace jetspan::detail {

/// A square matrix as a sum of small blocks and their products, which the host or an accelerator adds up. A
/// block is a given matrix, or a partial sum that reads only given ones.
class BlockSum {
 public:
  using Id = int;  ///< Of a block.
  static constexpr Id whole = 0, identity = -1;

  struct Block {
    ConstMatrixView view;  ///< Only a given one has data.
    bool is_given = false;
  };
  /// Where a term starts. It is cut off after `rows`, and where the block ends.
  struct Corner {
    Id block = whole;
    Index row = 0, col = 0, rows = std::numeric_limits<Index>::max();
  };
  /// `factor` times op(left) times right, with `to.rows` rows.
  struct Term {
    Corner to;
    Index cols = 0;
    Id left = identity, right = identity;
    Side side = Side::plain;
    double factor = 1;
  };

  /// Of a symmetric one, only the terms' upper triangle counts.
  BlockSum(Index size, bool symmetric) : symmetric_(symmetric) { start(size, size); }
  BlockSum(BlockSum&&) = default;
  BlockSum& operator=(BlockSum&&) = default;

  /// The matrix must outlive this.
  Id refer(const Matrix& given);
  Id keep(Matrix given) { return refer(kept_.emplace_back(std::move(given))); }
  /// A partial sum. It must have all of its terms before another term reads it.
  Id start(Index rows, Index cols);

  void add(Corner to, double factor, Id block, Side side = Side::plain) {
    add({to, 0, block, identity, side, factor});
  }
  /// Only `right` may be the identity. `side` is that of `left`, which adds nothing if it is empty.
  void add_product(Corner to, Id left, Id right, Side side = Side::plain) { add({to, 0, left, right, side}); }

  bool is_symmetric() const { return symmetric_; }
  const std::vector<Block>& blocks() const { return blocks_; }
  const std::vector<Term>& terms() const { return terms_; }

  Matrix evaluate() const;

 private:
  void add(Term term);

  bool symmetric_;
  std::vector<Block> blocks_;
  std::vector<Term> terms_;
  std::vector<Matrix> kept_;
};

}  // namespace jetspan::detail
