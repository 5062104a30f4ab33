#include "solve/basis/trefftz/multipole_sum.h"

#include "linalg/product.h"
#include "nn/harmonics.h"
#include "solve/forms/trefftz/policy.h"

namespace jetspan::detail::trefftz {
namespace {

/// The highest degree whose coefficient is more than rounding beside its own and the part's first
/// expansion's. Those of waves are of no one size, and all count.
int visible_degree(const MultipoleSum::Piece& piece, const Expansion& expansion) {
  int degree = 0;
  for (std::size_t k = 0; k < expansion.unknowns.size(); ++k) {
    double largest = 0;
    for (const auto& term : piece.expansions[0].unknowns[k].terms)
      largest = std::max(largest, std::abs(term.value));
    for (const auto& term : expansion.unknowns[k].terms) largest = std::max(largest, std::abs(term.value));
    for (const auto& term : expansion.unknowns[k].terms)
      if (expansion.family.lambda != 0.0 || std::abs(term.value) > policy.visible_share * largest)
        degree = std::max(degree, harmonic_degree(expansion.family.dimension, term.key.harmonic));
  }
  return degree;
}

}  // namespace

void Expansion::offsets(const Points& points, Index first, MatrixView result) const {
  const double scale = 1 / radius;
  for (Index axis = 0; axis < result.rows; ++axis)
    for (Index i = 0; i < result.cols; ++i)
      result(axis, i) = (points.coordinates[(first + i) * result.rows + axis] - center[axis]) * scale;
}

const std::vector<MultipoleSum::Derivative>& MultipoleSum::derivatives(int part, Slot slot) const {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = derivatives_.try_emplace({part, slot});
  for (const Expansion& expansion :
       is_new ? std::span(pieces_[part].expansions) : std::span<const Expansion>()) {
    Derivative& own = entry->second.emplace_back();
    own.sum.add(expansion.family.derivative(expansion.unknowns[slot.unknown], powers_of(slot.derivative)),
                std::pow(expansion.radius, -slot.derivative.order()));
    own.extent.include(frame_.dimension, own.sum);
  }
  return entry->second;
}

Matrix MultipoleSum::polynomial_jets(int part, const Points& points, std::span<const Slot> slots) const {
  Matrix jets(std::ssize(slots), points.size());
  for (Index s = 0; s < jets.rows(); ++s) {
    const Polynomial own =
        derivative(pieces_[part].polynomials[slots[s].unknown], powers_of(slots[s].derivative));
    const double factor = std::pow(frame_.unit, -slots[s].derivative.order());
    for (Index i = 0; i < points.size() && !own.empty(); ++i)
      jets(s, i) = factor * value_of(own, frame_.local(Brick::vector_of(points[i])));
  }
  return jets;
}

Matrix MultipoleSum::jets(int part, const Points& points, std::span<const Slot> slots,
                          bool with_polynomials) const {
  Matrix jets =
      with_polynomials ? polynomial_jets(part, points, slots) : Matrix(std::ssize(slots), points.size());
  thread_local MultipoleTable table;
  std::vector<const std::vector<Derivative>*> wanted;
  for (const Slot slot : slots) wanted.push_back(&derivatives(part, slot));
  const Index total = points.size();
  Matrix offsets(frame_.dimension, std::min(chunk, total));
  for (std::size_t e = 0; e < pieces_[part].expansions.size(); ++e) {
    const Expansion& expansion = pieces_[part].expansions[e];
    MultipoleTable::Extent extent;
    for (const auto* slot : wanted) extent.include((*slot)[e].extent);
    for (Index first = 0; first < total; first += chunk) {
      const MatrixView some = offsets.view().block(0, 0, offsets.rows(), std::min(chunk, total - first));
      expansion.offsets(points, first, some);
      table.fill(expansion.family, extent, some);
      for (Index s = 0; s < jets.rows(); ++s)
        for (const auto& term : (*wanted[s])[e].sum.terms)
          add_multiple(term.value, table[term.key], some.cols, jets.row(s) + first);
    }
  }
  return jets;
}

Matrix MultipoleSum::evaluate_piece(int piece, const InputMap& /*map*/, ConstMatrixView weights,
                                    const Points& points, std::span<const Slot> slots) const {
  Matrix jets = this->jets(piece, points, slots);
  for (Index s = 0; s < jets.rows(); ++s)
    for (double& value : std::span(jets.row(s), jets.cols())) value *= weights(slots[s].unknown, 0);
  return jets;
}

Matrix MultipoleSum::evaluate(const InputMap& map, ConstMatrixView weights, const Points& points,
                              std::span<const Slot> slots) const {
  return evaluate_by_pieces(map, weights, points, slots);
}

// A multipole of degree n varies like a power n of the distance from its centre.
std::vector<Box> MultipoleSum::smooth_cells(const Box& region) const {
  struct Center {
    Vector3 point;
    double radius, reach;
  };
  std::vector<Center> all;
  for (const Piece& piece : pieces_)
    for (const Expansion& expansion : piece.expansions) {
      all.push_back(
          {expansion.center, expansion.radius,
           policy.cell_degree / (visible_degree(piece, expansion) + policy.cell_degree / policy.cell_reach)});
    }
  std::vector<Box> cells;
  const std::function<void(const Brick&, std::vector<Center>)> divide = [&](const Brick& brick,
                                                                            std::vector<Center> centers) {
    const int axis = brick.widest_axis();
    std::erase_if(centers, [&](const Center& center) {
      double distance = center.radius;
      for (const int k : all_axes)
        distance = std::max({distance, brick.lo[k] - center.point[k], center.point[k] - brick.hi[k]});
      return brick.width(axis) <= std::max(center.reach * distance, policy.least_cell * frame_.unit);
    });
    if (centers.empty()) return cells.push_back(brick.box(frame_.dimension));
    for (const Brick& half : brick.halves({axis, brick.center()[axis]})) divide(half, centers);
  };
  divide(Brick::of(region), all);
  return cells;
}

}  // namespace jetspan::detail::trefftz
