#include "solve/basis/piecewise.h"

#include "linalg/product.h"

namespace jetspan::detail {

PiecewisePolynomials::PiecewisePolynomials(std::vector<Piece> pieces,
                                           std::shared_ptr<const Partition> partition,
                                           std::shared_ptr<const Arrangement> arrangement)
    : pieces_(std::move(pieces)),
      arrangement_(std::move(arrangement)),
      partition_(std::move(partition)),
      piece_of_part_(partition_->parts().size(), Partition::none) {
  for (int k = 0; k < std::ssize(pieces_); ++k) {
    starts_.push_back(starts_.back() + pieces_[k].polynomials.size());
    if (const int part = partition_->part_near(pieces_[k].witness); part != Partition::none)
      piece_of_part_[part] = k;
  }
}

// A point that rounding has left in no part goes to the nearest witness.
int PiecewisePolynomials::piece_at(std::span<const double> point) const {
  if (pieces_.size() == 1) return 0;
  const Vector3 place = Brick::vector_of(point);
  const int part = partition_->part_near(place);
  if (part != Partition::none && piece_of_part_[part] != Partition::none) return piece_of_part_[part];
  const auto distance = [&](const Piece& piece) {
    return std::hypot(piece.witness[0] - place[0], piece.witness[1] - place[1], piece.witness[2] - place[2]);
  };
  return static_cast<int>(std::ranges::min_element(pieces_, {}, distance) - pieces_.begin());
}

bool PiecewisePolynomials::covers(std::span<const double> point) const {
  return partition_->is_whole() || partition_->part_near(Brick::vector_of(point)) != Partition::none;
}

Matrix PiecewisePolynomials::evaluate(const InputMap& map, ConstMatrixView weights, const Points& points,
                                      std::span<const Slot> slots) const {
  return evaluate_by_pieces(map, weights, points, slots);
}

Matrix PiecewisePolynomials::evaluate_piece(int piece, const InputMap& /*map*/, ConstMatrixView weights,
                                            const Points& points, std::span<const Slot> slots) const {
  constexpr Index chunk = 240;  // The functions' values at so many points stay in the cache.
  std::map<MultiIndex, std::vector<Index>> wanted;
  for (Index s = 0; s < std::ssize(slots); ++s) wanted[slots[s].derivative].push_back(s);

  Matrix result(std::ssize(slots), points.size());
  for (Index first = 0; first < points.size(); first += chunk) {
    const Index count = std::min(chunk, points.size() - first);
    Points some{points.dimension};
    some.push_back(std::span(points.coordinates).subspan(first * points.dimension, count * points.dimension));
    for (const auto& [derivative, rows] : wanted) {
      const Matrix values = pieces_[piece].polynomials.at(some, derivative);
      for (const Index s : rows)
        multiply(weights.block(slots[s].unknown, starts_[piece], 1, values.rows()), values,
                 result.view().block(s, first, 1, count));
    }
  }
  return result;
}

std::optional<Points> PiecewisePolynomials::rule() const {
  const int dimension = arrangement_->dimension();
  Points all{dimension};
  const RuleOrder order{3 * pieces_[0].polynomials.degree() / 2 + 3, dimension < 3 ? 1e-14 : 1e-10};
  for (const Points& part : partition_->rules(order).volumes) all.append(part);
  return all;
}

}  // namespace jetspan::detail
