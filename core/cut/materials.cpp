#include "core/cut/materials.h"

namespace jetspan::detail {
namespace {

std::vector<NodeId> roots_of(const Model& model) {
  if (!model.flux_form) return {};
  std::vector<NodeId> roots = model.flux_form->sources;
  for (const std::vector<NodeId>& flux : model.flux_form->fluxes)
    roots.insert(roots.end(), flux.begin(), flux.end());
  roots.insert(roots.end(), model.flux_form->divisions.begin(), model.flux_form->divisions.end());
  for (const Joint& joint : model.flux_form->joints) roots.insert(roots.end(), {joint.side, joint.holds});
  return roots;
}

Formula probes_of(Graph& graph, std::span<const NodeId> switches) {
  std::vector<NodeId> probes;
  for (const NodeId id : switches) {
    const Node node = graph[id];
    const NodeId second = node.op == Op::abs ? graph.constant(0) : node.operands[1];
    probes.push_back(is_jump(node.op) ? id : graph.make(Op::less, node.operands[0], second));
  }
  return {graph, probes};
}

}  // namespace

std::vector<NodeId> outer_switches(const Graph& graph, std::span<const NodeId> roots) {
  std::vector<bool> wanted(graph.size());
  for (const NodeId root : roots) wanted[root] = true;
  std::vector<NodeId> found;
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (!wanted[id]) continue;
    const Node& node = graph[id];
    const bool known = is_switch(node.op) && graph.uses(id).is_formula();
    if (known) found.push_back(id);
    for (int k = 0; k < operand_count(node.op) && !(known && is_jump(node.op)); ++k)
      wanted[node.operands[k]] = true;
  }
  std::ranges::reverse(found);
  return found;
}

Materials::Materials(const Model& model)
    : graph_(model.graph),
      roots_(roots_of(model)),
      switches_(outer_switches(graph_, roots_)),
      probes_(probes_of(graph_, switches_)) {}

int Materials::zone_at(const Vector3& point) const {
  thread_local std::vector<double> values;
  probes_.run({.coordinates = point}, values);
  std::vector<signed char> outcomes(switches_.size());
  for (int k = 0; k < std::ssize(outcomes); ++k) {
    const double value = probes_.output(values, k);
    outcomes[k] = static_cast<signed char>(value > 0 ? 1 : value < 0 ? -1 : 0);
  }
  const std::scoped_lock lock(mutex_);
  const auto [zone, is_new] = zones_.try_emplace(std::move(outcomes), static_cast<int>(zones_.size()));
  if (is_new) {
    std::vector<NodeId> formulas;
    formulas.reserve(roots_.size());
    for (const NodeId root : roots_) formulas.push_back(resolve(root, zone->first));
    outcomes_.push_back(&zone->first);
    zone_materials_.push_back(materials_.try_emplace(formulas, materials_.size()).first->second);
  }
  return zone->second;
}

int Materials::material_of(int zone) const {
  const std::scoped_lock lock(mutex_);
  return zone_materials_[zone];
}

NodeId Materials::in_zone(NodeId root, int zone) const {
  const std::scoped_lock lock(mutex_);
  return resolve(root, *outcomes_[zone]);
}

bool Materials::holds(NodeId test, int zone) const {
  const std::scoped_lock lock(mutex_);
  return test == no_node || !graph_.is_zero(resolve(test, *outcomes_[zone]));
}

Graph Materials::graph() const {
  const std::scoped_lock lock(mutex_);
  return graph_;
}

NodeId Materials::resolve(NodeId root, const std::vector<signed char>& outcomes) const {
  if (switches_.empty()) return root;
  std::unordered_map<NodeId, NodeId> images{{no_node, no_node}};
  for (const NodeId id : graph_.reachable({&root, 1})) {
    const Node node = graph_[id];
    const NodeId a = images[node.operands[0]], b = images[node.operands[1]], c = images[node.operands[2]];
    const auto found = std::ranges::lower_bound(switches_, id);
    NodeId image = id;
    if (found != switches_.end() && *found == id) {
      const signed char outcome = outcomes[found - switches_.begin()];
      image = is_jump(node.op)     ? graph_.constant(outcome)
              : node.op == Op::abs ? (outcome != 0 ? graph_.make(Op::negate, a) : a)
                                   : ((outcome != 0) == (node.op == Op::min) ? a : b);
    } else if (operand_count(node.op) > 0) {
      image = graph_.make(node.op, a, b, c);
    }
    images[id] = image;
  }
  return images[root];
}

}  // namespace jetspan::detail
