#pragma once

// A layer for many coordinates. Its variables y are the inputs x, which are mapped to [-1, 1], and a few
// trained features z(x). Each function is a product of Legendre polynomials P in a few of them:
//
//     z = sum_i g_i(x_i)   or   z = prod_i g_i(x_i),        phi = prod_v P_{n_v}(y_v).
//
// Polynomials in a sum with linear g make any ridge function, a wave among them. With quadratic g they make
// any radial function, such as a Gaussian. A product is a separable function.

#include <compare>
#include <vector>

#include "nn/basis.h"

namespace jetspan::detail {

/// The sum of series[n] P_n(x).
double legendre_sum(std::span<const double> series, double x);

struct Feature {
  enum class Kind { sum, product };
  Kind kind = Kind::sum;
  std::vector<std::vector<double>> series;  ///< For each axis, the Legendre series of g_i.

  /// At mapped inputs.
  double operator()(std::span<const double> x) const;
  /// The coefficients from this degree on are trained. The constants of a sum only shift it.
  int first_trained() const { return kind == Kind::sum ? 1 : 0; }
};

/// A polynomial of degree 1 or more in one variable: an axis, or the dimension plus a feature's place.
struct Factor {
  int variable = 0, degree = 0;
  auto operator<=>(const Factor&) const = default;
};
/// Ascending by variable. Without factors it is the constant 1.
using Term = std::vector<Factor>;

struct LearnedUnits {
  static constexpr int max_features = 24, max_degree = 64, max_factors = 8;

  int dimension = 0;
  std::vector<Feature> features;
  std::vector<Term> terms;

  /// The trained coefficients, by feature, axis and degree.
  std::vector<double> hidden() const;
  void set_hidden(std::span<const double> values);
};

class LearnedLayer final : public Basis {
 public:
  explicit LearnedLayer(LearnedUnits units) : units_(std::move(units)) {}
  /// From `numbers()`. Throws InputError, without a place, if they describe no layer.
  LearnedLayer(int dimension, std::span<const double> numbers);

  /// The count of features, and each one's kind and series; then the count of terms, and each one's factors.
  /// Every list follows its length.
  std::vector<double> numbers() const;
  const LearnedUnits& units() const { return units_; }

  int size() const override { return static_cast<int>(units_.terms.size()); }
  Matrix evaluate(const InputMap& map, ConstMatrixView weights, const Points& points,
                  std::span<const Slot> slots) const override;

 private:
  LearnedUnits units_;
};

/// Slots x points. `weights` is unknowns x terms.
Matrix evaluate_units(const LearnedUnits& units, const InputMap& map, ConstMatrixView weights,
                      const Points& points, std::span<const Slot> slots, int threads = 1);

}  // namespace jetspan::detail
