// A patch's matrix. It is what `Element::apply` gives for each unit vector, but the lift of those is known
// without a product, and all that acts on a part's own coefficients is folded into one block. A gradient
// reads only the faces across its axis, so most blocks are zero. Of a symmetric matrix only half is computed.

#include "linalg/product.h"
#include "solve/discrete/weak/element.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {
namespace {

void add_to(const Coupling& coupling, MatrixView block) {
  for (Index i = 0; i < std::min(block.rows, block.cols); ++i) block(i, i) += coupling.diagonal;
  if (coupling.dense.rows() > 0) add_multiple(1, coupling.dense, block);
}

/// Lifts have no diagonal.
Couplings merged(Couplings sum, const Couplings& more) {
  for (const auto& [places, coupling] : more)
    if (const auto [entry, is_new] = sum.try_emplace(places, coupling); !is_new)
      add_to(coupling, entry->second.dense);
  return sum;
}

/// The largest size among a matrix's entries and one more number.
double largest_of(const Matrix& matrix, double more) {
  const double* entries = matrix.values().data();
  double most = std::abs(more);
#pragma omp simd reduction(max : most)
  for (Index k = 0; k < matrix.rows() * matrix.cols(); ++k)
    most = std::abs(entries[k]) > most ? std::abs(entries[k]) : most;
  return most;
}

/// Whether two maps agree up to rounding, if need be with the second one transposed.
bool agree(const Couplings& first, const Couplings& second, bool transpose) {
  return first.size() == second.size() && std::ranges::all_of(first, [&](const auto& entry) {
           const auto& [places, a] = entry;
           const auto found = second.find(transpose ? std::pair(places.second, places.first) : places);
           if (found == second.end() || a.dense.bytes() != found->second.dense.bytes()) return false;
           const Coupling& b = found->second;
           Matrix miss = transpose ? transposed(b.dense) : b.dense;
           add_multiple(-1, a.dense, miss);
           return largest_of(miss, a.diagonal - b.diagonal) <=
                  policy.weak.asymmetry * largest_of(a.dense, a.diagonal);
         });
}

/// The sum of products that makes the matrix.
class Sum {
 public:
  Sum(Index size, bool symmetric) : matrix_(size, size), symmetric_(symmetric) {}

  MatrixView block(Index row, Index col, Index rows, Index cols) {
    return matrix_.view().block(row, col, rows, cols);
  }

  /// Adds left' right to the block that starts at `row` and `col`.
  void add_product(ConstMatrixView left, ConstMatrixView right, Index row, Index col) {
    constexpr Index panel = 24;  // As wide as a strip of a product, so that none is left part empty.
    for (Index top = 0, rows = 0; top < left.cols; top += rows) {
      const Index skipped = symmetric_ ? std::max<Index>(0, row + top - col) : 0, cols = right.cols - skipped;
      if (cols <= 0) return;
      rows = symmetric_ && row + left.cols > col ? std::min(panel, left.cols - top) : left.cols;
      multiply_tn(left.block(0, top, left.rows, rows), right.block(0, skipped, right.rows, cols),
                  block(row + top, col + skipped, rows, cols), Update::add);
    }
  }

  Matrix finish() {
    if (symmetric_) mirror_upper(matrix_);
    return std::move(matrix_);
  }

 private:
  Matrix matrix_;
  bool symmetric_;
};

}  // namespace

bool Element::is_symmetric() const {
  return agree(terms_, terms_, true) && agree(boundary_lifts_, test_lifts_, false);
}

Couplings Element::inner_lifts(std::span<const Matrix> side_lifts) const {
  const Channels& channels = layout_.channels();
  Couplings lifts;
  for (int k = 0; k < layout_.part_count(); ++k)
    for (int axis = 0; axis < channels.dimension; ++axis) {
      Matrix lift(layout_.rows(channels.gradient(0, axis)), layout_.rows(0));
      std::ranges::copy(part(k).derivatives[axis].values(), lift.row(0));
      for (std::size_t s = 0; s < side_lifts.size(); ++s)
        if (const ElementLayout::Side& side = layout_.sides[s]; side.part == k && side.axis == axis)
          multiply(side_lifts[s], side.projection(), lift, Update::subtract);
      for (int i = 1; i < channels.primal; ++i) lifts[{{k, channels.gradient(i, axis)}, {k, i}}].dense = lift;
      lifts[{{k, channels.gradient(0, axis)}, {k, 0}}].dense = std::move(lift);
    }
  return merged(std::move(lifts), interface_lifts_);
}

Element::UnitDuals Element::unit_duals(const Couplings& lifts, std::span<const Matrix> side_lifts) const {
  const Channels& channels = layout_.channels();
  UnitDuals duals;
  const auto block_of = [&](Place place, Index first, Index count) {
    return duals[place].try_emplace(first, layout_.rows(place), count).first->second.view();
  };
  for (const Couplings* couplings : {&terms_, &interface_penalties_})
    for (const auto& [places, coupling] : *couplings) {
      const auto [to, from] = places;
      if (!channels.is_gradient(from.channel)) {
        add_to(coupling, block_of(to, layout_.place_of(from), layout_.rows(from)));
        continue;
      }
      for (auto lift = lifts.lower_bound({from, {}}); lift != lifts.end() && lift->first.first == from;
           ++lift)
        coupling.apply(lift->second.dense,
                       block_of(to, layout_.place_of(lift->first.second), lift->second.dense.cols()));
      const int unknown = channels.owner(from.channel);
      for (std::size_t s = 0; s < side_lifts.size(); ++s)
        if (const ElementLayout::Side& side = layout_.sides[s];
            Place{side.part, channels.gradient(unknown, side.axis)} == from)
          coupling.apply(side_lifts[s], block_of(to, layout_.trace(unknown, side), side.trace->size()));
    }
  return duals;
}

Matrix Element::matrix() const {
  const Channels& channels = layout_.channels();
  const bool symmetric = is_symmetric();
  std::vector<Matrix> side_lifts;
  for (const ElementLayout::Side& side : layout_.sides) {
    const Matrix& projection = side.projection();
    side_lifts.push_back(
        transposed(projection.view().block(0, 0, projection.rows(), layout_.rows(channels.gradient(0, 0)))));
    for (double& entry : side_lifts.back().values()) entry *= share_of(side);
  }
  Couplings inner = inner_lifts(side_lifts);
  const Couplings tests = symmetric ? Couplings() : merged(inner, test_lifts_);
  const Couplings lifts = merged(std::move(inner), boundary_lifts_);
  UnitDuals duals = unit_duals(lifts, side_lifts);

  Sum sum(layout_.size(), symmetric);
  for (const auto& [place, blocks] : duals)
    if (!channels.is_gradient(place.channel))
      for (const auto& [first, block] : blocks)
        add_multiple(1, block, sum.block(layout_.place_of(place), first, block.rows(), block.cols()));
  for (const auto& [places, lift] : symmetric ? lifts : tests)
    for (const auto& [first, block] : duals[places.first])
      sum.add_product(lift.dense, block, layout_.place_of(places.second), first);
  for (Index s = 0; const ElementLayout::Side& side : layout_.sides) {
    const Matrix& projection = side.projection();
    const Index count = projection.rows(), full = projection.cols();
    for (int i = 0; i < channels.primal; ++i) {
      const Index own = layout_.own(i, side.part), trace = layout_.trace(i, side);
      for (const auto& [first, block] : duals[{side.part, channels.gradient(i, side.axis)}])
        sum.add_product(side_lifts[s], block, trace, first);
      Matrix penalised = projection;
      for (double& entry : penalised.values()) entry *= side_penalties_(s, i);
      add_to({.diagonal = side_penalties_(s, i)}, sum.block(trace, trace, count, count));
      if (!symmetric) add_multiple(-1, penalised, sum.block(trace, own, count, full));
      add_multiple(-1, transposed(penalised), sum.block(own, trace, full, count));
      sum.add_product(projection, penalised, own, own);
    }
    ++s;
  }

  // Eliminating the primal unknowns would leave about -`reach` on a multiplier's diagonal.
  for (int k = 0; k < layout_.part_count(); ++k)
    for (int q = channels.primal; q < channels.unknowns; ++q) {
      const Coefficients& frozen = coefficients_[k];
      double reach = 0;
      for (int c = channels.gradient(0, 0); c < channels.scalar(0); ++c)
        reach += frozen.mean(q, c) * frozen.mean(c, q) / frozen.mean(c, c);
      add_to({.diagonal = -policy.weak.compressibility * reach * part(k).volume},
             sum.block(layout_.own(q, k), layout_.own(q, k), layout_.rows(q), layout_.rows(q)));
    }
  return sum.finish();
}

}  // namespace jetspan::detail::weak
