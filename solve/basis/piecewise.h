#pragma once

#include "core/cut/partition.h"
#include "nn/basis.h"
#include "solve/basis/polynomials.h"

namespace jetspan::detail {

/// The basis of a weak patch: polynomials on each of its parts, one part after another, that are zero on the
/// other parts. They take the problem's own coordinates, and ignore the patch's map.
class PiecewisePolynomials final : public Basis {
 public:
  struct Piece {
    Polynomials polynomials;
    Vector3 witness{};  ///< A point of the part that they hold on.
  };

  /// The arrangement is kept for the partition's sake.
  PiecewisePolynomials(std::vector<Piece> pieces, std::shared_ptr<const Partition> partition,
                       std::shared_ptr<const Arrangement> arrangement);

  const std::vector<Piece>& pieces() const { return pieces_; }

  int size() const override { return static_cast<int>(starts_.back()); }
  Matrix evaluate(const InputMap& map, ConstMatrixView weights, const Points& points,
                  std::span<const Slot> slots) const override;
  bool covers(std::span<const double> point) const override;
  std::optional<Points> rule() const override;
  int piece_count() const override { return static_cast<int>(pieces_.size()); }
  int piece_at(std::span<const double> point) const override;
  Matrix evaluate_piece(int piece, const InputMap& map, ConstMatrixView weights, const Points& points,
                        std::span<const Slot> slots) const override;

 private:
  std::vector<Piece> pieces_;
  std::vector<Index> starts_{0};  ///< Of each piece's functions, and their end.
  std::shared_ptr<const Arrangement> arrangement_;
  std::shared_ptr<const Partition> partition_;
  std::vector<int> piece_of_part_;
};

}  // namespace jetspan::detail
