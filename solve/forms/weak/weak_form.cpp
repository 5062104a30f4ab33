#include "solve/forms/weak/weak_form.h"
#include "core/problem/viscosity.h"

#include <numeric>
#include <utility>

namespace jetspan::detail::weak {
namespace {

enum Kind { volume, boundary, point, load, meter };

NodeId without_gradients(Graph& graph, NodeId root) {
  std::unordered_map<NodeId, NodeId> zeros;
  for (const Slot slot : graph.slots({&root, 1}))
    if (slot.derivative.order() > 0) zeros[graph.field(slot)] = graph.constant(0);
  return graph.substitute(root, zeros);
}

void accumulate(Graph& graph, std::map<int, NodeId>& outputs, int channel, NodeId term) {
  if (graph.is_zero(term)) return;
  const auto [entry, is_new] = outputs.try_emplace(channel, term);
  if (!is_new) entry->second = graph.make(Op::add, entry->second, term);
}

}  // namespace

const FluxForm& flux_form_of(const Model& model) {
  if (!model.flux_form) throw Unsuitable{"the equations have no flux form"};
  return *model.flux_form;
}

WeakForm::WeakForm(const Model& model, const Materials& materials, const Roles& roles, const Vector3& sample,
                   std::span<const double> values, std::span<const double> parameters)
    : model_(model), form_(flux_form_of(model)), materials_(materials), laws_(model) {
  for (const bool multiplier : {false, true})
    for (int k = 0; k < model.unknown_count(); ++k)
      if (form_.is_multiplier[k] == multiplier) unknowns_.push_back(k);
  channels_ = {model.dimension(), static_cast<int>(std::ranges::count(form_.is_multiplier, false)),
               model.unknown_count()};
  channels_.has_outlets = has_inviscid_unknown(model);
  pair_equations(sample, values, parameters);
  plan_border(roles);
  classify();
  if (!roles.moves) return;
  frame_ = MovingFrame{parameter_count(), channels_.unknowns};
  drift_ = true;
}

// The pairing with the largest product of diffusivities does not depend on how equations are scaled.
void WeakForm::pair_equations(const Vector3& sample, std::span<const double> values,
                              std::span<const double> parameters) {
  Graph graph = model_.graph;
  const auto has_flux = [&](int e) {
    return std::ranges::any_of(form_.fluxes[e], [&](NodeId flux) { return !graph.is_zero(flux); });
  };
  equations_.resize(unknowns_.size());
  std::iota(equations_.begin(), equations_.end(), 0);
  const int primal = channels_.primal;
  if (std::stable_partition(equations_.begin(), equations_.end(), has_flux) != equations_.begin() + primal)
    throw Unsuitable{"the fluxes and the unknowns of second order differ in number"};

  const Leaves leaves{.coordinates = sample, .parameters = parameters, .field = [&](Slot slot) {
                        return slot.derivative.order() == 0 ? values[slot.unknown] : 0.0;
                      }};
  Matrix diffusivity(channels_.unknowns, primal);
  for (int e = 0; e < channels_.unknowns; ++e)
    for (int i = 0; i < primal; ++i)
      for (int axis = 0; axis < channels_.dimension; ++axis) {
        const NodeId slope = graph.field({unknowns_[i], MultiIndex().plus(axis)});
        diffusivity(e, i) += graph.evaluate(graph.partial(form_.fluxes[e][axis], slope), leaves);
      }
  const auto score = [&](int row, int i) {
    return std::log(std::max(1e-300, std::abs(diffusivity(equations_[row], i))));
  };
  for (bool swapped = true; std::exchange(swapped, false);)
    for (int i = 0; i < primal; ++i)
      for (int j = 0; j < i; ++j)
        if (score(i, j) + score(j, i) > score(i, i) + score(j, j) + 1e-6) {
          std::swap(equations_[i], equations_[j]);
          swapped = true;
        }
  signs_.assign(unknowns_.size(), 1);
  for (int i = 0; i < primal; ++i) signs_[i] = diffusivity(equations_[i], i) < 0 ? -1 : 1;
}

void WeakForm::plan_border(const Roles& roles) {
  const int parameters = static_cast<int>(model_.parameters.size());
  for (int p = 0; p < parameters && roles.has_border; ++p) {
    const Parameter::Kind kind = model_.parameters[p].kind;
    if (kind == Parameter::Kind::mean) means_.push_back(p);
    if (kind == Parameter::Kind::mean || (kind == Parameter::Kind::fitted && roles.finds_constants))
      scalar_parameters_.push_back(p);
  }
  for (int k = 0; k < std::ssize(model_.conditions); ++k) {
    const Locus& locus = model_.conditions[k].locus;
    if (locus.fixed.size() > 1) {
      if (std::ssize(locus.fixed) < channels_.dimension || locus.where != no_node || !roles.has_border ||
          model_.graph.uses(form_.conditions[k]).normals)
        throw Unsuitable{"a condition holds on a line"};
      PointCondition& added = point_conditions_.emplace_back(PointCondition{.condition = k});
      for (const auto& [axis, value] : locus.fixed) added.point[axis] = value;
    }
    if (locus.fixed.size() > 1 || (locus.kind == Locus::Kind::once && roles.has_border))
      border_conditions_.push_back(k);
  }
  border_size_ = static_cast<int>(means_.size() + border_conditions_.size());
  const auto surplus = border_size_ - std::ssize(scalar_parameters_);
  if (surplus < 0) throw Unsuitable{"conditions on the boundary must fix the constants"};

  // The freedom is most likely that of a multiplier, and otherwise what the last conditions remove.
  const auto is_of_primal = [&](int k) {
    std::vector<NodeId> roots{form_.conditions[k]};
    for (const NodeId id : model_.graph.reachable({&form_.conditions[k], 1}))
      if (model_.graph[id].op == Op::parameter)
        roots.push_back(model_.parameters[model_.graph[id].index].integrand);
    return std::ranges::any_of(roots, [&](NodeId id) { return id == no_node || model_.graph.is_zero(id); }) ||
           std::ranges::any_of(model_.graph.slots(roots),
                               [&](Slot slot) { return !form_.is_multiplier[slot.unknown]; });
  };
  std::vector<int> likely = border_conditions_;
  std::stable_partition(likely.begin(), likely.end(), is_of_primal);
  slack_conditions_.assign(likely.end() - surplus, likely.end());
  for (int k = 0; k < surplus; ++k) scalar_parameters_.push_back(parameters + k);
  scalar_parameters_.insert(scalar_parameters_.end(), roles.tangents.begin(), roles.tangents.end());
  channels_.scalars = static_cast<int>(scalar_parameters_.size());
}

void WeakForm::classify() {
  Graph graph = model_.graph;
  std::vector<NodeId> roots = form_.sources;
  for (int i = 0; i < channels_.primal; ++i) {
    const auto is_own = [&](Slot slot) { return slot.unknown == unknowns_[i]; };
    const auto is_own_slope = [&](Slot slot) { return is_own(slot) && slot.derivative.order() > 0; };
    drift_ = drift_ || std::ranges::any_of(graph.slots({&form_.sources[equations_[i]], 1}), is_own_slope);
    for (const NodeId flux : form_.fluxes[equations_[i]]) {
      std::unordered_map<NodeId, NodeId> flat;
      for (int axis = 0; axis < channels_.dimension; ++axis)
        flat[graph.field({unknowns_[i], MultiIndex().plus(axis)})] = graph.constant(0);
      const NodeId carried = graph.substitute(flux, flat);
      drift_ = drift_ || std::ranges::any_of(graph.slots({&carried, 1}), is_own);
      roots.push_back(flux);
    }
  }
  for (std::size_t k = 0; k < form_.conditions.size(); ++k)
    if (model_.conditions[k].locus.kind != Locus::Kind::once || border_size_ > 0)
      roots.push_back(form_.conditions[k]);
  for (const int p : means_) roots.push_back(model_.parameters[p].integrand);
  for (const Joint& joint : form_.joints) roots.push_back(joint.residual);
  for (const PointLoad& source : form_.loads) roots.push_back(source.strength);
  for (const Meter& own : form_.meters)
    if (own.parameter) roots.push_back(own.integrand);
  const auto solved = std::span(scalar_parameters_).first(border_size_);
  const std::vector<int> degree = degrees(graph, [&](const Node& node) {
    return node.op == Op::field || std::ranges::count(solved, node.index) > 0;
  });
  linear_ = std::ranges::all_of(roots, [&](NodeId id) { return degree[id] <= 1; });
}

int WeakForm::channel_of(Slot slot) const {
  const int unknown = static_cast<int>(std::ranges::find(unknowns_, slot.unknown) - unknowns_.begin());
  if (slot.derivative.order() == 0) return unknown;
  if (slot.derivative.order() > 1 || unknown >= channels_.primal)
    throw Unsuitable{"an integrand reads a derivative that the weak form lacks"};
  return channels_.gradient(unknown, slot.derivative[0] > 0 ? 0 : slot.derivative[1] > 0 ? 1 : 2);
}

int WeakForm::border_row(int condition) const {
  const auto place = std::ranges::find(border_conditions_, condition) - border_conditions_.begin();
  return channels_.scalar(static_cast<int>(std::ssize(means_) + place));
}

void WeakForm::add_slack(Graph& graph, int condition, NodeId functional, Outputs& outputs) const {
  const auto found = std::ranges::find(slack_conditions_, condition);
  if (found == slack_conditions_.end()) return;
  const NodeId slack =
      graph.parameter(static_cast<int>(std::ssize(model_.parameters) + (found - slack_conditions_.begin())));
  for (const Slot slot : graph.slots({&functional, 1}))
    accumulate(graph, outputs, channel_of(slot),
               graph.make(Op::multiply, slack, graph.partial(functional, graph.field(slot))));
}

NodeId WeakForm::signed_flux(Graph& graph, NodeId flux, int unknown) const {
  return graph.make(Op::multiply, graph.constant(signs_[unknown]), flux);
}

Pointwise WeakForm::compile(const Graph& graph, const std::vector<NodeId>& nodes) const {
  Pointwise result{Tape(graph, nodes, Tape::Derivatives::none), Tape(graph, nodes)};
  for (const Slot slot : result.values.slots()) {
    result.inputs.push_back(channel_of({slot.unknown % channels_.unknowns, slot.derivative}));
    result.rates.push_back(slot.unknown / channels_.unknowns);
  }
  for (int p = 0; p < result.values.parameter_count(); ++p) {
    const auto index =
        static_cast<int>(std::ranges::find(scalar_parameters_, p) - scalar_parameters_.begin());
    result.inputs.push_back(index < channels_.scalars ? channels_.scalar(index) : Pointwise::fixed);
    result.rates.push_back(0);
  }
  return result;
}

Pointwise WeakForm::compile(const Graph& graph, const Outputs& outputs) const {
  std::vector<NodeId> nodes;
  for (const auto& [channel, node] : outputs) nodes.push_back(node);
  Pointwise result = compile(graph, nodes);
  for (const auto& [channel, node] : outputs) result.outputs.push_back(channel);
  return result;
}

std::vector<NodeId> WeakForm::fluxes_in(int zone) const {
  std::vector<NodeId> fluxes;
  for (int i = 0; i < channels_.primal; ++i)
    for (const NodeId flux : form_.fluxes[equations_[i]]) fluxes.push_back(materials_.in_zone(flux, zone));
  return fluxes;
}

template <class Make>
const Pointwise& WeakForm::cached(std::vector<int> key, const Make& make) const {
  const std::scoped_lock lock(mutex_);
  const auto found = compiled_.find(key);
  return found != compiled_.end() ? found->second : compiled_.emplace(std::move(key), make()).first->second;
}

// Its slack is spread over the domain. At the point, the least source of mass would make a spike of pressure
// just where the level is read.
std::optional<Slot> WeakForm::pinned_multiplier(int condition) const {
  const std::vector<Slot> slots = model_.graph.slots({&form_.conditions[condition], 1});
  return slots.size() == 1 && form_.is_multiplier[slots[0].unknown] ? std::optional(slots[0]) : std::nullopt;
}

// An integrand is left with its tests, which need not be those that make a material.
const Pointwise& WeakForm::in_volume(int zone) const {
  return cached({volume, materials_.material_of(zone)}, [&] {
    const std::vector<NodeId> fluxes = fluxes_in(zone);
    std::vector<NodeId> sources;
    for (const int e : equations_) sources.push_back(materials_.in_zone(form_.sources[e], zone));
    Graph graph = materials_.graph();
    Outputs outputs;
    for (int i = 0; i < channels_.unknowns; ++i)
      accumulate(graph, outputs, i, graph.make(Op::negate, signed_flux(graph, sources[i], i)));
    for (int k = 0; k < std::ssize(fluxes); ++k)
      accumulate(graph, outputs, channels_.gradient(0, k),
                 signed_flux(graph, fluxes[k], k / channels_.dimension));
    for (int k = 0; k < std::ssize(means_); ++k)
      outputs[channels_.scalar(k)] =
          graph.make(Op::subtract, model_.parameters[means_[k]].integrand, graph.parameter(means_[k]));
    for (const int condition : border_conditions_) {
      if (model_.conditions[condition].locus.kind != Locus::Kind::once) {
        if (const std::optional<Slot> pinned = pinned_multiplier(condition))
          add_slack(graph, condition, graph.field(*pinned), outputs);
        continue;
      }
      const NodeId residual = outputs[border_row(condition)] = form_.conditions[condition];
      for (const int p : means_)
        add_slack(graph, condition,
                  graph.make(Op::multiply, graph.partial(residual, graph.parameter(p)),
                             model_.parameters[p].integrand),
                  outputs);
    }
    if (frame_)
      for (auto& [channel, node] : outputs)
        node = graph.make(Op::multiply, frame_->in_volume(graph, node),
                          channels_.is_gradient(channel) ? graph.constant(1) : frame_->stretch(graph));
    return compile(graph, outputs);
  });
}

Pointwise WeakForm::boundary_terms(int zone, const std::vector<NodeId>& conditions,
                                   const std::vector<bool>& is_free, const std::vector<bool>& is_tied) const {
  const std::vector<NodeId> fluxes = fluxes_in(zone);
  std::vector<NodeId> nodes(std::size_t{2} * channels_.primal);
  for (const NodeId condition : conditions) nodes.push_back(materials_.in_zone(condition, zone));
  Graph graph = materials_.graph();
  const NodeId zero = graph.constant(0);
  for (int i = 0; i < channels_.primal; ++i) {
    NodeId across = zero;
    for (int axis = 0; axis < channels_.dimension; ++axis) {
      // A flux along the boundary may be infinite on it, as on the axis of polar coordinates.
      const NodeId normal = graph.normal(axis), flux = fluxes[i * channels_.dimension + axis];
      across = graph.make(Op::add, across,
                          graph.make(Op::select, normal, graph.make(Op::multiply, normal, flux), zero));
    }
    nodes[i] = across = signed_flux(graph, across, i);
    nodes[channels_.primal + i] = channels_.unknowns > channels_.primal || channels_.has_outlets
                                      ? graph.make(Op::subtract, across, without_gradients(graph, across))
                                      : zero;
  }
  for (int i = 0; i < channels_.primal; ++i) {
    if (is_free[i]) nodes.push_back(nodes[i]);
    if (!is_tied.empty() && is_tied[i])
      nodes.push_back(graph.make(Op::subtract,
                                 graph.field({unknowns_[i] + Joint::beyond * channels_.unknowns}),
                                 graph.field({unknowns_[i]})));
  }
  if (frame_)
    for (NodeId& node : nodes) node = frame_->on_boundary(graph, node);
  return compile(graph, nodes);
}

bool WeakForm::reads_only_living(NodeId condition, int zone) const {
  return std::ranges::all_of(model_.graph.slots({&condition, 1}),
                             [&](Slot slot) { return lives_in(slot.unknown % channels_.unknowns, zone); });
}

const Pointwise& WeakForm::on_boundary(int zone, const std::vector<int>& conditions) const {
  std::vector<int> key{boundary, zone};
  key.insert(key.end(), conditions.begin(), conditions.end());
  return cached(std::move(key), [&] {
    std::vector<NodeId> residuals;
    for (const int k : conditions)
      if (k < std::ssize(form_.conditions) && reads_only_living(form_.conditions[k], zone))
        residuals.push_back(form_.conditions[k]);
    std::vector<bool> is_absent;
    for (int i = 0; i < channels_.primal; ++i) is_absent.push_back(!lives_in(unknowns_[i], zone));
    return boundary_terms(zone, residuals, is_absent, {});
  });
}

std::optional<WeakForm::JointTerms> WeakForm::make_joint(int zone, int beyond, bool on_face) const {
  const int primal = channels_.primal;
  std::vector<bool> is_alone(primal), jumps(primal);
  std::vector<NodeId> conditions;
  for (int i = 0; i < primal; ++i)
    is_alone[i] = lives_in(unknowns_[i], zone) && !lives_in(unknowns_[i], beyond);
  for (const Joint& joint : form_.joints) {
    if (!materials_.holds(joint.holds, zone) || materials_.holds(joint.side, beyond) ||
        !reads_only_living(joint.residual, zone))
      continue;
    conditions.push_back(joint.residual);
    const std::vector<Slot> slots = model_.graph.slots({&joint.residual, 1});
    const auto is_beyond = [&](Slot slot) { return slot.unknown >= channels_.unknowns; };
    const bool has_jump = std::ranges::any_of(slots, is_beyond);
    const bool is_regional =
        std::ranges::any_of(slots, [&](Slot slot) { return model_.region_of(slot.unknown) != no_node; });
    for (const Slot slot : slots) {
      const int i = channel_of({slot.unknown % channels_.unknowns});
      if (i >= primal && is_beyond(slot)) throw Unsuitable{"a pressure has a jump"};
      if (i >= primal) continue;
      if (is_beyond(slot)) jumps[i] = true;
      if (!has_jump && (!is_regional || model_.region_of(slot.unknown) != no_node)) is_alone[i] = true;
    }
  }
  JointTerms result;
  std::vector<bool> is_free, is_tied;
  for (int i = 0; i < primal; ++i) {
    const bool is_ruled = is_alone[i] || jumps[i];
    result.is_ruled.push_back(is_ruled);
    result.is_coupled.push_back(!is_alone[i] && (jumps[i] || on_face));
    is_free.push_back(!is_ruled && !on_face);
    is_tied.push_back(!is_ruled && on_face);
  }
  if (std::ranges::count(result.is_ruled, true) == 0) return std::nullopt;
  result.terms = boundary_terms(zone, conditions, is_free, is_tied);
  return result;
}

const WeakForm::JointTerms* WeakForm::joint(int zone, int beyond, bool on_face) const {
  if (model_.weak_feature.empty()) return nullptr;
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = joints_.try_emplace({zone, beyond, on_face});
  if (is_new) entry->second = make_joint(zone, beyond, on_face);
  const std::optional<JointTerms>& terms = entry->second;
  return terms ? &*terms : nullptr;
}

const Pointwise& WeakForm::at_load(int index) const {
  return cached({load, index}, [&] {
    Graph graph = model_.graph;
    const auto i =
        static_cast<int>(std::ranges::find(equations_, form_.loads[index].equation) - equations_.begin());
    return compile(graph,
                   Outputs{{i, graph.make(Op::negate, signed_flux(graph, form_.loads[index].strength, i))}});
  });
}

const Pointwise& WeakForm::of_meters(int zone, const std::vector<int>& conditions, bool read) const {
  std::vector<int> key{meter, read ? 1 : 0, zone};
  key.insert(key.end(), conditions.begin(), conditions.end());
  return cached(std::move(key), [&] {
    Outputs outputs;
    for (const int k : conditions) {
      const int index = k - static_cast<int>(form_.conditions.size());
      if (index < 0) continue;
      const auto& [integrand, locus, parameter] = form_.meters[index];
      const auto is_known = [&](Slot slot) {
        return slot.derivative.order() == 0 || !form_.is_multiplier[slot.unknown];
      };
      const auto mean = std::ranges::find(means_, parameter.value_or(-1)) - means_.begin();
      if (read ? std::ranges::all_of(model_.graph.slots({&integrand, 1}), is_known)
               : mean < std::ssize(means_))
        outputs[read ? index : channels_.scalar(static_cast<int>(mean))] =
            materials_.in_zone(integrand, zone);
    }
    Graph graph = materials_.graph();
    for (const auto& [row, integrand] : Outputs(outputs))
      for (const int condition : read ? std::vector<int>() : slack_conditions_)
        add_slack(graph, condition,
                  graph.make(Op::multiply,
                             graph.partial(form_.conditions[condition],
                                           graph.parameter(means_[row - channels_.scalar(0)])),
                             integrand),
                  outputs);
    return compile(graph, outputs);
  });
}

const Pointwise& WeakForm::at_point(int zone, const PointCondition& place) const {
  return cached({point, zone, place.condition}, [&] {
    const NodeId residual = materials_.in_zone(form_.conditions[place.condition], zone);
    Graph graph = materials_.graph();
    Outputs outputs{{border_row(place.condition), residual}};
    if (!pinned_multiplier(place.condition)) add_slack(graph, place.condition, residual, outputs);
    return compile(graph, outputs);
  });
}

}  // namespace jetspan::detail::weak
