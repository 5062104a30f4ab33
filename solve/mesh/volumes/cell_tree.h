#pragma once

#include <array>
#include <cmath>
#include <span>
#include <vector>

namespace jetspan::detail::volumes {

/// One of the 2^level pieces of the unit box along each axis.
struct Cell {
  int level = 0;
  std::array<int, 3> index{};

  double size() const { return 1.0 / (1 << level); }
  double center(int axis) const { return (index[axis] + 0.5) * size(); }
};

/// The cells below and above a face, of which the smaller has all of it.
using Face = std::array<int, 2>;

/// The unit box, halved along all axes again and again.
class CellTree {
 public:
  static constexpr int outside = -1, most_level = 24;

  /// With all cells of one level, which is 1 or more. `periodic` has a bit for each such axis.
  CellTree(int dimension, unsigned periodic, int level);

  /// Where a cell comes from: the cell `first` itself (0), a piece of it (1), or it and its siblings (-1).
  struct Origin {
    int first = 0, change = 0;
  };
  /// Moves each cell by one level towards the one that it wants, but so that each level reaches `margin`
  /// cells beyond the next. Returns the origins of the new cells, or none if nothing has changed.
  std::vector<Origin> adapt(std::span<const int> wanted, int margin);

  int dimension() const { return dimension_; }
  int size() const { return static_cast<int>(cells_.size()); }
  const Cell& operator[](int cell) const { return cells_[cell]; }
  const std::vector<Face>& faces(int axis) const { return faces_[axis]; }

 private:
  int children() const { return 1 << dimension_; }
  Cell child(const Cell& parent, int corner) const;
  std::vector<double> allowed_sizes(std::span<const int> wanted, int margin) const;
  void find_faces();
  /// Returns the node of the cells from `next` on that fill one of this level.
  int build(int level, int& next);
  void add_faces(int axis, int below, int above);

  int dimension_;
  unsigned periodic_;
  std::vector<Cell> cells_;  ///< Depth first.
  /// The children of each inner node, one after another. A node is the place of its first child there, or
  /// -2 less the number of its cell.
  std::vector<int> nodes_;
  std::array<std::vector<Face>, 3> faces_;
};

}  // namespace jetspan::detail::volumes
