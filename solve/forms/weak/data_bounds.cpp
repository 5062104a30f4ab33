#include "solve/forms/weak/data_bounds.h"

namespace jetspan::detail::weak {

const GivenFormulas& DataBounds::of(std::vector<NodeId> roots, int zone) const {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const GivenFormulas>& known = by_zone_[{zone, roots}];
  if (known) return *known;
  for (NodeId& root : roots) root = materials_.in_zone(root, zone);
  std::shared_ptr<const GivenFormulas>& shared = by_roots_[roots];
  if (!shared) shared = std::make_shared<const GivenFormulas>(materials_.graph(), roots);
  return *(known = shared);
}

const GivenFormulas& DataBounds::in_volume(int zone) const {
  std::vector<NodeId> roots = materials_.roots();
  for (const Parameter& parameter : model_.parameters)
    if (parameter.integrand != no_node) roots.push_back(parameter.integrand);
  return of(std::move(roots), zone);
}

const GivenFormulas& DataBounds::on_boundary(int zone, const std::vector<int>& conditions) const {
  std::vector<NodeId> roots;
  for (const int k : conditions)
    if (model_.flux_form) roots.push_back(model_.flux_form->conditions[k]);
  return of(std::move(roots), zone);
}

}  // namespace jetspan::detail::weak
