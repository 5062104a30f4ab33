#include "nn/basis.h"

namespace jetspan::detail {

Matrix Basis::evaluate_by_pieces(const InputMap& map, ConstMatrixView weights, const Points& points,
                                 std::span<const Slot> slots) const {
  if (piece_count() == 1) return evaluate_piece(0, map, weights, points, slots);
  std::vector<std::vector<Index>> members(piece_count());
  for (Index i = 0; i < points.size(); ++i) members[piece_at(points[i])].push_back(i);
  Matrix result(std::ssize(slots), points.size());
  for (int k = 0; k < piece_count(); ++k) {
    if (members[k].empty()) continue;
    Points own{points.dimension};
    for (const Index i : members[k]) own.push_back(points[i]);
    const Matrix values = evaluate_piece(k, map, weights, own, slots);
    for (Index s = 0; s < values.rows(); ++s)
      for (Index i = 0; i < own.size(); ++i) result(s, members[k][i]) = values(s, i);
  }
  return result;
}

}  // namespace jetspan::detail
