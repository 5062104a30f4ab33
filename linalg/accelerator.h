#pragma once

#include <functional>
#include <memory>

#include "linalg/front_plan.h"

namespace jetspan::detail {

/// Applies Q' of a QR to one more column, as `Reflectors::apply`. `bottom` is left undefined.
using Reflection = std::function<void(double* top, double* bottom)>;

/// Takes large factorisations off the host. It declines those that are too small to pay, or too large for its
/// memory, and then changes nothing. What it returns must not outlive it.
class Accelerator {
 public:
  virtual ~Accelerator() = default;

  /// As `Multifrontal::factorise`. Null if it declines.
  virtual std::unique_ptr<FrontFactors> factorise(const std::shared_ptr<const FrontPlan>& plan,
                                                  std::span<const Matrix* const> members, bool symmetric,
                                                  int threads, const std::function<void()>& poll) = 0;

  /// As `Reflectors`, but only `triangle` is overwritten. Q goes to `kept`, unless that is null. False if it
  /// declines.
  virtual bool reflect(MatrixView triangle, const Matrix& rows, int threads, Reflection* kept) = 0;
};

}  // namespace jetspan::detail
