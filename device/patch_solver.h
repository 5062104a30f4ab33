#pragma once

// The coarse operation of the method `auto`: least squares on patches that share some unknowns.

#include <functional>

#include "core/monitor.h"
#include "device/patch_rows.h"
#include "linalg/elimination.h"

namespace jetspan::detail {

struct PatchSystem {
  std::vector<PatchRows> patches;
  std::vector<Index> group_sizes;  ///< Of the shared unknowns.
  double shared_ridge = 0;         ///< Each patch adds it as a row for each of its shared columns.
};

/// A factorised `PatchSystem`. It may outlive later factorisations, but not its solver.
class PatchFactors {
 public:
  virtual ~PatchFactors() = default;

  /// `sides[i]` has an entry for each row of patch i.
  virtual SharedSolution solve(std::vector<std::vector<double>> sides) const = 0;

  virtual double flops() const = 0;  ///< That the factorisation took.
  virtual Index bytes() const = 0;
};

class PatchSolver {
 public:
  virtual ~PatchSolver() = default;

  /// Books its time in the monitor's profile. `poll` is called now and then, perhaps from several threads,
  /// and may throw to end the work.
  virtual std::unique_ptr<PatchFactors> factorise(PatchSystem system, Monitor& monitor,
                                                  const std::function<void()>& poll) = 0;

  /// Host memory that holds earlier factors in case they are needed again, and the way to give it up.
  virtual Index kept_bytes() const { return 0; }
  virtual void forget() {}
};

}  // namespace jetspan::detail
