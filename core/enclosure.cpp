#include "core/enclosure.h"

#include <algorithm>
#include <numbers>
#include <optional>
#include <utility>

namespace jetspan::detail {
namespace {

using std::numbers::pi;

bool holds(Interval a, double value) { return a.lo <= value && value <= a.hi; }
Interval hull(Interval a, Interval b) { return {std::min(a.lo, b.lo), std::max(a.hi, b.hi)}; }
Interval between(double a, double b) { return {std::min(a, b), std::max(a, b)}; }
Interval within(Interval a, double lo, double hi) {
  return {std::clamp(a.lo, lo, hi), std::clamp(a.hi, lo, hi)};
}
Interval monotone(Op op, Interval a) { return between(apply(op, a.lo), apply(op, a.hi)); }
Interval size_of(Interval a) {
  const Interval ends = between(std::abs(a.lo), std::abs(a.hi));
  return {holds(a, 0) ? 0 : ends.lo, ends.hi};
}
Interval truth(bool may_fail, bool may_hold) { return {may_fail ? 0.0 : 1.0, may_hold ? 1.0 : 0.0}; }
bool may_hold(Interval test) { return test.lo != 0 || test.hi != 0; }

/// Whether the range holds `phase` plus a multiple of `period`.
bool meets(Interval a, double phase, double period) {
  return std::ceil((a.lo - phase) / period) <= (a.hi - phase) / period;
}

Interval wave(Op op, Interval a, double crest) {
  if (!(a.width() < 2 * pi)) return {-1, 1};
  const Interval ends = monotone(op, a);
  return {meets(a, crest + pi, 2 * pi) ? -1 : ends.lo, meets(a, crest, 2 * pi) ? 1 : ends.hi};
}

Interval product(Interval a, Interval b) {
  const auto times = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  return hull(between(times(a.lo, b.lo), times(a.lo, b.hi)), between(times(a.hi, b.lo), times(a.hi, b.hi)));
}

Interval reciprocal(Interval a) {
  if (a.lo < 0 && a.hi > 0) return whole_line;
  return {a.hi == 0 ? whole_line.lo : 1 / a.hi, a.lo == 0 ? whole_line.hi : 1 / a.lo};
}

Interval power(Interval a, Interval b) {
  if (b.width() != 0) return monotone(Op::exp, product(b, enclose(Op::log, a)));
  const double exponent = b.lo;
  if (exponent != std::floor(exponent)) a = within(a, 0, whole_line.hi);
  if (std::fmod(exponent, 2) == 0) a = size_of(a);
  if (exponent < 0) return reciprocal(power(a, {-exponent, -exponent}));
  return between(std::pow(a.lo, exponent), std::pow(a.hi, exponent));
}

// Away from the branch cut and the origin, the angle is extreme at a corner.
Interval angle(Interval y, Interval x) {
  if (x.lo <= 0 && y.lo < 0 && y.hi >= 0) return {-pi, pi};
  return hull(between(std::atan2(y.lo + 0.0, x.lo), std::atan2(y.lo + 0.0, x.hi)),
              between(std::atan2(y.hi + 0.0, x.lo), std::atan2(y.hi + 0.0, x.hi)));
}

// J0 and J1 are at most 1 in size, and so are their slopes.
Interval bessel(Op op, Interval a) {
  if (!(a.width() < 2)) return {-1, 1};
  const double middle = apply(op, 0.5 * (a.lo + a.hi));
  return within({middle - a.width() / 2, middle + a.width() / 2}, -1, 1);
}

Interval range_of(Op op, Interval a, Interval b, Interval c) {
  switch (op) {
    case Op::sin: return wave(op, a, pi / 2);
    case Op::cos: return wave(op, a, 0);
    case Op::tan: return meets(a, pi / 2, pi) ? whole_line : monotone(op, a);
    case Op::asin:
    case Op::acos:
    case Op::atanh: return monotone(op, within(a, -1, 1));
    case Op::acosh: return monotone(op, within(a, 1, whole_line.hi));
    case Op::log:
    case Op::sqrt: return monotone(op, within(a, 0, whole_line.hi));
    case Op::abs:
    case Op::cosh:
    case Op::sech: return monotone(op, size_of(a));
    case Op::j0:
    case Op::j1: return bessel(op, a);
    case Op::logical_not: return truth(may_hold(a), holds(a, 0));
    case Op::add: return {a.lo + b.lo, a.hi + b.hi};
    case Op::subtract: return {a.lo - b.hi, a.hi - b.lo};
    case Op::multiply: return product(a, b);
    case Op::divide: return product(a, reciprocal(b));
    case Op::power: return power(a, b);
    case Op::atan2: return angle(a, b);
    case Op::min: return {std::min(a.lo, b.lo), std::min(a.hi, b.hi)};
    case Op::max: return {std::max(a.lo, b.lo), std::max(a.hi, b.hi)};
    case Op::less: return truth(a.hi >= b.lo, a.lo < b.hi);
    case Op::less_equal: return truth(a.hi > b.lo, a.lo <= b.hi);
    case Op::logical_and: return truth(holds(a, 0) || holds(b, 0), may_hold(a) && may_hold(b));
    case Op::logical_or: return truth(holds(a, 0) && holds(b, 0), may_hold(a) || may_hold(b));
    case Op::select: return !holds(a, 0) ? b : !may_hold(a) ? c : hull(b, c);
    case Op::lookup: return Lookup::of(a.lo).range(b, c);
    default: return monotone(op, a);
  }
}

Interval range_of(const Node& step, std::span<const double> lo, std::span<const double> hi,
                  const std::vector<Interval>& ranges) {
  const auto [a, b, c] = step.operands;
  if (step.op == Op::constant) return {step.value, step.value};
  if (step.op == Op::coordinate) return {lo[step.index], hi[step.index]};
  if (operand_count(step.op) == 0) return step.op == Op::normal ? Interval{-1, 1} : whole_line;
  if (step.op == Op::multiply && a == b) return product(size_of(ranges[a]), size_of(ranges[a]));
  return enclose(step.op, ranges[a], ranges[b], ranges[c]);
}

/// Up to so many slopes, loops of a fixed length are quicker, though some are zero.
constexpr int few_axes = 4;

/// middle + sum of slopes[axis] * e[axis] + slack * e, with every e in [-1, 1]. The box is e[axis] in [-1,
/// 1].
template <int MostAxes>
struct AffineForm {
  double middle = 0, slack = 0;
  int dimension = 0;
  std::array<double, MostAxes> slopes;

  AffineForm(Interval range, int count)
      : middle(0.5 * (range.lo + range.hi)), slack(range.width() / 2), dimension(count) {
    std::fill_n(slopes.begin(), axes(), 0.0);
  }
  // Only the slopes in use are copied.
  AffineForm(const AffineForm& other) { *this = other; }
  AffineForm& operator=(const AffineForm& other) {
    if (this == &other) return *this;
    middle = other.middle;
    slack = other.slack;
    dimension = other.dimension;
    for (int axis = 0; axis < axes(); ++axis) slopes[axis] = other.slopes[axis];
    return *this;
  }

  int axes() const { return MostAxes == few_axes ? few_axes : dimension; }
  double radius() const {
    double sum = slack;
    for (int axis = 0; axis < axes(); ++axis) sum += std::abs(slopes[axis]);
    return sum;
  }
  void add(double factor, const AffineForm& other) {
    middle += factor * other.middle;
    slack += std::abs(factor) * other.slack;
    for (int axis = 0; axis < axes(); ++axis) slopes[axis] += factor * other.slopes[axis];
  }
  AffineForm times(const AffineForm& other) const {
    AffineForm result({}, dimension);
    result.add(middle, other);
    result.add(other.middle, *this);
    result.middle = middle * other.middle;
    result.slack += radius() * other.radius();
    return result;
  }
};

/// Nothing unless the step is a sum, a product or a low power of its operands.
template <class Form>
std::optional<Form> affine_form(const Node& step, const std::vector<Form>& forms) {
  if (operand_count(step.op) == 0) return std::nullopt;
  const Form &a = forms[step.operands[0]], &b = forms[step.operands[operand_count(step.op) > 1 ? 1 : 0]];
  Form result = step.op == Op::add || step.op == Op::subtract ? a : Form({}, a.dimension);
  switch (step.op) {
    case Op::add: result.add(1, b); return result;
    case Op::negate:
    case Op::subtract: result.add(-1, b); return result;
    case Op::multiply: return a.times(b);
    case Op::divide:
      result.add(1 / b.middle, a);
      return b.radius() == 0 ? std::optional(result) : std::nullopt;
    case Op::power:
      if (b.radius() != 0 || !(b.middle == 2 || b.middle == 3 || b.middle == 4)) return std::nullopt;
      result = a;
      for (int n = 1; n < b.middle; ++n) result = result.times(a);
      return result;
    default: return std::nullopt;
  }
}

template <class Form>
void enclose_with(const Formula& formula, const Box& box, std::span<const double> parameters,
                  std::vector<Interval>& ranges) {
  ranges.resize(formula.steps().size());
  thread_local std::vector<Form> forms;
  forms.clear();
  for (std::size_t k = 0; k < ranges.size(); ++k) {
    const Node& step = formula.steps()[k];
    Interval& range = ranges[k] = step.op == Op::parameter
                                      ? Interval{parameters[step.index], parameters[step.index]}
                                      : range_of(step, box.lo, box.hi, ranges);
    const std::optional<Form> form = affine_form(step, forms);
    if (form && std::isfinite(form->middle + form->radius())) {
      range = within({form->middle - form->radius(), form->middle + form->radius()}, range.lo,
                     std::max(range.lo, range.hi));
      forms.push_back(*form);
    } else {
      Form& plain = forms.emplace_back(range, box.dimension());
      if (step.op == Op::coordinate) plain.slopes[step.index] = std::exchange(plain.slack, 0);
    }
  }
}

}  // namespace

Interval enclose(Op op, Interval a, Interval b, Interval c) {
  const Interval range = range_of(op, a, b, c);
  return {std::isnan(range.lo) ? whole_line.lo : range.lo, std::isnan(range.hi) ? whole_line.hi : range.hi};
}

void enclose(const Formula& formula, std::span<const double> lo, std::span<const double> hi,
             std::vector<Interval>& ranges) {
  ranges.resize(formula.steps().size());
  for (std::size_t k = 0; k < ranges.size(); ++k) ranges[k] = range_of(formula.steps()[k], lo, hi, ranges);
}

void enclose_closely(const Formula& formula, const Box& box, std::span<const double> parameters,
                     std::vector<Interval>& ranges) {
  (box.dimension() <= few_axes ? enclose_with<AffineForm<few_axes>>
                               : enclose_with<AffineForm<max_dimensions>>)(formula, box, parameters, ranges);
}

}  // namespace jetspan::detail
