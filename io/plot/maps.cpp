#include "io/plot/maps.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/plot/colors.h"

#include "core/language/scope.h"
#include "io/plot/mesh.h"
#include "io/plot/raster.h"

namespace jetspan::detail {
namespace {

/// Samples for each pixel of the figure, along each axis.
constexpr double sharpness = 1.25;

/// In pixels of the figure.
constexpr double arrow_spacing = 17;

}  // namespace

PlaneView::PlaneView(const Scene& scene, Section plane) : scene_(scene), plane_(std::move(plane)) {
  const Domain& domain = scene.model.domain;
  if (!domain.shape()) return;
  std::vector<std::vector<double>> lines;
  for (const int axis : plane_.axes) lines.push_back(grid_lines(scene, plane_, axis, 200, 0, 200));
  outline_ = boundary_loops(fitted_mesh(domain, plane_, lines), plane_);
}

Panel PlaneView::blank(const std::string& title) const {
  const Model& model = scene_.model;
  const Box& bounds = model.domain.bounds();
  const auto axis = [&](int k) { return Axis{model.coordinates[k], {bounds.lo[k], bounds.hi[k]}}; };
  const Axis x = axis(plane_.axes[0]), y = axis(plane_.axes[1]);
  const std::string place = position_label(model, plane_);
  Panel panel(place.empty() ? title : title + " at " + place, x, y,
              std::ranges::all_of(plane_.axes, [&](int k) {
                return k < model.domain.shape_dimension() || Scope::is_cartesian(model.coordinates[k]);
              }));
  panel.clip_to(outline_);
  return panel;
}

std::vector<Panel> PlaneView::maps(std::size_t mode) const {
  const Domain& domain = scene_.model.domain;
  const Box& bounds = domain.bounds();
  const Panel frame = blank("");
  const Index width = std::lround(sharpness * frame.width()),
              height = std::lround(sharpness * frame.height());
  const auto center = [](Index i, Index count) {
    return (static_cast<double>(i) + 0.5) / static_cast<double>(count);
  };

  const int x = plane_.axes[0], y = plane_.axes[1];
  Points points{domain.dimension()};
  std::vector<Index> pixels;
  std::vector<double> point = plane_.anchor;
  for (Index pixel = 0; pixel < width * height; ++pixel) {
    point[x] = std::lerp(bounds.lo[x], bounds.hi[x], center(pixel % width, width));
    point[y] = std::lerp(bounds.hi[y], bounds.lo[y], center(pixel / width, height));
    if (!domain.contains(point)) continue;
    points.push_back(point);
    pixels.push_back(pixel);
  }

  std::vector<Panel> panels;
  const std::string label = mode_label(scene_, mode);
  std::vector<bool> vacant(width * height, true);
  for (const Index pixel : pixels) vacant[pixel] = false;
  for (const Quantity& quantity : scene_.shown(mode, points)) {
    Raster raster{width, height, std::vector<double>(width * height, NAN)};
    for (std::size_t i = 0; i < pixels.size(); ++i) raster.values[pixels[i]] = quantity.values[i];
    for (int round = 0; round < 4; ++round) raster.spread(vacant);
    const Scale scale = Scale::of_field(quantity.values);
    Panel& panel = panels.emplace_back(
        blank(label.empty() ? quantity.title() : fmt::format("{} for {}", quantity.title(), label)));
    panel.add_image(raster.uri(scale));
    panel.set_color_bar(scale);

    const auto stride = static_cast<Index>(arrow_spacing * sharpness);
    for (Index i = 0; i < points.size() && !quantity.components.empty(); ++i) {
      if (pixels[i] % width % stride != stride / 2 || pixels[i] / width % stride != stride / 2) continue;
      const std::array part{component(scene_, quantity, x, i), component(scene_, quantity, y, i)};
      const double length = arrow_spacing * std::sqrt(std::hypot(part[0], part[1]) / scale.hi);
      if (length > 2) panel.add_arrow({points[i][x], points[i][y]}, part, length);
    }
  }
  return panels;
}

void PlaneView::add_patches(std::vector<Panel>& panels) const {
  std::vector<const Patch*> shown;
  std::vector<double> errors;
  for (const Patch& patch : scene_.patches()) {
    if (!plane_.meets(patch.region, scene_.model.domain.bounds())) continue;
    shown.push_back(&patch);
    errors.push_back(patch.error);
  }
  const Scale scale = Scale::decades_around(errors);
  Panel error = blank("estimated relative error");
  Panel edges = blank(shown.size() == 1 ? "1 patch" : fmt::format("{} patches", shown.size()));
  error.set_color_bar(scale);
  const int x = plane_.axes[0], y = plane_.axes[1];
  for (const Patch* patch : shown) {
    const std::array lo{patch->region.lo[x], patch->region.lo[y]},
        hi{patch->region.hi[x], patch->region.hi[y]};
    error.add_rectangle(lo, hi, patch->error > 0 ? hex(map_color(scale.fraction(patch->error))) : "#c8c8c8",
                        false);
    edges.add_rectangle(lo, hi, "#e9f0f8", true);
  }
  if (scene_.has_errors()) panels.push_back(std::move(error));
  if (scene_.has_errors() || scene_.patches().size() > 1) panels.push_back(std::move(edges));
}

}  // namespace jetspan::detail
