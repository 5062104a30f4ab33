#include "io/plot/plot.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/plot/maps.h"
#include "io/plot/surface.h"

namespace jetspan::detail {
namespace {

/// With the first `count` of the free axes: one section or, if a time or a parameter is left, three values of
/// it.
std::vector<Section> snapshots(const Scene& scene, std::size_t count) {
  const Model& model = scene.model;
  const std::vector<int> axes = scene.free_axes();
  const Section central = central_section(scene, {axes.begin(), axes.begin() + static_cast<Index>(count)});
  if (axes.size() == count) return {central};
  const int swept =
      model.time_axis && !central.spans(*model.time_axis) && !scene.held.contains(*model.time_axis)
          ? *model.time_axis
          : axes[count];
  if (is_spatial(model, swept)) return {};
  std::vector<Section> sections;
  // The first instant is given data, and often a constant.
  for (const double fraction : {swept == model.time_axis ? 0.1 : 0.0, 0.5, 1.0})
    sections.emplace_back(central).anchor[swept] =
        std::lerp(model.domain.bounds().lo[swept], model.domain.bounds().hi[swept], fraction);
  return sections;
}

void add_maps(const Scene& scene, std::vector<Panel>& panels) {
  constexpr std::size_t max_modes = 12;
  const Model& model = scene.model;
  const std::vector<int> axes = scene.free_axes();
  std::vector<Section> planes = snapshots(scene, 2);
  if (planes.empty())
    planes = {central_section(scene, {axes[1], axes[2]}), central_section(scene, {axes[0], axes[2]}),
              central_section(scene, {axes[0], axes[1]})};
  std::vector<PlaneView> views;
  views.reserve(planes.size());
  for (const Section& plane : planes) views.emplace_back(scene, plane);
  const bool is_solid = std::ranges::count_if(axes, [&](int axis) { return is_spatial(model, axis); }) == 3;
  const std::vector<Section> surfaces = is_solid      ? snapshots(scene, 3)
                                        : scene.shift ? planes
                                                      : std::vector<Section>();

  const auto add_by_quantity = [&](const auto& sources, const auto& maps_of) {
    std::vector<std::vector<Panel>> by_source;
    by_source.reserve(sources.size());
    for (const auto& source : sources) by_source.push_back(maps_of(source));
    for (std::size_t quantity = 0; !by_source.empty() && quantity < by_source[0].size(); ++quantity)
      for (std::vector<Panel>& maps : by_source) panels.push_back(std::move(maps[quantity]));
  };
  for (std::size_t mode = 0; mode < std::min(max_modes, scene.modes.size()); ++mode) {
    if (!scene.shift) add_by_quantity(views, [&](const PlaneView& view) { return view.maps(mode); });
    add_by_quantity(surfaces, [&](const Section& section) { return surface_maps(scene, section, mode); });
  }
  if (axes.size() == 2 && !is_spatial(model, axes[1])) add_profiles(scene, axes[0], axes[1], panels);
  if (scene.shows_patches) views.back().add_patches(panels);
}

std::string verdict(const Summary& summary) {
  if (summary.status == Status::ill_posed) return "ILL-POSED: the problem has no solution, or more than one";
  std::string text = summary.status == Status::converged ? "converged"
                     : summary.status == Status::not_converged
                         ? "NOT CONVERGED"
                         : fmt::format("residual {:.1e}", summary.residual);
  if (summary.error_estimate) text += fmt::format(", estimated error {:.1e}", *summary.error_estimate);
  if (summary.error) text += fmt::format(", true error {:.1e}", summary.error->l2);
  return text;
}

}  // namespace

std::string plot_svg(const Scene& scene, const std::vector<Panel>& more) {
  std::vector<Panel> panels;
  if (scene.free_axes().size() == 1) {
    add_curves(scene, panels);
    if (scene.shows_patches && scene.held.empty()) add_patch_steps(scene, panels);
  } else {
    add_maps(scene, panels);
  }
  panels.insert(panels.end(), more.begin(), more.end());
  if (scene.summary.loss_history.size() > 1) add_loss_history(scene.summary.loss_history, panels);
  return figure_svg(scene.title, verdict(scene.summary), panels);
}

}  // namespace jetspan::detail
