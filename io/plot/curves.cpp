#include "io/plot/curves.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/plot/colors.h"

namespace jetspan::detail {
namespace {

constexpr const char* main_color = "#2a5c9e";

std::vector<double> ordinates(const Polyline& points) {
  std::vector<double> values;
  values.reserve(points.size());
  for (const auto& point : points) values.push_back(point[1]);
  return values;
}

/// Logarithmic where the patches crowd at the start of a range, as in a stiff reaction: most of what happens
/// would otherwise lie in the first pixel.
Axis axis_of(const Scene& scene, int axis) {
  const Box& bounds = scene.model.domain.bounds();
  std::vector<double> ends;
  for (const Patch& patch : scene.patches()) ends.push_back(patch.region.hi[axis]);
  std::sort(ends.begin(), ends.end());
  Scale scale{bounds.lo[axis], bounds.hi[axis]};
  if (bounds.dimension() == 1 && scale.lo >= 0 && ends[ends.size() / 2] < 0.01 * scale.hi)
    scale = {scale.lo > 0 ? scale.lo : ends[0] / 48, scale.hi, true};
  return {scene.model.coordinates[axis], scale};
}

/// Adds the mode's curve along the section to each quantity's family.
void trace(const Scene& scene, std::size_t mode, const Section& line, const std::string& label,
           std::vector<Family>& families) {
  const int axis = line.axes[0];
  Points points{scene.model.dimension()};
  std::vector<double> point = line.anchor;
  for (const double position : grid_lines(scene, line, axis, 3000, 48, 50'000)) {
    point[axis] = position;
    points.push_back(point);
  }
  const std::vector<Quantity> all = scene.shown(mode, points);
  families.resize(all.size());
  for (std::size_t k = 0; k < all.size(); ++k) {
    families[k].name = all[k].title();
    Series& series = families[k].series.emplace_back(Series{label});
    for (Index i = 0; i < points.size(); ++i) series.points.push_back({points[i][axis], all[k].values[i]});
  }
}

Panel family_panel(const Family& family, const Axis& x, const Polyline& dots = {}) {
  std::vector<double> values = ordinates(dots);
  for (const Series& series : family.series)
    for (const auto& point : series.points) values.push_back(point[1]);
  Panel panel(family.name, x, {"", Scale::around(values, 0.05)});
  const auto last = static_cast<double>(family.series.size() - 1);
  for (std::size_t i = 0; i < family.series.size(); ++i)
    panel.add_curve(family.series[i].points,
                    last == 0 ? main_color : hex(map_color(0.85 * static_cast<double>(i) / last)),
                    family.series[i].label);
  panel.add_dots(dots, "#c4452d");
  return panel;
}

Polyline observed(const Model& model, const std::string& name) {
  constexpr Index max_dots = 2000;
  Polyline dots;
  for (const Observations& readings : model.observations) {
    if (model.unknowns[readings.unknown] != name) continue;
    for (Index i = 0; i < readings.points.size(); i += readings.points.size() / max_dots + 1)
      dots.push_back({readings.points[i][0], readings.values[i]});
  }
  return dots;
}

void add_logarithmic(const std::string& title, const Axis& x, const Polyline& points,
                     std::vector<Panel>& panels) {
  panels.emplace_back(title, x, Axis{"", Scale::decades_around(ordinates(points))})
      .add_curve(points, main_color);
}

}  // namespace

Panel family_panel(const Family& family, const std::string& variable) {
  std::vector<double> places;
  Polyline dots;
  for (const Series& series : family.series)
    for (const auto& point : series.points) {
      places.push_back(point[0]);
      if (series.points.size() <= 30 && std::isfinite(point[1])) dots.push_back(point);
    }
  return family_panel(family, {variable, Scale::around(places)}, dots);
}

void add_curves(const Scene& scene, std::vector<Panel>& panels) {
  constexpr std::size_t max_modes = 8;
  const int axis = scene.free_axes()[0];
  const Model& model = scene.model;
  std::vector<Family> families;
  for (std::size_t k = 0; k < std::min(max_modes, scene.modes.size()); ++k)
    trace(scene, k, central_section(scene, {axis}), mode_label(scene, k), families);
  const std::string place = position_label(model, central_section(scene, {axis}));
  for (Family& family : families) family.name += place.empty() ? "" : " at " + place;
  for (const Family& family : families)
    panels.push_back(family_panel(family, axis_of(scene, axis),
                                  scene.held.empty() ? observed(model, family.name) : Polyline()));
}

void add_patch_steps(const Scene& scene, std::vector<Panel>& panels) {
  std::vector<const Patch*> patches;
  for (const Patch& patch : scene.patches()) patches.push_back(&patch);
  std::sort(patches.begin(), patches.end(),
            [](const Patch* a, const Patch* b) { return a->region.lo[0] < b->region.lo[0]; });
  Polyline errors, widths;
  for (const Patch* patch : patches)
    for (const double end : {patch->region.lo[0], patch->region.hi[0]}) {
      errors.push_back({end, patch->error > 0 ? patch->error : NAN});
      widths.push_back({end, patch->region.width(0)});
    }
  if (scene.has_errors()) add_logarithmic("estimated relative error", axis_of(scene, 0), errors, panels);
  if (patches.size() > 1)
    add_logarithmic(fmt::format("widths of the {} patches", patches.size()), axis_of(scene, 0), widths,
                    panels);
}

void add_profiles(const Scene& scene, int along, int across, std::vector<Panel>& panels) {
  const Box& bounds = scene.model.domain.bounds();
  Section line = central_section(scene, {along});
  std::vector<Family> families;
  for (const double fraction : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    line.anchor[across] = std::lerp(bounds.lo[across], bounds.hi[across], fraction);
    trace(scene, 0, line, position_label(scene.model, line), families);
  }
  for (const Family& family : families) panels.push_back(family_panel(family, axis_of(scene, along)));
}

void add_loss_history(const std::vector<double>& losses, std::vector<Panel>& panels) {
  Polyline points;
  for (const double loss : losses) points.push_back({static_cast<double>(points.size()), loss});
  add_logarithmic("training loss", {"step", {0, points.back()[0]}}, points, panels);
}

}  // namespace jetspan::detail
