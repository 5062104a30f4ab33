#include "io/plot/scene.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/sampling.h"

namespace jetspan::detail {

bool Scene::has_errors() const {
  return std::ranges::any_of(patches(), [](const Patch& patch) { return patch.error > 0; });
}

std::vector<int> Scene::free_axes() const {
  std::vector<int> axes = axes_by_role(model);
  std::erase_if(axes, [&](int axis) { return held.contains(axis); });
  return axes;
}

bool is_spatial(const Model& model, int axis) {
  const auto differentiated = [&](const std::vector<int>& orders) { return orders[axis] > 0; };
  return axis != model.time_axis &&
         (axis < model.domain.shape_dimension() || std::ranges::any_of(model.orders, differentiated));
}

std::vector<int> axes_by_role(const Model& model) {
  std::vector<int> axes(model.dimension());
  std::iota(axes.begin(), axes.end(), 0);
  const auto role = [&](int axis) {
    return std::pair{is_spatial(model, axis) ? 0 : axis == model.time_axis ? 1 : 2, axis};
  };
  std::ranges::sort(axes, {}, role);
  return axes;
}

double component(const Scene& scene, const Quantity& vector, int axis, Index point) {
  const std::size_t place = std::ranges::find(scene.space, axis) - scene.space.begin();
  return place < std::min(scene.space.size(), vector.components.size()) ? vector.components[place][point] : 0;
}

std::string mode_label(const Scene& scene, std::size_t mode) {
  if (!scene.model.eigen || mode >= scene.summary.eigenvalues.size()) return {};
  const double imaginary =
      mode < scene.summary.eigenvalues_im.size() ? scene.summary.eigenvalues_im[mode] : 0;
  return fmt::format("{} = {:.5g}{}", scene.model.parameters[scene.model.eigen->parameter].name,
                     scene.summary.eigenvalues[mode],
                     imaginary == 0 ? "" : fmt::format("{:+.5g}i", imaginary));
}

std::string position_label(const Model& model, const Section& section) {
  const Box& bounds = model.domain.bounds();
  std::string label;
  int central = 0;
  for (const int axis : axes_by_role(model)) {
    if (section.spans(axis)) continue;
    const double at = std::abs(section.anchor[axis]) < 1e-12 * bounds.width(axis) ? 0 : section.anchor[axis];
    const bool is_central = axis != model.time_axis && section.anchor[axis] == bounds.center(axis);
    // A title has no room for every coordinate of a problem in many dimensions.
    if (is_central && model.dimension() > 4)
      ++central;
    else
      label += fmt::format("{}{} = {:.4g}", label.empty() ? "" : ", ", model.coordinates[axis], at);
  }
  return central == 0 ? label : label.empty() ? "the middle of the rest" : label + ", mid-plane";
}

bool Section::spans(int axis) const { return std::find(axes.begin(), axes.end(), axis) != axes.end(); }

bool Section::meets(const Box& box, const Box& bounds) const {
  for (int axis = 0; axis < box.dimension(); ++axis) {
    const double at = anchor[axis];
    if (!spans(axis) && (at < box.lo[axis] || (at >= box.hi[axis] && box.hi[axis] < bounds.hi[axis])))
      return false;
  }
  return true;
}

Section central_section(const Scene& scene, std::vector<int> axes) {
  const Domain& domain = scene.model.domain;
  Section section{std::move(axes), domain.bounds().lo};
  Box slice = domain.bounds();
  for (int axis = 0; axis < domain.dimension(); ++axis) {
    section.anchor[axis] = scene.held.contains(axis) ? scene.held.at(axis) : slice.center(axis);
    if (!section.spans(axis)) slice.lo[axis] = slice.hi[axis] = section.anchor[axis];
  }
  if (!domain.overlap(slice)) {
    Random random(1);
    const Points inside = sample_interior(domain, 1, Sampling::halton, random);
    std::copy_n(inside.coordinates.begin(), inside.empty() ? 0 : domain.shape_dimension(),
                section.anchor.begin());
    for (const auto& [axis, value] : scene.held) section.anchor[axis] = value;
  }
  return section;
}

std::vector<double> grid_lines(const Scene& scene, const Section& section, int axis, int count, int per_patch,
                               int limit) {
  const Domain& domain = scene.model.domain;
  const Box& bounds = domain.bounds();
  std::vector<double> corners = domain.corners(axis), edges;
  if (std::ssize(corners) > count) corners.clear();
  for (const Patch& patch : scene.patches())
    if (per_patch > 0 && section.meets(patch.region, bounds))
      for (const double edge : {patch.region.lo[axis], patch.region.hi[axis]})
        if (bounds.lo[axis] < edge && edge < bounds.hi[axis]) edges.push_back(edge);
  std::sort(edges.begin(), edges.end());
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());

  const Index spare = std::max(1, limit - count), stride = std::ssize(edges) / spare + 1;
  std::vector<double> stops = std::move(corners);
  for (Index i = 0; i < std::ssize(edges); i += stride) stops.push_back(edges[i]);
  stops.push_back(bounds.hi[axis]);
  std::sort(stops.begin(), stops.end());

  const Index least = std::clamp<Index>(spare / std::ssize(stops), 1, std::max(1, per_patch));
  std::vector<double> lines{bounds.lo[axis]};
  for (const double stop : stops) {
    const double start = lines.back();
    if (stop - start <= 100 * domain.tolerance(axis, stop)) continue;
    const Index steps = std::max<Index>(least, std::llround(count * (stop - start) / bounds.width(axis)));
    for (Index step = 1; step <= steps; ++step)
      lines.push_back(std::lerp(start, stop, static_cast<double>(step) / static_cast<double>(steps)));
  }
  return lines;
}

}  // namespace jetspan::detail
