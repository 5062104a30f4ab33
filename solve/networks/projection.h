#pragma once

#include <vector>

#include "device/device.h"

namespace jetspan::detail::networks {

/// A workspace's residuals, with the output weights and the model's parameters projected out. Its blocks must
/// have a `row_norm` of 0, so that the projection minimises the loss itself.
class Projected final : public LeastSquares {
 public:
  /// Both must outlive this.
  Projected(const Layout& layout, Workspace& workspace)
      : layout_(layout), workspace_(workspace), plain_(workspace.least_squares()) {}

  Index residual_count() const override { return plain_.residual_count(); }
  void residuals(std::span<const double> x, std::span<double> result) override {
    plain_.residuals(x, result);
  }
  double linearize(std::span<const double> x) override { return trace_ = plain_.linearize(x); }
  bool factor(double damping) override {
    damping_ = damping;
    return plain_.factor(damping);
  }
  bool sharpen() override { return plain_.sharpen(); }
  void solve(std::span<const double> r, std::span<double> step) override { plain_.solve(r, step); }

  /// One Gauss-Newton step, with the relative damping of the last factorisation.
  bool project(std::span<double> x) override;

 private:
  const Layout& layout_;
  Workspace& workspace_;
  LeastSquares& plain_;
  double trace_ = 1, damping_ = 0;
};

}  // namespace jetspan::detail::networks
