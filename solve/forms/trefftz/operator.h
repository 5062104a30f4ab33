#pragma once

#include <complex>
#include <string>

#include "core/geometry/brick.h"
#include "core/polynomial.h"

namespace jetspan::detail::trefftz {

/// Thrown wherever the equation's own layer finds that a problem is not for it.
struct Declined {
  std::string reason;
};

/// The coordinates (x - origin) / unit, in which the domain is about the unit ball.
struct Frame {
  int dimension = 2;
  Vector3 origin{};
  double unit = 1;

  Vector3 local(const Vector3& x) const {
    return {(x[0] - origin[0]) / unit, (x[1] - origin[1]) / unit, (x[2] - origin[2]) / unit};
  }
};

inline Powers powers_of(MultiIndex derivative) { return {derivative[0], derivative[1], derivative[2]}; }

/// A linear system L u + f = 0 in a frame, with constant coefficients, such that det L is
/// a polynomial of the Laplacian. Since L adj(L) = det L, the adjugate turns any function that a factor of
/// det L annihilates into solutions of L u = 0.
class Operator {
 public:
  /// det L has the factor (laplace - lambda)^multiplicity. Of a conjugate pair, the one with a negative
  /// imaginary part stands for both.
  struct Root {
    std::complex<double> lambda;
    int multiplicity = 1;
  };

  /// Throws Declined.
  Operator(Graph& graph, std::span<const NodeId> equations, const Frame& frame);

  int size() const { return static_cast<int>(scales_.size()); }
  /// Of det L. The boundary needs half as many conditions.
  int order() const { return 2 * (static_cast<int>(determinant_.size()) - 1); }
  const std::vector<Root>& roots() const { return roots_; }
  /// The largest |lambda|^(1/2).
  double wavenumber() const;
  bool oscillates() const;

  /// Of equations divided by their largest coefficient, and unknowns divided by their `scale`.
  const Polynomial& entry(int equation, int unknown) const { return entries_[equation * size() + unknown]; }
  const Polynomial& adjugate(int unknown, int equation) const {
    return adjugate_[unknown * size() + equation];
  }
  /// What an equation was multiplied by.
  double factor(int equation) const { return factors_[equation]; }
  /// The coefficient of (laplace - lambda)^-multiplicity in 1 / det L. Throws Declined if the lower powers
  /// matter too.
  std::complex<double> residue(const Root& root) const;
  /// 1, or for a multiplier the value that balances a gradient of 1.
  double scale(int unknown) const { return scales_[unknown]; }
  /// How many derivatives an unknown is of what has a finite energy: 0 for a temperature, 1 for a pressure,
  /// and -1 for a plate's deflection.
  int shift(int unknown) const { return shifts_[unknown]; }

  /// Of the equations as they were given: each f that is no polynomial, and otherwise a zero. Empty if all
  /// are.
  const std::vector<NodeId>& other_sources() const { return other_sources_; }
  /// With a number in the place of the Laplacian.
  double determinant_at(double laplacian) const;
  /// A solution of L u + f = 0 without those, by unknown.
  const std::vector<Polynomial>& particular() const { return particular_; }
  /// Whether polynomials solve L u + f = 0.
  bool is_solved_by(std::span<const Polynomial> unknowns) const;

 private:
  void equilibrate();
  Polynomial minor(unsigned rows, unsigned columns) const;
  void find_roots();
  Polynomial divide_by_determinant(const Polynomial& polynomial) const;

  int dimension_;
  std::vector<Polynomial> entries_, adjugate_, sources_, particular_;
  std::vector<NodeId> other_sources_;
  std::vector<double> scales_, factors_;
  std::vector<int> shifts_;
  std::vector<double> determinant_;  ///< By powers of the Laplacian.
  std::vector<Root> roots_;
};

}  // namespace jetspan::detail::trefftz
