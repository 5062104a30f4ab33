#pragma once

#include "solve/discrete/weak/system.h"
#include "solve/forms/weak/data_bounds.h"

namespace jetspan::detail::weak {

/// Finds the patches whose points miss a feature of the data. No solution on them would show it, and so nor
/// would an estimate.
class HiddenData {
 public:
  template <class... Arguments>
  explicit HiddenData(const Arguments&... arguments) : bounds_(arguments...) {}

  const DataBounds& bounds() const { return bounds_; }

  /// For each patch, the axes along which to halve it. Features count if together they have more than the
  /// share `negligible` of what its formula may effect.
  std::vector<unsigned> find(const Spaces& spaces, const Vector& parameters, double negligible,
                             Budget& budget);

 private:
  /// As `GivenFormulas::Finding`, in plain data that ranks can exchange.
  struct Finding {
    static Finding of(const GivenFormulas::Finding& found, bool on_boundary, bool by_margin) {
      return {found.node,    found.axes,   found.integral, found.largest,
              found.measure, found.missed, on_boundary,    by_margin};
    }

    NodeId node = no_node;
    Axes axes = 0;
    double integral = 0, largest = 0, measure = 0, missed = 0;
    bool on_boundary = false;
    bool by_margin = false;  ///< Its patch has one, in which a load may reach round a corner.
  };
  std::vector<Finding> search(const PatchSpace& space) const;

  DataBounds bounds_;
  Vector parameters_;  ///< That the findings are for.
  std::map<Brick, std::vector<Finding>>
      findings_;  ///< A higher degree sees no less, so each is searched once.
};

}  // namespace jetspan::detail::weak
