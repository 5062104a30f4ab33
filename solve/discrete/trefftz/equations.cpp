#include "solve/discrete/trefftz/equations.h"

#include <fmt/format.h>

#include <numbers>

#include "core/parameters.h"
#include "core/switches.h"
#include "linalg/norm.h"
#include "linalg/small_decompositions.h"
#include "solve/discrete/trefftz/wave_source.h"
#include "solve/forms/trefftz/policy.h"

namespace jetspan::detail::trefftz {
namespace {

/// The residuals div F + S in a zone, and the graph that they are of.
std::pair<Graph, std::vector<NodeId>> equations_in(const Model& model, const Materials& materials, int zone) {
  std::vector<NodeId> equations;
  if (!model.flux_form) {
    for (const Equation& equation : model.equations) equations.push_back(equation.residual);
    return {model.graph, equations};
  }
  std::vector<NodeId> fluxes;
  for (int i = 0; i < model.unknown_count(); ++i) {
    equations.push_back(materials.in_zone(model.flux_form->sources[i], zone));
    for (const NodeId flux : model.flux_form->fluxes[i]) fluxes.push_back(materials.in_zone(flux, zone));
  }
  Graph graph = materials.graph();
  for (int j = 0; j < std::ssize(fluxes); ++j) {
    NodeId& equation = equations[j / model.dimension()];
    equation = graph.make(Op::add, equation, graph.derivative(fluxes[j], j % model.dimension()));
  }
  return {std::move(graph), equations};
}

/// Of linear conditions, at a point and for a normal of no special kind. The three parts of a cross product
/// are two.
Index independent_count(const Tape& tape, const Frame& frame, const std::vector<double>& parameters) {
  const Vector3 slant{0.36, 0.48, 0.8};
  Points point{frame.dimension};
  for (int axis = 0; axis < frame.dimension; ++axis) {
    point.coordinates.push_back(frame.origin[axis] + frame.unit * slant[axis]);
    point.normals.push_back(slant[axis] / (frame.dimension == 2 ? 0.6 : 1));
  }
  const Matrix partials = tape.run(point, Matrix(std::ssize(tape.slots()), 1), parameters).partials;
  Matrix rows(std::ssize(tape.slots()), tape.output_count());
  for (Index p = 0; p < partials.rows(); ++p)
    rows(tape.partials()[p].input, tape.partials()[p].output) = partials(p, 0);
  if (!std::isfinite(norm(rows.values()))) return tape.output_count();
  for (int pass = 0; pass < 2; ++pass, rows = transposed(rows))  // Slots and conditions have their own units.
    for (Index i = 0; i < rows.rows(); ++i) {
      const std::span row(rows.row(i), rows.cols());
      for (const double size = norm(row); double& entry : row) entry = size > 0 ? entry / size : 0;
    }
  return std::ranges::count_if(singular_value_decomposition(rows).values,
                               [](double value) { return value > 1e-12; });
}

}  // namespace

void require_suitable(const Model& model) {
  const int dimension = model.dimension(), of_shape = model.domain.shape_dimension();
  const auto require = [](bool holds, const char* reason) {
    if (!holds) throw Declined{reason};
  };
  require(!model.time_axis && !model.eigen && model.observations.empty(), "it has time, [eigen] or [[data]]");
  require(dimension >= 2 && dimension <= 3 && (of_shape == 0 || of_shape == dimension),
          "its coordinates are not those of a plane or of space");
  require(model.linear, "it is not linear");
  require(model.periodic_axes.empty(), "it is periodic");
  require(
      model.unknown_count() <= policy.most_unknowns && std::ssize(model.equations) == model.unknown_count(),
      "it has too many unknowns");
  require(!fits_constants(model), "it has a constant to fit");
  require(std::ranges::count(model.regions, no_node) == std::ssize(model.regions) &&
              (!model.flux_form || model.flux_form->joints.empty()),
          "it has an unknown of one region, or a condition inside the domain");
  const auto is_plain = [](const Break& plane) { return plane.matchings.empty(); };
  require(model.flux_form || ((model.weak_feature.empty() || !model.loads.empty()) &&
                              !model.curved_flux_jump && std::ranges::all_of(model.breaks, is_plain)),
          "it has a jump or a load along a line in an equation of higher order");
  const Graph& graph = model.graph;
  for (const Equation& equation : model.equations) {
    require(!graph.uses(equation.residual).callbacks, "an equation reads a callback");
    require(!reads(graph, equation.residual,
                   [&](NodeId id) {
                     return graph[id].op == Op::parameter &&
                            model.parameters[graph[id].index].kind == Parameter::Kind::mean;
                   }),
            "an equation holds an integral");
  }
}

Equations::Equations(const Model& model, const Skeleton& skeleton)
    : model_(model), skeleton_(skeleton), material_of_part_(skeleton.parts()->count()) {
  const Materials& materials = skeleton.arrangement().materials();
  std::map<int, int> places;
  for (const auto& [point, part] : skeleton.parts()->witnesses()) {
    const int zone = materials.zone_at(point);
    // The functions of the open part are not those of the same material elsewhere.
    const bool is_open = part == skeleton.open_part();
    const auto [place, is_new] =
        places.try_emplace(is_open ? -1 : materials.material_of(zone), places.size());
    material_of_part_[part] = place->second;
    if (!is_new) continue;
    auto [graph, equations] = equations_in(model, materials, zone);
    Material& material = materials_.emplace_back(
        Material{std::make_unique<const Operator>(graph, equations, skeleton.frame())});
    const Operator& system = *material.system;
    material.graph = std::move(graph);
    // In a bounded domain, patches take any source for less.
    if (!system.other_sources().empty() && (is_open || skeleton.open_part() < 0))
      throw Declined{"a source is no polynomial, and is not confined to a body"};

    for (const Operator::Root& root : system.roots()) {
      for (const bool is_regular : {false, true})
        material.catalogs[is_regular ? 1 : 0].emplace_back(
            system, root, MultipoleFamily{model.dimension(), root.lambda, is_regular},
            is_open && model.radiates);
    }
  }
  for (int part = 0; part < skeleton.parts()->count(); ++part) {
    refuse_short_scales(part);
    const Operator& system = operator_of(part);
    particulars_.push_back({part == skeleton.open_part() ? limits_at_infinity(system) : system.particular()});
    if (system.other_sources().empty()) continue;
    WaveResponse response =
        response_to_waves(materials_[material_of_part_[part]].graph, system, skeleton, part);
    particulars_[part].expansions.push_back(std::move(response.expansion));
    particular_error_ = std::max(particular_error_, response.miss);
  }
  for (const PointLoad& load : model.point_loads()) add_load(load);
}

void Equations::refuse_short_scales(int part) const {
  const Operator& system = operator_of(part);
  double decay = 0;
  for (const Operator::Root& root : system.roots()) decay = std::max(decay, std::sqrt(root.lambda).real());
  if (system.wavenumber() > policy.most_wavenumber)
    throw Declined{"its waves or layers are too short for the size of the domain"};
  if (part == skeleton_.open_part() || decay <= policy.most_decay) return;
  Interval radii{INFINITY, 0};
  const Vector3 middle = skeleton_.bounds_of(part).center();
  for (const Panel& panel : skeleton_.first_panels())
    for (const BoundaryPoint& probe : panel.probes) {
      if (!probe.touches(part)) continue;
      const double radius = length(probe.point - middle) / skeleton_.frame().unit;
      radii = {std::min(radii.lo, radius), std::max(radii.hi, radius)};
    }
  if (skeleton_.open_part() < 0 || decay * (radii.hi - radii.lo) > policy.most_decay ||
      decay * radii.hi > policy.most_round_decay)
    throw Declined{"a layer is too thin for the size and the shape of its body"};
}

// L u = -s delta e_i has the solution -s adj(L) e_i E, where det(L) E = delta. E is a sum over the roots, by
// partial fractions.
void Equations::add_load(const PointLoad& load) {
  const Frame& frame = skeleton_.frame();
  Vector3 point{};
  for (const auto [axis, value] : load.place) point[axis] = value;
  const int part = skeleton_.parts()->near(point);
  bool is_clear = std::ssize(load.place) == frame.dimension;
  for (int axis = 0; axis < frame.dimension; ++axis)
    for (const double step : {-policy.vertex_rounding, policy.vertex_rounding})
      is_clear = is_clear && skeleton_.is_in(part, moved(point, axis, point[axis] + step * frame.unit));
  if (!is_clear) throw Declined{"a source lies along a line, or on a boundary or an interface"};
  const Operator& system = operator_of(part);
  const double strength = model_.graph.evaluate(load.strength, {.coordinates = point}) *
                          system.factor(load.equation) / std::pow(frame.unit, frame.dimension);
  const double sphere = 2 * std::numbers::pi * (frame.dimension - 1);
  for (std::size_t k = 0; k < system.roots().size(); ++k) {
    const Catalog& catalog = catalogs(part, false)[k];
    Expansion& own = particulars_[part].expansions.emplace_back(Expansion{
        catalog.family().in_units_of(policy.source_radius), point, policy.source_radius * frame.unit,
        catalog.response(load.equation, strength / sphere * system.residue(system.roots()[k]))});
    for (Multipoles& unknown : own.unknowns)
      for (auto& term : unknown.terms) {
        const double factor = std::pow(policy.source_radius, own.family.exponent(term.key));
        term = {term.key, factor * term.value, factor * term.size};
      }
  }
}

std::vector<Polynomial> Equations::limits_at_infinity(const Operator& system) const {
  std::vector<Polynomial> limits;
  for (const NodeId limit : model_.at_infinity) {
    const std::optional<Polynomial> polynomial = polynomial_of(
        model_.graph, limit, skeleton_.frame().origin, skeleton_.frame().unit, policy.most_source_degree);
    if (!polynomial)
      throw Declined{
          "a value at infinity is no polynomial. For a wave that meets a body, solve for the scattered part"};
    limits.push_back(*polynomial);
  }
  if (!system.is_solved_by(limits))
    throw Declined{
        "the values at infinity do not solve the equations there. A source must end, as in if(inside(NAME), "
        "1, 0)"};
  const auto is_lossless_wave = [](const Operator::Root& root) {
    return root.lambda.real() < 0 && root.lambda.imag() == 0;
  };
  if (!model_.radiates && std::ranges::any_of(system.roots(), is_lossless_wave))
    throw Declined{
        "decay alone does not tell outgoing waves from incoming ones. Write 'outgoing' in the place of the "
        "condition at infinity, with complex = true"};
  for (int k = 0; k < system.size(); ++k)
    if (system.shift(k) < 0 && system.roots()[0].lambda == 0.0)
      throw Declined{"the solutions of an equation of fourth order grow with the distance"};
  return limits;
}

double Equations::scale(int unknown) const {
  double largest = 0;
  for (const Material& material : materials_) largest = std::max(largest, material.system->scale(unknown));
  return largest;
}

bool Equations::oscillates() const {
  return std::ranges::any_of(materials_,
                             [](const Material& material) { return material.system->oscillates(); });
}

bool Equations::is_anchored(int part) {
  const auto gives_values = [&](const BoundaryPoint& probe) {
    return probe.parts[0] == part && probe.parts[1] < 0 &&
           std::ranges::all_of(residuals(probe.contact).slots(),
                               [](Slot slot) { return slot.derivative.order() == 0; });
  };
  return part == skeleton_.open_part() ||
         std::ranges::any_of(skeleton_.first_panels(), [&](const Panel& panel) {
           return std::ranges::any_of(panel.probes, gives_values);
         });
}

std::span<Catalog> Equations::catalogs(int part, bool is_regular) {
  return materials_[material_of_part_[part]].catalogs[is_regular ? 1 : 0];
}

const Tape& Equations::residuals(int contact) {
  if (const auto known = tapes_.find(contact); known != tapes_.end()) return known->second;
  if (contact == far) {
    Graph graph;
    std::vector<NodeId> values;
    for (int k = 0; k < unknown_count(); ++k) values.push_back(graph.field({k}));
    return tapes_[far] = Tape(std::move(graph), values);
  }
  const Contact& own = skeleton_.contact(contact);
  return tapes_[contact] =
             own.beyond == Arrangement::outside ? boundary_residuals(own) : interface_residuals(own);
}

Tape Equations::boundary_residuals(const Contact& contact) const {
  const Materials& materials = skeleton_.arrangement().materials();
  const Operator& system = operator_of(skeleton_.parts()->of_zone(contact.zone));
  std::vector<NodeId> residuals;
  for (const int k : contact.conditions)
    residuals.push_back(model_.flux_form ? materials.in_zone(model_.flux_form->conditions[k], contact.zone)
                                         : model_.conditions[k].residual);
  Graph graph = materials.graph();
  for (const NodeId residual : residuals)
    if (std::ranges::all_of(graph.slots({&residual, 1}),
                            [&](Slot slot) { return system.shift(slot.unknown) > 0; }))
      throw Declined{"a pressure alone is given on the boundary"};
  Tape tape(std::move(graph), residuals);
  const Index needed = system.order() / 2,
              count = std::ssize(residuals) > needed
                          ? independent_count(tape, skeleton_.frame(), starts_of(model_))
                          : std::ssize(residuals);
  if (count != needed)
    throw Declined{
        fmt::format("some of the boundary has {} conditions where the equations need {}", count, needed)};
  return tape;
}

// The values of all but the multipliers are continuous, and so are the normal fluxes of the equations that
// have a gradient in them.
Tape Equations::interface_residuals(const Contact& contact) const {
  if (!model_.flux_form) throw Declined{"it has a jump in an equation of higher order"};
  const Materials& materials = skeleton_.arrangement().materials();
  const int count = unknown_count(), dimension = model_.dimension();
  std::vector<std::array<NodeId, 2>> fluxes;
  for (const std::vector<NodeId>& flux : model_.flux_form->fluxes)
    for (const NodeId part : flux)
      fluxes.push_back({materials.in_zone(part, contact.zone), materials.in_zone(part, contact.beyond)});
  Graph graph = materials.graph();
  std::vector<NodeId> residuals;
  for (int k = 0; k < count; ++k) {
    if (!model_.flux_form->is_multiplier[k])
      residuals.push_back(graph.make(Op::subtract, graph.field({k}), graph.field({k + count})));
    NodeId jump = graph.constant(0);
    for (int axis = 0; axis < dimension; ++axis) {
      const std::array<NodeId, 2> both = fluxes[k * dimension + axis];
      std::unordered_map<NodeId, NodeId> beyond;
      for (const Slot slot : graph.slots({&both[1], 1}))
        beyond[graph.field(slot)] = graph.field({slot.unknown + count, slot.derivative});
      jump = graph.make(Op::add, jump,
                        graph.make(Op::multiply, graph.normal(axis),
                                   graph.make(Op::subtract, both[0], graph.substitute(both[1], beyond))));
    }
    if (reads(graph, jump, [&](NodeId id) { return graph[id].derivative.order() > 0; }))
      residuals.push_back(jump);
  }
  for (const int zone : {contact.zone, contact.beyond})
    if (std::ssize(residuals) != operator_of(skeleton_.parts()->of_zone(zone)).order())
      throw Declined{"the order of the equations changes at an interface"};
  return {std::move(graph), residuals};
}

}  // namespace jetspan::detail::trefftz
