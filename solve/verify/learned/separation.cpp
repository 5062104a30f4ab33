#include "solve/verify/learned/separation.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "linalg/dense_factors.h"
#include "linalg/product.h"
#include "linalg/reflectors.h"
#include "linalg/small_decompositions.h"
#include "solve/discrete/learned/fit.h"
#include "solve/forms/symbol.h"

namespace jetspan::detail::learned {
namespace {

struct LineMode {
  double eigenvalue = 0;
  std::vector<double> series;
};

/// The functions P_n(x) of one axis, for one unknown.
class Line {
 public:
  Line(const Forms& forms, const Approximation& about, int unknown, int axis)
      : forms_(forms),
        about_(about),
        unknown_(unknown),
        axis_(axis),
        units_{forms.model.dimension(), {}, {{}}} {
    for (int n = 1; n < size; ++n) units_.terms.push_back({{axis, n}});
  }

  /// Of the derivatives along the axis, ascending in size. Real ones only.
  std::vector<LineMode> modes() const {
    const Matrix conditions = condition_rows();
    if (conditions.rows() == 0) return {};
    std::vector<double> places;
    for (int k = 0; k < 2 * size; ++k) places.push_back(std::cos(std::numbers::pi * (k + 0.5) / (2 * size)));
    const Points points = points_at(places);
    Matrix rows = rows_of(forms_.all[0].tape, unknown_, points, 1);
    const Matrix values = derivatives(points, 0);
    // The eigenvalues of inverse(L - shift) are 1 / (eigenvalue - shift). The shift is no likely eigenvalue.
    double shift = 0;
    for (Index i = 0; i < rows.rows(); ++i)
      shift += (rows(i, 2) + rows(i, 4) / 10) / (std::numbers::pi * size);
    if (!std::isnormal(shift)) return {};
    add_multiple(-shift, values, rows);
    Matrix system(conditions.rows() + rows.rows(), 2 * Index{size}), triangle(size, 2 * Index{size});
    for (Index i = 0; i < conditions.rows(); ++i)
      add_multiple(policy.modes.condition_weight / norm({conditions.row(i), size}), conditions.row(i), size,
                   system.row(i));
    add_multiple(1 / shift, rows, system.view().block(conditions.rows(), 0, rows.rows(), size));
    add_multiple(1, values, system.view().block(conditions.rows(), size, rows.rows(), size));
    const Reflectors reflectors(triangle, system);
    Matrix inverse = transposed(triangle.view().block(0, size, size, size));
    for (Index j = 0; j < size; ++j) back_substitute(triangle.view().block(0, 0, size, size), inverse.row(j));
    if (!std::isfinite(norm(inverse.values()))) return {};

    const Eigenvalues found = eigenvalue_decomposition(transposed(inverse));
    std::vector<LineMode> modes;
    for (Index k = 0; k < std::ssize(found.values); ++k) {
      const std::complex<double> value = found.values[k];
      const std::span series(found.vectors.row(k), size);
      // A periodic axis has double ones, which rounding may part. One of the first order has only unresolved
      // ones.
      if (std::abs(value.imag()) < 1e-9 * std::abs(value.real()) &&
          norm(series.last(size / 4)) < policy.modes.unresolved * norm(series))
        modes.push_back({shift + shift / value.real(), {series.begin(), series.end()}});
    }
    std::ranges::sort(modes, {}, [](const LineMode& mode) { return std::abs(mode.eigenvalue); });
    modes.resize(std::min<std::size_t>(modes.size(), policy.modes.count));
    return modes;
  }

  /// The equation's coefficient of the unknown itself, at the centre.
  double reaction() const { return rows_of(forms_.all[0].tape, unknown_, points_at({0}), 0)(0, 0); }

 private:
  static constexpr int size = policy.modes.degree + 1;

  /// From mapped positions. At an end they have its normal.
  Points points_at(const std::vector<double>& places) const {
    const Box& bounds = forms_.model.domain.bounds();
    Points points{bounds.dimension()};
    for (const double place : places) {
      Points one{points.dimension, forms_.map.center, std::vector<double>(points.dimension)};
      one[0][axis_] = std::lerp(bounds.lo[axis_], bounds.hi[axis_], (place + 1) / 2);
      one.normals[axis_] = std::trunc(place);
      points.append(one);
    }
    return points;
  }

  /// Points x functions.
  Matrix derivatives(const Points& points, int order) const {
    std::vector<Slot> slots;
    for (int n = 0; n < size; ++n) slots.push_back({n, MultiIndex().plus(axis_, order)});
    return transposed(evaluate_units(units_, forms_.map, identity(size), points, slots));
  }

  /// Points x functions: the terms of an output from the order `lowest` on.
  Matrix rows_of(const Tape& tape, int output, const Points& points, int lowest) const {
    const Matrix partials = tape.run(points, about_.evaluate(forms_, points, tape.slots()), {}).partials;
    const Symbol symbol(tape, partials);
    Matrix rows(points.size(), size);
    for (int order = lowest; order <= max_derivative_order; ++order) {
      const double* coefficients = symbol.find(output, unknown_, axis_, order);
      if (coefficients == nullptr) continue;
      const Matrix own = derivatives(points, order);
      for (Index i = 0; i < points.size(); ++i) add_multiple(coefficients[i], own.row(i), size, rows.row(i));
    }
    return rows;
  }

  bool holds_at(const Form& form, const Points& end) const {
    if (!form.locus || !forms_.holds(form, end, 0)) return false;
    const Locus& locus = *form.locus;
    if (locus.kind == Locus::Kind::boundary) return forms_.model.domain.ranges()[axis_].has_boundary;
    return locus.fixed.size() == 1 && locus.fixed[0].axis == axis_ && locus.fixed[0].value == end[0][axis_];
  }

  Matrix condition_rows() const {
    std::vector<double> all;
    for (const double place : {-1, 1}) {
      const Points end = points_at({place});
      for (const Form& form : forms_.all) {
        for (int output = 0; output < form.tape.output_count() && holds_at(form, end); ++output) {
          Matrix row = rows_of(form.tape, output, end, 0);
          if (form.periodic_axis) add_multiple(-1, rows_of(form.tape, output, points_at({1}), 0), row);
          if (norm(row.values()) > 0) all.insert(all.end(), row.values().begin(), row.values().end());
        }
      }
    }
    return copy_of(ConstMatrixView{all.data(), std::ssize(all) / size, size, size});
  }

  const Forms& forms_;
  const Approximation& about_;
  int unknown_, axis_;
  LearnedUnits units_;
};

/// One mode for each axis, such that `level` plus their eigenvalues is near zero. It is a beam search, in
/// which the axes yet to come have their first modes.
std::vector<int> nearest_choice(const std::vector<std::vector<LineMode>>& modes, double level) {
  struct Sum {
    double value = 0;
    int parent = 0, mode = 0;
  };
  for (const std::vector<LineMode>& own : modes) level += own[0].eigenvalue;
  std::vector<std::vector<Sum>> beams{{{level}}};
  for (const std::vector<LineMode>& own : modes) {
    std::vector<Sum> sums;
    for (int parent = 0; parent < std::ssize(beams.back()); ++parent)
      for (int mode = 0; mode < std::ssize(own); ++mode)
        sums.push_back({beams.back()[parent].value + own[mode].eigenvalue - own[0].eigenvalue, parent, mode});
    std::ranges::stable_sort(sums, {}, &Sum::value);
    const auto is_same = [](const Sum& a, const Sum& b) {
      return std::abs(a.value - b.value) <= 1e-6 * std::abs(a.value);
    };
    sums.erase(std::unique(sums.begin(), sums.end(), is_same), sums.end());
    std::ranges::stable_sort(sums, {}, [](const Sum& sum) { return std::abs(sum.value); });
    sums.resize(std::min<std::size_t>(sums.size(), policy.modes.beam));
    beams.push_back(std::move(sums));
  }
  std::vector<int> choice(modes.size());
  for (int axis = static_cast<int>(modes.size()), place = 0; axis > 0; place = beams[axis--][place].parent)
    choice[axis - 1] = beams[axis][place].mode;
  return choice;
}

}  // namespace

Feature nearest_mode(Context& context, const Approximation& about, int unknown) {
  const Model& model = context.model();
  std::vector<std::vector<LineMode>> modes(model.dimension());
  for (int axis = 0; axis < model.dimension(); ++axis) {
    context.budget.check_time();
    if (axis != model.time_axis) modes[axis] = Line(context.forms, about, unknown, axis).modes();
    if (modes[axis].empty()) modes[axis] = {{0, {1}}};
    if (model.time_axis) modes[axis].resize(1);
  }
  const double reaction = Line(context.forms, about, unknown, 0).reaction();
  const std::vector<int> choice = nearest_choice(modes, std::isfinite(reaction) ? reaction : 0);
  Feature product{Feature::Kind::product};
  for (int axis = 0; axis < model.dimension(); ++axis)
    product.series.push_back(modes[axis][choice[axis]].series);
  return product;
}

}  // namespace jetspan::detail::learned
