#pragma once

#include "io/plot/curves.h"

namespace jetspan::detail {

/// An SVG document: curves with one coordinate, colour maps with two, and snapshots or slices with more; then
/// the estimated error, the patches and the history of training, where there are any. `more` go before the
/// last.
std::string plot_svg(const Scene& scene, const std::vector<Panel>& more);

}  // namespace jetspan::detail
