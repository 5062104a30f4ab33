#pragma once

#include "solve/discrete/least_squares/block.h"
#include "solve/mesh/faces.h"

namespace jetspan::detail::least_squares {

/// The axes of a face, as bits, along which a linear problem is elliptic at `points`. Ripples along such an
/// axis die away inside a cell, so the equations leave a patch almost none of high degree to match.
Axes damped_axes(const Subproblem& subproblem, const Mesh& mesh, const Face& face, const Points& points);

/// Just enough points, on the lower cell's side, to pin down either cell's function on the face.
/// Each point costs an unknown for every quantity that is matched, and those dominate the work. Along
/// `damped` axes there are fewer.
Points face_points(const Domain& domain, const Mesh& mesh, const Face& face, Axes damped);

}  // namespace jetspan::detail::least_squares
