#include "core/cut/extent_rule.h"

#include <bit>
#include <utility>

#include "core/cut/partition.h"
#include "core/geometry/gauss.h"
#include "core/problem/roots.h"
#include "core/switches.h"
#include "jetspan/errors.h"

namespace jetspan::detail {
namespace {

/// A point this share of the domain inside a surface is on that side of it for every test, and its values are
/// those of the surface.
constexpr double inset_share = 1e-12;

bool is_space(const Model& model, int axis) {
  const int range = axis - model.domain.shape_dimension();
  return range < 0 || (axis != model.time_axis && (model.domain.ranges()[range].has_boundary ||
                                                   std::ranges::count(model.periodic_axes, axis) > 0));
}

NodeId copy_onto(Graph& to, const Graph& from, NodeId root, const std::vector<int>& axes) {
  return to.copy(from, root, [&](const Node& leaf) {
    return to.coordinate(static_cast<int>(std::ranges::find(axes, leaf.index) - axes.begin()));
  });
}

}  // namespace

double surface_inset(const Model& model) {
  double inset = 0;
  for (int axis = 0; axis < model.dimension(); ++axis)
    if (is_space(model, axis))
      inset = std::max(inset, inset_share * model.domain.bounds().width(axis) + 8 * model.rounding(axis));
  return inset;
}

ExtentRule::ExtentRule(const Model& model, bool with_materials, const Graph& graph, Extent extent,
                       NodeId expression)
    : bounds_(model.domain.bounds()),
      extent_(std::move(extent)),
      planes_(model.dimension()),
      inset_(surface_inset(model)) {
  const Domain& domain = model.domain;
  std::vector<Range> ranges;
  for (int axis = 0; axis < model.dimension(); ++axis) {
    const int range = axis - domain.shape_dimension();
    if (!is_space(model, axis)) continue;
    if (axes_.size() == 3)
      throw InputError("an integral or an extreme over a place needs at most three axes of space");
    if (range >= 0) ranges.push_back(domain.ranges()[range]);
    axes_.push_back(axis);
  }
  for (const Break& plane : model.breaks) planes_[plane.axis].push_back(plane.position);

  Model section{
      .conditions = {{.locus = {.parts = extent_.parts.empty() && domain.is_open() ? domain.part_names()
                                                                                   : extent_.parts}}},
      .flux_form = FluxForm()};
  add_switches(graph, {expression, extent_.test, extent_.surface}, section);
  if (const auto& form = model.flux_form; form && with_materials)
    add_switches(model.graph, Materials(model).roots(), section);
  for (std::vector<double>& planes : planes_) std::ranges::sort(planes);
  if (axes_.empty()) return;
  section.domain = Domain(domain.shape(), std::move(ranges));
  for (int k = 0; k < std::ssize(axes_); ++k) {
    if (std::ranges::count(model.periodic_axes, axes_[k]) > 0) section.periodic_axes.push_back(k);
    for (const double position : std::exchange(planes_[axes_[k]], {}))
      section.breaks.push_back({k, position});
  }
  for (const auto& owner : graph.kept()) section.graph.keep(owner);
  if (extent_.surface != no_node)
    region_ =
        std::make_unique<Formula>(section.graph, copy_onto(section.graph, graph, extent_.surface, axes_));
  arrangement_ = std::make_unique<Arrangement>(section);
}

void ExtentRule::add_switches(const Graph& from, std::vector<NodeId> roots, Model& section) {
  Graph graph = from;
  std::erase(roots, no_node);
  Axes swept = 0;
  for (const int axis : axes_) swept |= only_axis(axis);
  RootFinder finder;
  for (const NodeId id : graph.reachable(roots)) {
    const Node node = graph[id];
    if (!is_switch(node.op) || !graph.uses(id).is_formula()) continue;
    const auto [a, b, c] = node.operands;
    for (const NodeId function : level_functions(graph, b == no_node ? a : graph.make(Op::subtract, a, b)))
      if (const Axes axes = graph.uses(function).axes; axis_count(axes) == 1)
        for (const double root : finder.find(graph, function, bounds_, first_axis(axes)))
          planes_[first_axis(axes)].push_back(root);
    if ((graph.uses(id).axes & ~swept) == 0 && section.flux_form)
      section.flux_form->divisions.push_back(copy_onto(section.graph, graph, id, axes_));
  }
}

Brick ExtentRule::brick_of(const Box& box) const {
  Brick brick;
  for (std::size_t k = 0; k < axes_.size(); ++k)
    std::tie(brick.lo[k], brick.hi[k]) = std::pair(box.lo[axes_[k]], box.hi[axes_[k]]);
  return brick;
}

std::vector<Box> ExtentRule::divide(const Box& box) const {
  std::vector<Box> done;
  for (std::vector<Box> pending{box}; !pending.empty();) {
    Box next = std::move(pending.back());
    pending.pop_back();
    std::optional<Plane> division;
    for (int axis = 0; axis < next.dimension(); ++axis) {
      const double slack = inset_share * bounds_.width(axis);
      const auto first = std::ranges::upper_bound(planes_[axis], next.lo[axis] + slack);
      if (first != planes_[axis].end() && *first < next.hi[axis] - slack) division = {axis, *first};
    }
    const Brick brick = brick_of(next);
    for (const Plane& plane : arrangement_ ? arrangement_->planes_in(brick) : std::vector<Plane>())
      if (!division) division = {axes_[plane.axis], plane.position};
    if (!division) {
      done.push_back(std::move(next));
      continue;
    }
    pending.push_back(next);
    pending.back().lo[division->axis] = next.hi[division->axis] = division->position;
    pending.push_back(std::move(next));
  }
  return done;
}

void ExtentRule::add(const Vector3& point, const Vector3& normal, double weight, Points& points) const {
  for (std::size_t k = 0; k < axes_.size(); ++k) {
    points.coordinates.push_back(point[k] - (std::isnan(normal[k]) ? 0 : inset_ * normal[k]));
    points.normals.push_back(normal[k]);
  }
  points.weights.push_back(weight);
}

// A slice belongs to the holder above it, unless the domain is only below.
void ExtentRule::add_slice(const Brick& brick, const Brick& holder, const RuleOrder& order,
                           Points& points) const {
  if (extent_.is_surface())
    throw InputError("a place on a surface cannot also fix a coordinate of space; narrow it with 'where'");
  std::vector<int> fixed;
  for (int k = 0; k < std::ssize(axes_); ++k)
    if (brick.flat(k)) fixed.push_back(k);
  const Points rule = face_rule(*arrangement_, brick, order, true);
  for (Index i = 0; i < rule.size(); ++i) {
    const Vector3 point = Brick::vector_of(rule[i]);
    std::vector<Vector3> inside;
    for (unsigned sides = 0; sides < 1U << fixed.size(); ++sides) {
      Vector3 probe = point;
      for (std::size_t j = 0; j < fixed.size(); ++j)
        probe[fixed[j]] += (sides >> j & 1U) == 0 ? inset_ : -inset_;
      if (is_in_domain(probe)) inside.push_back(probe);
    }
    if (inside.empty() || !holder.contains(inside[0])) continue;
    add(inside[0], {NAN, NAN, NAN}, rule.weights[i], points);
    // The normal of a cut is along its axis.
    const bool is_lower_end = inside.size() == 1 && inside[0][fixed[0]] > point[fixed[0]];
    for (int k = 0; k < std::ssize(axes_) && fixed.size() == 1; ++k)
      points.normals.end()[k - std::ssize(axes_)] = k != fixed[0] ? 0 : is_lower_end ? -1 : 1;
  }
}

void ExtentRule::add_flat_surfaces(const Brick& brick, const RuleOrder& order, Points& points) const {
  for (int axis = 0; axis < std::ssize(axes_); ++axis)
    for (const double outward : {-1.0, 1.0}) {
      const Points rule = face_rule(
          *arrangement_, brick.section({axis, (outward < 0 ? brick.lo : brick.hi)[axis]}), order, true);
      for (Index i = 0; i < rule.size(); ++i) {
        const Vector3 point = Brick::vector_of(rule[i]),
                      within = moved(point, axis, point[axis] - outward * inset_);
        const Vector3 beyond = moved(point, axis, point[axis] + outward * inset_);
        if (is_in_domain(within) && is_in_region(within) && !is_in_region(beyond) &&
            (!extent_.is_contact || is_in_domain(beyond)))
          add(point, moved({}, axis, outward), rule.weights[i], points);
      }
    }
}

Points ExtentRule::in_space(const Brick& brick, const Brick& holder, const RuleOrder& order) const {
  Points points{static_cast<int>(axes_.size())};
  if (std::popcount(brick.free_axes()) < points.dimension) {
    add_slice(brick, holder, order, points);
    return points;
  }
  const Partition partition(*arrangement_, brick);
  if (partition.parts().empty()) return points;
  const Partition::Rules rules = partition.rules(order);
  for (const Points& volume : rules.volumes)
    for (Index i = 0; i < volume.size() && !extent_.is_surface(); ++i)
      add(Brick::vector_of(volume[i]), {NAN, NAN, NAN}, volume.weights[i], points);
  for (const Partition::Skin& skin : rules.skins) {
    const auto add_skin = [&](double side, double weight) {
      for (Index i = 0; i < skin.points.size(); ++i) {
        Vector3 normal{};
        for (int k = 0; k < points.dimension; ++k)
          normal[k] = side * skin.points.normals[i * points.dimension + k];
        add(Brick::vector_of(skin.points[i]), normal, weight * skin.points.weights[i], points);
      }
    };
    const bool is_interface = skin.kind == Partition::Skin::Kind::interface;
    if (extent_.on_boundary && skin.kind == Partition::Skin::Kind::boundary && !skin.conditions.empty())
      add_skin(1, 1);
    if (region_ && is_interface)
      if (const bool inside = is_in_region(partition.parts()[skin.part].witness);
          inside != is_in_region(partition.parts()[skin.beyond].witness))
        add_skin(inside ? 1 : -1, 1);
    // An extreme is often on a surface, so a volume has those points too, with no weight.
    if (!extent_.is_surface()) add_skin(1, 0);
    if (!extent_.is_surface() && is_interface) add_skin(-1, 0);
  }
  if (region_) add_flat_surfaces(brick, order, points);
  return points;
}

Points ExtentRule::rule(const Box& box, const Box& holder, const RuleOrder& order) const {
  const int dimension = box.dimension();
  Points points{dimension};
  const auto key = std::tuple(brick_of(box), brick_of(holder), order.count);
  std::unique_lock lock(mutex_);
  Points space{.weights = {1}};
  if (const auto found = known_.find(key); found != known_.end()) {
    space = found->second;
  } else if (arrangement_) {
    lock.unlock();
    space = in_space(std::get<0>(key), std::get<1>(key), order);
    lock.lock();
    if (std::ssize(axes_) < dimension) known_[key] = space;
  }
  lock.unlock();
  for (std::size_t i = 0; i < space.weights.size(); ++i) {
    points.push_back(box.lo);
    points.normals.resize(points.coordinates.size());
    for (std::size_t k = 0; k < axes_.size(); ++k) {
      points.coordinates[i * dimension + axes_[k]] = space.coordinates[i * axes_.size() + k];
      points.normals[i * dimension + axes_[k]] = space.normals[i * axes_.size() + k];
    }
  }
  points.weights = space.weights;
  const GaussRule& gauss = gauss_rule(order.count);
  for (int axis = 0; axis < dimension; ++axis) {
    if (box.flat(axis) || std::ranges::count(axes_, axis) > 0) continue;
    Points layer = std::exchange(points, {dimension});
    const std::vector<double> weights = layer.weights;
    for (int q = 0; q < order.count; ++q) {
      for (Index i = 0; i < layer.size(); ++i) {
        layer[i][axis] = box.center(axis) + gauss.nodes[q] * box.width(axis) / 2;
        layer.weights[i] = weights[i] * gauss.weights[q] * box.width(axis) / 2;
      }
      points.append(layer);
    }
  }
  return points;
}

double integral_of_formula(const Model& model, Graph graph, const Extent& extent, NodeId formula) {
  if (extent.test != no_node) formula = graph.make(Op::select, extent.test, formula, graph.constant(0));
  const ExtentRule rules(model, false, graph, extent, formula);
  const Formula integrand(graph, formula);
  Box box = model.domain.bounds();
  for (const auto [axis, value] : extent.fixed) box.lo[axis] = box.hi[axis] = value;
  double sum = 0;
  for (const Box& piece : rules.divide(box)) {
    const Points points = rules.rule(piece, model.domain.bounds(), {16, 1e-11});
    for (Index i = 0; i < points.size(); ++i)
      if (points.weights[i] != 0)
        sum +=
            points.weights[i] *
            integrand({points[i], std::span(points.normals).subspan(i * points.dimension, points.dimension)});
  }
  return sum;
}

}  // namespace jetspan::detail
