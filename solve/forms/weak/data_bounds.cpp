#include "solve/forms/weak/data_bounds.h"

namespace jetspan::detail::weak {

const GivenFormulas& DataBounds::of(std::vector<NodeId> roots, int zone) const {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const GivenFormulas>& known = by_zone_[{zone, roots}];
  if (known) return *known;
  for (NodeId& root : roots) root = materials_.in_zone(root, zone);
  std::shared_ptr<const GivenFormulas>& shared = by_roots_[roots];
  if (!shared) shared = std::make_shared<const GivenFormulas>(materials_.graph(), roots, parts_);
  return *(known = shared);
}

DataBounds::DataBounds(const Model& model, const Materials& materials, GivenFormulas::Parts parts)
    : materials_(materials), in_volume_(materials.roots()), parts_(parts) {
  for (const Parameter& parameter : model.parameters)
    if (parameter.integrand != no_node) in_volume_.push_back(parameter.integrand);
  if (model.flux_form) conditions_ = model.flux_form->conditions;
}

const GivenFormulas& DataBounds::in_volume(int zone) const { return of(in_volume_, zone); }

const GivenFormulas& DataBounds::on_boundary(int zone, const std::vector<int>& conditions) const {
  std::vector<NodeId> roots;
  for (const int k : conditions)
    if (k < std::ssize(conditions_)) roots.push_back(conditions_[k]);
  return of(std::move(roots), zone);
}

}  // namespace jetspan::detail::weak
