#pragma once

// Derivatives of a dense network with respect to its inputs, for programs that want nothing else.

#include <cstddef>
#include <span>
#include <vector>

#include "jetspan/export.h"
#include "jetspan/options.h"

namespace jetspan {

/// The input of each differentiation, in any order: {} is the value, and {0, 0, 1} is d^3 / dx0^2 dx1.
using DerivativeAxes = std::vector<int>;

/// A dense network with a linear last layer. It holds no weights, and may be used on several threads at once.
/// Every method throws InputError for arguments that do not fit.
///
/// `parameters` holds, layer by layer, the weights (inputs x outputs, row by row) and then the biases.
/// `points` holds one point after another.
class JETSPAN_API JetNetwork {
 public:
  /// `sizes` counts the inputs (at most 100), the units of each hidden layer (at least one), and the outputs.
  JetNetwork(std::vector<int> sizes, Activation activation);

  std::size_t parameter_count() const;

  /// Derivatives up to order 4, laid out as [point][derivative][output].
  std::vector<double> evaluate(std::span<const double> parameters, std::span<const double> points,
                               const std::vector<DerivativeAxes>& derivatives) const;

  /// The gradient, with respect to the parameters, of the inner product of `seeds` and the result of
  /// `evaluate`.
  std::vector<double> gradient(std::span<const double> parameters, std::span<const double> points,
                               const std::vector<DerivativeAxes>& derivatives,
                               std::span<const double> seeds) const;

 private:
  std::vector<int> sizes_;
  Activation activation_;
};

}  // namespace jetspan
