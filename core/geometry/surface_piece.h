#pragma once

#include "core/geometry/piece.h"
#include "core/geometry/primitive.h"

namespace jetspan::detail {

/// The part of a body's curved or slanted surface, or of a shell's face, that bounds a region within one
/// cell. Its points are where lines along the axes cross it.
class SurfacePiece final : public Piece {
 public:
  /// 1 if the region lies behind a point with this normal, -1 if it lies in front, and 0 if both or neither.
  using Facing = std::function<int(std::span<const double> point, std::span<const double> normal)>;

  /// Where the line through a point along an axis crosses the surface, with unit normals to either side.
  using Crossings = std::function<Points(std::vector<double> point, int axis)>;

  /// `inside` is the region's part of `box`.
  SurfacePiece(Crossings surface, Box box, std::unique_ptr<Piece> inside, Facing facing);

  /// Whether a search finds any point.
  bool exists();

  int dimension() const override { return box_.dimension() - 1; }
  std::vector<int> resolution(std::span<const int> counts) const override;
  bool has_gauss_points() const override { return false; }
  Points gauss_points(std::span<const int> /*resolution*/) const override { return {}; }
  void draw(const Draw& draw, Points& points) override;
  double measure(std::span<const double> scale) const override;

 private:
  /// The crossings of the line that a draw selects, or of one through a given point. Each has the weight 1.
  Points crossings(const Draw& draw) const;
  Points crossings(std::vector<double> point, int axis) const;
  /// How densely evenly drawn lines hit the surface where it has this normal: the sum of |normal| x width.
  double hit_density(std::span<const double> normal) const;

  Crossings surface_;
  Box box_;
  std::unique_ptr<Piece> inside_;
  Facing facing_;
  Index tries_ = 0, hits_ = 0;
  Random random_{2};
};

SurfacePiece::Crossings crossings_of(const Body& body, int surface);
SurfacePiece::Crossings crossings_of(const Shell& shell, int face);

}  // namespace jetspan::detail
