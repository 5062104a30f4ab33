// What acts on a patch at points, along lines and on surfaces of its own: point conditions, loads, joints and
// meters.

#include "core/geometry/gauss.h"
#include "linalg/dense_factors.h"
#include "linalg/product.h"
#include "solve/discrete/weak/element.h"

namespace jetspan::detail::weak {

void Element::add_joints(const SkinSpace& interface) {
  const int own = interface.skin.part, other = interface.skin.beyond;
  if (const auto* joint = layout_.form.joint(part(own).zone, part(other).zone, false))
    boundaries_.push_back({.space = &interface, .terms = &joint->terms, .joint = joint, .beyond = other});
  const auto* joint = layout_.form.joint(part(other).zone, part(own).zone, false);
  if (joint == nullptr) return;
  SkinSpace reversed{{.kind = interface.skin.kind, .part = other, .beyond = own, .zone = part(other).zone},
                     {interface.samples.points, std::make_shared<const Matrix>(interface.beyond)},
                     *interface.samples.values};
  for (double& component : reversed.samples.points.normals) component = -component;
  reversed_.push_back(std::make_shared<const SkinSpace>(std::move(reversed)));
  boundaries_.push_back(
      {.space = reversed_.back().get(), .terms = &joint->terms, .joint = joint, .beyond = own});
}

void Element::add_face_joints() {
  for (int beyond = layout_.part_count(); const ElementLayout::Side& side : layout_.joints) {
    boundaries_.push_back({.space = &side.trace->skins[side.outward > 0 ? 0 : 1],
                           .terms = &side.joint->terms,
                           .joint = side.joint,
                           .beyond = beyond});
    // A trace that nothing is coupled to is held at zero.
    for (int i = 0; i < layout_.channels().primal; ++i)
      if (!side.joint->is_coupled[i])
        interface_penalties_[{{beyond, i}, {beyond, i}}].diagonal =
            side.trace->area * penalty(side.part, i, moved({}, side.axis, 1));
    ++beyond;
  }
}

// Of the patches round a load, it belongs to the first that has some of the domain there.
Points Element::points_of(const PointLoad& load) const {
  const Partition& partition = *layout_.space->partition;
  const Arrangement& arrangement = partition.arrangement();
  const int dimension = layout_.channels().dimension;
  Brick place = partition.brick();
  Points points{dimension};
  for (const auto [axis, value] : load.place) place = place.section({axis, value});
  if (!partition.brick().touches(place, 4 * arrangement.step(0))) return points;
  const Points rule = place.free_axes() == 0
                          ? Points{dimension, place.box(dimension).lo, {}, {1}}
                          : face_rule(arrangement, place, {layout_.space->degree + 2, 1e-12}, true);
  for (Index i = 0; i < rule.size(); ++i)
    for (unsigned sides = 0; sides < 1U << load.place.size(); ++sides) {
      Vector3 probe = Brick::vector_of(rule[i]);
      for (std::size_t k = 0; k < load.place.size(); ++k)
        probe[load.place[k].axis] += ((sides >> k & 1U) == 0 ? 2 : -2) * arrangement.step(load.place[k].axis);
      if (arrangement.zone_at(probe) == Arrangement::outside) continue;
      if (partition.brick().contains(probe)) {
        points.push_back(std::span(probe).first(dimension));
        points.weights.push_back(rule.weights[i]);
      }
      break;
    }
  return points;
}

void Element::find_point_terms() {
  const WeakForm& form = layout_.form;
  const Partition& partition = *layout_.space->partition;
  const int dimension = layout_.channels().dimension;
  const auto add = [&](int k, const Points& points, const Pointwise& terms) {
    point_terms_.push_back({k, {points, std::make_shared<const Matrix>(part(k).basis.at(points))}, &terms});
  };
  for (const int index : layout_.points) {
    const WeakForm::PointCondition& condition = form.point_conditions()[index];
    const int k = partition.part_near(condition.point);
    add(k, {dimension, {condition.point.begin(), condition.point.begin() + dimension}, {}, {1}},
        form.at_point(part(k).zone, condition));
  }
  for (int index = 0; index < std::ssize(form.loads()); ++index) {
    const Points points = points_of(form.loads()[index]);
    std::map<int, Points> by_part;
    for (Index i = 0; i < points.size(); ++i)
      append_point(
          by_part
              .try_emplace(std::max(0, partition.part_near(Brick::vector_of(points[i]))), Points{dimension})
              .first->second,
          points, i);
    for (const auto& [k, own] : by_part) add(k, own, form.at_load(index));
  }
  for (const SkinSpace& space : layout_.space->skins) {
    if (form.meter_count() == 0 || space.skin.kind != Partition::Skin::Kind::boundary) continue;
    if (const Pointwise& terms = form.of_meters(space.skin.zone, space.skin.conditions, false);
        !terms.outputs.empty())
      point_terms_.push_back({space.skin.part, space.samples, &terms});
  }
}

void Element::add_readings(std::span<const double> state, std::span<const double> parameters,
                           std::span<double> readings) const {
  const Channels& channels = layout_.channels();
  Matrix lifted = lift(state).channels;
  lift_boundary_data(lifted, parameters);
  for (const Boundary& boundary : boundaries_) {
    const auto& [skin, samples, beyond] = *boundary.space;
    const Pointwise& terms = layout_.form.of_meters(skin.zone, skin.conditions, true);
    if (terms.outputs.empty()) continue;
    Matrix jets = jets_of(terms.values, terms, skin.part, samples, lifted);
    // The flux in the residual is Q' F . n less the boundary's load. Slopes along the normal make up what F .
    // n misses of it.
    const Matrix results = run(boundary.terms->values, boundary, lifted, parameters).values;
    for (Index q = 0; q < samples.points.size(); ++q) {
      const Vector3 normal = normal_at(samples.points, q);
      const Matrix compliance = inverse(coefficients_[skin.part].across(normal));
      std::vector<double> misses(channels.primal);
      for (int i = 0; i < channels.primal; ++i) {
        for (int j = 0; j < channels.primal; ++j)
          misses[i] += boundary.test(Index{j} * channels.primal + i, q) * results(j, q);
        misses[i] -= results(i, q);
        for (Index z = 0; z < results.rows(); ++z)
          if (const double factor = boundary.load(i * results.rows() + z, q); factor != 0)
            misses[i] -= factor * results(z, q);
      }
      for (Index s = 0; s < jets.rows(); ++s)
        if (const int channel = terms.inputs[s]; channels.is_gradient(channel))
          jets(s, q) += normal[(channel - channels.gradient(0, 0)) % channels.dimension] *
                        dot(compliance.row(channels.owner(channel)), misses.data(), channels.primal);
    }
    const Matrix values = terms.values.run(samples.points, jets, parameters).values;
    for (Index row = 0; row < values.rows(); ++row) {
      double& reading = readings[terms.outputs[row]];
      reading = (std::isnan(reading) ? 0 : reading) +
                dot(values.row(row), samples.points.weights.data(), values.cols());
    }
  }
}

}  // namespace jetspan::detail::weak
