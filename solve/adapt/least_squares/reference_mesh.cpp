#include "solve/adapt/least_squares/reference_mesh.h"

#include <algorithm>

#include "solve/adapt/least_squares/smoothness.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::least_squares {

namespace {

/// On a line one sensitive mode often carries the whole error, and two solves of nearly the same size may
/// share it by chance. A far larger patch costs next to nothing there.
int more_degrees(int degree, int dimension) {
  return dimension == 1   ? std::max(6, degree / 4)
         : dimension == 2 ? std::max(2, degree / 8)
                          : 1 + degree / 10;
}

}  // namespace

ReferenceMesh reference_mesh(const Discretisation& space, const std::vector<Assessment>& assessments,
                             std::optional<int> slab_axis) {
  const Domain& domain = space.subproblem.operators->model.domain;
  const double worst = worst_of(assessments).weighted;
  ReferenceMesh result;
  for (Index id = 0; id < std::ssize(assessments); ++id) {
    Cell cell = space.elements[id].cell;
    const Assessment& assessment = assessments[id];
    const Smoothness smoothness(cell, assessment);
    std::vector<int> axes = smoothness.unresolved_axes(slab_axis);
    const bool non_smooth =
        !smoothness.smooth() && assessment.weighted > worst / policy.refinement.reference_reach &&
        assessment.indicator > policy.refinement.reference_roundings * assessment.rounding;
    result.has_non_smooth_cells = result.has_non_smooth_cells || non_smooth;
    if (slab_axis) std::erase(axes, *slab_axis);
    for (int& degree : cell.degrees) degree += more_degrees(degree, domain.dimension());
    if (!non_smooth) axes.clear();
    for (Cell& part : split_along(domain, {cell}, affordable_axes(domain, axes))) {
      result.mesh.push_back(std::move(part));
      result.origins.push_back(id);
    }
  }
  return result;
}

}  // namespace jetspan::detail::least_squares
