#include "linalg/block_sum.h"

#include <algorithm>

#include "linalg/product.h"

namespace jetspan::detail {
namespace {

/// Adds left' right to a block whose corner lies `depth` rows below a matrix's diagonal, and spares most of
/// what is below that.
void add_upper_product(ConstMatrixView left, ConstMatrixView right, MatrixView to, Index depth) {
  constexpr Index panel = 24;  // As wide as a strip of a product, so that none is left part empty.
  for (Index top = 0, rows = 0; top < to.rows; top += rows) {
    const Index skipped = std::max<Index>(0, depth + top), cols = to.cols - skipped;
    if (cols <= 0) return;
    rows = depth + to.rows > 0 ? std::min(panel, to.rows - top) : to.rows;
    multiply_tn(left.block(0, top, left.rows, rows), right.block(0, skipped, right.rows, cols),
                to.block(top, skipped, rows, cols), Update::add);
  }
}

}  // namespace

BlockSum::Id BlockSum::refer(const Matrix& given) {
  blocks_.push_back({given, true});
  return static_cast<Id>(blocks_.size()) - 1;
}

BlockSum::Id BlockSum::start(Index rows, Index cols) {
  blocks_.push_back({{nullptr, rows, cols, cols}});
  return static_cast<Id>(blocks_.size()) - 1;
}

void BlockSum::add(Term term) {
  const ConstMatrixView target = blocks_[term.to.block].view;
  Index& rows = term.to.rows;
  rows = std::min(rows, target.rows - term.to.row);
  if (term.left == identity) {
    term.cols = rows = std::min(rows, target.cols - term.to.col);
  } else {
    const ConstMatrixView left = blocks_[term.left].view;
    const bool is_plain = term.side == Side::plain;
    rows = std::min(rows, is_plain ? left.rows : left.cols);
    term.cols = term.right != identity ? blocks_[term.right].view.cols : is_plain ? left.cols : left.rows;
  }
  if (term.factor != 0 && rows > 0 && term.cols > 0) terms_.push_back(term);
}

Matrix BlockSum::evaluate() const {
  std::vector<Matrix> sums(blocks_.size());
  for (std::size_t id = 0; id < blocks_.size(); ++id)
    if (!blocks_[id].is_given) sums[id] = Matrix(blocks_[id].view.rows, blocks_[id].view.cols);
  const auto view_of = [&](Id id) { return blocks_[id].is_given ? blocks_[id].view : sums[id].view(); };
  for (const Term& term : terms_) {
    const MatrixView to = sums[term.to.block].view().block(term.to.row, term.to.col, term.to.rows, term.cols);
    if (term.left == identity) {
      for (Index i = 0; i < to.rows; ++i) to(i, i) += term.factor;
      continue;
    }
    ConstMatrixView left = view_of(term.left);
    (term.side == Side::plain ? left.rows : left.cols) = to.rows;
    if (term.right == identity)
      add_multiple(term.factor, term.side == Side::plain ? left : transposed(left).view(), to);
    else if (term.side == Side::plain)
      multiply_by_dots(left, view_of(term.right), to, Update::add);
    else if (symmetric_ && term.to.block == whole)
      add_upper_product(left, view_of(term.right), to, term.to.row - term.to.col);
    else
      multiply_tn(left, view_of(term.right), to, Update::add);
  }
  if (symmetric_) mirror_upper(sums[whole]);
  return std::move(sums[whole]);
}

}  // namespace jetspan::detail
