// What `jetspan check` prints.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/problem/compile.h"
#include "core/problem/shape_report.h"

namespace jetspan::detail {
namespace {

using Lines = std::vector<std::string>;

std::string_view role_of(const Model& model, int axis) {
  const bool periodic = std::ranges::count(model.periodic_axes, axis) > 0;
  const bool has_derivative =
      std::ranges::any_of(model.orders, [&](const auto& orders) { return orders[axis] > 0; });
  if (axis < model.domain.shape_dimension()) return periodic ? "of the shape, periodic" : "of the shape";
  if (axis == model.time_axis)
    return periodic ? "time, periodic" : has_derivative ? "time" : "time, with no derivative";
  return periodic         ? "periodic"
         : has_derivative ? "space"
                          : "a parameter: no equation has a derivative along it";
}

std::string position(const Compiled& compiled, int axis, double reference) {
  const AxisMap map = compiled.model.map_of(axis);
  if (!map.moves) return fmt::format("{:.10g}", map.position(reference));
  const RangeEntry& range = compiled.description.ranges[axis - compiled.model.domain.shape_dimension()];
  if (std::isinf(map.position(reference))) return fmt::format("{}", map.position(reference));
  return reference == map.range().lo ? range.from.value : range.to.value;
}

Lines coordinates(const Compiled& compiled) {
  Lines lines;
  const Model& model = compiled.model;
  for (int axis = 0; axis < model.dimension(); ++axis)
    lines.push_back(fmt::format("{} {}from {} to {} ({})", model.coordinates[axis],
                                model.domain.is_open() ? "without end; drawn " : "",
                                position(compiled, axis, model.domain.bounds().lo[axis]),
                                position(compiled, axis, model.domain.bounds().hi[axis]),
                                role_of(model, axis)));
  return lines;
}

Lines unknowns(const Compiled& compiled) {
  const Model& model = compiled.model;
  Lines lines;
  for (int unknown = 0; unknown < model.unknown_count() - model.auxiliary_count; ++unknown) {
    Lines orders, own;
    for (int axis = 0; axis < model.dimension(); ++axis) {
      if ((compiled.scope.axes_of(unknown) >> axis & 1U) == 0) continue;
      own.push_back(model.coordinates[axis]);
      if (const int order = model.orders[unknown][axis]; order > 0)
        orders.push_back(fmt::format("{} in {}", order, model.coordinates[axis]));
    }
    const std::string name =
        model.unknowns[unknown] + (own == model.coordinates ? "" : fmt::format("({})", fmt::join(own, ", ")));
    lines.push_back(orders.empty() ? name + ": no derivative"
                                   : fmt::format("{}: order {}", name, fmt::join(orders, ", ")));
  }
  return lines;
}

std::string place_of(const Compiled& compiled, const Locus& locus) {
  const Model& model = compiled.model;
  if (locus.kind == Locus::Kind::once) return "once";
  const std::string_view narrowed = locus.where == no_node ? "" : "part of ";
  if (locus.kind == Locus::Kind::boundary)
    return locus.parts.empty()
               ? fmt::format("on {} boundary in space", narrowed.empty() ? "the whole" : "part of the")
               : fmt::format("on {}the boundary of {}", narrowed, fmt::join(locus.parts, " and "));
  Lines fixed;
  for (const auto& [axis, value] : locus.fixed)
    fixed.push_back(fmt::format("{} = {}", model.coordinates[axis], position(compiled, axis, value)));
  const auto [axis, value] = locus.fixed[0];
  const bool first = value == model.domain.bounds().lo[axis], last = value == model.domain.bounds().hi[axis];
  std::string_view kind = first || last ? "the side" : "the cut";
  if (std::ssize(locus.fixed) == model.dimension())
    kind = "the point";
  else if (locus.fixed.size() > 1)
    kind = "the slice";
  if (locus.fixed.size() == 1 && axis == model.time_axis)
    kind = first ? "the first time," : last ? "the last time," : "the time";
  return fmt::format("at {}{} {}", narrowed, kind, fmt::join(fixed, ", "));
}

Lines conditions(const Compiled& compiled) {
  const Model& model = compiled.model;
  Lines lines;
  for (const Condition& condition : model.conditions)
    if (!condition.is_added)
      lines.push_back(
          fmt::format("{}\n      holds {}", condition.source.text, place_of(compiled, condition.locus)));
  lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
  for (const int axis : model.periodic_axes) lines.push_back("periodic " + model.coordinates[axis]);
  for (const auto& [text, remark] : compiled.remarks)
    if (!remark.empty()) lines.push_back(fmt::format("{}\n      {}", text, remark));
  if (lines.empty()) lines.emplace_back("none");
  return lines;
}

Lines breaks(const Model& model) {
  constexpr std::size_t shown = 20;
  Lines lines;
  for (const Break& plane : std::span(model.breaks).first(std::min(shown, model.breaks.size())))
    lines.push_back(fmt::format(
        "{} = {:.10g}{}", model.coordinates[plane.axis], model.map_of(plane.axis).position(plane.position),
        plane.matchings.empty() ? "" : " (values and fluxes are matched across a jump or a point load)"));
  if (model.breaks.size() > shown) lines.push_back(fmt::format("and {} more", model.breaks.size() - shown));
  if (model.curved_flux_jump)
    lines.push_back(
        fmt::format("a jump under a derivative lies on no such plane, in {}", model.curved_flux_jump->text));
  return lines;
}

Lines sought(const Model& model) {
  Lines lines;
  for (const Parameter& parameter : model.parameters)
    if (parameter.kind == Parameter::Kind::fitted)
      lines.push_back(fmt::format("{}, starting from {}", parameter.name, parameter.start));
  for (const FittedField& field : model.field_fit.fields)
    lines.push_back(fmt::format("the field {}, with up to {} polynomials", field.name, field.degrees.size()));
  if (model.eigen)
    lines.push_back(
        fmt::format("the {} eigenvalues {} nearest to {}{}", model.eigen->count, model.eigen->source.text,
                    model.eigen->near.real(),
                    model.eigen->near.imag() == 0 ? "" : fmt::format("{:+}i", model.eigen->near.imag())));
  return lines;
}

}  // namespace

std::string report(const Compiled& compiled) {
  const Model& model = compiled.model;
  std::string text = compiled.description.title.empty() ? "" : compiled.description.title + "\n\n";
  const auto section = [&text](std::string_view heading, const Lines& lines) {
    if (!lines.empty()) text += fmt::format("{}\n  {}\n", heading, fmt::join(lines, "\n  "));
  };
  Lines equations, data;
  for (const Text& equation : compiled.description.equations) equations.push_back(equation.value);
  for (const Observations& readings : model.observations)
    data.push_back(fmt::format("{} readings of {}{}", readings.values.size(),
                               model.unknowns[readings.unknown],
                               readings.sigmas.empty() ? "" : ", weighted by sigma"));

  section("Coordinates", coordinates(compiled));
  section("Shape", shape_report(compiled.description, model));
  section("Unknowns", unknowns(compiled));
  Lines regions, tables, outputs;
  for (const auto& [name, region] : compiled.description.regions)
    regions.push_back(fmt::format("{} lives in {}", name, region.value));
  if (compiled.description.axisymmetric)
    regions.push_back(fmt::format("a solid of revolution, whose radius is {}",
                                  model.coordinates[compiled.scope.space()[0]]));
  for (const TableEntry& table : compiled.description.tables)
    tables.push_back(fmt::format("{}: {} rows of {} columns, {}{}", table.name.value,
                                 table.cells.size() / table.width, table.width,
                                 Grid::interpolation_names.at(static_cast<std::size_t>(table.interpolation)),
                                 table.holds_outside ? ", held outside" : ""));
  for (const Output& output : compiled.outputs)
    outputs.push_back(output.name + (output.is_waived ? " (with no tolerance)" : ""));
  section("Regions", regions);
  section("Tables", tables);
  section(fmt::format("Equations (the problem is {})", model.linear || model.eigen ? "linear" : "nonlinear"),
          equations);
  Lines stated = conditions(compiled);
  for (const Text& text : compiled.description.conditions)
    if (!text.value.starts_with("periodic") && !compiled.remarks.contains(text.value) &&
        std::ranges::none_of(model.conditions,
                             [&](const Condition& own) { return own.source.text == text.value; }))
      stated.push_back(text.value + (parse_statement(text).kind > Statement::Kind::periodic
                                         ? "\n      holds at infinity"
                                         : "\n      holds on a surface inside the domain"));
  section("Conditions", stated);
  section("Not smooth at", breaks(model));
  section("To find", sought(model));
  section("Data", data);
  section("Outputs", outputs);
  section("Notes", model.notes);
  return text;
}

}  // namespace jetspan::detail
