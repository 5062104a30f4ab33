#pragma once

#include "solve/discrete/weak/system.h"

namespace jetspan::detail::weak {

/// Measures how well one patch would hold what several patches of a system do.
class JointFit {
 public:
  /// An unknown whose scale is 0 does not count. The system must outlive this.
  JointFit(const System& system, std::vector<Vector> states, Vector scales);

  /// States x degrees up to `highest`: the norm of what the projection onto polynomials on `whole` misses,
  /// relative to the scales and to the domain's volume.
  Matrix misses(std::span<const int> patches, const Brick& whole, int highest);

 private:
  struct Sampled {
    Points rule;
    Matrix values;  ///< A row for each state and unknown, over its scale.
    int zone = 0, degree = 0;
  };
  const std::vector<Sampled>& parts_of(int patch);

  const System& system_;
  std::vector<Vector> states_;
  Vector scales_;
  std::vector<std::vector<Sampled>> sampled_;  ///< By patch, once it is needed.
};

}  // namespace jetspan::detail::weak
