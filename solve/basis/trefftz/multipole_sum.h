#pragma once

#include <mutex>

#include "nn/basis.h"
#include "nn/multipoles.h"
#include "solve/forms/trefftz/operator.h"
#include "solve/mesh/trefftz/parts.h"

namespace jetspan::detail::trefftz {

/// Multipoles of (x - center) / radius.
struct Expansion {
  MultipoleFamily family;
  Vector3 center{};
  double radius = 1;
  std::vector<Multipoles> unknowns;

  /// Dimension x points: those coordinates, for some of the points.
  void offsets(const Points& points, Index first, MatrixView result) const;
};

/// A solution on the equation's own layer: on each part, a polynomial and some expansions. It is one function
/// for each unknown, so a patch has one weight for each.
class MultipoleSum final : public Basis {
 public:
  struct Piece {
    std::vector<Polynomial> polynomials;  ///< By unknown, in the frame.
    std::vector<Expansion> expansions;
  };
  /// Points are evaluated so many at a time.
  static constexpr Index chunk = 192;

  MultipoleSum(Frame frame, std::shared_ptr<const Parts> parts, std::vector<Piece> pieces)
      : frame_(frame), parts_(std::move(parts)), pieces_(std::move(pieces)) {}

  const Frame& frame() const { return frame_; }
  const std::shared_ptr<const Parts>& parts() const { return parts_; }
  const std::vector<Piece>& pieces() const { return pieces_; }

  /// Slots x points, of a part's functions.
  Matrix jets(int part, const Points& points, std::span<const Slot> slots,
              bool with_polynomials = true) const;

  int size() const override { return 1; }
  Matrix evaluate(const InputMap& map, ConstMatrixView weights, const Points& points,
                  std::span<const Slot> slots) const override;
  std::vector<Box> smooth_cells(const Box& region) const override;
  bool reaches_infinity() const override { return parts_->is_open(); }
  std::optional<int> cell_degree() const override { return frame_.dimension == 2 ? 16 : 10; }
  int piece_count() const override { return parts_->count(); }
  int piece_at(std::span<const double> point) const override { return parts_->near(point); }
  Matrix evaluate_piece(int piece, const InputMap& map, ConstMatrixView weights, const Points& points,
                        std::span<const Slot> slots) const override;

 private:
  struct Derivative {
    Multipoles sum;
    MultipoleTable::Extent extent;
  };
  Matrix polynomial_jets(int part, const Points& points, std::span<const Slot> slots) const;
  /// By expansion.
  const std::vector<Derivative>& derivatives(int part, Slot slot) const;

  Frame frame_;
  std::shared_ptr<const Parts> parts_;
  std::vector<Piece> pieces_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<int, Slot>, std::vector<Derivative>> derivatives_;
};

}  // namespace jetspan::detail::trefftz
