#pragma once

// The few coarse operations of the methods. Every argument is plain data. A device that fails throws
// ResourceError. The same calls give the same bits.

#include <memory>
#include <span>
#include <vector>

#include "device/block.h"
#include "device/layout.h"
#include "device/patch_solver.h"
#include "nn/objective.h"

namespace jetspan::detail {

class Accelerator;

/// One network's work on one device. Opening one is cheap: memory is taken by the first call that needs it.
class Workspace {
 public:
  virtual ~Workspace() = default;

  /// Replaces the points. The objective's vectors stay as they are.
  virtual void set_blocks(std::vector<PointBlock> blocks) = 0;

  /// The loss that `Layout` describes, as a function of all of x.
  virtual Objective& objective() = 0;

  /// The blocks' residuals, without learned weights. Steps are zero outside
  /// [`first_trained()`, `balance_offset()`).
  virtual LeastSquares& least_squares() = 0;

  /// Assembles A, the Jacobian of the residuals r at x with respect to the output weights and the model's
  /// parameters (n columns, in the order of x). Scales each row of [A | -r] as its block's `row_norm` says,
  /// and notes the factors in `row_scales`, one a residual; a zero row keeps the factor 1. Appends the rows
  /// [ridge |A|_F I | 0], and returns the (n + 1) x (n + 1) upper triangle of the QR factorisation.
  /// Rows pass through in blocks, so memory need not grow with their number.
  virtual Matrix factor_output_layer(std::span<const double> x, double ridge,
                                     std::span<double> row_scales) = 0;
};

class Device {
 public:
  virtual ~Device() = default;

  // The device must outlive what it opens.
  virtual std::unique_ptr<Workspace> open(const Layout& layout) = 0;
  virtual std::unique_ptr<PatchSolver> open_patch_solver() = 0;
  /// Null if the device is the host.
  virtual Accelerator* accelerator() { return nullptr; }
};

}  // namespace jetspan::detail
