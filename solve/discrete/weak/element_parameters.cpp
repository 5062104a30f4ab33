// The derivatives of a patch's residual by given parameters, with the penalties and the frames frozen.

#include "linalg/product.h"
#include "solve/discrete/weak/element.h"

namespace jetspan::detail::weak {
namespace {

/// The parameter that a partial derivative is taken by, if that is among the first `count`; otherwise -1.
Index parameter_of(const Tape& tape, const Tape::Partial& partial, Index count) {
  const Index parameter = partial.input - std::ssize(tape.slots());
  return parameter >= 0 && parameter < count ? parameter : -1;
}

bool reads(const Tape& tape, Index count) {
  return std::ranges::any_of(
      tape.partials(), [&](const Tape::Partial& partial) { return parameter_of(tape, partial, count) >= 0; });
}

/// Parameters x points: the derivatives of a sum of results. `factors(result)` has a number for each point,
/// or is null. It is empty if the sum reads no parameter.
template <class Factors>
Matrix summed(const Tape& tape, const Matrix& partials, Index count, const Factors& factors) {
  Matrix sum;
  for (Index row = 0; row < partials.rows(); ++row) {
    const Index parameter = parameter_of(tape, tape.partials()[row], count);
    const double* map = parameter < 0 ? nullptr : factors(tape.partials()[row].output);
    if (map == nullptr || std::all_of(map, map + partials.cols(), [](double entry) { return entry == 0; }))
      continue;
    if (sum.rows() == 0) sum = Matrix(count, partials.cols());
    double* to = sum.row(parameter);
    const double* from = partials.row(row);
    for (Index q = 0; q < partials.cols(); ++q) to[q] += map[q] == 0 ? 0 : map[q] * from[q];
  }
  return sum;
}

}  // namespace

// This follows `residual`.
void Element::visit_parameter_terms(std::span<const double> state, std::span<const double> parameters,
                                    Index count,
                                    const std::function<void(const ParameterTerm&)>& visit) const {
  const Channels& channels = layout_.channels();
  Matrix lifted = lift(state).channels;
  lift_boundary_data(lifted, parameters);
  const auto visit_terms = [&](const Pointwise& terms, int k, const Samples& samples) {
    const Tape& tape = terms.with_partials;
    if (!reads(tape, count)) return;
    const Matrix partials = run(tape, terms, k, samples, lifted, parameters).partials;
    const std::vector<double> ones(partials.cols(), 1.0);
    for (int output = 0; output < tape.output_count(); ++output)
      if (const Matrix own = summed(tape, partials, count,
                                    [&](int result) { return result == output ? ones.data() : nullptr; });
          own.rows() > 0)
        visit({{k, terms.outputs[output]}, samples.points, *samples.values, own});
  };
  for (int k = 0; k < layout_.part_count(); ++k)
    visit_terms(layout_.form.in_volume(part(k).zone), k, part(k).samples);
  for (const PointTerm& point : point_terms_) visit_terms(*point.terms, point.part, point.samples);

  for (const Boundary& boundary : boundaries_) {
    const Tape& tape = boundary.terms->with_partials;
    if (!reads(tape, count)) continue;
    const Matrix partials = run(tape, boundary, lifted, parameters).partials;
    const Points& rule = boundary.space->samples.points;
    const Matrix& basis = *boundary.space->samples.values;
    const int k = boundary.space->skin.part;
    for (int i = 0; i < channels.primal; ++i) {
      const auto mapped = [&](const Matrix& maps) {
        return summed(tape, partials, count,
                      [&](int result) { return maps.row(Index{i} * tape.output_count() + result); });
      };
      const Matrix loads = mapped(boundary.load), jumps = mapped(boundary.jump);
      if (loads.rows() > 0) visit({{k, i}, rule, basis, loads});
      if (loads.rows() > 0 && boundary.couples(i))
        visit({{boundary.beyond, i}, rule, boundary.space->beyond, loads, -1});
      for (int axis = 0; axis < channels.dimension && jumps.rows() > 0; ++axis) {
        Matrix along(count, rule.size());
        std::ranges::copy(times_normal(jumps.values(), rule, axis), along.row(0));
        visit({{k, channels.gradient(i, axis)}, rule, basis, along, 1 / part(k).volume, true});
      }
    }
  }
}

std::vector<double> Element::parameter_terms(std::span<const double> state,
                                             std::span<const double> parameters,
                                             ConstMatrixView changes) const {
  Lifted lifted{Matrix(layout_.channel_rows(), changes.rows),
                std::vector<double>(layout_.size() * changes.rows)};
  Matrix duals = lifted.channels;
  bool has_lifts = false;
  visit_parameter_terms(state, parameters, changes.cols, [&](const ParameterTerm& term) {
    has_lifts = has_lifts || term.is_lift;
    integrate(term.rule, term.basis, product(changes, term.partials).values(), term.place, term.factor,
              term.is_lift ? lifted.channels : duals);
  });
  if (has_lifts) apply(terms_, lifted.channels, duals);
  return test(lifted, std::move(duals), test_lifts_);
}

void Element::add_parameter_gradients(std::span<const double> state, std::span<const double> parameters,
                                      std::span<const double> tests, MatrixView gradients) const {
  Matrix lifted = lift(tests, gradients.rows).channels, of_lifts;
  apply(test_lifts_, lifted, lifted);
  visit_parameter_terms(state, parameters, gradients.cols, [&](const ParameterTerm& term) {
    if (term.is_lift && of_lifts.rows() == 0) {
      of_lifts = Matrix(lifted.rows(), lifted.cols());
      apply(terms_, lifted, of_lifts, Side::transposed);
    }
    const MatrixView own = rows_of(term.is_lift ? of_lifts : lifted, term.place);
    Matrix values(gradients.rows, term.rule.size());
    multiply_tn(own, term.basis.view().block(0, 0, own.rows, values.cols()), values);
    for (Index j = 0; j < values.rows(); ++j)
      for (Index q = 0; q < values.cols(); ++q) values(j, q) *= term.factor * term.rule.weights[q];
    multiply_nt(values, term.partials, gradients, Update::add);
  });
}

}  // namespace jetspan::detail::weak
