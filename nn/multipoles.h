#pragma once

// Functions rho(r) Y(direction) round the origin, where Y is a harmonic of degree n, and (laplace - lambda)
// lowers rho's *level* by one, or gives zero at level 0. Each derivative of one is a sum of a few others, so
// a differential operator acts on the coefficients alone.
//
//              lambda = 0                          otherwise, at level 0 and with kappa^2 = lambda
//   regular    r^(n + 2l), over a constant         r^n 0F1(; n + d/2; lambda r^2 / 4)
//   singular   r^(2l + 2 - d - n) (a log r + b)    rho_0 = K_0(kappa r), or exp(-kappa r) / r in space
//
// A singular rho_(n+1) is -(rho_n' - n rho_n / r) / max(2n + d - 2, 1). It decays, or for a negative lambda
// radiates as exp(i k r).

#include <complex>

#include "core/polynomial.h"
#include "linalg/matrix.h"

namespace jetspan::detail {

struct Multipole {
  int harmonic = 0;
  int level = 0;
  bool is_imaginary = false;  ///< Which part of a complex rho.
  auto operator<=>(const Multipole&) const = default;
};
using Multipoles = SparseSum<Multipole>;

struct MultipoleFamily {
  int dimension = 2;
  std::complex<double> lambda;
  bool is_regular = false;

  /// The power of r that a function has near the origin.
  int exponent(const Multipole& function) const;
  Multipoles derivative(Multipoles sum, const Powers& orders) const;
  /// The same functions of r / unit, up to factors unit^exponent.
  MultipoleFamily in_units_of(double unit) const { return {dimension, lambda * unit * unit, is_regular}; }
};

/// The values of a family's functions at some points. Only level 0 has values unless lambda is zero.
class MultipoleTable {
 public:
  /// Makes room for the functions of a sum.
  struct Extent {
    int degree = 0, level = 0;
    bool has_imaginary = false;
    void include(int dimension, const Multipoles& sum);
    void include(const Extent& other) {
      *this = {std::max(degree, other.degree), std::max(level, other.level),
               has_imaginary || other.has_imaginary};
    }
  };

  /// `offsets` is dimension x points.
  void fill(const MultipoleFamily& family, const Extent& extent, ConstMatrixView offsets);
  const double* operator[](const Multipole& function) const {
    return values_.row(function.harmonic * kinds_ + function.level + (function.is_imaginary ? 1 : 0));
  }

 private:
  std::vector<double> memory_;
  MatrixView values_;
  Index kinds_ = 1;  ///< Of radial functions, for each harmonic.
};

}  // namespace jetspan::detail
