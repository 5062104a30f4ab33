#pragma once

#include "io/plot/panel.h"
#include "io/plot/scene.h"

namespace jetspan::detail {

struct Series {
  std::string label;
  Polyline points;
};

/// The curves of one quantity.
struct Family {
  std::string name;
  std::vector<Series> series;
};

/// Against a variable, over the range that the curves cover.
Panel family_panel(const Family& family, const std::string& variable);

/// Where one coordinate varies: a panel for each unknown, with every mode and any observations.
void add_curves(const Scene& scene, std::vector<Panel>& panels);
/// For the same: the estimated error and the patches' widths, as steps.
void add_patch_steps(const Scene& scene, std::vector<Panel>& panels);
/// For a problem with two coordinates: each unknown along one axis, at several values of the other.
void add_profiles(const Scene& scene, int along, int across, std::vector<Panel>& panels);
void add_loss_history(const std::vector<double>& losses, std::vector<Panel>& panels);

}  // namespace jetspan::detail
