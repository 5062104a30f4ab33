#include "core/problem/evolution.h"

#include <algorithm>

#include "core/switches.h"

namespace jetspan::detail {
namespace {

class Separation {
 public:
  Separation(const Model& model, const FluxForm& form, int axis)
      : model_(model), form_(form), axis_(axis), graph_(result_.instant.graph = model.graph) {}

  std::optional<Evolution> run() {
    Model& instant = result_.instant;
    if (!find_direction()) return std::nullopt;
    copy_frame();
    FluxForm form{.is_multiplier = form_.is_multiplier,
                  .shift = result_.time + 1,
                  .loads = form_.loads,
                  .joints = form_.joints,
                  .divisions = form_.divisions};
    form.visit_extras([&](NodeId& node) { node = spatial(node); });
    for (PointLoad& load : form.loads)
      for (Locus::Fixed& fixed : load.place) fixed.axis = spatial_axis(fixed.axis);
    for (const NodeId region : model_.regions) instant.regions.push_back(spatial(region));
    for (std::size_t e = 0; e < form_.sources.size(); ++e) {
      std::vector<NodeId>& fluxes = form.fluxes.emplace_back();
      for (int axis = 0; axis < model_.dimension(); ++axis) {
        const NodeId flux = form_.fluxes[e][axis];
        if (has_rates(flux) || has_moving_jump(flux)) return std::nullopt;
        if (axis != axis_) fluxes.push_back(spatial(flux));
      }
      form.sources.push_back(spatial(form_.sources[e]));
      instant.equations.push_back({form.sources.back(), model_.equations[e].source});
    }
    for (std::size_t k = 0; k < model_.conditions.size(); ++k)
      if (!add_condition(model_.conditions[k], form_.conditions[k], form)) return std::nullopt;
    // Any other mean couples all times.
    const auto means_of = [](const Model& model) {
      return std::ranges::count(model.parameters, Parameter::Kind::mean, &Parameter::kind);
    };
    if (means_of(instant) < means_of(model_) || !choose_starts()) return std::nullopt;

    // A start that jumps is projected exactly only by parts that end there.
    for (const NodeId id : graph_.reachable(starts_of(result_)))
      if (is_jump(graph_[id].op) && !graph_.is_seam(id) && graph_.uses(id).is_formula())
        form.divisions.push_back(id);
    std::vector<NodeId> roots = form.sources;
    roots.insert(roots.end(), form.conditions.begin(), form.conditions.end());
    for (const std::vector<NodeId>& fluxes : form.fluxes)
      roots.insert(roots.end(), fluxes.begin(), fluxes.end());
    for (const Joint& joint : form.joints) roots.push_back(joint.residual);
    result_.has_steady_terms =
        std::ranges::none_of(roots, [&](NodeId root) { return coefficients_change(root); });
    instant.flux_form = std::move(form);
    return std::move(result_);
  }

 private:
  int spatial_axis(int axis) const { return axis > axis_ ? axis - 1 : axis; }
  bool reads_time(NodeId id) const { return id != no_node && (graph_.uses(id).axes >> axis_ & 1U) != 0; }

  bool has_rates(NodeId root) const {
    return std::ranges::any_of(graph_.slots({&root, 1}),
                               [&](Slot slot) { return slot.derivative[axis_] > 0; });
  }

  /// Whether a jump lies on a surface that moves.
  bool has_moving_jump(NodeId root) const {
    return reads(graph_, root, [&](NodeId id) {
      return is_jump(graph_[id].op) && !graph_.is_seam(id) && reads_time(id) &&
             graph_.uses(id).axes != only_axis(axis_);
    });
  }

  bool coefficients_change(NodeId root) {
    const NodeId time = graph_.parameter(result_.time);
    return std::ranges::any_of(graph_.slots({&root, 1}), [&](Slot slot) {
      return reads(graph_, graph_.partial(root, graph_.field(slot)), [&](NodeId id) { return id == time; });
    });
  }

  std::optional<double> time_of(const Locus& locus) const {
    const auto found = std::ranges::find(locus.fixed, axis_, &Locus::Fixed::axis);
    return found == locus.fixed.end() ? std::nullopt : std::optional(found->value);
  }

  bool find_direction() {
    const Box& bounds = model_.domain.bounds();
    const auto is_final = [&](const Condition& condition) {
      return time_of(condition.locus) == bounds.hi[axis_];
    };
    const bool backward = std::ranges::any_of(model_.conditions, is_final);
    result_.first = (backward ? bounds.hi : bounds.lo)[axis_];
    result_.last = (backward ? bounds.lo : bounds.hi)[axis_];
    return axis_ >= model_.domain.shape_dimension() && std::ranges::count(model_.periodic_axes, axis_) == 0;
  }

  void copy_frame() {
    Model& instant = result_.instant;
    std::vector<Range> ranges = model_.domain.ranges();
    ranges.erase(ranges.begin() + (axis_ - model_.domain.shape_dimension()));
    instant.domain = Domain(model_.domain.shape(), std::move(ranges));
    instant.coordinates = model_.coordinates;
    instant.coordinates.erase(instant.coordinates.begin() + axis_);
    instant.unknowns = model_.unknowns;
    instant.complex = model_.complex;
    instant.auxiliary_count = model_.auxiliary_count;
    instant.linear = model_.linear;
    instant.weak_feature = model_.weak_feature;
    instant.is_waived = model_.is_waived;
    for (const int axis : model_.periodic_axes) instant.periodic_axes.push_back(spatial_axis(axis));
    for (const Break& plane : model_.breaks)
      if (plane.axis == axis_)
        result_.switches.push_back(plane.position);
      else
        instant.breaks.push_back({spatial_axis(plane.axis), plane.position, {}, plane.is_knot});
    if (result_.last < result_.first) std::ranges::reverse(result_.switches);
    for (std::vector<int> orders : model_.orders) {
      result_.orders.push_back(orders[axis_]);
      orders.erase(orders.begin() + axis_);
      instant.orders.push_back(std::move(orders));
    }
    instant.parameters = model_.parameters;
    for (Parameter& parameter : instant.parameters) parameter.kind = Parameter::Kind::given;
    result_.time = static_cast<int>(instant.parameters.size());
    instant.parameters.push_back({Parameter::Kind::given, model_.coordinates[axis_], result_.first});
    instant.parameters.push_back({Parameter::Kind::given, "shift"});
    for (std::vector<NodeId>& starts : starts_) starts.assign(model_.unknowns.size(), no_node);
  }

  /// With the time as a parameter or, for what holds at the start, as a number.
  NodeId spatial(NodeId root, bool at_start = false) {
    if (root == no_node) return root;
    std::unordered_map<NodeId, NodeId> images{
        {graph_.coordinate(axis_),
         at_start ? graph_.constant(result_.first) : graph_.parameter(result_.time)},
        {graph_.normal(axis_), graph_.constant(0)}};
    for (int axis = axis_ + 1; axis < model_.dimension(); ++axis) {
      images[graph_.coordinate(axis)] = graph_.coordinate(axis - 1);
      images[graph_.normal(axis)] = graph_.normal(axis - 1);
    }
    for (const Slot slot : graph_.slots({&root, 1})) {
      Slot image{slot.unknown + slot.derivative[axis_] * model_.unknown_count()};
      for (int axis = 0; axis < model_.dimension(); ++axis)
        if (axis != axis_)
          image.derivative = image.derivative.plus(spatial_axis(axis), slot.derivative[axis]);
      images[graph_.field(slot)] = graph_.field(image);
    }
    return graph_.substitute(root, images);
  }

  bool add_condition(const Condition& condition, NodeId residual, FluxForm& form) {
    const Locus& locus = condition.locus;
    if (locus.kind == Locus::Kind::once) return add_level(condition, residual, form);
    if (const std::optional<double> time = time_of(locus))
      return *time == result_.first && locus.fixed.size() == 1 && add_start(residual, locus.where);
    // A rate may add to a flux, as on an absorbing boundary, but not stand in for a value.
    const std::vector<Slot> slots = graph_.slots({&residual, 1});
    const auto is_slope = [&](Slot slot) { return slot.derivative.order() > slot.derivative[axis_]; };
    const auto is_carried = [&](Slot slot) { return slot.derivative[axis_] <= result_.orders[slot.unknown]; };
    if (reads_time(locus.where) || !std::ranges::all_of(slots, is_carried) ||
        (has_rates(residual) && std::ranges::none_of(slots, is_slope)))
      return false;
    Condition& added =
        result_.instant.conditions.emplace_back(Condition{spatial(residual), locus, condition.source});
    added.locus.where = spatial(locus.where);
    for (Locus::Fixed& fixed : added.locus.fixed) fixed.axis = spatial_axis(fixed.axis);
    form.conditions.push_back(added.residual);
    return true;
  }

  /// A condition on the mean of an unknown whose level is free at each instant, as a pressure's is, holds at
  /// each instant. The instant's mean is that of the condition's residual, and is zero.
  bool add_level(const Condition& condition, NodeId residual, FluxForm& form) {
    for (int k = 0; k < std::ssize(model_.parameters); ++k) {
      const NodeId mean = graph_.parameter(k), value = model_.parameters[k].integrand;
      if (model_.parameters[k].kind != Parameter::Kind::mean || graph_[value].op != Op::field) continue;
      const NodeId slope = graph_.partial(residual, mean),
                   level = graph_.substitute(residual, {{mean, value}});
      const Slot slot = graph_.slots({&value, 1})[0];
      if (graph_[slope].op != Op::constant || graph_.is_zero(slope) || graph_.uses(level).parameters ||
          slot.derivative.order() > 0 || result_.orders[slot.unknown] > 0 || count_readers(value) > 0 ||
          count_readers(mean) > 1)
        continue;
      result_.instant.parameters[k] = {Parameter::Kind::mean, model_.parameters[k].name, 0, level};
      result_.instant.conditions.push_back({mean, condition.locus, condition.source});
      form.conditions.push_back(mean);
      return true;
    }
    return false;
  }

  int count_readers(NodeId leaf) const {
    const auto reads_leaf = [&](const auto& statement) {
      return reads(graph_, statement.residual, [&](NodeId id) { return id == leaf; });
    };
    return static_cast<int>(std::ranges::count_if(model_.equations, reads_leaf) +
                            std::ranges::count_if(model_.conditions, reads_leaf) +
                            std::ranges::count_if(form_.joints, reads_leaf));
  }

  /// It must give one value or rate. Several with a `where` each make one.
  bool add_start(NodeId residual, NodeId where) {
    const std::vector<Slot> slots = graph_.slots({&residual, 1});
    if (slots.size() != 1 || slots[0].derivative.order() != slots[0].derivative[axis_] ||
        slots[0].derivative[axis_] >= result_.orders[slots[0].unknown] || graph_.uses(residual).normals)
      return false;
    const NodeId leaf = graph_.field(slots[0]), slope = graph_.partial(residual, leaf);
    NodeId& start = starts_[slots[0].derivative[axis_]][slots[0].unknown];
    if (graph_.uses(slope).fields || (start != no_node && where == no_node)) return false;
    const NodeId value =
        spatial(graph_.make(Op::divide, graph_.substitute(residual, {{leaf, graph_.constant(0)}}),
                            graph_.make(Op::negate, slope)),
                true);
    start = where == no_node ? value
                             : graph_.make(Op::select, spatial(where, true), value,
                                           start == no_node ? graph_.constant(NAN) : start);
    return true;
  }

  bool choose_starts() {
    for (int k = 0; k < model_.unknown_count(); ++k) {
      for (int order = 0; order < result_.orders[k]; ++order) {
        NodeId& start = starts_[order][k];
        if (start == no_node) return false;
        if (const NodeId region = result_.instant.region_of(k); region != no_node)
          start = graph_.make(Op::select, region, start, graph_.constant(0));
      }
      result_.instant.guesses.push_back(result_.orders[k] > 0 ? starts_[0][k]
                                                              : spatial(model_.guesses[k], true));
    }
    result_.rates = starts_[1];
    return std::ranges::max(result_.orders) > 0;
  }

  const Model& model_;
  const FluxForm& form_;
  int axis_;
  Evolution result_;
  Graph& graph_;
  std::array<std::vector<NodeId>, 2> starts_;  ///< The values and the rates, by unknown.
};

}  // namespace

std::vector<double> instant_parameters(const Evolution& evolution, std::vector<double> parameters) {
  while (parameters.size() < evolution.instant.parameters.size())
    parameters.push_back(evolution.instant.parameters[parameters.size()].start);
  return parameters;
}

std::vector<NodeId> starts_of(const Evolution& evolution) {
  std::vector<NodeId> roots = evolution.instant.guesses;
  roots.insert(roots.end(), evolution.rates.begin(), evolution.rates.end());
  std::erase(roots, no_node);
  return roots;
}

std::optional<Evolution> evolution_of(const Model& model) {
  if (!model.time_axis || !model.flux_form || model.eigen || !model.graph.callbacks().empty())
    return std::nullopt;
  return Separation(model, *model.flux_form, *model.time_axis).run();
}

}  // namespace jetspan::detail
