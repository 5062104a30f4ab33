#pragma once

#include "io/plot/panel.h"
#include "io/plot/scene.h"

namespace jetspan::detail {

/// Each quantity of a mode on a plane section, or on the shaded surface of a solid one, moved by the scene's
/// shift.
std::vector<Panel> surface_maps(const Scene& scene, const Section& section, std::size_t mode);

}  // namespace jetspan::detail
