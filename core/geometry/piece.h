#pragma once

#include <functional>
#include <memory>
#include <span>

#include "core/geometry/intervals.h"
#include "core/random.h"

namespace jetspan::detail {

/// What it takes to place a point on a piece.
struct Draw {
  std::span<const double> unit;  ///< A number in (0, 1) for each of the piece's dimensions.
  double choice = 0;             ///< One more, for choosing among directions.
  bool crowded = false;          ///< Chebyshev's density, which rises towards the edges, and not an even one.

  /// Where in the interval `unit[index]` falls. Multiplies `weight` by the length that it stands for.
  double place(int index, const Interval& interval, double& weight) const;
};

/// An even sequence in [0, 1), for `Draw::choice`.
double golden_fraction(Index i);

/// A part of a domain, of a slice or of a boundary that gets points of its own. Its points all have weights,
/// and those of a boundary have normals. It belongs to one thread.
class Piece {
 public:
  virtual ~Piece() = default;

  virtual int dimension() const = 0;
  /// How many points each of its own directions needs, where the coordinate axes need `counts`.
  virtual std::vector<int> resolution(std::span<const int> counts) const = 0;
  /// Whether `gauss_points` exist.
  virtual bool has_gauss_points() const { return dimension() <= 2; }
  virtual Points gauss_points(std::span<const int> resolution) const = 0;
  /// Appends the points that the draw hits, which may be none.
  virtual void draw(const Draw& draw, Points& points) = 0;
  /// The measure, to a few per cent, with each coordinate divided by its `scale`.
  virtual double measure(std::span<const double> scale) const = 0;
};

using Pieces = std::vector<std::unique_ptr<Piece>>;

/// A whole box or slice.
class BoxPiece : public Piece {
 public:
  /// `normal` is empty away from a boundary.
  explicit BoxPiece(Box box, std::vector<double> normal = {})
      : box_(std::move(box)), axes_(free_axes(box_)), normal_(std::move(normal)) {}

  int dimension() const override { return static_cast<int>(axes_.size()); }
  std::vector<int> resolution(std::span<const int> counts) const override;
  /// The tensor grid, in any dimension.
  Points gauss_points(std::span<const int> resolution) const override;
  void draw(const Draw& draw, Points& points) override;
  double measure(std::span<const double> scale) const override;

 protected:
  void append(std::span<const double> point, double weight, Points& points) const;

  Box box_;
  std::vector<int> axes_;
  std::vector<double> normal_;
};

/// The part of a box that is known by its chords.
class CutPiece final : public BoxPiece {
 public:
  struct Outlines {
    /// Of the line through a point along an axis. They may reach beyond the box.
    std::function<Intervals(std::span<const double>, int)> chords;
    std::function<bool(std::span<const double>)> contains;  ///< Optional: quicker than `chords`.
    std::vector<double> witness;                            ///< Optional: a point inside.
    double share = 0;                                       ///< Optional: of the box's measure.
  };
  CutPiece(Box box, Outlines outlines, std::vector<double> normal = {})
      : BoxPiece(std::move(box), std::move(normal)), outlines_(std::move(outlines)) {}

  /// In two dimensions: about half the usual count on each chord of the Gauss lines of both directions.
  Points gauss_points(std::span<const int> resolution) const override;
  void draw(const Draw& draw, Points& points) override;
  double measure(std::span<const double> scale) const override;

 private:
  /// Ways to find points, from the most even to the surest. Each gives way to the next if it seldom hits.
  enum class Search { point, line, walk };

  Intervals chords(std::span<const double> point, int axis) const;
  void draw_point(const Draw& draw, Points& points) const;
  void draw_line(const Draw& draw, Points& points) const;
  void walk(bool crowded, Points& points);

  Outlines outlines_;
  Search search_ = Search::point;
  Index tries_ = 0, hits_ = 0;
  Random random_{1};
};

/// Scales the weights so that they add up to `total`.
void normalize_weights(Points& points, double total);

}  // namespace jetspan::detail
