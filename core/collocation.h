#pragma once

// Points for a spectral least-squares fit on one patch. `counts` gives, for each axis, how many points a
// tensor grid on the patch would have; what is returned determines a function of the matching total degree
// (sum of degree[axis] / counts[axis] below 1) on the part that is asked for, however thin that part is.
// Points crowd towards edges and touch none, so that none falls on a corner or a jump. With one or two
// free axes they are Gauss points on each chord or piece of boundary. With more they are a low-discrepancy
// set, with 1.25 to 2.5 times as many points as there are such functions. Other counts give other points.

#include <span>
#include <vector>

#include "core/geometry/gauss.h"
#include "core/model.h"

namespace jetspan::detail {

/// Points in the part of `box`, or of that slice, which is in the closed domain. Their weights are positive
/// and add up to about its measure.
Points fill_points(const Domain& domain, const Box& box, std::span<const int> counts);

/// Points where a condition holds within `box`, with normals if they are on the boundary. A piece of
/// boundary in a face of `box` counts only if the domain is on the box's side of it; a slice in a face
/// always counts. A locus that merely touches the box, in a lower dimension than its own, gives no points.
/// On a slice that lies only partly on the boundary, the other points have zero normals. All have weights.
Points locus_points(const Model& model, const Locus& locus, const Box& box, std::span<const int> counts);

/// A rule for integrals over the part of `box` in the domain. It converges geometrically in `counts` on
/// uncut boxes and on shapes in two dimensions.
Points quadrature(const Domain& domain, const Box& box, std::span<const int> counts);

/// The domain's volume, to ten digits or better for a shape of up to three dimensions.
double volume(const Domain& domain);

}  // namespace jetspan::detail
