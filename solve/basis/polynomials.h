#pragma once

#include <map>

#include "core/geometry/brick.h"
#include "core/multi_index.h"
#include "linalg/matrix.h"

namespace jetspan::detail {

/// Polynomials up to a total degree, in the order of their degrees, and orthonormal in the mean over a set.
/// The first is the constant 1. They are functions of up to three coordinates  z = frame (x - origin).
///
/// On a brick they are products of Legendre polynomials. On any other set those would be nearly dependent, so
/// each degree comes from the two before it, as in Lanczos' method: its functions are combinations of those,
/// and of coordinates times the last degree's. On an extruded set they are products of the section's with
/// those of the line, which makes those combinations short.
class Polynomials {
 public:
  /// What defines them. A solution file stores this.
  struct Record {
    int degree = 0;
    std::vector<double> origin;
    std::vector<double> frame;  ///< A row for each z.
    /// For each degree from 1, a matrix, row by row. Its columns weigh the functions of the two degrees
    /// before, and then each z times each of the last degree's. Empty for Legendre's.
    std::vector<double> steps;
  };

  /// How many there are of so many coordinates.
  static Index count(int coordinates, int degree);
  /// On a brick, which may be flat, in a space of `dimension`.
  static Polynomials on_brick(const Brick& brick, int dimension, int degree);
  /// On the points of a rule, which lie in a brick. `values` gets `at(rule)`.
  static Polynomials on_rule(const Points& rule, const Brick& brick, int degree, Matrix& values);
  /// Throws InputError if the numbers do not fit together.
  explicit Polynomials(Record record);

  const Record& record() const { return record_; }
  int degree() const { return record_.degree; }
  Index size() const { return size(degree()); }
  /// Of those up to a degree, which may be negative.
  Index size(int degree) const { return count(coordinates(), degree); }

  /// Functions x points.
  Matrix at(const Points& points, MultiIndex derivative = {}) const;
  /// For Legendre's: the matrix that takes coefficients to those of the derivative along an axis, with `rows`
  /// rows.
  Matrix derivative_on_brick(int axis, Index rows) const;

 private:
  static Polynomials by_lanczos(const Points& rule, const Brick& brick, int degree, Matrix& values);
  static Polynomials product(const Polynomials& across, const Polynomials& along, int axis);
  /// The values of one degree's functions, from a step that is mostly zeros.
  void take_sparse_step(int degree, const double* step, const Matrix& z, Matrix& values) const;
  int dimension() const { return static_cast<int>(record_.origin.size()); }
  int coordinates() const { return static_cast<int>(record_.frame.size()) / dimension(); }
  double frame(int z, int axis) const { return record_.frame[z * dimension() + axis]; }
  Matrix local(const Points& points) const;
  Matrix legendre(const Matrix& z, MultiIndex derivative) const;
  const Matrix& recur(const Matrix& z, MultiIndex derivative, std::map<MultiIndex, Matrix>& known) const;
  /// How many functions a degree's step combines.
  Index step_width(int degree) const;
  /// Those functions at a chunk of the points, in the first rows of `buffer`.
  MatrixView step_inputs(int degree, const Matrix& z, const Matrix& values, Index start,
                         MatrixView buffer) const;
  Matrix step_products(int degree, const Matrix& z, const Matrix& values, MatrixView buffer) const;

  Record record_;
};

}  // namespace jetspan::detail
