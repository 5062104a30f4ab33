#pragma once

#include "cuda/evaluator.h"
#include "nn/objective.h"

namespace jetspan::detail::gpu {

/// Levenberg-Marquardt's arithmetic. The Jacobian, its Gram matrix and the factor never leave the device.
class GpuLeastSquares final : public LeastSquares {
 public:
  explicit GpuLeastSquares(Evaluator& evaluator);

  Index residual_count() const override { return evaluator_.resident().residual_count(); }
  void residuals(std::span<const double> x, std::span<double> result) override;
  double linearize(std::span<const double> x) override;
  bool factor(double damping) override;
  void solve(std::span<const double> r, std::span<double> step) override;

 private:
  void form_gram(Index columns);

  Evaluator& evaluator_;
  Runtime& runtime_;
  Buffer<double> trial_, linearized_at_, rows_, gram_, factor_, side_, step_;
  Buffer<int> failure_{runtime_};
  Index size_ = 0;     ///< Of the Gram matrix.
  bool wide_ = false;  ///< J has fewer rows than columns, so that matrix is J J'.
};

}  // namespace jetspan::detail::gpu
