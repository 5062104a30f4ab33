#include "core/problem/compile.h"

#include <fmt/format.h>

#include <fmt/ranges.h>
#include <algorithm>

#include "core/language/limits.h"
#include "core/problem/draft.h"
#include "core/problem/evolution.h"
#include "core/problem/inside.h"
#include "core/problem/region.h"
#include "core/problem/settings.h"

namespace jetspan::detail {
namespace {

// Syntax takes a hundred times the memory of its text, so a whole file of it would be too much.
void check_total_text(const Description& description) {
  constexpr std::size_t limit = 20 * max_expression_bytes;
  std::size_t total = 0;
  const auto add = [&](const Text& text) {
    if ((total += text.value.size()) > limit)
      fail(text, fmt::format("the equations, conditions and definitions have more than {} bytes together, "
                             "which is the limit",
                             limit));
  };
  std::ranges::for_each(description.equations, add);
  std::ranges::for_each(description.conditions, add);
  std::ranges::for_each(description.definitions, add, &Entry::value);
  std::ranges::for_each(description.outputs, add, &Entry::value);
}

void check_sizes(const Description& description) {
  const auto limit = [](const auto& list, int most, std::string_view what, const auto& place_of) {
    if (std::ssize(list) > most)
      fail(std::invoke(place_of, list[most]),
           fmt::format("there are {} {}, and the limit is {}", list.size(), what, most));
  };
  limit(description.unknowns, max_unknowns, "unknowns", std::identity());
  limit(description.equations, max_unknowns, "equations", std::identity());
  limit(description.conditions, max_conditions, "conditions", std::identity());
  limit(description.definitions, max_definitions, "definitions", &Entry::name);
  limit(description.shapes, max_shapes, "shapes", &ShapeEntry::name);
  limit(description.fields, max_fields, "fields to fit", &FieldEntry::name);
  limit(description.fitted, max_fitted, "constants to fit", &Entry::name);
  if (description.unknowns.empty())
    fail(description.start, "the problem has no unknown; add unknowns = [\"u\"]");
  if (description.equations.empty())
    fail(description.start, "the problem has no equation; add one, such as equations = [\"u_xx = 1\"]");
  if (!description.shape && description.ranges.empty() && description.shapes.empty())
    fail(description.start, "the problem has no domain; add [domain] with a range such as x = [0, 1]");
}

void declare_space(const Description& description, Scope& scope) {
  std::vector<int> axes;
  for (const Text& name : description.axes) {
    const std::optional<int> axis = scope.axis_of(name.value);
    if (!axis || name.value == "t" || std::ranges::count(axes, *axis) > 0)
      fail(name,
           fmt::format("'{}' cannot be an axis of space; name each of the shape's axes, or each range, once",
                       name.value));
    axes.push_back(axis.value_or(0));
  }
  const std::vector<std::string>& names = scope.coordinates();
  for (int axis = 0; axis < std::ssize(names) && description.axes.empty(); ++axis)
    if (Scope::is_cartesian(names[axis]) || (description.axisymmetric && names[axis] == "r"))
      axes.push_back(axis);
  if (description.axes.empty() && !description.shape)  // Vectors are in the order x, y, z.
    std::ranges::sort(axes, {}, [&](int axis) { return std::pair(names[axis].size(), names[axis]); });
  if (description.axisymmetric && (axes.empty() || axes.size() > 2))
    fail(description.start,
         "axisymmetric needs a radius and at most one more axis of space, as in axes = [\"r\", \"z\"]");
  scope.set_space(std::move(axes), description.axisymmetric);
}

std::vector<SyntaxPtr> declare_names(Draft& draft) {
  const Description& description = draft.description;
  Scope& scope = draft.scope;
  for (const Text& name : coordinate_names(description)) scope.add_coordinate(name);
  for (const Text& name : description.unknowns) scope.add_unknown(name);
  for (const Entry& entry : description.fitted) scope.add_constant(entry.name);
  if (description.eigen) scope.add_constant(description.eigen->value, description.complex);
  for (const FieldEntry& field : description.fields)
    scope.add_definition(field.name, parse_expression(field.start));
  for (const CallbackDefinition& callback : description.callbacks) scope.add_callback(callback);
  std::vector<SyntaxPtr> definitions;
  for (const Entry& entry : description.definitions) {
    definitions.push_back(parse_expression(entry.value));
    scope.add_definition(entry.name, definitions.back());
  }
  for (const Entry& entry : description.outputs)
    scope.add_definition(entry.name, parse_expression(entry.value));
  for (const TableEntry& table : description.tables) {
    if (table.width > 0 && table.cells.size() / table.width > max_data_rows)
      fail(table.name, fmt::format("this table has more than {} rows, which is the limit", max_data_rows));
    const auto grid = with_place(table.name, 0, [&] {
      return std::make_shared<const Grid>(table.name.value, table.cells, table.width, table.interpolation);
    });
    scope.add_table(table.name, grid, table.holds_outside);
  }
  declare_space(description, scope);
  scope.set_shapes(region_finder(description, definitions), domain_shapes(description));
  if (std::ranges::count(description.shapes, ShapeEntry::Type::curve, &ShapeEntry::type) > 0)
    scope.allow_curve_parameter("s");

  draft.model.coordinates = scope.coordinates();
  draft.model.unknowns = real_unknown_names(description);
  draft.model.complex = description.complex;
  draft.model.time_axis = scope.axis_of("t");
  draft.growths.assign(draft.model.unknowns.size(), draft.graph().constant(1));
  return definitions;
}

void add_constants(Draft& draft, Scope& plain) {
  Model& model = draft.model;
  for (const Entry& entry : draft.description.fitted)
    model.parameters.push_back({Parameter::Kind::fitted, entry.name.value, plain.number(entry.value)});
  if (!draft.description.eigen) return;

  const EigenEntry& eigen = *draft.description.eigen;
  if (!draft.description.fitted.empty() || !draft.description.fields.empty() ||
      !draft.description.data.empty())
    fail(eigen.value, "[eigen] cannot be combined with [fit] or [[data]]; remove one of them");
  const double count = plain.number(eigen.count);
  if (count < 1 || count > max_eigenvalues || count != std::floor(count))
    fail(eigen.count,
         fmt::format("count is {}; it must be a whole number from 1 to {}", count, max_eigenvalues));
  const Value written = plain.lower(eigen.near);
  const auto part = [&](NodeId node) {
    return plain.number(plain.algebra().real(node), {parse_expression(eigen.near)});
  };
  const std::complex<double> near(part(written.re), part(written.im));
  model.eigen = {0, static_cast<int>(count), near, {eigen.value.place(), eigen.value.value}, model.complex};
  model.parameters.push_back({Parameter::Kind::given, eigen.value.value, near.real()});
  if (model.complex)
    model.parameters.push_back({Parameter::Kind::given, eigen.value.value + "_im", near.imag()});
}

// A radial or hoop component vanishes on the axis.
void add_axis_conditions(Draft& draft, std::vector<Statement>& statements) {
  if (!reaches_axis(draft)) return;
  const int parts = draft.description.complex ? 2 : 1;
  for (int k = 0; k < std::ssize(draft.description.unknowns); ++k) {
    if (!draft.scope.is_odd_in_radius(draft.graph().field({parts * k}))) continue;
    Text text = draft.description.unknowns[k];
    text = {
        .value = fmt::format("{} = 0 at {} = 0", text.value, draft.model.coordinates[draft.scope.space()[0]]),
        .label = "the axis"};
    statements.push_back(parse_statement(text));
  }
}

// A range of r beside a shape is more likely a name for the shape's axis than one more coordinate.
void check_shape_axes(const Draft& draft) {
  const Description& description = draft.description;
  const auto has_derivative = [&](int axis) {
    return std::ranges::any_of(draft.model.orders, [&](const auto& orders) { return orders[axis] > 0; });
  };
  const int count = region_dimension(description);
  for (int axis = 0; axis < count; ++axis)
    if (has_derivative(axis)) return;
  for (int k = 0; k < std::ssize(description.ranges) && count > 0; ++k)
    if (const Text& name = description.ranges[k].name; name.value != "t" && has_derivative(count + k))
      fail(
          name,
          fmt::format(
              "the shape brings the coordinates {}, which no equation differentiates along, and {} would be "
              "one more. To name the shape's axes, remove their ranges and write, say, axes = [\"r\", \"z\"]",
              fmt::join(std::span(draft.model.coordinates).first(count), ", "), name.value));
}

// For each of the model's unknowns, the given function that `entries` has for it.
std::vector<NodeId> given_functions(Draft& draft, const std::vector<Entry>& entries, std::string_view table) {
  std::vector<std::string> names;
  for (const Text& unknown : draft.description.unknowns) names.push_back(unknown.value);
  std::vector<NodeId> nodes(draft.model.unknowns.size(), no_node),
      ends;  // A coordinate may read an unknown end.
  for (int axis = 0; axis < draft.model.dimension(); ++axis) ends.push_back(draft.scope.position(axis));
  for (const Entry& entry : entries) {
    const auto found = std::ranges::find(names, entry.name.value);
    if (found == names.end())
      fail(entry.name, fmt::format("'{}' under [{}] is no unknown{}", entry.name.value, table,
                                   suggestion_or_list(entry.name.value, names, "the unknowns are")));
    const Value value = draft.scope.lower(entry.value);
    const std::size_t parts = draft.model.complex ? 2 : 1;
    for (std::size_t part = 0; part < parts; ++part) {
      const Traits traits = draft.scope.traits(part == 0 ? value.re : value.im);
      const Uses uses = draft.graph().uses(traits.expansion);
      const auto is_end = [&](Slot slot) { return std::ranges::count(draft.graph().slots(ends), slot) > 0; };
      if (!std::ranges::all_of(draft.graph().slots({&traits.expansion, 1}), is_end) || uses.normals ||
          traits.delta || traits.mean)
        fail(entry.value, 0,
             fmt::format("an entry of [{}] is a function of the coordinates; it cannot use an unknown, a "
                         "normal, delta or an integral",
                         table));
      nodes[parts * (found - names.begin()) + part] = traits.expansion;
    }
  }
  return nodes;
}

// A guess that uses a constant still to be found takes its starting value.
void add_guesses(Draft& draft) {
  Graph& graph = draft.graph();
  std::unordered_map<NodeId, NodeId> starts;
  for (int k = 0; k < std::ssize(draft.model.parameters); ++k)
    starts[graph.parameter(k)] = graph.constant(draft.model.parameters[k].start);
  draft.model.guesses = given_functions(draft, draft.description.guesses, "guess");
  std::vector<NodeId>& guesses = draft.model.guesses;
  for (const auto& [unknown, guess] : draft.default_guesses)
    if (guesses[unknown] == no_node) guesses[unknown] = guess;
  for (int k = 0; k < std::ssize(guesses); ++k)
    if (guesses[k] != no_node && !graph.uses(guesses[k]).fields)
      starts[graph.field({k})] = graph.substitute(guesses[k], starts);
  for (std::size_t k = 0; k < guesses.size(); ++k) {
    if (guesses[k] == no_node) continue;
    guesses[k] = graph.make(Op::divide, graph.substitute(guesses[k], starts), draft.growths[k]);
    if (graph.uses(guesses[k]).fields)
      fail(draft.description.guesses[0].name,
           "a guess that uses a coordinate with an unknown end needs a guess for that end");
  }
}

void add_output_reads(Draft& draft, Compiled& compiled) {
  for (const Output& output : compiled.outputs)
    for (const Marker& marker : draft.scope.markers_in(output.node)) {
      if (marker.kind == Marker::Kind::mean) compiled.tabulated.emplace_back(marker.argument, std::nullopt);
      if (marker.kind != Marker::Kind::reduction) continue;
      const Extent extent = draft.scope.reduction(marker).extent;
      if (extent.surface != no_node || (extent.on_boundary && !extent.fixed.empty())) continue;
      std::optional<Locus> locus;
      if (extent.on_boundary) locus = {.parts = extent.parts};
      if (!extent.fixed.empty()) locus = {.kind = Locus::Kind::slice, .fixed = extent.fixed};
      compiled.tabulated.emplace_back(
          extent.test == no_node
              ? marker.argument
              : draft.graph().make(Op::select, extent.test, marker.argument, draft.graph().constant(0)),
          locus);
    }
}

/// All that changes what a name means, and so comes before any other translation.
void set_meanings(Draft& draft, std::span<const SyntaxPtr> definitions, std::vector<Statement>& statements) {
  limit_unknowns(draft);
  Scope plain = draft.scope;
  add_constants(draft, plain);
  map_ranges(draft, plain, statements);
  expand_fields(draft, plain, definitions);
  add_histories(draft, statements);
}

/// The transformations that leave local equations, for unknowns of all coordinates.
void transform(Draft& draft, std::span<const SyntaxPtr> definitions, std::span<const Statement> statements) {
  take_bindings(draft);
  take_out_fronts(draft);
  localise(draft);
  extend_unknowns(draft);
  check_equation_count(draft);
  Model& model = draft.model;
  if (model.eigen) {
    linearise_eigenproblem(draft);
    skip_gradients(draft);
  }
  if (model.complex &&
      model.unknown_count() % 2 != 0)  // Solvers take the parts of a complex problem in pairs.
    draft.equations.push_back(added_for(draft.equations[0].origin(),
                                        draft.graph().field({add_auxiliary(draft, draft.scope.axes_of(0))})));
  if (model.auxiliary_count > 0 || !draft.description.arguments.empty()) {
    for (const Residual& equation : draft.equations) raise_orders(draft, equation.node);
    build_domain(draft, definitions);
  }
  add_delays(draft, statements);
}

/// The conditions that transformations have added take no part of the boundary from `elsewhere`.
void place_stated_elsewhere(Draft& draft) {
  std::vector<Residual> added;
  std::ranges::copy_if(draft.conditions, std::back_inserter(added), &Residual::is_added);
  std::erase_if(draft.conditions, std::mem_fn(&Residual::is_added));
  place_elsewhere(draft);
  draft.conditions.insert(draft.conditions.end(), added.begin(), added.end());
}

void run_steps(Compiled& compiled, Purpose purpose) {
  Draft draft{compiled.description, compiled.scope, compiled.model};
  check_sizes(draft.description);
  check_total_text(draft.description);
  const std::vector<SyntaxPtr> definitions = declare_names(draft);
  std::vector<Statement> statements;
  if (purpose != Purpose::configuring) {
    for (const Text& text : draft.description.conditions) statements.push_back(parse_statement(text));
    set_meanings(draft, definitions, statements);
    draft.scope.check_definitions();
  }
  compiled.options = read_settings(draft.description.settings, draft.scope);
  if (purpose == Purpose::configuring) return;
  add_regions(draft);
  add_equations(draft);
  check_shape_axes(draft);
  add_periodic_axes(draft, statements);
  build_domain(draft, definitions);
  add_axis_conditions(draft, statements);
  add_conditions(draft, statements);
  add_infinity(draft, statements);
  check_laplace(draft);
  check_constants(draft);
  transform(draft, definitions, statements);
  add_observations(draft);
  add_guesses(draft);
  compiled.exact = given_functions(draft, draft.description.exact, "exact");
  for (const auto& [unknown, fronts] : draft.fronts)
    if (NodeId& exact = compiled.exact[unknown]; exact != no_node)
      exact = draft.graph().make(Op::subtract, exact, fronts);

  add_condition_integrals(draft);
  compiled.outputs = add_outputs(draft);
  compiled.waives_unknowns = std::ranges::count(draft.model.is_waived, true) == draft.model.unknown_count();
  for (const Residual& equation : draft.equations)
    compiled.tabulated.emplace_back(
        equation.region == no_node
            ? equation.node
            : draft.graph().make(Op::select, equation.region, equation.node, draft.graph().constant(0)),
        std::nullopt);
  find_breaks(draft);
  take_point_loads(draft);
  find_flux_form(draft);
  add_boundary_loads(draft);
  if (purpose == Purpose::solving && draft.model.weak_feature.empty()) {
    blur_curved_jumps(draft);
    find_matchings(draft);
  }
  place_stated_elsewhere(draft);
  skip_periodic_faces(draft);
  add_gauges(draft);
  merge_regions(draft);
  export_model(draft);
  for (std::size_t k = 0; k < draft.conditions.size(); ++k)
    compiled.tabulated.emplace_back(draft.conditions[k].sharp(), draft.model.conditions[k].locus);
  add_output_reads(draft, compiled);
  compiled.meters = draft.meters;
  compiled.growths = draft.growths;
  compiled.remarks = draft.remarks;
  // The outputs of a flow still need its velocity to steer the mesh.
  if (const auto& form = draft.model.flux_form; compiled.waives_unknowns)
    draft.model.is_waived = form ? form->is_multiplier : std::vector<bool>();
  if (Model& model = draft.model; model.auxiliary_count > 0 && !model.eigen) {
    model.is_waived.resize(model.unknown_count());
    std::fill(model.is_waived.end() - model.auxiliary_count, model.is_waived.end(), true);
    for (const int amplitude : draft.amplitudes) model.is_waived[amplitude] = false;
  }
  // Only steps follow the kinks that are left.
  if (!draft.fronts.empty() && evolution_of(draft.model))
    draft.require_weak(draft.equations[0].origin(), "a front that is carried along");
  if (purpose == Purpose::solving) check_model(draft);
  plan_trials(draft, purpose);

  for (const auto* notes : {&draft.description.notes, &draft.scope.notes()})
    draft.model.notes.insert(draft.model.notes.end(), notes->begin(), notes->end());
}

}  // namespace

Compiled compile(Description description, Purpose purpose) {
  const bool complex = description.complex;
  Compiled compiled{.description = std::move(description), .scope = Scope(complex)};
  try {
    run_steps(compiled, purpose);
  } catch (const PlacedError&) {
    throw;
  } catch (const InputError& error) {
    fail(compiled.description.start, error.what());
  }
  return compiled;
}

std::string point_text(const Model& model, std::span<const double> point) {
  return stated_point(model, point, 6);
}

}  // namespace jetspan::detail
