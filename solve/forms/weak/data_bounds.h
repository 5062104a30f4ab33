#pragma once

#include "core/cut/materials.h"
#include "solve/forms/given_formulas.h"

namespace jetspan::detail::weak {

/// The given formulas of each material.
/// Every method may be called from several threads at once.
class DataBounds {
 public:
  /// Both must outlive this.
  DataBounds(const Model& model, const Materials& materials) : model_(model), materials_(materials) {}

  const GivenFormulas& in_volume(int zone) const;
  const GivenFormulas& on_boundary(int zone, const std::vector<int>& conditions) const;

 private:
  const GivenFormulas& of(std::vector<NodeId> roots, int zone) const;

  const Model& model_;
  const Materials& materials_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<int, std::vector<NodeId>>, std::shared_ptr<const GivenFormulas>> by_zone_;
  mutable std::map<std::vector<NodeId>, std::shared_ptr<const GivenFormulas>> by_roots_;
};

}  // namespace jetspan::detail::weak
