#include "solve/auto/enrichment.h"

#include <algorithm>

#include "solve/auto/diagnosis.h"

namespace jetspan::detail::automatic {

namespace {

/// On a line one sensitive mode often carries the whole error, and two solves of nearly the same size may
/// share it by chance. A far larger patch costs next to nothing there.
int more_degrees(int degree, int dimension) {
  return dimension == 1   ? std::max(6, degree / 4)
         : dimension == 2 ? std::max(2, degree / 8)
                          : 1 + degree / 10;
}

}  // namespace

RicherMesh enrich(const Discretisation& space, const std::vector<Assessment>& assessments,
                  std::optional<int> slab_axis) {
  const Domain& domain = space.stage.operators->model.domain;
  const double worst = worst_of(assessments).weighted;
  RicherMesh result;
  for (Index id = 0; id < std::ssize(assessments); ++id) {
    Cell cell = space.elements[id].cell;
    const Assessment& assessment = assessments[id];
    const Diagnosis diagnosis(cell, assessment);
    std::vector<int> axes = diagnosis.rough_axes(slab_axis);
    const bool rough = !diagnosis.smooth() && assessment.weighted > worst / 10 &&
                       assessment.misfit > 100 * assessment.rounding;
    result.has_rough_cells = result.has_rough_cells || rough;
    if (slab_axis) std::erase(axes, *slab_axis);
    for (int& degree : cell.degrees) degree += more_degrees(degree, domain.dimension());
    if (!rough) axes.clear();
    for (Cell& part : split_along(domain, {cell}, affordable_axes(domain, cell, axes, slab_axis))) {
      result.mesh.push_back(std::move(part));
      result.origins.push_back(id);
    }
  }
  return result;
}

}  // namespace jetspan::detail::automatic
