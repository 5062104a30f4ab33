#include "core/cut/arrangement.h"

#include <bit>

#include "core/cut/quadric_sweep.h"
#include "core/cut/shell_surfaces.h"
#include "core/enclosure.h"
#include "core/geometry/region.h"
#include "core/geometry/shape_side.h"
#include "core/switches.h"

namespace jetspan::detail {
namespace {

bool is_outer(const Surface* surface) {
  return surface->role == Surface::Role::outline || surface->role == Surface::Role::skin;
}

/// Whether a plane within `margin` of where a curved boundary turns back cuts a cap off it, which is far
/// wider than that.
bool cuts_off_cap(const Domain& domain, std::span<const std::unique_ptr<Surface>> surfaces,
                  const Plane& plane, double margin) {
  const int axis = plane.axis;
  const auto is_of_ball = [&](const std::unique_ptr<Surface>& surface) {
    const double depth = surface->radius - std::abs(plane.position - surface->core.lo[axis]);
    return surface->role == Surface::Role::skin && surface->core.flat(axis) && depth > 0 && depth <= margin;
  };
  const auto is_of_arc = [&](const Arc& arc) {
    if (axis > 1 || plane.position <= arc.lo(axis) || plane.position >= arc.hi(axis)) return false;
    const Vector2 crossing = arc.where(axis, plane.position).point;
    return std::ranges::any_of(std::array{arc.from().point, arc.to().point}, [&](const Vector2& end) {
      const double depth = std::abs(end[axis] - crossing[axis]);
      return depth <= margin && std::abs(end[1 - axis] - crossing[1 - axis]) > std::max(margin, 100 * depth);
    });
  };
  return std::ranges::any_of(surfaces, is_of_ball) ||
         (domain.shape() && std::ranges::any_of(domain.region()->outline(), is_of_arc));
}

}  // namespace

Arrangement::Arrangement(const Model& model)
    : domain_(model.domain), bounds_(Brick::of(domain_.bounds())), materials_(model) {
  for (int axis = 0; axis < dimension(); ++axis)
    steps_[axis] = 4 * std::max(model.rounding(axis), domain_.tolerance(axis, 0));
  for (const int axis : model.periodic_axes) periodic_[axis] = true;
  if (domain_.shape_dimension() == 2)
    add_outline(domain_.region()->outline());
  else if (domain_.shape())
    add_bodies(*domain_.shape());
  std::ranges::stable_sort(facets_, {}, &Facet::plane);
  for (const Facet& facet : facets_) add_plane(facet.plane);
  for (const Break& plane : model.breaks) {
    add_break({plane.axis, plane.position});
    if (plane.is_knot) knots_.insert({plane.axis, plane.position});
  }

  Graph graph = model.graph;
  add_level_surfaces(graph, materials_.switches(), Surface::Role::interface);
  std::vector<NodeId> roots = model.flux_form ? model.flux_form->conditions : std::vector<NodeId>{};
  std::vector<Locus> loci;
  for (const Condition& condition : model.conditions) loci.push_back(condition.locus);
  if (const auto& form = model.flux_form) {
    for (const Meter& meter : form->meters) loci.push_back(meter.locus);
    for (const PointLoad& load : form->loads) {
      Brick& brick = sources_.emplace_back(bounds_);
      for (const auto [axis, value] : load.place) brick = brick.section({axis, value});
    }
    has_joints_ = !form->joints.empty() ||
                  std::ranges::any_of(model.regions, [](NodeId test) { return test != no_node; });
  }
  for (const Locus& locus : loci) {
    if (locus.fixed.size() == 1 && bounds_.is_divided_by({locus.fixed[0].axis, locus.fixed[0].value}, 0))
      cuts_.push_back(static_cast<int>(places_.size()));
    places_.push_back({locus});
    names_parts_ = names_parts_ || !locus.parts.empty();
    if (locus.where == no_node) continue;
    places_.back().where.emplace(graph, locus.where);
    roots.push_back(locus.where);
  }
  add_level_surfaces(graph, outer_switches(graph, roots), Surface::Role::mark);
  if (names_parts_)
    for (const Plane& seam : seams_) add_break(seam);
  for (const Shape* basic : domain_.shape() ? basic_shapes(*domain_.shape()) : std::vector<const Shape*>())
    for (const Ridge& ridge : basic->shell ? ridges_of(*basic->shell) : std::vector<Ridge>())
      if (is_singular(ridge)) ridges_.push_back(ridge.line);

  std::ranges::stable_sort(surfaces_, {}, &Surface::role);
  std::vector<BoxTree::Item> items;
  for (const auto& surface : surfaces_)
    items.push_back({surface->bounds.widened(surface->rounding), static_cast<int>(items.size())});
  surface_tree_ = BoxTree(std::move(items));
}

void Arrangement::add_outline(std::span<const Arc> outline) {
  Dividers dividers = dividers_of(outline, bounds_);
  corners_ = std::move(dividers.corners);
  add_dividers(std::move(dividers), Surface::Role::outline);
  for (const Arc& arc : outline) {
    if (!arc.flat(0) && !arc.flat(1)) continue;
    const int axis = arc.flat(0) ? 0 : 1;
    const Brick extent{{arc.lo(0), arc.lo(1), bounds_.lo[2]}, {arc.hi(0), arc.hi(1), bounds_.hi[2]}};
    facets_.push_back({{axis, arc.lo(axis)}, extent, arc.parts});
  }
}

void Arrangement::add_dividers(Dividers dividers, Surface::Role role) {
  for (std::unique_ptr<Surface>& surface : dividers.surfaces) {
    if (surface->role != Surface::Role::mark) surface->role = role;
    surfaces_.push_back(std::move(surface));
  }
  for (const Plane& seam : dividers.seams)
    role <= Surface::Role::skin ? seams_.push_back(seam) : add_break(seam);
}

bool Arrangement::is_singular(const Ridge& ridge) const {
  const double step = 4 * std::ranges::max(steps_);
  std::array<Vector3, 2> outward{};
  std::array<std::vector<bool>, 2> holds;
  for (const int k : {0, 1}) {
    const Ridge::Flank& flank = ridge.flanks[k];
    const bool is_behind = zone_at(flank.point - step * flank.normal) != outside;
    if (is_behind == (zone_at(flank.point + step * flank.normal) != outside)) return false;
    outward[k] = (is_behind ? 1 : -1) * flank.normal;
    for (const auto& [locus, where] : places_) {
      const bool is_there =
          locus.kind == Locus::Kind::boundary
              ? locus.parts.empty() ||
                    std::ranges::find_first_of(*flank.parts, locus.parts) != flank.parts->end()
              : locus.fixed.size() == 1 && coincide({locus.fixed[0].axis, locus.fixed[0].value},
                                                    {locus.fixed[0].axis, flank.point[locus.fixed[0].axis]});
      holds[k].push_back(is_there && (!where || (*where)({flank.point, outward[k]}) != 0));
    }
  }
  return holds[0] != holds[1] ||
         (length(outward[1] - outward[0]) > sharp_angle &&
          dot(outward[1] - outward[0], ridge.flanks[1].point - ridge.flanks[0].point) < 0);
}

void Arrangement::add_bodies(const Shape& shape) {
  for (const Shape* basic : basic_shapes(shape)) {
    if (const Shell* shell = basic->shell.get()) {
      for (const Shell::Flat& flat : shell->flats)
        facets_.push_back({flat.plane, flat.bounds, shell->faces[flat.face].parts,
                           [shell, &flat](const Vector3& point) { return shell->covers(flat, point); }});
      add_dividers(dividers_of(*shell), Surface::Role::skin);
      continue;
    }
    const Body& body = *basic->body;
    Brick extent = bounds_;
    std::ranges::copy(body.bounds.lo, extent.lo.begin());
    std::ranges::copy(body.bounds.hi, extent.hi.begin());
    for (const Wall& wall : body.walls) {
      const Plane plane{wall.axis, wall.position};
      facets_.push_back(
          {plane, extent.section(plane), {basic->name, wall.part}, [&body, plane](const Vector3& point) {
             return body.passage(point, plane.axis).has_value();
           }});
    }
    for (int k = 0; k < std::ssize(body.surfaces); ++k) {
      Surface& surface = *surfaces_.emplace_back(quadric_surface(body.quadric(k), extent));
      surface.role = Surface::Role::skin;
      surface.parts = {basic->name, body.surfaces[k]};
    }
  }
}

// A test inside another makes that one's function jump, so its own surface counts too. Functions of one
// coordinate are among the model's breaks.
void Arrangement::add_level_surfaces(Graph& graph, std::span<const NodeId> switches, Surface::Role role) {
  for (const NodeId id : graph.reachable(switches)) {
    const Node node = graph[id];
    if (!is_jump(node.op) && !std::ranges::binary_search(switches, id)) continue;
    const NodeId a = node.operands[0], b = node.operands[1];
    for (const NodeId function : level_functions(graph, b == no_node ? a : graph.make(Op::subtract, a, b))) {
      if (axis_count(graph.uses(function).axes) < 2 || !functions_.insert(function).second) continue;
      const Domain* shape = shape_of_side(graph, function);
      if (shape == nullptr) {
        surfaces_.emplace_back(level_surface(graph, function, bounds_))->role = role;
        continue;
      }
      Dividers dividers = dividers_of(*shape, bounds_);
      // Between materials, a corner is singular whichever way it turns.
      for (const Corner& corner : dividers.corners)
        if (role == Surface::Role::interface) corners_.push_back({corner.point, -std::abs(corner.turn)});
      add_dividers(std::move(dividers), role);
    }
  }
}

void Arrangement::add_plane(const Plane& plane) {
  const auto near = planes_.lower_bound({plane.axis, plane.position - steps_[plane.axis] / 2});
  if (near == planes_.end() || !coincide(*near, plane)) planes_.insert(plane);
}

void Arrangement::add_break(const Plane& plane) {
  add_plane(plane);
  breaks_.insert(plane);
}

bool Arrangement::coincide(const Plane& a, const Plane& b) const {
  return a.axis == b.axis && std::abs(a.position - b.position) <= steps_[a.axis] / 2;
}

std::span<const Arrangement::Facet> Arrangement::facets_on(const Plane& plane) const {
  const double slack = steps_[plane.axis] / 2;
  return {std::ranges::lower_bound(facets_, Plane{plane.axis, plane.position - slack}, {}, &Facet::plane),
          std::ranges::upper_bound(facets_, Plane{plane.axis, plane.position + slack}, {}, &Facet::plane)};
}

bool Arrangement::covers(const Facet& facet, const Plane& plane, const Vector3& point) const {
  const Vector3 foot = moved(point, plane.axis, facet.plane.position);
  return facet.bounds.contains(foot) && (!facet.covers || facet.covers(foot));
}

int Arrangement::zone_at(const Vector3& point) const {
  constexpr Vector3 no_slack{};
  const Region* region = domain_.region();
  if (!bounds_.contains(point) ||
      (region != nullptr && !region->contains(std::span(point).first(domain_.shape_dimension()), no_slack)))
    return outside;
  return materials_.zone_at(point);
}

std::vector<const Surface*> Arrangement::surfaces_in(const Brick& brick, bool with_marks) const {
  std::vector<const Surface*> found;
  for (const int k : surface_tree_.touching(brick)) {
    const std::unique_ptr<Surface>& surface = surfaces_[k];
    if (surface->role == Surface::Role::mark && !with_marks) break;
    if (!surface->may_cross(brick)) continue;
    found.push_back(surface.get());
    with_marks = with_marks || surface->role <= Surface::Role::skin;
  }
  return found;
}

std::vector<Plane> Arrangement::planes_in(const Brick& brick) const {
  std::vector<Plane> found;
  for (const int axis : all_axes)
    for (auto plane = planes_.upper_bound({axis, brick.lo[axis] + steps_[axis]});
         plane != planes_.end() && *plane < Plane{axis, brick.hi[axis] - steps_[axis]}; ++plane) {
      const auto near = breaks_.lower_bound({axis, plane->position - steps_[axis] / 2});
      const auto touches = [&](const Facet& facet) { return facet.bounds.touches(brick, steps_[axis]); };
      if ((near != breaks_.end() && coincide(*near, *plane)) ||
          std::ranges::any_of(facets_on(*plane), touches))
        found.push_back(*plane);
    }
  return found;
}

bool Arrangement::has_boundary(const Brick& brick) const {
  for (int axis = 0; axis < dimension(); ++axis)
    for (const double end : {brick.lo[axis], brick.hi[axis]})
      if (!brick.flat(axis) && may_bound({axis, end})) return true;
  const std::vector<const Surface*> surfaces = surfaces_in(brick);
  return !surfaces.empty() && surfaces[0]->role <= Surface::Role::skin;
}

double Arrangement::margin(int axis) const { return margin_share * bounds_.width(axis); }

bool Arrangement::has_margin(const Brick& brick) const {
  return std::ranges::any_of(
      planes_in(brick), [&](const Plane& plane) { return !brick.is_divided_by(plane, margin(plane.axis)); });
}

bool Arrangement::may_join(const Plane& plane) const {
  const auto near = breaks_.lower_bound({plane.axis, plane.position - steps_[plane.axis] / 2});
  return has_joints_ && near != breaks_.end() && coincide(*near, plane);
}

bool Arrangement::matters(const Plane& plane, const Brick& brick) const {
  if (knots_.contains(plane)) return true;
  const Brick section = brick.section(plane);
  const auto near = breaks_.lower_bound({plane.axis, plane.position - steps_[plane.axis] / 2});
  const bool may_change_conditions = names_parts_ || (near != breaks_.end() && coincide(*near, plane));
  if (may_change_conditions &&
      (brick.is_divided_by(plane, margin(plane.axis)) ||
       cuts_off_cap(domain_, surfaces_, plane, margin(plane.axis))) &&
      has_boundary(section))
    return true;

  const auto material = [&](const Vector3& point, int side) {
    return material_of(zone_at(moved(point, plane.axis, plane.position + side * steps_[plane.axis])));
  };
  bool changes = false;
  Brick slab = section;  // A surface may end on the plane.
  slab.lo[plane.axis] -= steps_[plane.axis];
  slab.hi[plane.axis] += steps_[plane.axis];
  visit_regions(section, surfaces_in(slab, true), planes_in(section), [&](const Vector3& point) {
    if (changes) return;
    const int below = material(point, -1);
    changes = below != material(point, 1) || (below != outside && is_blocked(plane, point));
  });
  return changes;
}

bool Arrangement::may_bound(const Plane& plane) const {
  if (!bounds_.is_divided_by(plane, 0)) return !periodic_[plane.axis];
  return !facets_on(plane).empty() || std::ranges::any_of(cuts_, [&](int cut) {
    return coincide(plane, {places_[cut].locus.fixed[0].axis, places_[cut].locus.fixed[0].value});
  });
}

bool Arrangement::is_blocked(const Plane& plane, const Vector3& point) const {
  const auto is_slit = [&](const Facet& facet) { return !facet.covers && covers(facet, plane, point); };
  return std::ranges::any_of(facets_on(plane), is_slit) || std::ranges::any_of(cuts_, [&](int cut) {
           const auto& [locus, where] = places_[cut];
           const Vector3 no_normal{};
           return coincide(plane, {locus.fixed[0].axis, locus.fixed[0].value}) &&
                  (!where || (*where)({point, no_normal}) != 0);
         });
}

bool Arrangement::is_boundary(const Plane& plane, int outward, const Vector3& point) const {
  return may_bound(plane) &&
         (zone_at(moved(point, plane.axis, plane.position + outward * steps_[plane.axis])) == outside ||
          is_blocked(plane, point));
}

std::vector<int> Arrangement::candidates(const Site& site, const Brick& brick) const {
  std::vector<int> found;
  std::vector<Interval> ranges;
  Brick around = brick;
  for (int axis = 0; axis < dimension(); ++axis) {
    around.lo[axis] -= 2 * margin(axis);
    around.hi[axis] += 2 * margin(axis);
  }
  for (int k = 0; k < std::ssize(places_); ++k) {
    const auto& [locus, where] = places_[k];
    const bool on_slice = locus.fixed.size() == 1 && site.plane &&
                          coincide(*site.plane, {locus.fixed[0].axis, locus.fixed[0].value});
    if (locus.kind != Locus::Kind::boundary && !on_slice) continue;
    if (where) enclose(*where, around.lo, around.hi, ranges);
    if (!where || where->output(ranges, 0).hi != 0) found.push_back(k);
  }
  return found;
}

// With no names, this tells the boundary proper from a cut.
bool Arrangement::is_named(const Site& site, const Vector3& point, std::span<const std::string> parts) const {
  const auto answers = [&](const std::vector<std::string>& names) {
    return parts.empty() || std::ranges::find_first_of(names, parts) != names.end();
  };
  // A curved boundary runs within rounding of its tangent, and of an interface that meets it.
  const auto is_beside = [&](const std::unique_ptr<Surface>& surface) {
    const double reach = 16 * std::max(std::ranges::max(steps_), surface->rounding);
    if (!is_outer(surface.get()) || !surface->bounds.contains(point, reach) ||
        !answers(surface->parts_at(point)))
      return false;
    const Vector3 normal = surface->normal(point);
    return surface->is_above(point + reach * normal) != surface->is_above(point - reach * normal);
  };
  if (!parts.empty() && (site.plane ? std::ranges::none_of(facets_on(*site.plane),
                                                           [&](const Facet& facet) {
                                                             return covers(facet, *site.plane, point);
                                                           })
                                    : std::ranges::none_of(site.surfaces, is_outer)))
    return std::ranges::any_of(surfaces_, is_beside);
  if (!site.plane)
    return std::ranges::any_of(site.surfaces, [&](const Surface* surface) {
      return surface->bounds.contains(point, surface->rounding) &&
             (parts.empty() || answers(surface->parts_at(point)));
    });
  const Plane& plane = *site.plane;
  if (parts.empty() && (cuts_.empty() || !bounds_.is_divided_by(plane, 0))) return true;
  const auto is_open = [&](int side) {
    return zone_at(moved(point, plane.axis, plane.position + side * steps_[plane.axis])) == outside;
  };
  return std::ranges::any_of(facets_on(plane), [&](const Facet& facet) {
    return answers(facet.parts) && covers(facet, plane, point) &&
           (!facet.covers || cuts_.empty() || is_open(-1) || is_open(1));
  });
}

std::vector<Vector3> Arrangement::beyond_margins(const Site& site, const Vector3& point) const {
  std::vector<Vector3> found;
  for (int axis = 0; axis < dimension() && !breaks_.empty(); ++axis) {
    if (site.plane && site.plane->axis == axis) continue;
    const auto above = planes_.lower_bound({axis, point[axis]});
    const bool has_below = above != planes_.begin() && std::prev(above)->axis == axis;
    const double lo = has_below ? std::prev(above)->position : bounds_.lo[axis],
                 hi = above != planes_.end() && above->axis == axis ? above->position : bounds_.hi[axis];
    if (hi - lo > margin(axis)) continue;
    if (!may_bound({axis, lo})) found.push_back(moved(point, axis, lo - steps_[axis]));
    if (!may_bound({axis, hi})) found.push_back(moved(point, axis, hi + steps_[axis]));
  }
  return found;
}

std::vector<int> Arrangement::conditions_at(const Site& site, std::span<const int> candidates,
                                            const Vector3& point, const Vector3& normal) const {
  const auto as_at = [&](const Vector3& tested) {
    thread_local std::vector<double> values;
    std::vector<int> found;
    for (const int k : candidates) {
      const auto& [locus, where] = places_[k];
      if (locus.kind == Locus::Kind::boundary && !is_named(site, point, locus.parts)) continue;
      if (where) where->run({tested, normal}, values);
      if (!where || where->output(values, 0) != 0) found.push_back(k);
    }
    return found;
  };
  std::vector<int> found = as_at(point);
  // A gap that a margin leaves takes the conditions beside it.
  for (const Vector3& beside : beyond_margins(site, point))
    if (std::vector<int> more = as_at(beside); more.size() > found.size()) found = std::move(more);
  return found;
}

void visit_regions(const Brick& brick, std::span<const Surface* const> surfaces,
                   std::span<const Plane> planes, const std::function<void(const Vector3&)>& visit) {
  if (!planes.empty()) {
    const Plane division = planes[planes.size() / 2];
    for (const Brick& half : brick.halves(division)) {
      std::vector<Plane> left;
      std::ranges::copy_if(planes, std::back_inserter(left),
                           [&](const Plane& plane) { return half.is_divided_by(plane, 0); });
      visit_regions(half, surfaces, left, visit);
    }
    return;
  }
  for (const CutCell& cell : cut_cells(brick, surfaces))
    sweep(cell, best_axis(cell), {}, [&](const Line& line) {
      for (int k = 0; k < line.stretch_count(); ++k) visit(line.probe(k));
    });
}

Points face_rule(const Arrangement& arrangement, const Brick& face, const RuleOrder& order, bool with_marks) {
  const CutCell whole{face, arrangement.surfaces_in(face, with_marks)};
  const auto labels = [&](const Vector3& point) { return static_cast<int>(whole.mask_at(point)); };
  return cell_rule(whole, arrangement.dimension(), order, labels, [](const Vector3&) { return true; });
}

}  // namespace jetspan::detail
