// A patch's matrix. It is what `Element::apply` gives for each unit vector, but the lift of those is known
// without a product, and all that acts on a part's own coefficients is folded into one block. A gradient
// reads only the faces across its axis, so most blocks are zero. Of a symmetric matrix only half is computed.

#include "linalg/product.h"
#include "solve/discrete/weak/element.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {
namespace {

/// Lifts have no diagonal.
Couplings merged(Couplings sum, const Couplings& more) {
  for (const auto& [places, coupling] : more)
    if (const auto [entry, is_new] = sum.try_emplace(places, coupling); !is_new)
      add_multiple(1, coupling.dense, entry->second.dense);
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

Element::UnitDuals Element::unit_duals(BlockSum& sum, const Lifts& lifts,
                                       std::span<const BlockSum::Id> side_lifts) const {
  const Channels& channels = layout_.channels();
  UnitDuals duals;
  for (const Couplings* couplings : {&terms_, &interface_penalties_})
    for (const auto& entry : *couplings) {
      const Place to = entry.first.first, from = entry.first.second;
      const Coupling& coupling = entry.second;
      const BlockSum::Id dense = sum.refer(coupling.dense);
      const auto apply = [&](BlockSum::Id lift, Index first, Index count) {
        const auto [block, is_new] = duals[to].try_emplace(first);
        if (is_new) block->second = sum.start(layout_.rows(to), count);
        sum.add({block->second}, coupling.diagonal, lift);
        sum.add_product({block->second}, dense, lift);
      };
      if (!channels.is_gradient(from.channel)) {
        apply(BlockSum::identity, layout_.place_of(from), layout_.rows(from));
        continue;
      }
      for (auto lift = lifts.lower_bound({from, {}}); lift != lifts.end() && lift->first.first == from;
           ++lift)
        apply(lift->second, layout_.place_of(lift->first.second), sum.blocks()[lift->second].view.cols);
      const int unknown = channels.owner(from.channel);
      for (std::size_t s = 0; s < side_lifts.size(); ++s)
        if (const ElementLayout::Side& side = layout_.sides[s];
            Place{side.part, channels.gradient(unknown, side.axis)} == from)
          apply(side_lifts[s], layout_.trace(unknown, side), side.trace->size());
    }
  return duals;
}

BlockSum Element::matrix_terms() const {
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
  BlockSum sum(layout_.size(), symmetric);
  const auto kept = [&](Couplings couplings) {
    Lifts blocks;
    for (auto& [places, lift] : couplings) blocks[places] = sum.keep(std::move(lift.dense));
    return blocks;
  };
  const Lifts tests = symmetric ? Lifts() : kept(merged(inner, test_lifts_));
  const Lifts lifts = kept(merged(std::move(inner), boundary_lifts_));
  std::vector<BlockSum::Id> of_sides;
  for (Matrix& lift : side_lifts) of_sides.push_back(sum.keep(std::move(lift)));
  UnitDuals duals = unit_duals(sum, lifts, of_sides);

  constexpr BlockSum::Id whole = BlockSum::whole;
  for (const auto& [place, blocks] : duals)
    if (!channels.is_gradient(place.channel))
      for (const auto& [first, block] : blocks) sum.add({whole, layout_.place_of(place), first}, 1, block);
  for (const auto& [places, lift] : symmetric ? lifts : tests)
    for (const auto& [first, block] : duals[places.first])
      sum.add_product({whole, layout_.place_of(places.second), first}, lift, block, Side::transposed);
  for (Index s = 0; const ElementLayout::Side& side : layout_.sides) {
    const BlockSum::Id projection = sum.refer(side.projection());
    const Index count = side.projection().rows();
    for (int i = 0; i < channels.primal; ++i) {
      const Index own = layout_.own(i, side.part), trace = layout_.trace(i, side);
      for (const auto& [first, block] : duals[{side.part, channels.gradient(i, side.axis)}])
        sum.add_product({whole, trace, first}, of_sides[s], block, Side::transposed);
      const BlockSum::Id penalised = sum.start(count, side.projection().cols());
      sum.add({penalised}, side_penalties_(s, i), projection);
      sum.add({whole, trace, trace, count}, side_penalties_(s, i), BlockSum::identity);
      if (!symmetric) sum.add({whole, trace, own}, -1, penalised);
      sum.add({whole, own, trace}, -1, penalised, Side::transposed);
      sum.add_product({whole, own, own}, projection, penalised, Side::transposed);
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
      sum.add({whole, layout_.own(q, k), layout_.own(q, k), layout_.rows(q)},
              -policy.weak.compressibility * reach * part(k).volume, BlockSum::identity);
    }
  return sum;
}

}  // namespace jetspan::detail::weak
