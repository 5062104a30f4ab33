#pragma once

#include "core/geometry/piece.h"
#include "core/geometry/primitive.h"

namespace jetspan::detail {

/// A whole ball, or its surface. In many dimensions it is too small a part of its bounds for lines to find.
class BallPiece final : public Piece {
 public:
  BallPiece(const Body& ball, bool is_surface) : ball_(ball), is_surface_(is_surface) {}

  int dimension() const override { return ball_.bounds.dimension() - (is_surface_ ? 1 : 0); }
  std::vector<int> resolution(std::span<const int> counts) const override;
  Points gauss_points(std::span<const int> /*resolution*/) const override { return {}; }
  void draw(const Draw& draw, Points& points) override;
  double measure(std::span<const double> scale) const override;

 private:
  const Body& ball_;
  bool is_surface_;
};

}  // namespace jetspan::detail
