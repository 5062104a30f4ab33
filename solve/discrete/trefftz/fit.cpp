#include "solve/discrete/trefftz/fit.h"

#include <numbers>
#include <utility>

#include "core/parallel.h"
#include "linalg/dense_factors.h"
#include "linalg/normal_equations.h"
#include "linalg/product.h"
#include "linalg/reflectors.h"
#include "solve/forms/trefftz/policy.h"
#include "solve/solution/factorise.h"
#include "solve/solution/field.h"

namespace jetspan::detail::trefftz {
namespace {

struct ScaledResiduals : Tape::Result {
  Matrix weights;      ///< Of each one's square in what is minimised.
  Matrix flux_shares;  ///< How much of each is a derivative.
  /// Each is the sum of one residual over the points, times its factors and the roots of the weights.
  struct Balance {
    Index residual = 0;
    std::vector<double> factors;
  };
  std::vector<Balance> balances;
};

/// `norms` are the squares that the residuals are scaled by, and `beyond` those of the side that holds the
/// body.
void add_balances(const Points& points, const Matrix& norms, const Matrix& beyond, bool may_turn,
                  ScaledResiduals& result) {
  Brick hull = Brick::nothing();
  for (Index i = 0; i < points.size(); ++i) hull.enclose(Brick::vector_of(points[i]));
  for (Index k = 0; k < norms.rows(); ++k) {
    double softer = 0, all = 0;
    for (Index i = 0; i < points.size(); ++i) {
      softer += beyond(k, i) / norms(k, i);
      all += result.flux_shares(k, i);
    }
    const double contrast = std::min(std::sqrt(all / softer), policy.most_contrast);
    if (!(contrast > policy.plain_gain)) continue;
    for (int axis = -1; axis < (may_turn ? points.dimension : 0); ++axis) {
      std::vector<double>& factors = result.balances.emplace_back(ScaledResiduals::Balance{k}).factors;
      for (Index i = 0; i < points.size(); ++i)
        factors.push_back(
            contrast / (2 * std::numbers::pi) * std::sqrt(result.weights(k, i)) *
            (axis < 0 ? 1 : 2 * (points[i][axis] - hull.center()[axis]) / hull.width(hull.widest_axis())));
    }
  }
}

/// With u_n = c u and a positive c, a surface wave of any order may resonate, which neither the data nor the
/// functions need show.
void refuse_gain_on_boundary(const Tape& tape, const Matrix& partials, const Points& points) {
  for (Index value = 0; value < partials.rows(); ++value) {
    const Slot own = tape.slots()[tape.partials()[value].input];
    for (Index i = 0; i < points.size() && own.derivative.order() == 0; ++i) {
      double slope = 0;
      for (Index p = 0; p < partials.rows(); ++p) {
        const Slot slot = tape.slots()[tape.partials()[p].input];
        if (tape.partials()[p].output != tape.partials()[value].output || slot.unknown != own.unknown ||
            slot.derivative.order() != 1)
          continue;
        for (int axis = 0; axis < points.dimension; ++axis)
          slope += slot.derivative[axis] * partials(p, i) * points.normals[i * points.dimension + axis];
      }
      if (slope * partials(value, i) < 0)
        throw Declined{"a condition feeds a value back with the sign that makes it grow"};
    }
  }
}

/// The residuals of a batch, scaled to the size of values, and their partial derivatives scaled alike.
ScaledResiduals scaled_residuals(const Frame& frame, Equations& equations, const MultipoleSum& solution,
                                 const Batch& batch) {
  const Tape& tape = equations.residuals(batch.contact);
  const int unknowns = equations.unknown_count();
  const Index count = batch.points.size();
  Matrix jets(std::ssize(tape.slots()), count);
  Index first = 0;
  for (int side = 0; side < 2 && batch.parts[side] >= 0; ++side) {
    std::vector<Slot> slots;
    for (const Slot slot : tape.slots())
      if (slot.unknown / unknowns == side) slots.push_back({slot.unknown % unknowns, slot.derivative});
    const MatrixView own = jets.view().block(first, 0, std::ssize(slots), count);
    add_multiple(1, solution.jets(batch.parts[side], batch.points, slots, batch.contact != Equations::far),
                 own);
    first += own.rows;
  }
  ScaledResiduals result{tape.run(batch.points, jets, {}), Matrix(tape.output_count(), count),
                         Matrix(tape.output_count(), count)};

  if (!solution.reaches_infinity()) refuse_gain_on_boundary(tape, result.partials, batch.points);

  Matrix norms(tape.output_count(), count);
  std::array of_side{norms, norms};
  for (Index p = 0; p < result.partials.rows(); ++p) {
    const Slot slot = tape.slots()[tape.partials()[p].input];
    const Operator& system = equations.operator_of(batch.parts[slot.unknown / unknowns]);
    const int unknown = slot.unknown % unknowns, order = slot.derivative.order() + system.shift(unknown);
    const double size = system.scale(unknown) * std::pow(frame.unit, -slot.derivative.order()),
                 wavenumber = system.wavenumber();
    for (Index i = 0; i < count; ++i) {
      const double frequency = std::max(1 / batch.scales[i], wavenumber);
      double term = result.partials(p, i) * size / (order < 0 ? frequency : 1);
      for (int k = 0; k < order; ++k) term *= frequency;
      norms(tape.partials()[p].output, i) += term * term;
      of_side[slot.unknown / unknowns](tape.partials()[p].output, i) += term * term;
      if (order > 0) result.flux_shares(tape.partials()[p].output, i) += term * term;
    }
  }
  for (Index i = 0; i < count; ++i) {
    const double measure =
                     batch.points.weights[i] / (frame.dimension == 2 ? frame.unit : frame.unit * frame.unit),
                 scale = batch.scales[i];
    const double of_value = measure * std::pow(scale, -policy.value_power), of_flux = measure / scale;
    // A condition that the others imply may vanish, as a part of a cross product does on a flat face.
    Index spare = batch.parts[1] < 0 && batch.contact != Equations::far
                      ? norms.rows() - equations.operator_of(batch.parts[0]).order() / 2
                      : 0;
    for (Index k = 0; k < norms.rows(); ++k) {
      if (norms(k, i) == 0 && result.values(k, i) == 0 && spare-- > 0) norms(k, i) = 1;
      result.weights(k, i) = std::lerp(of_value, of_flux, result.flux_shares(k, i) /= norms(k, i));
    }
  }
  for (int side = 0; side < 2 && batch.parts[1] >= 0; ++side)
    if (!equations.is_anchored(batch.parts[side]))
      add_balances(batch.points, norms, of_side[1 - side], unknowns >= frame.dimension, result);
  for (Index k = 0; k < std::ssize(norms.values()); ++k) {
    result.values.values()[k] *= norms.values()[k] = 1 / std::sqrt(norms.values()[k]);
    if (!std::isfinite(result.values.values()[k]))
      throw Declined{"a condition is not finite, or reads no unknown, at some point"};
  }
  for (Index p = 0; p < result.partials.rows(); ++p)
    for (Index i = 0; i < count; ++i) result.partials(p, i) *= norms(tape.partials()[p].output, i);
  return result;
}

/// Some rows of a matrix, which are linear in the slots of one part at some points.
struct Rows {
  struct Term {
    Slot slot;
    Index first = 0;                  ///< The row of the first point.
    const double* factors = nullptr;  ///< By point.
  };
  int part = 0;
  const Points* points = nullptr;
  std::vector<Term> terms;
};

/// The functions of one catalog round one centre.
class Columns {
 public:
  Columns(const Frame& frame, const Center& center, Catalog& catalog)
      : count(catalog.count(center.order)),
        coarse_count(center.coarse_order < 0 ? 0 : catalog.count(center.coarse_order)),
        part(center.part),
        catalog_(&catalog),
        unit_(frame.unit),
        ratio_(center.radius / frame.unit),
        expansion_{catalog.family().in_units_of(ratio_), center.point, center.radius} {}

  /// Not from several threads at once, unlike `fill`.
  void prepare(const Rows& rows) {
    for (const Rows::Term& term : rows.terms) {
      const auto [entry, is_new] = slots_.try_emplace(term.slot);
      if (is_new) entry->second = in_own_units(term.slot, extent_);
    }
  }

  /// Adds to its own rows of the transposed matrix.
  void fill(const Rows& rows, MatrixView transposed) const {
    thread_local MultipoleTable table;
    const Index total = rows.points->size();
    Matrix offsets(rows.points->dimension, std::min(MultipoleSum::chunk, total));
    for (Index start = 0; start < total; start += MultipoleSum::chunk) {
      const Index length = std::min(MultipoleSum::chunk, total - start);
      const MatrixView some = offsets.view().block(0, 0, offsets.rows(), length);
      expansion_.offsets(*rows.points, start, some);
      table.fill(expansion_.family, extent_, some);
      for (const Rows::Term& term : rows.terms)
        for (const Entry& entry : slots_.at(term.slot)) {
          const double *values = table[entry.function], *factors = term.factors + start;
          double* to = transposed.row(place(entry.column)) + term.first + start;
#pragma omp simd
          for (Index i = 0; i < length; ++i) to[i] += entry.value * factors[i] * values[i];
        }
    }
  }

  Expansion weighted(std::span<const double> weights, int unknowns) {
    Expansion result = expansion_;
    for (int k = 0; k < unknowns; ++k) {
      Multipoles& sum = result.unknowns.emplace_back();
      for (const Entry& entry : slots_.at({k}))
        if (place(entry.column) < std::ssize(weights))
          sum.terms.push_back({entry.function, entry.value * weights[place(entry.column)], 0});
      sum.tidy();
    }
    return result;
  }

  Index place(int column) const {
    return column < coarse_count ? coarse_first + column : fine_first + column - coarse_count;
  }

  Index count, coarse_count;
  int part;
  Index coarse_first = 0, fine_first = 0;  ///< In the matrix: of the coarse fit's columns, and of the others.

 private:
  struct Entry {
    int column = 0;
    Multipole function;
    double value = 0;
  };

  std::vector<Entry> in_own_units(Slot slot, MultipoleTable::Extent& extent) const {
    const std::vector<Multipoles>& all = catalog_->slot(slot);
    const double factor = std::pow(unit_, -slot.derivative.order());
    std::vector<Entry> entries;
    for (int j = 0; j < count; ++j) {
      extent.include(expansion_.family.dimension, all[j]);
      for (const auto& term : all[j].terms) {
        const int power = expansion_.family.exponent(term.key) - catalog_->exponent(j);
        double value = factor * term.value;
        for (int k = 0; k < std::abs(power); ++k) value *= power > 0 ? ratio_ : 1 / ratio_;
        entries.push_back({j, term.key, value});
      }
    }
    return entries;
  }

  Catalog* catalog_;
  double unit_, ratio_;
  Expansion expansion_;
  MultipoleTable::Extent extent_;
  std::map<Slot, std::vector<Entry>> slots_;
};

/// Functions x rows, with `extra` more functions that are left zero.
Matrix assemble(std::vector<Columns>& columns, std::span<const Rows> all, Index rows, Index extra,
                int threads) {
  Matrix transposed(columns.back().place(static_cast<int>(columns.back().count)) + extra, rows);
  for (Columns& own : columns)
    for (const Rows& some : all)
      if (some.part == own.part) own.prepare(some);
  parallel_for(std::ssize(columns), threads, [&](Index k) {
    for (const Rows& some : all)
      if (some.part == columns[k].part) columns[k].fill(some, transposed);
  });
  return transposed;
}

/// Functions and the right-hand side x rows.
Matrix assemble_conditions(const Frame& frame, Equations& equations, const MultipoleSum& particular,
                           std::span<const Batch> batches, std::vector<Columns>& columns, Index spare_rows,
                           int threads) {
  const int unknowns = equations.unknown_count();
  std::vector<ScaledResiduals> results;
  std::vector<Rows> all;
  std::vector<double> right;
  for (const Batch& batch : batches) {
    const Tape& tape = equations.residuals(batch.contact);
    ScaledResiduals& result = results.emplace_back(scaled_residuals(frame, equations, particular, batch));
    const Index count = batch.points.size();
    for (Index k = 0; k < std::ssize(result.weights.values()); ++k)
      result.values.values()[k] *= -(result.weights.values()[k] = std::sqrt(result.weights.values()[k]));
    for (Index p = 0; p < result.partials.rows(); ++p)
      for (Index i = 0; i < count; ++i) result.partials(p, i) *= result.weights(tape.partials()[p].output, i);
    for (int side = 0; side < 2 && batch.parts[side] >= 0; ++side) {
      Rows& rows = all.emplace_back(Rows{batch.parts[side], &batch.points});
      for (Index p = 0; p < result.partials.rows(); ++p)
        if (const Slot slot = tape.slots()[tape.partials()[p].input]; slot.unknown / unknowns == side)
          rows.terms.push_back({{slot.unknown % unknowns, slot.derivative},
                                std::ssize(right) + tape.partials()[p].output * count,
                                result.partials.row(p)});
    }
    right.insert(right.end(), result.values.values().begin(), result.values.values().end());
  }
  Index row = std::ssize(right);
  for (const ScaledResiduals& result : results) spare_rows += std::ssize(result.balances);
  Matrix transposed = assemble(columns, all, row + spare_rows, 1, threads);
  std::ranges::copy(right, transposed.row(transposed.rows() - 1));
  for (Index first = 0; const ScaledResiduals& result : results) {
    for (const auto& [residual, factors] : result.balances) {
      for (Index j = 0; j < transposed.rows(); ++j)
        transposed(j, row) = dot(transposed.row(j) + first + residual * result.values.cols(), factors.data(),
                                 std::ssize(factors));
      ++row;
    }
    first += std::ssize(result.values.values());
  }
  return transposed;
}

/// Functions x samples, unknown by unknown.
Matrix assemble_values(std::span<const Points> samples, int unknowns, std::vector<Columns>& columns,
                       int threads) {
  Index total = 0, first = 0;
  for (const Points& points : samples) total += points.size();
  const std::vector<double> ones(total, 1);
  std::vector<Rows> all;
  for (const Points& points : samples) {
    Rows& rows = all.emplace_back(Rows{static_cast<int>(all.size()), &points});
    for (int k = 0; k < unknowns; ++k) rows.terms.push_back({{k}, k * total + first, ones.data()});
    first += points.size();
  }
  return assemble(columns, all, unknowns * total, 0, threads);
}

/// Of the functions and the right-hand side. The normal equations have only one thread.
Matrix triangle_of(Budget& budget, Matrix columns, int threads, bool& is_tame) {
  const Index count = columns.rows();
  if (is_tame && threads == 1 && !pays_on_card(budget, qr_flops(columns.cols(), count))) {
    const PhaseTimer timer(budget.monitor, "normal equations",
                           static_cast<double>(count * count * columns.cols()));
    budget.work += timer.flops;
    if (std::optional<Matrix> triangle = triangle_by_normal_equations(columns, policy.least_singular_value))
      return std::move(*triangle);
    is_tame = false;
  }
  Matrix triangle(count, count);
  for (Index j = 0; j + 1 < count; ++j) triangle(j, j) = policy.ridge;
  columns = transposed(columns);
  reflect(budget, triangle, columns, threads);
  return triangle;
}

}  // namespace

SquaredResiduals squared_residuals(const Frame& frame, Equations& equations, const MultipoleSum& solution,
                                   const Batch& batch) {
  const ScaledResiduals residuals = scaled_residuals(frame, equations, solution, batch);
  std::vector<SquaredResidual> squares(batch.points.size());
  for (Index k = 0; k < residuals.values.rows(); ++k)
    for (Index i = 0; i < batch.points.size(); ++i) {
      squares[i].plain += std::lerp(1.0, batch.depths[i] / batch.scales[i], residuals.flux_shares(k, i)) *
                          residuals.values(k, i) * residuals.values(k, i);
      squares[i].weighted += residuals.weights(k, i) * residuals.values(k, i) * residuals.values(k, i);
    }
  double balances = 0;
  for (const auto& [k, factors] : residuals.balances) {
    double sum = 0;
    for (Index i = 0; i < batch.points.size(); ++i)
      sum += factors[i] * std::sqrt(residuals.weights(k, i)) * residuals.values(k, i);
    balances += sum * sum;
  }
  return {std::move(squares), balances};
}

NestedFits fit(Budget& budget, const Skeleton& skeleton, Equations& equations,
               std::span<const Center> centers, const PointSets& points, const Samples& samples,
               std::span<const int> free_levels, bool& is_tame) {
  const Frame& frame = skeleton.frame();
  const int unknowns = equations.unknown_count();
  std::vector<MultipoleSum::Piece> pieces;
  for (int part = 0; part < skeleton.parts()->count(); ++part) pieces.push_back(equations.particular(part));
  const MultipoleSum particular(frame, skeleton.parts(), pieces);
  std::vector<Columns> columns;
  Index n = 0;
  for (const Center& center : centers)
    for (Catalog& catalog : equations.catalogs(center.part, center.is_regular))
      columns.emplace_back(frame, center, catalog);
  for (Columns& own : columns) own.coarse_first = std::exchange(n, n + own.coarse_count);
  const Index coarse_count = n;
  for (Columns& own : columns) own.fine_first = std::exchange(n, n + own.count - own.coarse_count);
  const int threads = n < policy.least_shared_functions ? 1 : budget.threads;

  std::optional<PhaseTimer> timer(std::in_place, budget.monitor, "multipoles");
  Matrix rows = assemble_conditions(frame, equations, particular, points.fitted, columns,
                                    std::ssize(free_levels), threads);
  Matrix at_samples = assemble_values(samples.points, unknowns, columns, threads);
  const Index count = at_samples.cols() / unknowns;
  for (Index g = 0; g < std::ssize(free_levels); ++g)
    for (Index j = 0; j < n; ++j) {
      const double* values = at_samples.row(j) + free_levels[g] * count;
      rows(j, rows.cols() - 1 - g) =
          dot(values, samples.shares.data(), count) / equations.scale(free_levels[g]);
    }
  std::vector<double> scales(n);
  for (Index j = 0; j < n; ++j) {
    const double norm = std::sqrt(dot(rows.row(j), rows.row(j), rows.cols()));
    if (!std::isfinite(norm)) throw Declined{"a multipole leaves the range of doubles"};
    scales[j] = norm > 0 ? 1 / norm : 1;
    for (Matrix* matrix : {&rows, &at_samples})
      for (double& entry : std::span(matrix->row(j), matrix->cols())) entry *= scales[j];
  }
  timer.reset();
  const Matrix triangle = triangle_of(budget, std::move(rows), threads, is_tame);
  timer.emplace(budget.monitor, "estimate");

  Matrix given(unknowns, count);
  Index first = 0;
  for (int part = 0; part < std::ssize(samples.points); first += samples.points[part++].size())
    add_multiple(1, particular.jets(part, samples.points[part], value_slots(unknowns)),
                 given.view().block(0, first, unknowns, samples.points[part].size()));
  // Row j now holds the values of the function whose residual is column j of Q.
  solve_transposed(triangle.view().block(0, 0, n, n), at_samples);
  std::vector<double> weights;
  const auto leading = [&](Index size) {
    Fit result{.values = given, .gains = std::vector<double>(unknowns)};
    weights.resize(size);
    std::vector<double> squares(at_samples.cols());
    for (Index j = 0; j < size; ++j) {
      add_multiple(weights[j] = triangle(j, n), at_samples.row(j), at_samples.cols(), result.values.row(0));
      for (Index i = 0; i < at_samples.cols(); ++i) squares[i] += at_samples(j, i) * at_samples(j, i);
    }
    for (int k = 0; k < unknowns; ++k)
      result.gains[k] = std::sqrt(dot(&squares[k * count], samples.shares.data(), count));
    for (Index j = size; j <= n; ++j) result.residual = std::hypot(result.residual, triangle(j, n));
    back_substitute(triangle.view().block(0, 0, size, size), weights.data());
    for (Index j = 0; j < size; ++j) weights[j] *= scales[j];
    std::vector<MultipoleSum::Piece> own = pieces;
    for (Columns& some : columns) own[some.part].expansions.push_back(some.weighted(weights, unknowns));
    result.solution = std::make_shared<const MultipoleSum>(frame, skeleton.parts(), std::move(own));
    return result;
  };
  NestedFits fits{.coarse = leading(coarse_count), .aliased = std::vector<double>(unknowns)};
  fits.fine = leading(n);
  bool is_plain = true;
  for (int k = 0; k < unknowns; ++k)
    is_plain = is_plain && fits.fine.gains[k] < policy.plain_gain * equations.scale(k);
  if (is_plain) return fits;

  Matrix fresh = assemble_conditions(frame, equations, particular, points.fresh, columns, 0, threads);
  for (Index j = 0; j < n; ++j) add_multiple(-weights[j], fresh.row(j), fresh.cols(), fresh.row(n));
  for (Index j = 0; j < n; ++j)
    weights[j] = scales[j] * dot(fresh.row(j), fresh.row(n), fresh.cols()) -
                 policy.ridge * policy.ridge * weights[j] / scales[j];
  solve_transposed(triangle.view().block(0, 0, n, n), column_of(weights));
  std::vector<double> step(at_samples.cols());
  for (Index j = 0; j < n; ++j) add_multiple(weights[j], at_samples.row(j), at_samples.cols(), step.data());
  for (int k = 0; k < unknowns; ++k) fits.aliased[k] = samples.root_mean_square(&step[k * count]);
  return fits;
}

}  // namespace jetspan::detail::trefftz
