#include "solve/mesh/trefftz/skeleton.h"

#include <numbers>
#include <utility>

#include "core/geometry/bodies.h"
#include "core/geometry/gauss.h"
#include "core/geometry/region.h"
#include "core/switches.h"
#include "solve/forms/trefftz/policy.h"

namespace jetspan::detail::trefftz {
namespace {

constexpr int outside = Arrangement::outside;
/// A share of a side at which no symmetric layout has anything touch it.
constexpr double somewhere = 0.382;
/// A normal is read this share of a side from its end, where the parametrisation may be singular.
constexpr double end_share = 1e-9;

bool switches(const Graph& graph, NodeId root) {
  return root != no_node &&
         reads(graph, root, [&](NodeId id) { return is_switch(graph[id].op) || graph[id].op == Op::lookup; });
}

/// The model's breaks, less those that only a point source makes.
std::vector<Break> changes_of(const Model& model) {
  if (model.point_loads().empty()) return model.breaks;
  Graph graph = model.graph;
  std::vector<NodeId> roots;
  for (const Equation& equation : model.equations) roots.push_back(equation.residual);
  for (const Condition& own : model.conditions) roots.insert(roots.end(), {own.residual, own.locus.where});
  std::erase(roots, no_node);
  Axes switching = 0;  // The axes of the planes on which a formula switches.
  for (const NodeId id : graph.reachable(roots)) {
    const Node node = graph[id];
    if (node.op == Op::lookup) return model.breaks;
    if (!is_switch(node.op)) continue;
    const auto [a, b, unused] = node.operands;
    for (const NodeId function : level_functions(graph, b == no_node ? a : graph.make(Op::subtract, a, b)))
      if (const Axes axes = graph.uses(function).axes; axis_count(axes) == 1) switching |= axes;
  }
  std::vector<Break> changes = model.breaks;
  std::erase_if(changes, [&](const Break& plane) { return (switching & only_axis(plane.axis)) == 0; });
  return changes;
}

}  // namespace

Skeleton::Skeleton(const Model& model)
    : model_(model), arrangement_(std::make_shared<const Arrangement>(model)) {
  // One regular centre would serve all bodies, and hide that one of them is free to move.
  if (may_be_several_bodies(model.domain)) throw Declined{"the domain is in several pieces"};
  const auto is_plate = [](const auto& orders) { return std::ranges::max(orders) > 2; };
  if (model.domain.shape() && std::ranges::any_of(model.orders, is_plate) &&
      has_runs(model.domain.region()->outline()))
    throw Declined{"the plate's outline has too many corners"};
  const Brick& bounds = arrangement_->bounds();
  frame_ = {model.dimension(), bounds.center(), length(bounds.hi - bounds.lo) / 2};
  step_ = 16 * std::max({arrangement_->step(0), arrangement_->step(1), arrangement_->step(2)});
  sides_ = frame_.dimension == 2 ? plane_sides(*arrangement_, model.domain, frame_)
                                 : solid_sides(*arrangement_, changes_of(model));
  for (const Side& side : sides_) {
    std::vector<int>& own = candidates_.emplace_back(
        side.may_bound ? arrangement_->candidates(side.site, bounds) : std::vector<int>());
    std::erase_if(own, [&](int condition) { return condition >= std::ssize(model.conditions); });
  }
  find_parts();
  for (int side = 0; side < std::ssize(sides_); ++side) {
    if (frame_.dimension == 2) {
      const Spot spot = sides_[side].chart(somewhere, 0);
      std::optional<BoundaryPoint>& kind = kinds_.emplace_back(classify(side, spot));
      if (!kind) continue;
      kind->measure = dot(kind->normal, spot.normal) > 0 ? 1 : -1;
    }
    Panel whole{side};
    measure(whole);
    add_first_panels(std::move(whole));
  }
  for (int condition = 0; condition < std::ssize(model.conditions); ++condition)
    if (!is_isolated(model, model.conditions[condition]) &&
        std::ranges::none_of(contacts_, [&](const Contact& contact) {
          return std::ranges::count(contact.conditions, condition) > 0;
        }))
      throw Declined{"a condition does not hold on a stretch of the boundary"};
  if (frame_.dimension == 2) find_vertices();
}

std::array<int, 2> Skeleton::zones_at(const Spot& spot) const {
  return {arrangement_->zone_at(spot.point - step_ * spot.normal),
          arrangement_->zone_at(spot.point + step_ * spot.normal)};
}

bool Skeleton::is_in(int part, const Vector3& point) const {
  if (part == open_part_ && !arrangement_->bounds().contains(point)) return true;
  return parts_->of_zone(arrangement_->zone_at(point)) == part;
}

Brick Skeleton::bounds_of(int part) const {
  Brick bounds = Brick::nothing();
  for (const Panel& panel : panels_)
    for (const BoundaryPoint& probe : panel.probes)
      if (probe.touches(part)) bounds.enclose(probe.point);
  return bounds;
}

// Zones of one material that meet are one part.
void Skeleton::find_parts() {
  const Materials& materials = arrangement_->materials();
  std::map<int, Parts::Witness> witnesses;
  const int count = frame_.dimension == 2 || materials.switches().empty() ? 1 : policy.first_probes;
  for (const Side& side : sides_)
    for (int k = 0; k < count * count; ++k) {
      const Spot spot =
          side.chart((k % count + somewhere) / count, (std::floor(1.0 * k / count) + somewhere) / count);
      const std::array<int, 2> zones = zones_at(spot);
      for (const int j : {0, 1})
        if (zones[j] != outside)
          witnesses.try_emplace(zones[j],
                                Parts::Witness{spot.point + (2 * j - 1) * step_ * spot.normal, zones[j]});
      if (zones[0] == outside || arrangement_->material_of(zones[0]) != arrangement_->material_of(zones[1]))
        continue;
      const int kept = witnesses[zones[0]].part, dropped = witnesses[zones[1]].part;
      for (auto& [zone, witness] : witnesses) witness.part = witness.part == dropped ? kept : witness.part;
    }
  if (witnesses.empty()) throw Declined{"the domain is too thin"};
  std::map<int, int> numbers;
  std::vector<Parts::Witness> list;
  for (const auto& [zone, witness] : witnesses)
    list.push_back({witness.point, numbers.try_emplace(witness.part, numbers.size()).first->second});
  parts_ = std::make_shared<const Parts>(model_, arrangement_, std::move(list));
  if (model_.domain.is_open()) open_part_ = parts_->of_zone(materials.zone_at(arrangement_->bounds().lo));
}

std::optional<BoundaryPoint> Skeleton::classify(int index, Spot spot) {
  const Side& side = sides_[index];
  const Brick& bounds = arrangement_->bounds();
  std::array<int, 2> zones = zones_at(spot);
  if (zones[0] == outside) {
    std::swap(zones[0], zones[1]);
    spot.normal = -1 * spot.normal;
  }
  if (zones[0] == outside) return std::nullopt;
  const std::array parts{parts_->of_zone(zones[0]), parts_->of_zone(zones[1])};
  if (parts[0] < 0 || (parts[1] < 0 && zones[1] != outside))
    throw Declined{"a material is too small to be found"};
  Contact contact{zones[0], zones[1]};
  if (zones[1] != outside) {
    if (frame_.dimension == 2 && side.may_bound) throw Declined{"the domain has a slit"};
    if (side.site.plane && arrangement_->is_boundary(*side.site.plane, 1, spot.point))
      throw Declined{"a condition holds inside the domain"};
    if (!side.may_divide || parts[0] == parts[1]) return std::nullopt;
  } else if (open_part_ >= 0 && !bounds.contains(spot.point + step_ * spot.normal)) {
    if (parts[0] != open_part_)
      throw Declined{"a material other than the outermost reaches beyond the shapes"};
    return std::nullopt;
  } else {
    if (!side.may_bound) return std::nullopt;
    contact.conditions = arrangement_->conditions_at(side.site, candidates_[index], spot.point, spot.normal);
  }
  const auto known = std::ranges::find(contacts_, contact) - contacts_.begin();
  if (known == std::ssize(contacts_)) contacts_.push_back(std::move(contact));
  return BoundaryPoint{spot, static_cast<int>(known), parts};
}

void Skeleton::add_points(const Panel& panel, std::array<int, 2> counts, std::vector<BoundaryPoint>& points) {
  const GaussRule &first = gauss_rule(counts[0]), &second = gauss_rule(counts[1]);
  const auto [u, v] = panel.range;
  for (int i = 0; i < counts[0]; ++i)
    for (int j = 0; j < counts[1]; ++j) {
      Spot spot = sides_[panel.side].chart(u.lo + u.width() * (first.nodes[i] + 1) / 2,
                                           v.lo + v.width() * (second.nodes[j] + 1) / 2);
      spot.measure *= first.weights[i] * second.weights[j] * u.width() * v.width() / 4;
      if (frame_.dimension == 3) {
        if (const std::optional<BoundaryPoint> point = classify(panel.side, spot)) points.push_back(*point);
      } else if (const std::optional<BoundaryPoint>& kind = kinds_[panel.side]) {
        points.push_back(
            {{spot.point, kind->measure * spot.normal, spot.measure}, kind->contact, kind->parts});
      }
    }
}

void Skeleton::measure(Panel& panel) {
  const auto at = [&](double u, double v) {
    return sides_[panel.side]
        .chart(std::lerp(panel.range[0].lo, panel.range[0].hi, u),
               std::lerp(panel.range[1].lo, panel.range[1].hi, v))
        .point;
  };
  const Vector3 middle = at(0.5, 0.5);
  panel.lengths = {length(at(0, 0.5) - middle) + length(at(1, 0.5) - middle),
                   frame_.dimension == 2 ? 0 : length(at(0.5, 0) - middle) + length(at(0.5, 1) - middle)};
  panel.probes.clear();
  add_points(panel, frame_.dimension == 2 ? std::array{5, 1} : std::array{3, 3}, panel.probes);
}

std::array<Panel, 2> Skeleton::split(const Panel& panel, double share) {
  const int axis = panel.lengths[0] >= panel.lengths[1] ? 0 : 1;
  std::array halves{Panel{panel.side, panel.range}, Panel{panel.side, panel.range}};
  halves[0].range[axis].hi = halves[1].range[axis].lo =
      std::lerp(panel.range[axis].lo, panel.range[axis].hi, share);
  for (Panel& half : halves) measure(half);
  return halves;
}

bool Skeleton::bends_sharply(const Panel& panel) const {
  const Side& side = sides_[panel.side];
  Vector3 last = side.chart(std::lerp(panel.range[0].lo, panel.range[0].hi, end_share), 0).normal;
  const auto turns = [&](const Vector3& normal) {
    return std::abs(dot(std::exchange(last, normal), normal)) < std::cos(policy.most_turn);
  };
  return panel.range[0].width() > policy.least_bent_share &&
         (std::ranges::any_of(panel.probes, turns, &Spot::normal) ||
          turns(side.chart(std::lerp(panel.range[0].hi, panel.range[0].lo, end_share), 0).normal));
}

// The panels of a solid start about square. One that has no point is dropped if no other surface comes near
// it.
void Skeleton::add_first_panels(Panel panel) {
  if (std::ssize(panels_) > policy.most_sides) throw Declined{"the boundary has too many pieces"};
  if (frame_.dimension == 3 ? panel.size() > policy.most_aspect * std::min(panel.lengths[0], panel.lengths[1])
                            : bends_sharply(panel)) {
    for (Panel& half : split(panel)) add_first_panels(std::move(half));
    return;
  }
  if (const std::optional<Plane>& plane = sides_[panel.side].site.plane; plane && panel.probes.empty()) {
    const auto [u, v] = panel.range;
    const Vector3 margin{step_, step_, step_};
    if (arrangement_
            ->surfaces_in({sides_[panel.side].chart(u.lo, v.lo).point - margin,
                           sides_[panel.side].chart(u.hi, v.hi).point + margin})
            .empty())
      return;
  }
  panels_.push_back(std::move(panel));
}

bool Skeleton::has_switch(const Contact& contact) const {
  return std::ranges::any_of(contact.conditions, [&](int condition) {
    return switches(model_.graph, model_.conditions[condition].residual);
  });
}

void Skeleton::find_vertices() {
  struct End {
    Vector3 point, inward, outward;  ///< The first direction is along the side.
    const Contact* contact;
    int part, other, path;
    bool is_used = false;
  };
  std::vector<End> ends;
  for (const Panel& panel : panels_)
    for (const int part : panel.probes[0].parts)
      for (const double u : {0.0, 1.0}) {
        const BoundaryPoint& kind = panel.probes[0];
        const Side& side = sides_[panel.side];
        if (panel.range[0].lo != u && panel.range[0].hi != u) continue;
        const Vector3 normal = side.chart(std::abs(u - end_share), 0).normal;
        const bool is_turned = (dot(side.chart(somewhere, 0).normal,
                                    kinds_[panel.side].value_or(kind).normal) < 0) == (kind.parts[0] == part);
        if (part >= 0)
          ends.push_back({side.chart(u, 0).point, (1 - 2 * u) * Vector3{-normal[1], normal[0]},
                          (is_turned ? -1 : 1) * normal, &contacts_[kind.contact], part,
                          kind.parts[0] + kind.parts[1] - part, side.path});
      }
  for (End& end : ends) {
    if (std::exchange(end.is_used, true)) continue;
    const auto distance = [&](const End& other) {
      return other.is_used || other.part != end.part ? INFINITY : length(other.point - end.point);
    };
    End& next = *std::ranges::min_element(ends, {}, distance);
    if (distance(next) > policy.vertex_rounding * frame_.unit)
      throw Declined{"two boundaries or interfaces all but meet"};
    next.is_used = true;
    const double free_angle = std::atan2(dot(next.inward, end.outward), dot(next.inward, end.inward));
    const double half_angle = free_angle / 2 + (free_angle < 0 ? std::numbers::pi : 0);
    if (std::abs(half_angle - std::numbers::pi / 2) < 1e-5 && end.path == next.path &&
        end.other == next.other && end.contact->conditions == next.contact->conditions &&
        !has_switch(*end.contact))
      continue;
    if (std::sin(half_angle) < policy.least_half_angle) throw Declined{"a corner is too sharp"};
    vertices_.push_back({end.part, end.point, normalized(end.outward + next.outward), half_angle});
  }
}

}  // namespace jetspan::detail::trefftz
