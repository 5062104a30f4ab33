#include "core/cut/partition.h"

#include <bit>
#include <numbers>
#include <numeric>
#include <utility>

#include "core/cut/balance.h"
#include "core/cut/quadric_sweep.h"
#include "core/disjoint_sets.h"

namespace jetspan::detail {
namespace {

using Skin = Partition::Skin;

/// A part with less than this share of its brick's volume is rounding, and is left out.
constexpr double least_share = 1e-13;

std::vector<const Surface*> surfaces_of(const CutCell& cell, CutCell::Mask mask) {
  std::vector<const Surface*> found;
  for (; mask != 0; mask &= mask - 1) found.push_back(cell.surfaces[std::countr_zero(mask)]);
  return found;
}

// Outlines come first among a cell's surfaces.
bool is_wall(const CutCell& cell, CutCell::Mask mask) {
  return cell.surfaces[std::countr_zero(mask)]->role == Surface::Role::outline;
}

/// Whether surfaces that have a point in common merely meet there. Such points have no measure.
bool is_on_edge(const CutCell& cell, CutCell::Mask mask, const Vector3& point, const Vector3& normal) {
  for (mask &= mask - 1; mask != 0; mask &= mask - 1)
    if (std::abs(dot(normal, cell.surfaces[std::countr_zero(mask)]->normal(point))) < 1 - 1e-6) return true;
  return false;
}

/// The worst miss of  integral(div v) = integral(v . n)  for v = q e_axis, over some polynomials q of degree
/// up to 2. It is measured as the shift of the surface that would cause it, relative to the brick.
double divergence_defect(const Brick& brick, const Partition::Rules& rules) {
  const int dimension = rules.volumes[0].dimension;
  const Vector3 center = brick.center();
  const auto local = [&](std::span<const double> point, int axis) {
    return (point[axis] - center[axis]) / brick.width(axis);
  };
  // misses[part][axis]: for q = 1, then each coordinate, then each one's square.
  std::vector<std::array<std::array<double, 7>, 3>> misses(rules.volumes.size());
  for (std::size_t part = 0; part < misses.size(); ++part) {
    const Points& rule = rules.volumes[part];
    for (Index i = 0; i < rule.size(); ++i)
      for (int axis = 0; axis < dimension; ++axis) {
        misses[part][axis][1 + axis] += rule.weights[i] / brick.width(axis);
        misses[part][axis][4 + axis] += 2 * local(rule[i], axis) * rule.weights[i] / brick.width(axis);
      }
  }
  for (const Skin& skin : rules.skins)
    for (Index i = 0; i < skin.points.size(); ++i)
      for (const int part : {skin.part, skin.beyond})
        for (int axis = 0; axis < dimension && part != Partition::none; ++axis) {
          const double flux = (part == skin.part ? 1 : -1) * skin.points.weights[i] *
                              skin.points.normals[i * dimension + axis];
          misses[part][axis][0] -= flux;
          for (int k = 0; k < dimension; ++k) {
            const double z = local(skin.points[i], k);
            misses[part][axis][1 + k] -= flux * z;
            misses[part][axis][4 + k] -= flux * z * z;
          }
        }
  double worst = 0;
  for (const auto& of_part : misses)
    for (int axis = 0; axis < dimension; ++axis)
      for (const double miss : of_part[axis])
        worst = std::max(worst, std::abs(miss) * brick.width(axis) / brick.measure());
  return worst;
}

}  // namespace

/// Sorts points of the surface into skins.
class Partition::SkinList {
 public:
  SkinList(const Arrangement& arrangement, const Brick& brick) : arrangement_(arrangement), brick_(brick) {}

  void add(Skin key, const Vector3& point, const Vector3& normal, double weight) {
    const auto is_same = [&](const Skin& skin) {
      return skin.kind == key.kind && skin.part == key.part && skin.beyond == key.beyond &&
             skin.zone == key.zone && skin.site == key.site && skin.conditions == key.conditions &&
             skin.is_cut == key.is_cut;
    };
    auto found = std::ranges::find_if(skins, is_same);
    if (found == skins.end()) {
      key.points.dimension = arrangement_.dimension();
      found = skins.insert(found, std::move(key));
    }
    Points& points = found->points;
    points.push_back(std::span(point).first(points.dimension));
    points.normals.insert(points.normals.end(), normal.begin(), normal.begin() + points.dimension);
    points.weights.push_back(weight);
  }

  void add_boundary(const Region& region, const Arrangement::Site& site, const Vector3& point,
                    const Vector3& normal, double weight) {
    if (!candidates_) candidates_ = arrangement_.candidates(site, brick_);
    add({.kind = Skin::Kind::boundary,
         .part = region.part,
         .zone = region.zone,
         .site = site,
         .conditions = arrangement_.conditions_at(site, *candidates_, point, normal),
         .is_cut = arrangement_.is_cut(site, point)},
        point, normal, weight);
  }

  std::vector<Skin> skins;

 private:
  const Arrangement& arrangement_;
  Brick brick_;
  std::optional<std::vector<int>> candidates_;  ///< A list serves one plane, or else surfaces only.
};

Partition::Cell::Cell(CutCell cell) : cut(std::move(cell)) {
  for (const Surface* surface : cut.surfaces) sides.push_back(surface->sides_in(cut.brick));
}

Partition::Cell::Key Partition::Cell::key_at(const Vector3& point) const {
  Key key;
  for (std::size_t s = 0; s < sides.size(); ++s) {
    const std::uint64_t side = sides[s] ? sides[s](point) : cut.surfaces[s]->is_above(point) ? 1 : 0;
    key.first |= (side & 1U) << s;
    key.second ^= std::rotl(side >> 1U, static_cast<int>(s));
  }
  return key;
}

Partition::Partition(const Arrangement& arrangement, const Brick& brick, int halvings)
    : arrangement_(arrangement), brick_(brick), halvings_(halvings) {
  std::vector<std::array<int, 2>> joints;
  for (CutCell& cut : cut_cells(brick, arrangement.surfaces_in(brick), halvings))
    find_regions(cells_.emplace_back(std::move(cut)), joints);
  for (std::size_t a = 0; a < cells_.size(); ++a)
    for (std::size_t b = 0; b < a; ++b) join_cells(cells_[a], cells_[b], joints);
  find_parts(joints);
}

void Partition::find_regions(Cell& cell, std::vector<std::array<int, 2>>& joints) {
  const CutCell& cut = cell.cut;
  // Every surface is crossed by the lines of some axis.
  const int best = best_axis(cut);
  for (const int axis : all_axes) {
    const auto is_missed = [&](const Surface* surface) {
      return (surface->axes >> best & 1U) == 0 && (surface->axes >> axis & 1U) != 0;
    };
    if (axis != best && std::ranges::none_of(cut.surfaces, is_missed)) continue;
    sweep(cut, axis, {}, [&](const Line& line) {
      for (int k = 0, last = 0; k < line.stretch_count(); ++k) {
        const auto [entry, is_new] = cell.regions.try_emplace(cell.key_at(line.probe(k)), regions_.size());
        if (is_new) regions_.emplace_back();
        Region& region = regions_[entry->second];
        if (const double depth = line.weight * line.stretch(k).width(); depth > region.depth)
          region = {.witness = line.probe(k), .depth = depth};
        if (k > 0 && !is_wall(cut, line.crossings[k].surfaces)) joints.push_back({last, entry->second});
        last = entry->second;
      }
    });
  }
  for (const auto& [key, id] : cell.regions) regions_[id].zone = arrangement_.zone_at(regions_[id].witness);
}

void Partition::join_cells(const Cell& a, const Cell& b, std::vector<std::array<int, 2>>& joints) const {
  if (!a.cut.brick.touches(b.cut.brick)) return;
  const Brick face = a.cut.brick.shared_with(b.cut.brick);
  if (std::popcount(face.free_axes()) != arrangement_.dimension() - 1) return;
  std::vector<const Surface*> surfaces = a.cut.surfaces;
  for (const Surface* surface : b.cut.surfaces)
    if (std::ranges::count(surfaces, surface) == 0) surfaces.push_back(surface);
  visit_regions(face, surfaces, {}, [&](const Vector3& point) {
    const auto first = a.regions.find(a.key_at(point)), second = b.regions.find(b.key_at(point));
    if (first != a.regions.end() && second != b.regions.end())
      joints.push_back({first->second, second->second});
  });
}

void Partition::find_parts(const std::vector<std::array<int, 2>>& joints) {
  std::vector<int> materials;
  materials.reserve(regions_.size());
  for (const Region& region : regions_) materials.push_back(arrangement_.material_of(region.zone));
  DisjointSets sets(regions_.size());
  for (const auto& [a, b] : joints) {  // The deepest region of a part leads it.
    if (materials[a] != materials[b]) continue;
    const bool is_deeper = regions_[sets.leader(a)].depth > regions_[sets.leader(b)].depth;
    sets.join(is_deeper ? b : a, is_deeper ? a : b);
  }
  for (int id = 0; id < std::ssize(regions_); ++id) {
    Region& region = regions_[id];
    if (sets.leader(id) != id || materials[id] == Arrangement::outside ||
        region.depth < least_share * brick_.measure())
      continue;
    region.part = static_cast<int>(parts_.size());
    parts_.push_back({region.zone, region.witness});
  }
  for (int id = 0; id < std::ssize(regions_); ++id) regions_[id].part = regions_[sets.leader(id)].part;

  for (const Cell& cell : cells_)
    for (const auto& [key, id] : cell.regions)
      for (const auto& [other_key, other] : cell.regions) {
        const CutCell::Mask apart = key.first ^ other_key.first;
        const std::vector<const Surface*> between = surfaces_of(cell.cut, apart);
        const bool is_slit = between.size() == 2 && is_wall(cell.cut, apart);
        if (regions_[id].part == regions_[other].part ||
            (between.size() > 1 && !is_slit && cell.regions.size() > 2))
          continue;
        for (const Surface* surface : between)
          if (std::ranges::count(surfaces_, surface) == 0) surfaces_.push_back(surface);
      }
  const auto has_wall = [](const Cell& cell) { return !cell.cut.surfaces.empty() && is_wall(cell.cut, 1); };
  whole_ = std::ranges::all_of(regions_, [](const Region& region) { return region.part == 0; }) &&
           std::ranges::none_of(cells_, has_wall);
}

std::vector<Vector3> Partition::junctions() const {
  std::vector<Vector3> found;
  if (arrangement_.dimension() != 2) return found;
  for (const Cell& cell : cells_) {
    if (cell.cut.surfaces.size() < 2) continue;
    for (const Vector3& point : meetings(cell.cut)) {
      // Along a smooth interface or boundary, a small circle meets two regions of equal size.
      constexpr int samples = 24;
      std::map<int, int> counts;
      for (int k = 0; k < samples; ++k) {
        const double angle = 2 * std::numbers::pi * (k + 0.31) / samples;
        const double radius = 1e-5 * std::min(brick_.width(0), brick_.width(1));
        const int zone = arrangement_.zone_at(
            {point[0] + radius * std::cos(angle), point[1] + radius * std::sin(angle), 0});
        ++counts[arrangement_.material_of(zone)];
      }
      if (counts.size() > 2 || (counts.size() == 2 && counts.begin()->second != samples / 2))
        found.push_back(point);
    }
  }
  return found;
}

Partition::Region Partition::region_at(const Cell& cell, const Vector3& point) const {
  const auto found = cell.regions.find(cell.key_at(point));
  if (found != cell.regions.end()) return regions_[found->second];
  // A region too small to have been seen goes to a part of its material.
  const int zone = arrangement_.zone_at(point);
  const Materials& materials = arrangement_.materials();
  for (int part = 0; part < std::ssize(parts_) && zone != Arrangement::outside; ++part)
    if (materials.material_of(parts_[part].zone) == materials.material_of(zone)) return {part, zone};
  return {};
}

Partition::Region Partition::region_at(const Vector3& point) const {
  for (const Cell& cell : cells_)
    if (cell.cut.brick.contains(point)) return region_at(cell, point);
  return {};
}

int Partition::part_near(const Vector3& point) const {
  const Vector3 inside = brick_.nearest(point);
  if (const int part = part_at(inside); part != none) return part;
  for (const double reach : {1.0, 1e2, 1e4})
    for (unsigned corner = 0; corner < 1U << arrangement_.dimension(); ++corner) {
      Vector3 probe = inside;
      for (int axis = 0; axis < arrangement_.dimension(); ++axis) {
        // Unequal steps leave a diagonal.
        const double step =
            (corner >> axis & 1U ? -reach : reach) * (1 + 0.3 * axis) * arrangement_.step(axis);
        probe[axis] = std::clamp(inside[axis] + step, brick_.lo[axis], brick_.hi[axis]);
      }
      if (const int part = part_at(probe); part != none) return part;
    }
  return none;
}

bool Partition::has_on(const Skin& skin, const Vector3& point) const {
  const Vector3 normal = skin.site.plane ? Vector3{} : skin.site.surfaces[0]->normal(point);
  const auto holds_for = [&](double sign) {
    Vector3 outward{sign * normal[0], sign * normal[1], sign * normal[2]};
    if (skin.site.plane) outward[skin.site.plane->axis] = sign;
    return arrangement_.conditions_at(skin.site, skin.conditions, point, outward) == skin.conditions;
  };
  return part_near(point) == skin.part && (holds_for(1) || holds_for(-1));
}

/// The axes whose lines give a cell's rules.
struct Partition::Passes {
  int volume_axis = 0;
  std::vector<std::optional<int>> sure;  ///< For each surface, the axis that carries all of it, if one does.
};

// Lines along an axis carry |n_axis| dS. A surface that no one axis carries takes the share n_axis^2 of
// itself from each.
void Partition::add_line(const Line& line, const CutCell& cut, const Cell* regions, const Passes& passes,
                         const RuleOrder& order, Rules& rules, SkinList& skins) const {
  const auto& [volume_axis, sure] = passes;
  Region below;
  for (int k = 0; k < line.stretch_count(); ++k) {
    const Region above = regions != nullptr ? region_at(*regions, line.probe(k)) : region_at(line.probe(k));
    if (line.axis == volume_axis && above.part != none) line.add_rule(k, order, rules.volumes[above.part]);
    const Region last = std::exchange(below, above);
    const CutCell::Mask mask = line.crossings[k].surfaces;
    if (k == 0 || (last.part == above.part && (above.part == none || !is_wall(cut, mask)))) continue;
    const int lead = std::countr_zero(mask);
    if (sure[lead] && *sure[lead] != line.axis) continue;

    const Vector3 point = moved(line.point, line.axis, line.crossings[k].position);
    Vector3 up = cut.surfaces[lead]->normal(point), down = up;
    for (double& component : up[line.axis] < 0 ? up : down) component = -component;
    if (is_on_edge(cut, mask, point, up)) continue;
    const double weight = sure[lead] ? line.weight / up[line.axis] : line.weight * up[line.axis];
    if (last.part != none && above.part != none && !is_wall(cut, mask)) {
      const auto [first, second] = std::minmax(last.part, above.part);
      skins.add({Skin::Kind::interface, first, second}, point, first == last.part ? up : down, weight);
      continue;
    }
    const Arrangement::Site site{.surfaces = surfaces_of(cut, mask)};
    if (last.part != none && (above.zone == Arrangement::outside || is_wall(cut, mask)))
      skins.add_boundary(last, site, point, up, weight);
    if (above.part != none && (last.zone == Arrangement::outside || is_wall(cut, mask)))
      skins.add_boundary(above, site, point, down, weight);
  }
}

std::optional<double> Partition::add_cell_rules(const Cell& cell, const RuleOrder& order, Rules& rules,
                                                SkinList& skins) const {
  const CutCell& cut = cell.cut;
  if (std::ranges::all_of(cell.regions,
                          [&](const auto& entry) { return regions_[entry.second].part == none; }))
    return std::nullopt;
  Passes passes{best_axis(cut)};
  unsigned axes = 1U << passes.volume_axis;
  for (const Surface* surface : cut.surfaces) {
    const std::optional<int> sure = passes.sure.emplace_back(sure_axis(cut.brick, *surface));
    if (surface->role != Surface::Role::mark) axes |= sure ? 1U << *sure : surface->axes;
  }
  std::vector<Index> counts;
  for (const Points& rule : rules.volumes) counts.push_back(rule.size());
  bool is_rough = false;
  for (const int axis : all_axes)
    if ((axes >> axis & 1U) != 0)
      is_rough |= sweep(cut, axis, order,
                        [&](const Line& line) { add_line(line, cut, &cell, passes, order, rules, skins); });
  if (!is_rough) return std::nullopt;

  std::vector<double> misses;
  for (std::size_t part = 0; part < counts.size(); ++part)
    misses.push_back(
        std::reduce(rules.volumes[part].weights.begin() + counts[part], rules.volumes[part].weights.end()));
  sweep(cut, passes.volume_axis, {order.count + 3, order.accuracy}, [&](const Line& line) {
    for (int k = 0; k < line.stretch_count(); ++k)
      if (const int part = region_at(cell, line.probe(k)).part; part != none)
        misses[part] -= line.weight * line.stretch(k).width();
  });
  return std::abs(std::ranges::max(misses, {}, [](double miss) { return std::abs(miss); }));
}

void Partition::add_quadric_rules(const CutCell& whole, const RuleOrder& order, Rules& rules,
                                  SkinList& skins) const {
  Passes passes{common_axis(whole)};
  std::array<CutCell::Mask, 3> carried{};
  for (std::size_t s = 0; s < whole.surfaces.size(); ++s) {
    const int axis = carrying_axis(brick_, *whole.surfaces[s], passes.volume_axis);
    passes.sure.emplace_back(axis);
    if (whole.surfaces[s]->role != Surface::Role::mark) carried[axis] |= CutCell::Mask{1} << s;
  }
  for (const int axis : all_axes)
    if (axis == passes.volume_axis || carried[axis] != 0)
      sweep_quadrics(
          whole, axis, carried[axis], order, [&](const Vector3& point) { return part_at(point); },
          [&](const Line& line) { add_line(line, whole, nullptr, passes, order, rules, skins); });
}

std::vector<Skin> Partition::face_skins(const Brick& face, int axis, int outward,
                                        const RuleOrder& order) const {
  const Arrangement::Site site{Plane{axis, face.lo[axis]}};
  const bool may_bound = arrangement_.may_bound(*site.plane);
  const Points rule = face_rule(arrangement_, face, order, may_bound);
  const Vector3 normal = moved({}, axis, outward);
  SkinList list(arrangement_, face);
  for (Index i = 0; i < rule.size(); ++i) {
    const Vector3 point = Brick::vector_of(rule[i]);
    const Region region = region_at(point);
    if (region.part == none) continue;
    if (may_bound && arrangement_.is_boundary(*site.plane, outward, point))
      list.add_boundary(region, site, point, normal, rule.weights[i]);
    else
      list.add({.part = region.part}, point, normal, rule.weights[i]);
  }
  return std::move(list.skins);
}

Partition::Rules Partition::rules(const RuleOrder& order) const {
  const int dimension = arrangement_.dimension();
  Rules rules{std::vector(parts_.size(), Points{dimension})};
  std::optional<double> roughness;
  if (whole_) {
    rules.volumes[0] = brick_rule(brick_, dimension, order);
  } else {
    SkinList list(arrangement_, brick_);
    if (const CutCell whole = cell_on(brick_, arrangement_.surfaces_in(brick_));
        halvings_ == 0 && suits_quadric_sweep(whole, order))
      add_quadric_rules(whole, order, rules, list);
    else
      for (const Cell& cell : cells_)
        if (const auto miss = add_cell_rules(cell, order, rules, list))
          roughness = std::hypot(roughness.value_or(0), *miss / brick_.measure());
    rules.skins = std::move(list.skins);
  }
  for (int axis = 0; axis < dimension; ++axis)
    for (const int outward : {-1, 1}) {
      const Plane plane{axis, (outward < 0 ? brick_.lo : brick_.hi)[axis]};
      if (whole_ && !arrangement_.may_bound(plane)) continue;
      for (Skin& skin : face_skins(brick_.section(plane), axis, outward, order))
        if (!whole_ || skin.kind != Skin::Kind::open) rules.skins.push_back(std::move(skin));
    }
  rules.is_rough = roughness.has_value();
  if (roughness) balance(rules, order.count - 1);
  if (!whole_ && !parts_.empty()) rules.defect = divergence_defect(brick_, rules) + roughness.value_or(0);
  return rules;
}

}  // namespace jetspan::detail
