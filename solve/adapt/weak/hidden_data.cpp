#include "solve/adapt/weak/hidden_data.h"

#include <utility>

namespace jetspan::detail::weak {
namespace {

using Sample = GivenFormulas::Sample;

Sample sample_at(const Vector3& point, int dimension, double measure) {
  return {{dimension, {point.begin(), point.begin() + dimension}}, measure};
}

GivenFormulas::Set volume_of(const Partition& partition, int part) {
  const auto holds = [&partition, part](const Brick& brick) {
    return partition.is_whole() || partition.part_at(brick.center()) == part;
  };
  return {[&partition, holds](const Box& box) {
            const Brick brick = Brick::of(box);
            return holds(brick) || std::ranges::any_of(partition.surfaces(), [&](const Surface* surface) {
                     return surface->may_cross(brick);
                   });
          },
          [holds](const Box& box) {
            const Brick brick = Brick::of(box);
            return holds(brick) ? std::optional(sample_at(brick.center(), box.dimension(), brick.measure()))
                                : std::nullopt;
          }};
}

GivenFormulas::Set boundary_of(const Partition& partition, const Partition::Skin& skin) {
  const auto may_meet = [&skin](const Box& box) {
    return skin.site.plane || skin.site.surfaces[0]->may_cross(Brick::of(box));
  };
  return {may_meet, [&partition, &skin](const Box& box) -> std::optional<Sample> {
            const Brick brick = Brick::of(box);
            Vector3 point = brick.center();
            double measure = brick.measure();
            if (!skin.site.plane) {
              const Vector3 normal = skin.site.surfaces[0]->normal(point);
              const int axis =
                  std::ranges::max(all_axes, {}, [&](int a) { return std::abs(normal[a]) * brick.width(a); });
              std::vector<double> places;
              skin.site.surfaces[0]->add_crossings(point, axis, brick.range(axis), places);
              if (places.empty()) return std::nullopt;
              point[axis] = places[0];
              measure /= brick.width(axis);
            }
            if (!partition.has_on(skin, point)) return std::nullopt;
            return sample_at(point, box.dimension(), measure);
          }};
}

}  // namespace

std::vector<HiddenData::Finding> HiddenData::search(const PatchSpace& space) const {
  const Partition& partition = *space.partition;
  const Brick& brick = partition.brick();
  const int dimension = space.parts[0].samples.points.dimension;
  std::vector<Finding> all;
  for (int k = 0; k < std::ssize(space.parts); ++k) {
    const PartSpace& part = space.parts[k];
    for (const auto& finding : bounds_.in_volume(part.zone).search(part.samples.points, brick.box(dimension),
                                                                   volume_of(partition, k), parameters_))
      all.push_back(Finding::of(finding, false, false));
  }
  for (const auto& [skin, samples, beyond] : space.skins) {
    if (skin.kind != Partition::Skin::Kind::boundary) continue;
    for (const auto& finding :
         bounds_.on_boundary(skin.zone, skin.conditions)
             .search(samples.points,
                     (skin.site.plane ? brick.section(*skin.site.plane) : brick).box(dimension),
                     boundary_of(partition, skin), parameters_))
      all.push_back(Finding::of(finding, true, partition.arrangement().has_margin(brick)));
  }
  return all;
}

std::vector<unsigned> HiddenData::find(const Spaces& spaces, const Vector& parameters, double negligible,
                                       Budget& budget) {
  if (std::exchange(parameters_, parameters) != parameters && bounds_.moves()) findings_.clear();
  const PhaseTimer timer(budget.monitor, "bounds on data");
  Spaces fresh;
  std::ranges::copy_if(spaces, std::back_inserter(fresh),
                       [&](const auto& space) { return !findings_.contains(space->partition->brick()); });
  std::vector<std::vector<Finding>> found = share_of(budget, fresh).collect(budget.threads, [&](int k) {
    budget.check_time();
    return search(*fresh[k]);
  });
  for (std::size_t k = 0; k < fresh.size(); ++k)
    findings_[fresh[k]->partition->brick()] = std::move(found[k]);
  std::vector<const std::vector<Finding>*> lists;
  for (const auto& space : spaces) lists.push_back(&findings_[space->partition->brick()]);

  std::map<std::pair<NodeId, bool>, Finding> totals;
  for (const auto* list : lists)
    for (const Finding& finding : *list) {
      Finding& total = totals[{finding.node, finding.on_boundary}];
      total.integral += finding.integral + finding.missed;
      total.largest = std::max(total.largest, finding.largest);
      total.measure += finding.measure;
      total.missed += finding.missed;
    }
  // The lobes of a narrow feature may cancel, and leave an effect that is smaller by its share of the domain.
  const auto least_effect = [](const Finding& total) {
    return total.integral * std::min(1.0, total.integral / (total.largest * total.measure));
  };
  std::vector<unsigned> axes(spaces.size());
  for (std::size_t id = 0; id < spaces.size(); ++id)
    for (const Finding& finding : *lists[id]) {
      const Finding& total = totals[{finding.node, finding.on_boundary}];
      if (finding.by_margin && finding.missed < Arrangement::margin_share * total.integral) continue;
      const double allowed = negligible * least_effect(total);
      if (total.missed > allowed && finding.missed > allowed / static_cast<double>(spaces.size()))
        axes[id] |= finding.axes;
    }
  return axes;
}

}  // namespace jetspan::detail::weak
