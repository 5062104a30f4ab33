#pragma once

#include "autodiff/tape.h"
#include "core/cut/extent_rule.h"
#include "solve/solution/field.h"

namespace jetspan::detail {

/// What reading a field just inside a surface, and not on it, does to a value that varies over a tenth of the
/// domain.
constexpr double inset_error = 2e-11;

/// Integrals and extremes of an expression of a field, over an extent. Every method may be called from
/// several threads at once.
class Reducer {
 public:
  struct Reading {
    double value = NAN;
    double error = 0;           ///< Of the rules or the search.
    double size = 0;            ///< The integral, or the largest, of the absolute value.
    std::vector<double> place;  ///< Of an extreme,
    double width = 0;           ///< and the least width of its patch's smooth cell there, over the domain's.
    bool is_on_source = false;  ///< It reads a field at its own point source, where that is infinite.
    bool is_in_corner =
        false;  ///< It reads a derivative in a re-entrant corner, where that is nearly always infinite.
  };

  /// The expression reads no parameter. The model and the field must outlive this.
  Reducer(const Model& model, const Field& field, Graph graph, const Extent& extent, NodeId expression,
          double accuracy);

  /// `at` gives the coordinates that the result is a function of. Without any point in the extent, the value
  /// is NaN.
  Reading integral(std::span<const double> at, int threads) const;
  /// The largest of `sign` times the expression, times `sign`.
  Reading extreme(double sign, std::span<const double> at, int threads) const;

 private:
  struct Cell {
    const Patch* patch = nullptr;
    Box box;
    Box region;  ///< The patch's smooth cell that it was cut from.
    Reading reading;
    double least = INFINITY;
    Index points = 0;
  };

  std::vector<Cell> cells(std::span<const double> at) const;
  /// The expression and the extent's test, a row each.
  Matrix values(const Cell& cell, const Points& points) const;
  /// Whether those are the values just inside a surface, and not on it.
  bool is_inset() const;
  /// Whether `sign` times the expression falls from a point of a surface into the domain.
  bool falls_inwards(const Cell& cell, Points point, double sign, double value) const;
  void integrate(Cell& cell) const;
  void scan(Cell& cell, double sign, int count) const;
  void zoom(Cell& cell, double sign, double size) const;
  void search(Cell& cell, double sign, double size) const;

  const Model& model_;
  const Field& field_;
  Extent extent_;
  double accuracy_;
  ExtentRule rules_;
  Tape tape_;
  std::vector<Cell> smooth_;
};

/// The least of its widths in space, over the domain's.
double relative_width(const Model& model, const Box& box);

}  // namespace jetspan::detail
