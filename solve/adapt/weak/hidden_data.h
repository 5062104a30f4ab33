#pragma once

#include "solve/discrete/weak/system.h"
#include "solve/forms/weak/data_bounds.h"

namespace jetspan::detail::weak {

/// Finds the patches whose points miss a feature of the data. No solution on them would show it, and so nor
/// would an estimate.
class HiddenData {
 public:
  explicit HiddenData(const DataBounds& bounds) : bounds_(bounds) {}

  /// For each patch, the axes along which to halve it. Features count if together they have more than the share
  /// `negligible` of what its formula may effect.
  std::vector<unsigned> find(std::span<const std::shared_ptr<const PatchSpace>> spaces,
                             const Vector& parameters, double negligible, Budget& budget);

 private:
  struct Finding : GivenFormulas::Finding {
    bool on_boundary = false;
  };
  std::vector<Finding> search(const PatchSpace& space) const;

  const DataBounds& bounds_;
  Vector parameters_;  ///< That the findings are for.
  std::map<Brick, std::vector<Finding>>
      findings_;  ///< A higher degree sees no less, so each is searched once.
};

}  // namespace jetspan::detail::weak
