// Copies what the solvers need from the scope's graph into a small graph of the model's own.

#include <fmt/format.h>

#include <algorithm>

#include "core/collocation.h"
#include "core/cut/extent_rule.h"
#include "core/problem/draft.h"

namespace jetspan::detail {
namespace {

constexpr double first_blur = 0.04;

class Exporter {
 public:
  explicit Exporter(Draft& draft) : draft_(draft), scope_(draft.scope), model_(draft.model) {
    for (const auto& owner : scope_.graph().kept()) model_.graph.keep(owner);
  }

  NodeId copy(NodeId root) {
    if (root == no_node) return root;
    root = scope_.expand(root);
    for (const NodeId id : scope_.graph().reachable({&root, 1})) {
      if (images_.contains(id)) continue;
      const NodeId image = copy_node(scope_.graph()[id]);
      images_[id] = image;
    }
    return images_.at(root);
  }

 private:
  NodeId copy_node(Node node) {
    Graph& graph = model_.graph;
    const auto operand = [&](int k) {
      return node.operands[k] == no_node ? no_node : images_.at(node.operands[k]);
    };
    switch (node.op) {
      case Op::constant: return graph.constant(node.value);
      case Op::coordinate: return graph.coordinate(node.index);
      case Op::normal: return graph.normal(node.index);
      case Op::field: return graph.field({node.index, node.derivative});
      case Op::callback: return graph.callback(scope_.graph().callbacks()[node.index]);
      case Op::parameter: return copy_marker(node.index);
      default: return graph.make(node.op, operand(0), operand(1), operand(2));
    }
  }

  NodeId copy_marker(int index) {
    const Marker marker = scope_.marker(index);
    if (marker.kind == Marker::Kind::constant) return model_.graph.parameter(index);
    if (marker.kind == Marker::Kind::volume) return model_.graph.constant(volume(model_.domain));
    if (marker.kind == Marker::Kind::beyond)
      return model_.graph.field(
          {scope_.graph()[marker.argument].index + Joint::beyond * model_.unknown_count()});
    if (marker.kind == Marker::Kind::reduction) return copy_integral(marker);
    Parameter parameter{Parameter::Kind::blur, "blur", first_blur};
    if (marker.kind == Marker::Kind::probe) parameter = {Parameter::Kind::fitted, probe_name(marker)};
    if (marker.kind == Marker::Kind::mean) {
      const Node integrand = scope_.graph()[marker.argument];
      const bool is_unknown = integrand.op == Op::field && integrand.derivative == MultiIndex();
      parameter = {.kind = Parameter::Kind::mean,
                   .name = fmt::format("mean({})", is_unknown ? model_.unknowns[integrand.index] : "..."),
                   .integrand = copy(marker.argument)};
    }
    model_.parameters.push_back(std::move(parameter));
    return model_.graph.parameter(static_cast<int>(model_.parameters.size()) - 1);
  }

  std::string probe_name(const Marker& marker) const {
    std::vector<double> point(model_.dimension());
    for (const auto [axis, value] :
         scope_.reduction(scope_.marker(scope_.graph()[marker.argument].index)).extent.fixed)
      point[axis] = value;
    return fmt::format("value(... at {})", point_text(model_, point));
  }

  /// That of a formula is a number. Any other is a meter's.
  NodeId copy_integral(const Marker& marker) {
    Graph& graph = model_.graph;
    const auto meter = std::ranges::find(draft_.meters, marker.leaf) - draft_.meters.begin();
    if (meter == std::ssize(draft_.meters))
      return graph.constant(
          integral_of_formula(model_, scope_.graph(), scope_.reduction(marker).extent, marker.argument));
    const int index = static_cast<int>(model_.parameters.size());
    model_.parameters.push_back(
        {.kind = Parameter::Kind::mean, .name = "integral(...)", .integrand = graph.constant(0)});
    if (model_.flux_form) model_.flux_form->meters[meter].parameter = index;
    return graph.make(Op::multiply, graph.parameter(index), graph.constant(volume(model_.domain)));
  }

  Draft& draft_;
  Scope& scope_;
  Model& model_;
  std::unordered_map<NodeId, NodeId> images_;
};

bool is_linear(const Model& model) {
  const std::vector<int> degree = degrees(model.graph, [&](const Node& node) {
    return node.op == Op::field ||
           (node.op == Op::parameter && model.parameters[node.index].kind == Parameter::Kind::mean);
  });
  const auto is_affine = [&](NodeId id) { return id == no_node || degree[id] <= 1; };
  const auto is_linear_meter = [&](const Meter& meter) {
    return !meter.parameter || is_affine(meter.integrand);
  };
  if (const auto& form = model.flux_form;
      form && !(std::ranges::all_of(form->joints, is_affine, &Joint::residual) &&
                std::ranges::all_of(form->meters, is_linear_meter)))
    return false;
  return std::ranges::all_of(model.equations, is_affine, &Equation::residual) &&
         std::ranges::all_of(model.conditions, is_affine, &Condition::residual) &&
         std::ranges::all_of(model.parameters, is_affine, &Parameter::integrand) &&
         std::ranges::all_of(model.breaks, [&](const Break& plane) {
           return std::ranges::all_of(plane.matchings, is_affine, &Matching::quantity);
         });
}

}  // namespace

void export_model(Draft& draft) {
  Model& model = draft.model;
  Exporter exporter(draft);
  for (const Residual& equation : draft.equations)
    model.equations.push_back({exporter.copy(equation.node), equation.source()});
  const auto exported = [&](const Residual& condition) {
    Condition own{exporter.copy(condition.node), condition.locus, condition.source(), condition.is_added};
    own.locus.where = exporter.copy(condition.locus.where);
    return own;
  };
  for (const Residual& condition : draft.conditions) model.conditions.push_back(exported(condition));
  for (const Residual& binding : draft.bindings) model.field_fit.bindings.push_back(exported(binding));
  for (FittedField& field : model.field_fit.fields) field.value = exporter.copy(field.value);
  model.density = exporter.copy(model.density);
  for (Break& plane : model.breaks)
    for (Matching& matching : plane.matchings)
      matching = {exporter.copy(matching.quantity), exporter.copy(matching.jump)};
  for (NodeId& guess : model.guesses) guess = exporter.copy(guess);
  for (NodeId& limit : model.at_infinity) limit = exporter.copy(limit);
  for (NodeId& region : model.regions) region = exporter.copy(region);
  // They are kept only if the equations' residuals state all the rest.
  const auto is_plain = [&](const Residual& equation) {
    const Traits traits = draft.scope.traits(equation.node);
    return !traits.delta && !traits.switches;
  };
  if (!model.flux_form && draft.extras.joints.empty() && std::ranges::all_of(draft.equations, is_plain))
    model.loads = draft.extras.loads;
  for (PointLoad& load : model.loads) load.strength = exporter.copy(load.strength);
  if (model.flux_form) {
    FluxForm& form = *model.flux_form;
    form.visit_extras([&](NodeId& node) { node = exporter.copy(node); });
    for (std::vector<NodeId>& flux : form.fluxes)
      for (NodeId& part : flux) part = exporter.copy(part);
    for (NodeId& source : form.sources) source = exporter.copy(source);
    for (const Residual& condition : draft.conditions)
      form.conditions.push_back(exporter.copy(condition.sharp()));
  }
  model.linear = is_linear(model);
}

}  // namespace jetspan::detail
