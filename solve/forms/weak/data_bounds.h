#pragma once

#include "core/cut/materials.h"
#include "solve/forms/given_formulas.h"

namespace jetspan::detail::weak {

/// The given formulas of each material.
/// Every method may be called from several threads at once.
class DataBounds {
 public:
  /// Of the equations and the conditions. The first two must outlive this.
  DataBounds(const Model& model, const Materials& materials, GivenFormulas::Parts parts);
  /// Of other formulas in the volume.
  DataBounds(const Materials& materials, std::vector<NodeId> roots)
      : materials_(materials), in_volume_(std::move(roots)) {}

  bool moves() const { return parts_ == GivenFormulas::Parts::moving; }
  const GivenFormulas& in_volume(int zone) const;
  const GivenFormulas& on_boundary(int zone, const std::vector<int>& conditions) const;

 private:
  const GivenFormulas& of(std::vector<NodeId> roots, int zone) const;

  const Materials& materials_;
  std::vector<NodeId> in_volume_, conditions_;
  GivenFormulas::Parts parts_ = GivenFormulas::Parts::all;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<int, std::vector<NodeId>>, std::shared_ptr<const GivenFormulas>> by_zone_;
  mutable std::map<std::vector<NodeId>, std::shared_ptr<const GivenFormulas>> by_roots_;
};

}  // namespace jetspan::detail::weak
