// The three stages of a patch's equations: lift the gradients, take them to fluxes and sources, and test
// those.

#include "solve/discrete/weak/element.h"

#include "linalg/dense_factors.h"
#include "linalg/norm.h"
#include "linalg/product.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {
namespace {

/// Rows x points: at each point, a matrix of `maps` times the column of `results`, which may go through the
/// points several times. A result that is not used may be infinite.
Matrix map_points(const Matrix& maps, ConstMatrixView results) {
  Matrix mapped(maps.rows() / results.rows, results.cols);
  for (Index row = 0; row < maps.rows(); ++row)
    for (Index first = 0; first < results.cols; first += maps.cols()) {
      const double *map = maps.row(row), *from = results.row(row % results.rows) + first;
      double* to = mapped.row(row / results.rows) + first;
      for (Index q = 0; q < maps.cols(); ++q) to[q] += map[q] == 0 ? 0 : map[q] * from[q];
    }
  return mapped;
}

/// For `width` states, each with parameters of its own. Rows of jets and of results go through the points
/// once for each. Partial derivatives are only for one.
Tape::Result run_each(const Tape& tape, const Points& points, const Matrix& jets,
                      std::span<const double> parameters, Index width) {
  if (width == 1) return tape.run(points, jets, parameters);
  const Index count = points.size(), each = std::ssize(parameters) / width;
  Matrix all(tape.output_count(), width * count);
  for (Index c = 0; c < width; ++c) {
    const Matrix values = tape.run(points, jets.view().block(0, c * count, jets.rows(), count),
                                   parameters.subspan(c * each, each))
                              .values;
    add_multiple(1, values, all.view().block(0, c * count, all.rows(), count));
  }
  return {std::move(all)};
}

/// Calls `work(band, row, column)` for blocks that hold all of a derivative's matrix but zeros. Those lie on
/// its diagonal and below, since a derivative has a lower degree.
template <class Work>
void for_derivative_bands(const PartSpace& part, int axis, const Work& work) {
  constexpr Index height = 16;  // Fewer rows would not repay a call.
  const Matrix& matrix = part.derivatives[axis];
  for (Index row = 0; row < matrix.rows(); row += height)
    work(matrix.view().block(row, row + 1, std::min(height, matrix.rows() - row), matrix.cols() - row - 1),
         row, row + 1);
}

}  // namespace

MatrixView Element::rows_of(Matrix& channels, Place place) const {
  return channels.view().block(layout_.start(place), 0, layout_.rows(place), channels.cols());
}

ConstMatrixView Element::rows_of(const Matrix& channels, Place place) const {
  return channels.view().block(layout_.start(place), 0, layout_.rows(place), channels.cols());
}

Element::Lifted Element::lift(std::span<const double> x, Index width) const {
  const Channels& channels = layout_.channels();
  const std::span<const double> rates = x.subspan(layout_.size() * width);
  Lifted result{Matrix(layout_.channel_rows() + std::ssize(rates) / width, width),
                std::vector<double>(x.begin(), x.end() - std::ssize(rates))};
  Matrix& lifted = result.channels;
  if (std::ranges::all_of(x, [](double entry) { return entry == 0; })) return result;
  std::ranges::copy(rates, lifted.row(layout_.channel_rows()));
  const auto copy = [&](Place place) {
    std::copy_n(&x[layout_.place_of(place) * width], layout_.rows(place) * width,
                rows_of(lifted, place).data);
  };
  for (int k = 0; k < layout_.part_count(); ++k) {
    for (int channel = 0; channel < channels.count(); ++channel)
      if (!channels.is_gradient(channel)) copy({k, channel});
    for (int i = 0; i < channels.primal; ++i)
      for (int axis = 0; axis < channels.dimension; ++axis)
        for_derivative_bands(part(k), axis, [&](ConstMatrixView band, Index row, Index col) {
          multiply_by_dots(band, rows_of(lifted, {k, i}).block(col, 0, band.cols, width),
                           rows_of(lifted, {k, channels.gradient(i, axis)}).block(row, 0, band.rows, width));
        });
  }
  std::vector<double> shares;
  for (const ElementLayout::Side& side : layout_.sides)
    for (int i = 0; i < channels.primal; ++i) {
      const MatrixView gradient = rows_of(lifted, {side.part, channels.gradient(i, side.axis)});
      const MatrixView jump{&result.jumps[layout_.trace(i, side) * width], side.trace->size(), width, width};
      multiply_by_dots(side.projection(), rows_of(lifted, {side.part, i}), jump, Update::subtract);
      shares.assign(jump.data, jump.row(jump.rows));
      for (const double share = share_of(side); double& entry : shares) entry *= share;
      multiply_tn(side.projection().view().block(0, 0, jump.rows, gradient.rows),
                  {shares.data(), jump.rows, width, width}, gradient, Update::add);
    }
  for (int k = layout_.part_count(); k < layout_.part_count() + std::ssize(layout_.joints); ++k)
    for (int i = 0; i < channels.primal; ++i) copy({k, i});
  apply(interface_lifts_, lifted, lifted);
  return result;
}

void Element::apply(const Couplings& couplings, const Matrix& from, Matrix& to, Side side) const {
  for (const auto& [places, coupling] : couplings)
    if (side == Side::plain)
      coupling.apply(rows_of(from, places.second), rows_of(to, places.first));
    else
      coupling.apply_transposed(rows_of(from, places.first), rows_of(to, places.second));
}

// The transpose of the test functions' lift, with the penalties of the faces and the interfaces.
std::vector<double> Element::test(const Lifted& lifted, Matrix duals, const Couplings& lifts) const {
  const Channels& channels = layout_.channels();
  apply(interface_penalties_, lifted.channels, duals);
  for (const Couplings* couplings : {&interface_lifts_, &lifts})
    apply(*couplings, duals, duals, Side::transposed);
  const Index width = duals.cols();
  std::vector<double> result(layout_.size() * width);
  const auto add = [&](Place place) {
    add_multiple(1, rows_of(duals, place).data, layout_.rows(place) * width,
                 &result[layout_.place_of(place) * width]);
  };
  for (Index s = 0; const ElementLayout::Side& side : layout_.sides) {
    for (int i = 0; i < channels.primal; ++i) {
      const MatrixView flux = rows_of(duals, {side.part, channels.gradient(i, side.axis)});
      const Index first = layout_.trace(i, side) * width;
      const MatrixView trace{&result[first], side.trace->size(), width, width};
      multiply_by_dots(side.projection().view().block(0, 0, trace.rows, flux.rows), flux, trace);
      const double share = share_of(side), tau = side_penalties_(s, i);
      for (Index at = first; at < first + trace.rows * width; ++at)
        result[at] = share * result[at] + tau * lifted.jumps[at];
      multiply_tn(side.projection(), trace, rows_of(duals, {side.part, i}), Update::subtract);
    }
    ++s;
  }
  for (int k = 0; k < layout_.part_count(); ++k) {
    for (int i = 0; i < channels.primal; ++i)
      for (int axis = 0; axis < channels.dimension; ++axis)
        for_derivative_bands(part(k), axis, [&](ConstMatrixView band, Index row, Index col) {
          multiply_tn(band, rows_of(duals, {k, channels.gradient(i, axis)}).block(row, 0, band.rows, width),
                      rows_of(duals, {k, i}).block(col, 0, band.cols, width), Update::add);
        });
    for (int channel = 0; channel < channels.count(); ++channel)
      if (!channels.is_gradient(channel)) add({k, channel});
  }
  for (int k = layout_.part_count(); k < layout_.part_count() + std::ssize(layout_.joints); ++k)
    for (int i = 0; i < channels.primal; ++i) add({k, i});
  return result;
}

// The penalties are symmetric, so in the transpose only the lifts change places.
std::vector<double> Element::apply(std::span<const double> change, Side side) const {
  const bool is_plain = side == Side::plain;
  Lifted lifted = lift(change, std::ssize(change) / layout_.size());
  apply(is_plain ? boundary_lifts_ : test_lifts_, lifted.channels, lifted.channels);
  Matrix duals(layout_.channel_rows(), lifted.channels.cols());
  apply(terms_, lifted.channels, duals, side);
  return test(lifted, std::move(duals), is_plain ? test_lifts_ : boundary_lifts_);
}

void Element::add_rate_terms(int order, Side side, Index width, std::span<const Index> where,
                             const double* from, double* to) const {
  for (const auto& [places, coupling] : rate_terms(order)) {
    const auto [target, source] = side == Side::plain ? places : std::pair(places.second, places.first);
    const ConstMatrixView x{from + where[layout_.place_of(source)] * width, layout_.rows(source), width,
                            width};
    const MatrixView y{to + where[layout_.place_of(target)] * width, layout_.rows(target), width, width};
    add_multiple(coupling.diagonal, x.data, std::min(x.rows, y.rows) * width, y.data);
    if (coupling.dense.rows() > 0)
      (side == Side::plain ? multiply : multiply_tn)(coupling.dense, x, y, Update::add);
  }
}

Matrix Element::jets_of(const Tape& tape, const Pointwise& terms, int part, const Samples& samples,
                        const Matrix& channels) const {
  const Matrix& values = *samples.values;
  const Index slots = std::ssize(tape.slots()), width = channels.cols();
  Matrix coefficients(slots * width, values.rows()), jets(slots, width * values.cols());
  for (Index s = 0; s < slots; ++s) {
    const Place place{part, terms.inputs[s]};
    const Index first = terms.rates[s] == 0 ? layout_.start(place)
                                            : layout_.channel_rows() + (terms.rates[s] - 1) * layout_.size() +
                                                  layout_.place_of(place);
    if (first >= channels.rows() || terms.rates[s] == Joint::beyond) continue;
    for (Index c = 0; c < width; ++c)
      for (Index j = 0, rows = layout_.rows(place.channel); j < rows; ++j)
        coefficients(s * width + c, j) = channels(first + j, c);
  }
  if (std::ranges::any_of(coefficients.values(), [](double c) { return c != 0; }))
    multiply(coefficients, values, {jets.row(0), slots * width, values.cols(), values.cols()});
  return jets;
}

Tape::Result Element::run(const Tape& tape, const Pointwise& terms, int part, const Samples& samples,
                          const Matrix& channels, std::span<const double> parameters) const {
  return run_each(tape, samples.points, jets_of(tape, terms, part, samples, channels), parameters,
                  channels.cols());
}

Tape::Result Element::run(const Tape& tape, const Boundary& boundary, const Matrix& channels,
                          std::span<const double> parameters) const {
  const SkinSpace& space = *boundary.space;
  const Pointwise& terms = *boundary.terms;
  Matrix jets = jets_of(tape, terms, space.skin.part, space.samples, channels);
  for (Index s = 0; s < jets.rows(); ++s)
    if (terms.rates[s] == Joint::beyond)
      multiply_tn(rows_of(channels, {boundary.beyond, terms.inputs[s]}), space.beyond,
                  {jets.row(s), channels.cols(), space.beyond.cols(), space.beyond.cols()});
  return run_each(tape, space.samples.points, jets, parameters, channels.cols());
}

void Element::integrate(const Points& points, const Matrix& basis, std::span<const double> values,
                        Place place, double factor, Matrix& channels) const {
  if (std::ranges::all_of(values, [](double value) { return value == 0; })) return;
  std::vector<double> weighted(values.size());
  const MatrixView to = rows_of(channels, place);
  const Index count = points.size();
  for (Index first = 0; first < std::ssize(values); first += count)
    for (Index q = 0; q < count; ++q) weighted[first + q] = factor * points.weights[q] * values[first + q];
  multiply_nt(basis.view().block(0, 0, to.rows, count), {weighted.data(), to.cols, count, count}, to,
              Update::add);
}

void Element::add_terms(const Pointwise& terms, int part, const Samples& samples, const Matrix& channels,
                        std::span<const double> parameters, Matrix& duals) const {
  const Matrix values = run(terms.values, terms, part, samples, channels, parameters).values;
  for (Index row = 0; row < values.rows(); ++row)
    integrate(samples.points, *samples.values, {values.row(row), values.row(row) + values.cols()},
              {part, terms.outputs[row]}, 1, duals);
}

Matrix Element::boundary_jumps(const Boundary& boundary, const Matrix& channels,
                               std::span<const double> parameters) const {
  return map_points(boundary.jump, run(boundary.terms->values, boundary, channels, parameters).values);
}

void Element::lift_boundary_data(Matrix& lifted, std::span<const double> parameters) const {
  const Channels& channels = layout_.channels();
  for (const Boundary& boundary : boundaries_) {
    if (!boundary.has_values) continue;
    const Matrix jumps = boundary_jumps(boundary, lifted, parameters);
    const Samples& samples = boundary.space->samples;
    const int k = boundary.space->skin.part;

    for (int i = 0; i < channels.primal; ++i)
      for (int axis = 0; axis < channels.dimension; ++axis)
        integrate(samples.points, *samples.values,
                  times_normal({jumps.row(i), jumps.row(i) + jumps.cols()}, samples.points, axis),
                  {k, channels.gradient(i, axis)}, 1 / part(k).volume, lifted);
  }
}

std::vector<double> Element::residual(std::span<const double> state, std::span<const double> parameters,
                                      Index width) const {
  Lifted lifted = lift(state, width);
  lift_boundary_data(lifted.channels, parameters);
  Matrix duals(layout_.channel_rows(), width);
  for (int k = 0; k < layout_.part_count(); ++k)
    add_terms(layout_.form.in_volume(part(k).zone), k, part(k).samples, lifted.channels, parameters, duals);
  for (const PointTerm& point : point_terms_)
    add_terms(*point.terms, point.part, point.samples, lifted.channels, parameters, duals);
  for (const Boundary& boundary : boundaries_) {
    const SkinSpace& space = *boundary.space;
    const Matrix loads =
        map_points(boundary.load, run(boundary.terms->values, boundary, lifted.channels, parameters).values);
    for (int i = 0; i < loads.rows(); ++i) {
      const std::span load(loads.row(i), loads.cols());
      integrate(space.samples.points, *space.samples.values, load, {space.skin.part, i}, 1, duals);
      if (boundary.couples(i))
        integrate(space.samples.points, space.beyond, load, {boundary.beyond, i}, -1, duals);
    }
  }
  return test(lifted, std::move(duals), test_lifts_);
}

std::vector<Element::Jumps> Element::jumps(std::span<const double> state,
                                           std::optional<std::span<const double>> parameters) const {
  const int primal = layout_.channels().primal;
  const Lifted lifted = lift(state);
  // The square of a Legendre polynomial of degree p is 2p + 1 times its mean at each of its two ends.
  const auto depth = [&](int k, const Vector3& normal) {
    return part(k).thickness(normal) / (4 * layout_.space->degree);
  };
  std::vector<Jumps> found(primal);
  for (Index s = 0; s < std::ssize(layout_.sides); ++s) {
    const ElementLayout::Side& side = layout_.sides[s];
    for (int i = 0; i < primal; ++i) {
      const double* jump = &lifted.jumps[layout_.trace(i, side)];
      const double square = dot(jump, jump, side.trace->size());
      found[i].energy += side_penalties_(s, i) * square;
      found[i].squares += side.trace->area * depth(side.part, moved({}, side.axis, 1)) * square;
    }
  }

  const auto values_of = [&](int k, const Matrix& basis) {
    Matrix values(primal, basis.cols());
    multiply({lifted.channels.row(layout_.start({k, 0})), primal, basis.rows(), basis.rows()}, basis, values);
    return values;
  };
  const auto add = [&](const SkinSpace& space, const Matrix& tau, const Matrix& jumps) {
    const Points& points = space.samples.points;
    const int beyond = space.skin.beyond;
    for (Index q = 0; q < points.size(); ++q) {
      const Vector3 normal = normal_at(points, q);
      const double layer = std::max(depth(space.skin.part, normal), beyond < 0 ? 0 : depth(beyond, normal));
      for (Index i = 0; i < primal; ++i) {
        const double square = points.weights[q] * jumps(i, q) * jumps(i, q);
        found[i].energy += tau(i, q) * square;
        found[i].squares += layer * square;
        for (int axis = 0; axis < points.dimension && beyond < 0; ++axis)
          found[i].facing[axis][normal[axis] > 0 ? 1 : 0] += layer * square * normal[axis] * normal[axis];
      }
    }
  };
  for (const Boundary& boundary : boundaries_) {
    const SkinSpace& space = *boundary.space;
    if (!boundary.has_values || (!parameters && boundary.joint != nullptr)) continue;
    add(space, boundary.tau,
        parameters ? boundary_jumps(boundary, lifted.channels, *parameters)
                   : map_points(boundary.test, values_of(space.skin.part, *space.samples.values)));
  }
  for (const auto& [space, tau] : interfaces_) {
    Matrix jumps = values_of(space->skin.part, *space->samples.values);
    add_multiple(-1, values_of(space->skin.beyond, space->beyond), jumps);
    for (Index i = 0; i < primal; ++i)  // Without a penalty, it is a joint's.
      if (jumps.cols() > 0 && tau(i, 0) == 0) std::fill_n(jumps.row(i), jumps.cols(), 0.0);
    add(*space, tau, jumps);
  }
  return found;
}

// The rule is exact to about twice the degree. Coefficients that have fallen by some share at the degree have
// fallen by its square there. A rule for rough data does better than that, and a coarser one tells by how
// much.
Matrix Element::aliasing(std::span<const double> state, std::span<const double> parameters) const {
  Matrix errors, lifted;
  for (int k = 0; k < layout_.part_count(); ++k) {
    const Pointwise& terms = layout_.form.in_volume(part(k).zone);
    if (layout_.form.is_linear() && terms.values.given_count() == 0) continue;
    if (errors.rows() == 0) {
      errors = Matrix(layout_.part_count(), layout_.channels().count());
      lifted = lift(state).channels;
      lift_boundary_data(lifted, parameters);
    }
    Matrix values;
    const auto project = [&](const Samples& samples) {
      values = run(terms.values, terms, k, samples, lifted, parameters).values;
      return part(k).projection(values, samples);
    };
    const Samples& samples = part(k).samples;
    const Matrix others = part(k).check ? project(*part(k).check) : Matrix();
    const Matrix coefficients = project(samples);
    multiply(coefficients, *samples.values, values, Update::subtract);
    for (Index row = 0; row < values.rows(); ++row) {
      double missed = 0;
      for (Index q = 0; q < values.cols(); ++q)
        missed += samples.points.weights[q] * values(row, q) * values(row, q);
      const double seen =
          part(k).volume * dot(coefficients.row(row) + 1, coefficients.row(row) + 1, coefficients.cols() - 1);
      if (!(missed > 0)) continue;
      double& error = errors(k, terms.outputs[row]);
      error = (layout_.channels().is_gradient(terms.outputs[row])
                   ? 1
                   : std::max(policy.weak.aliasing_factor, missed / (missed + seen))) *
              missed / std::sqrt(missed + seen);
      if (!part(k).check) continue;
      double change = 0;
      for (Index j = 0; j < part(k).basis.size(2); ++j)
        change += std::pow(coefficients(row, j) - others(row, j), 2);
      error = std::min(error, std::sqrt(part(k).volume * change));
    }
  }
  return errors;
}

void Element::match_stiff_slope(std::span<double> state, std::span<const double> parameters) const {
  const Channels& channels = layout_.channels();
  Matrix lifted;
  for (int k = 0; k < layout_.part_count(); ++k) {
    const std::vector<Vector3> stiff = coefficients_[k].stiff_slope();
    if (stiff.empty()) continue;
    if (lifted.rows() == 0) {
      lifted = lift(state).channels;
      lift_boundary_data(lifted, parameters);
    }
    const Index rows = part(k).derivatives[0].rows(), size = part(k).basis.size();
    Matrix slope(rows, channels.primal * size), miss(rows, 1), gram(rows, rows);
    for (int i = 0; i < channels.primal; ++i) {
      const MatrixView own = slope.view().block(0, i * size, rows, size);
      for (int axis = 0; axis < channels.dimension; ++axis) {
        add_multiple(stiff[i][axis], part(k).derivatives[axis], own);
        add_multiple(stiff[i][axis], rows_of(lifted, {k, channels.gradient(i, axis)}).data, rows,
                     miss.row(0));
      }
      multiply_by_dots(own, rows_of(lifted, {k, i}), miss, Update::subtract);
    }
    multiply_nt(slope, slope, gram);
    if (!factorise_cholesky(gram)) continue;
    const double missed = norm(miss.values());
    solve_transposed(gram, miss);
    // This is now the norm of the change. On a curved strip, a slope along one line may take a large one.
    const Brick& hull = part(k).hull;
    const double reach = std::hypot(hull.width(0), hull.width(1), hull.width(2)) / layout_.space->degree;
    if (norm(miss.values()) > policy.weak.stiff_reach * reach * missed) continue;
    solve_upper(gram, miss.row(0));
    for (int i = 0; i < channels.primal; ++i)
      multiply_tn(slope.view().block(0, i * size, rows, size), miss, {&state[layout_.own(i, k)], size, 1, 1},
                  Update::add);
  }
}

Matrix Element::gains(double length) const {
  const Channels& channels = layout_.channels();
  const auto reach = [&](int channel) { return channels.is_gradient(channel) ? 1 / length : 1.0; };
  Matrix result(channels.unknowns, channels.unknowns + channels.scalars);
  for (int k = 0; k < layout_.part_count(); ++k)
    for (int output = 0; output < channels.scalar(0); ++output)
      for (int input = 0; input < channels.count(); ++input)
        result(channels.owner(output), channels.owner(input)) +=
            part(k).volume * coefficients_[k].size(output, input) * reach(output) * reach(input);
  for (const PointTerm& point : point_terms_)
    for (const auto& [places, coupling] : terms_)
      if (const auto [to, from] = places; to.part == point.part && to.channel < channels.scalar(0) &&
                                          from.channel >= channels.scalar(0) && coupling.dense.rows() > 0)
        result(channels.owner(to.channel), channels.owner(from.channel)) +=
            std::abs(coupling.dense(0, 0)) * reach(to.channel);
  return result;
}

}  // namespace jetspan::detail::weak
