#include "solve/drivers/weak/front_follower.h"

#include "solve/adapt/weak/fitting_motion.h"
#include "solve/adapt/weak/step_indicators.h"
#include "solve/forms/weak/front_policy.h"

namespace jetspan::detail::weak {
namespace {

bool keeps_shape(const Motion& motion, double end) {
  for (std::size_t k = 1; k < motion.paths.size(); ++k)
    for (const double share : {0.25, 0.5, 0.75, 1.0})
      if (const double stretch = motion.stretch({motion.paths[k - 1].start, motion.paths[k].start},
                                                std::lerp(motion.origin, end, share));
          !(stretch > front_policy.least_stretch && stretch < front_policy.most_stretch))
        return false;
  return true;
}

}  // namespace

bool can_follow_fronts(const Evolution& evolution) {
  const Model& instant = evolution.instant;
  const FluxForm& form = flux_form_of(instant);
  for (int k = 0; k < instant.unknown_count(); ++k)
    if (evolution.orders[k] > (form.is_multiplier[k] ? 0 : 1)) return false;
  const auto is_inside = [&](const Condition& condition) {
    return std::ranges::any_of(condition.locus.fixed, [&](Locus::Fixed place) {
      return place.value > instant.domain.bounds().lo[0] && place.value < instant.domain.bounds().hi[0];
    });
  };
  return instant.dimension() == 1 && instant.weak_feature.empty() && form.loads.empty() &&
         std::ranges::none_of(instant.conditions, is_inside);
}

FrontFollower::FrontFollower(const Evolution& evolution, Discretiser& discretiser, const PatchMesh& first)
    : discretiser_(discretiser), target_(evolution.front_target), expected_{evolution.first} {
  const Arrangement& arrangement = *discretiser.arrangement;
  const FluxForm& form = flux_form_of(evolution.instant);
  const auto formulas_on = [&](int patch) {
    const int zone = arrangement.zone_at(first[patch].brick().center());
    std::vector<NodeId> formulas;
    for (std::size_t e = 0; e < form.sources.size(); ++e)
      for (const NodeId root : {form.sources[e], form.fluxes[e][0]})
        formulas.push_back(arrangement.materials().in_zone(root, zone));
    return formulas;
  };
  pinned_ = {arrangement.bounds().lo[0], arrangement.bounds().hi[0]};
  for (const MeshFace& face : find_faces(arrangement, first))
    if (formulas_on(face.patches[0]) != formulas_on(face.patches[1])) pinned_.insert(face.brick.lo[0]);
}

void FrontFollower::pin(const PatchMesh& before, const PatchMesh& after) {
  if (after.size() == before.size()) return;
  for (const MeshPatch& patch : after)
    if (std::ranges::count(before, patch.partition, &MeshPatch::partition) == 0)
      pinned_.insert({patch.brick().lo[0], patch.brick().hi[0]});
  expected_.paths.clear();
  aimed_end_ = NAN;
}

// One Newton correction tells how far each front would drift, even where that is many times its width: the
// linearised equations conserve what the true ones do.
bool FrontFollower::aim(Track& track, double end, const Vector& scales) {
  if (end == aimed_end_) return true;
  Motion& motion = discretiser_.motion = expected_;
  if (!keeps_shape(motion, end))
    for (Path& path : motion.paths) path.acceleration = 0;
  if (!keeps_shape(motion, end)) return false;
  track.change_motion();
  if (track.try_step(motion.origin, end, scales,
                     {.needed = INFINITY, .wanted = INFINITY, .gain = INFINITY})) {
    Vector sizes = variations_over_step(track.system(), track.polynomial());
    std::ranges::transform(sizes, scales, sizes.begin(), [](double a, double b) { return std::max(a, b); });
    motion = fitting_motion({track.system(), motion, end, track.state(), track.polynomial(), sizes}, pinned_);
  }
  track.change_motion();
  aimed_end_ = keeps_shape(motion, end) ? end : NAN;
  return end == aimed_end_;
}

void FrontFollower::note_failure() { care_ = std::max(care_ * front_policy.care, front_policy.most_care); }

Track::Accuracy FrontFollower::accuracy(double usual) const {
  return {usual, usual * std::min(1.0, front_policy.accuracy * target_)};
}

void FrontFollower::advance(Track& track, PatchMesh& mesh, double time) {
  const Motion& motion = discretiser_.motion;
  const double elapsed = time - motion.origin;
  std::map<double, Path> paths;
  for (MeshPatch& patch : mesh) {
    Brick brick = patch.brick();
    for (Vector3* end : {&brick.lo, &brick.hi}) {
      const Path path = motion.from(end->front());
      end->front() = path.place_at(elapsed);
      paths[end->front()] = {end->front(), path.speed_at(elapsed), path.acceleration};
    }
    if (brick != patch.brick())
      patch.partition = std::make_shared<const Partition>(*discretiser_.arrangement, brick);
  }
  track.carry_to(mesh);
  expected_ = {time};
  for (const auto& [place, path] : paths) expected_.paths.push_back(path);
  aimed_end_ = NAN;
  care_ = std::min(1.0, care_ * front_policy.easing);
}

}  // namespace jetspan::detail::weak
