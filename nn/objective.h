#pragma once

// What the optimisers ask of a function. Their logic is written once, against these interfaces; a device
// supplies the arithmetic.

#include <span>

#include "linalg/matrix.h"

namespace jetspan::detail {

/// A handle to a vector that an `Objective` keeps, wherever it computes.
using VectorId = int;

struct AdamState {
  VectorId x = 0, gradient = 0, mean = 0, square = 0;
  double learning_rate = 1e-3;
  int steps = 0;  ///< Taken so far.
};

/// A positive definite matrix P that is the identity but for one layer's weights and biases. Those are
/// `matrix.rows()` x `width` from `offset` on, and are multiplied by `matrix` from the left.
struct Preconditioner {
  Index offset = 0, width = 0;
  Matrix matrix;  ///< Empty for P = I.

  /// to = P from. They are different arrays.
  void apply(std::span<const double> from, std::span<double> to) const;
};

/// A differentiable function of `size()` variables, with vectors of that size.
class Objective {
 public:
  virtual ~Objective() = default;

  virtual Index size() const = 0;

  /// Starts as zero, and lives as long as the objective.
  virtual VectorId new_vector() = 0;
  virtual void write(std::span<const double> values, VectorId to) = 0;
  virtual void read(VectorId from, std::span<double> values) = 0;
  /// results[i] = a . others[i]
  virtual void dots(VectorId a, std::span<const VectorId> others, std::span<double> results) = 0;
  /// result = sum_i weights[i] terms[i]. `result` may be the first term, and no other.
  virtual void combine(std::span<const double> weights, std::span<const VectorId> terms, VectorId result) = 0;

  /// to = P from, for different vectors. Unless a device overrides this, they pass through the host.
  virtual void precondition(const Preconditioner& preconditioner, VectorId from, VectorId to);

  /// The value at x. It may be non-finite.
  virtual double evaluate(VectorId x, VectorId gradient) = 0;

  /// Takes up to `losses.size()` steps by `AdamRule`, and returns how many. Each evaluates x, notes the loss,
  /// and moves x. The run ends before a move whose loss is non-finite or at most `stop_loss`; that loss is
  /// noted too, and is not counted as a step.
  virtual int run_adam(AdamState& state, double stop_loss, std::span<double> losses) = 0;
};

/// A sum of squares |r(x)|^2, with Jacobian J. Vectors cross to the host: they are small beside the matrix.
class LeastSquares {
 public:
  virtual ~LeastSquares() = default;

  virtual Index residual_count() const = 0;
  virtual void residuals(std::span<const double> x, std::span<double> result) = 0;

  /// Forms J'J at x, or J J' if that is smaller. Returns the trace, which is the unit of
  /// the damping. A problem that damps each column by its own square returns 1.
  virtual double linearize(std::span<const double> x) = 0;
  /// Factorises that matrix plus `damping` times the identity. False if rounding left it indefinite.
  /// May be called again with another damping.
  virtual bool factor(double damping) = 0;
  /// step = -(J'J + damping I)^-1 J' r, for any r, with J at the point of `linearize`.
  virtual void solve(std::span<const double> r, std::span<double> step) = 0;

  /// From the next `linearize` on, factorises J itself by QR. That takes twice the work, and admits a damping
  /// that would be lost in the rounding of J'J. False if it cannot.
  virtual bool sharpen() { return false; }

  /// Variable projection (Golub and Pereyra): sets the variables in which r is linear, or nearly so, to their
  /// best values for the others. False if there are none, and x is as it was.
  virtual bool project(std::span<double> /*x*/) { return false; }
  /// The others, of a step or of x.
  virtual std::span<const double> hidden(std::span<const double> x) const { return x; }
};

}  // namespace jetspan::detail
