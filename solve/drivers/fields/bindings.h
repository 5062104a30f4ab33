#pragma once

#include "linalg/gaussian_fit.h"
#include "solve/drivers/fields/values.h"

namespace jetspan::detail {

/// The conditions on fitted fields alone, as rows of the fit.
class Bindings {
 public:
  /// The model must outlive this.
  explicit Bindings(const Model& model);

  /// At these parameters, for their `change`. Each holds to `tolerance` of the fields' `sizes`, or of `unit`
  /// if those are zero, or as well as the polynomials can meet it.
  GaussianRows rows(std::span<const double> parameters, std::span<const double> change,
                    std::span<const double> sizes, double unit, double tolerance);
  /// The sum of squares, in the units of the last rows.
  double cost(std::span<const double> parameters) const;
  /// The one that the polynomials miss by most, and that over the size of the fields in it.
  std::pair<const Condition*, double> worst() const;

 private:
  struct Binding {
    const Condition* condition = nullptr;
    Tape tape;
    Points points;
    double deviation = 1, share = 0;
  };

  const Model& model_;
  std::vector<Binding> all_;
};

}  // namespace jetspan::detail
