#include "solve/adapt/weak/coarsening.h"

#include "solve/adapt/weak/plan.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {
namespace {

/// Of a step on a patch, which is mostly that of multiplying by its matrices.
double cost_of(int dimension, int degree) {
  return std::pow(static_cast<double>(Polynomials::count(dimension, degree) + 8), policy.steps.cost_power);
}

struct Merge {
  std::array<int, 2> patches{};
  PlannedPatch merged;
  double aspect = 0;
};

std::optional<Merge> merge_of(const MeshFace& face, const PatchMesh& mesh, const Indicators& indicators,
                              int dimension, int usual_degree, double allowed) {
  const auto [lower, upper] = face.patches;
  const Brick &below = mesh[lower].brick(), &above = mesh[upper].brick();
  const Plane plane{face.axis, below.hi[face.axis]};
  if (above.lo[face.axis] != plane.position || below.section(plane) != above.section(plane))
    return std::nullopt;
  Merge merge{face.patches, {{below.lo, above.hi}}};
  const double width = merge.merged.brick.width(face.axis);
  merge.aspect = width / merge.merged.brick.width(merge.merged.brick.widest_axis());

  // Stretching a patch multiplies its coefficients of degree n along the axis by the n-th power of the
  // stretch.
  const double both = cost_of(dimension, mesh[lower].degree) + cost_of(dimension, mesh[upper].degree);
  for (int degree = std::max(mesh[lower].degree, mesh[upper].degree); cost_of(dimension, degree) < both;
       ++degree) {
    double error = 0;
    for (const int id : face.patches) {
      PatchIndicator stretched = indicators.patches[id];
      const double stretch = std::min(width / mesh[id].brick().width(face.axis), policy.steps.most_stretch);
      const double along = std::sqrt(stretched.blame[face.axis]) * std::pow(stretch, degree + 1);
      stretched.wave_degrees[face.axis] *= width / mesh[id].brick().width(face.axis);
      error += wave_degree(stretched) > degree
                   ? INFINITY
                   : stretched.local * std::pow(stretched.decay, degree - mesh[id].degree) * (1 + along);
    }
    merge.merged.degree = degree;
    if (error < allowed) return merge;
    if (degree > usual_degree + 1) break;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::vector<PlannedPatch>> plan_coarsening(const Arrangement& arrangement,
                                                         const PatchMesh& mesh, const Indicators& indicators,
                                                         const PatchMesh& first, int usual_degree,
                                                         double allowed, double steps_left) {
  const int dimension = arrangement.dimension();
  const auto root_of = [&](const Brick& brick) {
    return std::ranges::find_if(first, [&](const MeshPatch& root) {
      return root.brick().contains(brick.lo) && root.brick().contains(brick.hi);
    });
  };
  std::vector<Merge> merges;
  for (const MeshFace& face : find_faces(arrangement, mesh))
    if (const auto merge = merge_of(face, mesh, indicators, dimension, usual_degree, allowed);
        merge && root_of(merge->merged.brick) != first.end())
      merges.push_back(*merge);
  // Thin patches are joined across first, so that none grows longer than it must.
  std::ranges::stable_sort(merges, {}, [&](const Merge& merge) {
    const Brick& brick = merge.merged.brick;
    return std::pair(merge.aspect, brick.measure());
  });

  std::vector<PlannedPatch> plan;
  std::vector<bool> is_taken(mesh.size());
  double setting_up = 0;
  const auto replace = [&](int id, int degree) {
    setting_up += cost_of(dimension, degree) * (mesh[id].partition->is_whole() ? policy.steps.whole_setting_up
                                                                               : policy.steps.cut_setting_up);
  };
  for (const auto& [patches, merged, aspect] : merges) {
    if (is_taken[patches[0]] || is_taken[patches[1]]) continue;
    is_taken[patches[0]] = is_taken[patches[1]] = true;
    plan.push_back(merged);
    replace(patches[0], merged.degree);
  }
  double before = 0, after = 0;
  for (int id = 0; id < std::ssize(mesh); ++id) {
    before += cost_of(dimension, mesh[id].degree);
    if (is_taken[id]) continue;
    const PatchIndicator& indicator = indicators.patches[id];
    const auto root = root_of(mesh[id].brick());
    const int least = std::max(
        wave_degree(indicator),
        root != first.end() && root->brick() == mesh[id].brick() ? policy.weak.lowest_degree : usual_degree);
    const bool spares = mesh[id].degree > least &&
                        indicator.local < allowed * std::min(indicator.decay, policy.weak.rough_at_edge);
    plan.push_back({mesh[id].brick(), mesh[id].degree - (spares ? 1 : 0), mesh[id].partition});
    if (spares) replace(id, plan.back().degree);
  }
  for (const PlannedPatch& patch : plan) after += cost_of(dimension, patch.degree);
  const bool pays = before - after > std::max(policy.steps.least_saving * before, setting_up / steps_left);
  return pays ? std::optional(std::move(plan)) : std::nullopt;
}

}  // namespace jetspan::detail::weak
