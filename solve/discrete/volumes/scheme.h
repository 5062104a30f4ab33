#pragma once

// Finite volumes of second order: a limited slope in each cell, and an upwind flux through each face.

#include "solve/forms/volumes/law_tapes.h"
#include "solve/mesh/volumes/cell_tree.h"

namespace jetspan::detail::volumes {

/// The equations on one mesh. States and the like are unknowns x cells, and slopes are in the unit box.
class Scheme {
 public:
  /// The first two must outlive this, and the tree must not change meanwhile. Cells of level `depth` are
  /// meant to hold the jumps.
  Scheme(const LawTapes& law, const CellTree& tree, const Model& instant, int depth);

  const Points& centers() const { return centers_; }

  struct Slopes {
    std::array<Matrix, 3> along;  ///< By axis.
    Matrix bends;                 ///< The largest second difference along any.
  };
  Slopes slopes(const Matrix& states, bool with_bends) const;

  struct Rates {
    Matrix of_stored;
    /// The cells that a wave crosses in unit time, or the source's own rate. NaN if the states are not fit.
    double pace = 0;
  };
  /// Raises the bends, if there are any, to the jumps that conditions make at the boundary.
  Rates rates(const Matrix& states, Slopes& slopes, std::span<const double> scales,
              std::span<const double> parameters) const;

 private:
  /// The faces across one axis. For the cells below and above them:
  struct Faces {
    Points centers;
    std::array<std::vector<int>, 2> cells;       ///< the one inside stands for the outside,
    std::array<std::vector<double>, 2> reaches;  ///< from their centres to the face,
    std::array<std::vector<double>, 2> shares;   ///< and of their side; zero for the outside.
    std::vector<double> closeness;               ///< One over the distance of the centres, or zero.
    /// The faces that have only a part of one cell's side, each with the end that that cell is at.
    std::vector<std::array<int, 2>> hanging;
    /// By the end of the axis, the faces on the boundary, with their centres and normals.
    std::array<std::vector<int>, 2> outer;
    std::array<Points, 2> sides;
    /// The faces opposite those, if the cell between is too large to hold a jump, with the end that it is at.
    std::vector<std::array<int, 2>> rims;
  };

  Faces faces_across(int axis, int depth) const;
  void limit(int axis, const double* states, double* slopes, double* bends) const;
  Matrix face_states(int axis, const Matrix& states, const Slopes& slopes) const;
  bool set_outer_states(int axis, Matrix& pairs, Matrix& bends, std::span<const double> scales,
                        std::span<const double> parameters) const;

  const LawTapes& law_;
  const CellTree& tree_;
  Box bounds_;
  double steepness_;
  Points centers_;
  std::vector<double> sizes_;
  std::vector<Faces> faces_;
};

}  // namespace jetspan::detail::volumes
