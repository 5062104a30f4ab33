#pragma once

#include "solve/auto/block.h"

namespace jetspan::detail::automatic {

/// Where two cells meet. Across a periodic axis, `lower` is at the domain's upper end, and may be `upper`
/// too.
struct Face {
  int lower = 0, upper = 0;
  int axis = 0;
};

std::vector<Face> find_faces(const Model& model, const Mesh& mesh);

/// The axes of a face, as bits, along which a linear problem is elliptic at `points`. Ripples along such an
/// axis die away inside a cell, so the equations leave a patch almost none of high degree to match.
std::uint32_t damped_axes(const Stage& stage, const Mesh& mesh, const Face& face, const Points& points);

/// Just enough points, on the lower cell's side, to pin down either cell's function on the face.
/// Each point costs an unknown for every quantity that is matched, and those dominate the work. Along
/// `damped` axes there are fewer.
Points face_points(const Domain& domain, const Mesh& mesh, const Face& face, std::uint32_t damped);

}  // namespace jetspan::detail::automatic
