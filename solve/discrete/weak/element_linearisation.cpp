// Makes an `Element`: freezes the penalties and the boundary's frames, and turns the partial derivatives at
// the points into couplings between coefficients.

#include <utility>

#include "linalg/product.h"
#include "linalg/rows.h"
#include "solve/discrete/weak/element.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {
namespace {

using Skin = Partition::Skin;

/// A sum below this share of its terms has cancelled, as the slopes in a flux and in its condition do.
constexpr double cancelled = 1e-13;

/// By input channel, primal x points: the derivatives of `maps` times the results of `terms`, by one rate.
std::map<int, Matrix> mapped_partials(const Matrix& maps, const Pointwise& terms, const Matrix& partials,
                                      int rate = 0) {
  const Index results = terms.values.output_count(), primal = maps.rows() / results, points = maps.cols();
  std::map<int, Matrix> sums, sizes;
  for (Index row = 0; row < partials.rows(); ++row) {
    const auto [output, input] = terms.with_partials.partials()[row];
    const int channel = terms.inputs[input];
    if (channel == Pointwise::fixed || terms.rates[input] != rate) continue;
    Matrix& sum = sums.try_emplace(channel, primal, points).first->second;
    Matrix& size = sizes.try_emplace(channel, primal, points).first->second;
    for (Index i = 0; i < primal; ++i)
      for (Index q = 0; q < points; ++q) {
        const double map = maps(i * results + output, q), term = map == 0 ? 0 : map * partials(row, q);
        sum(i, q) += term;
        size(i, q) += std::abs(term);
      }
  }
  for (auto& [channel, sum] : sums)
    for (std::size_t k = 0; k < sum.values().size(); ++k)
      if (std::abs(sum.values()[k]) <= cancelled * sizes[channel].values()[k]) sum.values()[k] = 0;
  return sums;
}

}  // namespace

Element::Element(ElementLayout layout, std::span<const double> state, std::span<const double> parameters)
    : layout_(std::move(layout)), shift_(layout_.form.shift(parameters)) {
  const WeakForm& form = layout_.form;
  const Channels& channels = layout_.channels();
  Matrix lifted = lift(state).channels;
  const auto partials_of = [&](const Pointwise& terms, int k, const Samples& samples) {
    return run(terms.with_partials, terms, k, samples, lifted, parameters);
  };

  std::vector<Matrix> inside, outside;
  for (int k = 0; k < layout_.part_count(); ++k) {
    const Pointwise& terms = form.in_volume(part(k).zone);
    inside.push_back(partials_of(terms, k, part(k).samples).partials);
    elliptic_ =
        coefficients_.emplace_back(channels, terms, inside[k], part(k).samples.points.weights).is_elliptic();
    if (!elliptic_) return;
  }
  side_penalties_ = Matrix(std::ssize(layout_.sides), channels.primal);
  for (Index s = 0; const ElementLayout::Side& side : layout_.sides) {
    for (int i = 0; i < channels.primal; ++i)
      side_penalties_(s, i) = side.trace->area * penalty(side.part, i, moved({}, side.axis, 1));
    ++s;
  }
  for (const SkinSpace& space : layout_.space->skins)
    if (space.skin.kind == Skin::Kind::interface) {
      add_interface(space);
      add_joints(space);
    } else {
      boundaries_.push_back({&space, &form.on_boundary(space.skin.zone, space.skin.conditions)});
    }
  add_face_joints();
  for (Boundary& boundary : boundaries_) {
    Tape::Result at_points = run(boundary.terms->with_partials, boundary, lifted, parameters);
    frame_boundary(boundary, at_points);
    outside.push_back(std::move(at_points.partials));
  }
  if (!form.is_linear() &&
      (!boundaries_.empty() || !interfaces_.empty())) {  // Only now is the gradient known.
    lifted = lift(state).channels;
    lift_boundary_data(lifted, parameters);
    for (int k = 0; k < layout_.part_count(); ++k)
      inside[k] = partials_of(form.in_volume(part(k).zone), k, part(k).samples).partials;
    for (std::size_t b = 0; b < boundaries_.size(); ++b)
      outside[b] = run(boundaries_[b].terms->with_partials, boundaries_[b], lifted, parameters).partials;
  }
  for (int k = 0; k < layout_.part_count(); ++k) {
    const Samples& samples = part(k).samples;
    linearise_terms(form.in_volume(part(k).zone), inside[k], k,
                    {samples.points, *samples.values, *samples.values, part(k).volume});
  }
  for (std::size_t b = 0; b < boundaries_.size(); ++b) linearise_boundary(boundaries_[b], outside[b]);
  find_point_terms();
  for (const auto& [k, samples, terms] : point_terms_)
    linearise_terms(*terms, partials_of(*terms, k, samples).partials, k,
                    {samples.points, *samples.values, *samples.values});
}

double Element::penalty(int k, int unknown, const Vector3& normal) const {
  return policy.weak.penalty * coefficients_[k].stiffness(unknown, normal) * layout_.space->degree /
             part(k).thickness(normal) +
         coefficients_[k].speed(unknown, normal);
}

void Element::couple(Couplings& couplings, Place to, Place from, MomentTable& table, double factor,
                     std::span<const double> coefficient) const {
  if (std::ranges::any_of(coefficient, [](double value) { return value != 0; }))
    table.add(factor, coefficient, layout_.rows(to), layout_.rows(from), couplings[{to, from}]);
}

void Element::couple_term(Place to, Place from, int rate, MomentTable& table,
                          std::span<const double> coefficient) {
  couple(terms_, to, from, table, std::pow(shift_, rate), coefficient);
  if (rate > 0) couple(rate_terms_[rate - 1], to, from, table, 1, coefficient);
}

void Element::linearise_terms(const Pointwise& terms, const Matrix& partials, int k, MomentTable table) {
  for (Index row = 0; row < partials.rows(); ++row) {
    const auto [output, input] = terms.with_partials.partials()[row];
    if (terms.inputs[input] != Pointwise::fixed)
      couple_term({k, terms.outputs[output]}, {k, terms.inputs[input]}, terms.rates[input], table,
                  row_of(partials, row));
  }
}

// The softer part takes the stiffer one's value as its trace, so that no constant grows with the contrast.
void Element::add_interface(const SkinSpace& space) {
  const Channels& channels = layout_.channels();
  const Points& points = space.samples.points;
  const std::array parts{space.skin.part, space.skin.beyond};
  const std::array bases{space.samples.values.get(), &space.beyond};
  std::deque<MomentTable> tables;
  for (const int k : {0, 1, 2, 3}) tables.emplace_back(points, *bases[k / 2], *bases[k % 2]);
  const std::vector<double> ones(points.size(), 1.0);
  Matrix& tau = interfaces_.emplace_back(Interface{&space, Matrix(channels.primal, points.size())}).tau;

  const std::array joints{layout_.form.joint(part(parts[0]).zone, part(parts[1]).zone, false),
                          layout_.form.joint(part(parts[1]).zone, part(parts[0]).zone, false)};
  for (int i = 0; i < channels.primal; ++i) {
    if (std::ranges::any_of(joints,
                            [&](const auto* joint) { return joint != nullptr && joint->is_ruled[i]; }))
      continue;
    std::array<double, 2> stiffness{};
    for (Index q = 0; q < points.size(); ++q)
      for (const int side : {0, 1})
        stiffness[side] += points.weights[q] * coefficients_[parts[side]].stiffness(i, normal_at(points, q));
    const bool alike = std::max(stiffness[0], stiffness[1]) < 1.5 * std::min(stiffness[0], stiffness[1]);
    const int soft =
        (alike ? part(parts[0]).volume > part(parts[1]).volume : stiffness[0] < stiffness[1]) ? 0 : 1;
    for (Index q = 0; q < points.size(); ++q) tau(i, q) = penalty(parts[soft], i, normal_at(points, q));
    for (const int from : {0, 1}) {
      // The normal points out of the first part, so the jump times the soft part's normal is (u_1 - u_0) n.
      for (int axis = 0; axis < channels.dimension; ++axis)
        couple(interface_lifts_, {parts[soft], channels.gradient(i, axis)}, {parts[from], i},
               tables[2 * soft + from], (from == 0 ? -1 : 1) / part(parts[soft]).volume,
               times_normal(ones, points, axis));
      for (const int to : {0, 1})
        couple(interface_penalties_, {parts[to], i}, {parts[from], i}, tables[2 * to + from],
               to == from ? 1 : -1, row_of(tau, i));
    }
  }
}

/// Whether a coefficient of the equations is infinite on the skin, as on the axis of u_rr + u_r/r.
bool Element::is_singular_edge(const SkinSpace& space) const {
  const Tape& tape = layout_.form.in_volume(space.skin.zone).with_partials;
  Matrix jets(std::ssize(tape.slots()), space.samples.points.size());
  std::ranges::fill(jets.values(), 0.7);
  const Matrix partials =
      tape.run(space.samples.points, jets, std::vector(tape.parameter_count(), 0.7)).partials;
  const Vector3 normal = normal_at(space.samples.points, 0);
  const double steep = 1e12 * penalty(space.skin.part, 0, normal);  // As 1/sin(pi) is.
  return !std::ranges::all_of(partials.values(), [&](double value) { return std::abs(value) < steep; });
}

void Element::frame_boundary(Boundary& boundary, const Tape::Result& at_points) const {
  const SkinSpace& space = *boundary.space;
  const Pointwise& terms = *boundary.terms;
  const Channels& channels = layout_.channels();
  const Points& points = space.samples.points;
  const Index m = channels.primal, count = points.size(), results = at_points.values.rows();
  boundary.jump = boundary.load = Matrix(m * results, count);
  boundary.test = Matrix(m * m, count);
  boundary.tau = Matrix(m, count);
  Matrix partials(results, channels.count());
  std::vector<double> values(results);
  BoundaryFrame frame;
  bool unexplained = false;
  for (Index q = 0; q < count; ++q) {
    const Vector3 normal = normal_at(points, q);
    bool changed = q == 0;
    for (Index row = 0; row < at_points.partials.rows(); ++row) {
      const auto [output, input] = terms.with_partials.partials()[row];
      if (terms.inputs[input] == Pointwise::fixed || terms.rates[input] > 0) continue;
      changed = std::exchange(partials(output, terms.inputs[input]), at_points.partials(row, q)) !=
                    at_points.partials(row, q) ||
                changed;
    }
    for (Index row = 0; row < results; ++row) values[row] = at_points.values(row, q);
    const bool repeats = q > 0 && results <= 3 * m && !changed && normal == normal_at(points, q - 1);
    if (!repeats) frame = boundary_frame(channels, values, partials, normal, coefficients_[space.skin.part]);
    unexplained = unexplained || (frame.is_short && !frame.is_degenerate);
    if (space.skin.is_cut &&
        std::ranges::any_of(frame.load.values(), [](double entry) { return entry != 0; }))
      throw Unsuitable{"a condition on a cut does not give every value"};

    for (Index i = 0; i < m; ++i) boundary.tau(i, q) = penalty(space.skin.part, static_cast<int>(i), normal);
    for (Index i = 0; i < m; ++i) {
      for (Index j = 0; j < m; ++j) boundary.test(i * m + j, q) = frame.test(i, j);
      for (Index z = 0; z < results; ++z) {
        double load = frame.load(i, z);
        for (Index j = 0; j < m; ++j) load -= frame.test(j, i) * boundary.tau(j, q) * frame.jump(j, z);
        boundary.load(i * results + z, q) = load;
        boundary.jump(i * results + z, q) = frame.jump(i, z);
        boundary.has_values = boundary.has_values || frame.jump(i, z) != 0;
      }
    }
  }
  boundary.lacks_a_condition = unexplained && !is_singular_edge(space);
}

std::span<const double> Element::unconditioned_point() const {
  const auto found = std::ranges::find_if(boundaries_, &Boundary::lacks_a_condition);
  if (found == boundaries_.end()) return {};
  const Points& points = found->space->samples.points;
  return points[points.size() / 2];
}

void Element::linearise_boundary(const Boundary& boundary, const Matrix& partials) {
  const Channels& channels = layout_.channels();
  const Samples& samples = boundary.space->samples;
  const int k = boundary.space->skin.part, m = channels.primal;
  const std::array parts{k, boundary.beyond};
  const std::array bases{samples.values.get(), &boundary.space->beyond};
  std::deque<MomentTable> tables;
  for (const int pair : {0, 1, 2, 3}) tables.emplace_back(samples.points, *bases[pair / 2], *bases[pair % 2]);
  std::vector<int> kinds{0};
  if (!layout_.form.is_steady()) kinds = {0, 1, 2};
  if (boundary.joint != nullptr) kinds = {0, Joint::beyond};
  for (const int kind : kinds) {
    const int from = kind == Joint::beyond ? 1 : 0;
    for (const auto& [channel, loads] : mapped_partials(boundary.load, *boundary.terms, partials, kind))
      for (int i = 0; i < m; ++i) {
        couple_term({k, i}, {parts[from], channel}, from == 0 ? kind : 0, tables[from], row_of(loads, i));
        for (Index q = 0; q < loads.cols() && kind == 0 && channel == i && !layout_.form.has_drift(); ++q)
          if (loads(i, q) < 0)
            surface_wavenumber_ =
                std::max(surface_wavenumber_,
                         -loads(i, q) / coefficients_[k].stiffness(i, normal_at(samples.points, q)));
        if (boundary.couples(i))
          couple(terms_, {parts[1], i}, {parts[from], channel}, tables[2 + from], -1, row_of(loads, i));
      }
  }
  if (!boundary.has_values) return;
  const auto add_lift = [&](Couplings& lifts, int i, int from, int channel, double sign,
                            std::span<const double> jump) {
    for (int axis = 0; axis < channels.dimension; ++axis)
      couple(lifts, {k, channels.gradient(i, axis)}, {parts[from], channel}, tables[from],
             sign / part(k).volume, times_normal(jump, samples.points, axis));
  };
  for (const int from : {0, 1}) {
    for (const auto& [channel, jumps] :
         mapped_partials(boundary.jump, *boundary.terms, partials, from * Joint::beyond))
      for (int i = 0; i < m; ++i) add_lift(boundary_lifts_, i, from, channel, 1, row_of(jumps, i));
    for (int i = 0; i < m; ++i)
      for (int j = 0; j < m; ++j)
        if (from == 0 || boundary.couples(j))
          add_lift(test_lifts_, i, from, j, from == 0 ? -1 : 1, row_of(boundary.test, Index{i} * m + j));
  }
}

}  // namespace jetspan::detail::weak
