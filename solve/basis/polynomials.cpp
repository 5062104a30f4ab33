#include "solve/basis/polynomials.h"

#include <bit>
#include <numeric>

#include "jetspan/errors.h"
#include "linalg/dense_factors.h"
#include "linalg/product.h"
#include "linalg/simd.h"
#include "solve/basis/product_rule.h"

namespace jetspan::detail {
namespace {

constexpr int max_degree = 64;
using Exponents = std::array<int, 3>;

/// By degree; within one, the first coordinate's exponent falls, and then the second's.
std::vector<Exponents> exponents(int coordinates, int degree) {
  std::vector<Exponents> all;
  for (int total = 0; total <= (coordinates == 0 ? 0 : degree); ++total)
    for (int a = total; a >= (coordinates > 1 ? 0 : total); --a)
      for (int b = total - a; b >= (coordinates > 2 ? 0 : total - a); --b)
        all.push_back({a, b, total - a - b});
  return all;
}

/// Degrees x points: a derivative of the Legendre polynomials with a mean square of 1, by
/// (k + 1) P_{k+1} = (2k + 1) z P_k - k P_{k-1}.
Matrix legendre_table(const double* z, Index count, int degree, int order, double scale) {
  Matrix table(degree + 1, count);
  std::fill_n(table.row(0), count, order == 0 ? 1.0 : 0.0);
  const Matrix lower = order > 0 ? legendre_table(z, count, degree, order - 1, scale) : Matrix();
  for (int k = 0; k < degree; ++k) {
    const double a = std::sqrt((2 * k + 1.0) * (2 * k + 3.0)) / (k + 1);
    const double b = k == 0 ? 0 : k * std::sqrt((2 * k + 3.0) / (2 * k - 1.0)) / (k + 1);
    const double *last = table.row(k), *before = table.row(std::max(0, k - 1));
    double* next = table.row(k + 1);
    for (Index i = 0; i < count; ++i) next[i] = a * z[i] * last[i] - b * before[i];
    if (order > 0) add_multiple(a * order * scale, lower.row(k), count, next);
  }
  return table;
}

/// Points go through a step in chunks of this many, which stay in the cache.
constexpr Index chunk = 240;
/// One term of a step, taken on its own, costs as much as so many within a product of matrices.
constexpr Index sparse_cost = 6;

/// The L, with `rank` columns, of  gram = L L'.  It is returned transposed.
Matrix pivoted_cholesky(Matrix gram, Index rank) {
  const Index size = gram.rows();
  Matrix factor(rank, size);
  double floor = 0;
  for (Index k = 0; k < rank; ++k) {
    Index pivot = 0;
    for (Index i = 0; i < size; ++i) pivot = gram(i, i) > gram(pivot, pivot) ? i : pivot;
    floor = std::max({floor, 1e-14 * gram(pivot, pivot), 1e-100});
    if (!(gram(pivot, pivot) > floor)) {  // A sliver may have too few points.
      std::fill_n(gram.row(pivot), size, 0.0);
      gram(pivot, pivot) = floor;
    }
    add_multiple(1 / std::sqrt(gram(pivot, pivot)), gram.row(pivot), size, factor.row(k));
    for (Index i = 0; i < size; ++i) add_multiple(-factor(k, i), factor.row(k), size, gram.row(i));
    gram(pivot, pivot) = -1;
  }
  return factor;
}

/// From the products of the candidates with the old functions and with one another, the step to `fresh` new
/// orthonormal functions. The candidates are dependent, and of all steps this has the least coefficients. One
/// that used only as many as it needs would multiply rounding by 10 or more at each degree on a cusp or a
/// shell.
Matrix orthonormalising_step(const Matrix& products, Index fresh) {
  const Index count = products.rows(), old = products.cols() - count;
  const ConstMatrixView overlaps = products.view().block(0, 0, count, old);
  Matrix gram = transposed(products.view().block(0, old, count, count));
  multiply_nt(overlaps, overlaps, gram, Update::subtract);
  const Matrix factor = pivoted_cholesky(std::move(gram), fresh);
  Matrix square(fresh, fresh), step(fresh, products.cols());
  multiply_nt(factor, factor, square);
  const MatrixView mix = step.view().block(0, old, fresh, count);
  multiply(inverse(std::move(square)), factor, mix);
  multiply(mix, overlaps, step.view().block(0, 0, fresh, old), Update::subtract);
  return step;
}

/// A step with larger coefficients than this has lost orthogonality to cancellation, and the next would lose
/// more.
constexpr double large_step = 4;

/// Makes the last of some rows, which a step has given, orthonormal once more, and amends the step.
void polish(MatrixView rows, Matrix& step) {
  const Index fresh = step.rows(), old = rows.rows - fresh;
  Matrix products(fresh, rows.rows), polished(fresh, rows.cols), amended(fresh, step.cols());
  multiply_nt(rows.block(old, 0, fresh, rows.cols), rows, products);
  const Matrix again = orthonormalising_step(products, fresh);
  multiply(again, rows, polished);
  std::ranges::copy(polished.values(), rows.row(old));
  multiply(again.view().block(0, old, fresh, fresh), step, amended);
  add_multiple(1, again.view().block(0, 0, fresh, old), amended.view().block(0, 0, fresh, old));
  step = std::move(amended);
}

}  // namespace

Index Polynomials::count(int coordinates, int degree) {
  Index total = degree < 0 ? 0 : 1;
  for (int k = 1; k <= coordinates; ++k) total = total * (degree + k) / k;
  return total;
}

Polynomials::Polynomials(Record record) : record_(std::move(record)) {
  const std::size_t size = record_.origin.size();
  bool fits = size >= 1 && size <= 3 && record_.frame.size() % size == 0 &&
              record_.frame.size() <= size * size && record_.degree >= 0 && record_.degree <= max_degree;
  Index numbers = 0;
  for (int g = 1; fits && g <= degree(); ++g) numbers += (this->size(g) - this->size(g - 1)) * step_width(g);
  if (!fits || (!record_.steps.empty() && std::ssize(record_.steps) != numbers))
    throw InputError("the numbers of a polynomial basis do not fit together");
}

Polynomials Polynomials::on_brick(const Brick& brick, int dimension, int degree) {
  const Vector3 center = brick.center();
  Record record{degree, {center.begin(), center.begin() + dimension}};
  for (int axis = 0; axis < dimension; ++axis)
    for (int k = 0; k < dimension && !brick.flat(axis); ++k)
      record.frame.push_back(k == axis ? 2 / brick.width(axis) : 0);
  return Polynomials(std::move(record));
}

Index Polynomials::step_width(int degree) const {
  return size(degree - 1) - size(degree - 3) + coordinates() * (size(degree - 1) - size(degree - 2));
}

MatrixView Polynomials::step_inputs(int degree, const Matrix& z, const Matrix& values, Index start,
                                    MatrixView buffer) const {
  const Index first = size(degree - 3), parents = size(degree - 2), end = size(degree - 1);
  const Index count = std::min(chunk, z.cols() - start);
  Index row = 0;
  for (Index old = first; old < end; ++old) std::copy_n(values.row(old) + start, count, buffer.row(row++));
  for (int k = 0; k < coordinates(); ++k)
    for (Index parent = parents; parent < end; ++parent)
      std::transform(z.row(k) + start, z.row(k) + start + count, values.row(parent) + start,
                     buffer.row(row++), std::multiplies<>());
  return buffer.block(0, 0, row, count);
}

// The products of a step's candidates with all of its inputs. With q the last degree's functions, each block
// (z_a q, q) and (z_a q, z_b q) is symmetric. The products with the degree before follow from the last step
// too, but on a thin shell those would lose all orthogonality.
Matrix Polynomials::step_products(int degree, const Matrix& z, const Matrix& values,
                                  MatrixView buffer) const {
  const Index last = size(degree - 1) - size(degree - 2), before = size(degree - 2) - size(degree - 3);
  Matrix products(coordinates() * last, step_width(degree));
  const auto block = [&](int a, int b) {
    return products.view().block(a * last, before + (b + 1) * last, last, last);
  };
  for (Index start = 0; start < z.cols(); start += chunk) {
    const MatrixView rows = step_inputs(degree, z, values, start, buffer);
    const auto times = [&](int a) { return rows.block(before + (a + 1) * last, 0, last, rows.cols); };
    multiply_nt(rows.block(before + last, 0, products.rows(), rows.cols), rows.block(0, 0, before, rows.cols),
                products.view().block(0, 0, products.rows(), before), Update::add);
    for (int a = 0; a < coordinates(); ++a)
      for (int b = -1; b <= a; ++b) multiply_nt_upper(times(a), times(b), block(a, b), Update::add);
  }
  for (int a = 0; a < coordinates(); ++a) {
    for (int b = -1; b <= a; ++b) mirror_upper(block(a, b));
    for (int b = 0; b < a; ++b) add_multiple(1, block(a, b), block(b, a));
  }
  return products;
}

Polynomials Polynomials::on_rule(const Points& rule, const Brick& brick, int degree, Matrix& values) {
  for (int axis = 0; axis < rule.dimension && std::popcount(brick.free_axes()) > 1; ++axis) {
    const auto factors = brick.flat(axis) ? std::nullopt : factors_of(rule, axis);
    if (!factors) continue;
    const Vector3 first = Brick::vector_of(rule[0]);
    const Brick line{moved(first, axis, brick.lo[axis]), moved(first, axis, brick.hi[axis])};
    const Polynomials across = by_lanczos((*factors)[0], brick.section({axis, first[axis]}), degree, values);
    Polynomials basis = product(across, by_lanczos((*factors)[1], line, degree, values), axis);
    values = basis.at(rule);
    return basis;
  }
  return by_lanczos(rule, brick, degree, values);
}

// Within the degree g, the functions are s_d l_m for m = 0 to g, where s_d are the section's of degree d = g
// - m and l_m is the line's. Those with m = 0 follow the section's recurrence, and the others the line's.
Polynomials Polynomials::product(const Polynomials& across, const Polynomials& along, int axis) {
  Record record{across.degree(), across.record_.origin, across.record_.frame};
  record.origin[axis] = along.record_.origin[axis];
  record.frame.insert(record.frame.end(), along.record_.frame.begin(), along.record_.frame.end());
  Polynomials basis(std::move(record));
  const auto count_of = [](const Polynomials& of, int degree) {
    return of.size(degree) - of.size(degree - 1);
  };
  const auto offset = [&](int g, int m) { return across.size(g) - across.size(g - m); };
  const double *section = across.record_.steps.data(), *line = along.record_.steps.data();
  for (int g = 1; g <= basis.degree(); ++g) {
    const Index before = count_of(basis, g - 2), last = count_of(basis, g - 1);
    Matrix step(count_of(basis, g), basis.step_width(g));
    for (Index j = 0; j < count_of(across, g); ++j)
      for (int block = -1; block <= across.coordinates(); ++block) {
        const Index width = count_of(across, block < 0 ? g - 2 : g - 1);
        std::copy_n(section, width, step.row(j) + (block < 0 ? 0 : before + block * last));
        section += width;
      }
    const double* terms = line;
    for (int m = 1; m <= g; ++m) {
      terms += along.step_width(m);  // They end with those of l_{m-2}, l_{m-1} and z l_{m-1}.
      for (Index j = 0; j < count_of(across, g - m); ++j) {
        double* row = step.row(offset(g, m) + j);
        if (m > 1) row[offset(g - 2, m - 2) + j] = terms[-3];
        row[before + offset(g - 1, m - 1) + j] = terms[-2];
        row[before + basis.coordinates() * last + offset(g - 1, m - 1) + j] = terms[-1];
      }
    }
    basis.record_.steps.insert(basis.record_.steps.end(), step.values().begin(), step.values().end());
  }
  return basis;
}

Polynomials Polynomials::by_lanczos(const Points& rule, const Brick& brick, int degree, Matrix& values) {
  Polynomials basis = on_brick(brick, rule.dimension, degree);
  Record& record = basis.record_;
  const Index points = rule.size();
  const int dimension = rule.dimension, coordinates = basis.coordinates();
  const double measure = std::reduce(rule.weights.begin(), rule.weights.end());
  values = Matrix(basis.size(), points);  // Times the root of each point's share, until the end.
  for (Index i = 0; i < points; ++i) values(0, i) = std::sqrt(rule.weights[i] / measure);
  for (int axis = 0; axis < dimension; ++axis) {
    double shift = 0;
    for (Index i = 0; i < points; ++i) shift += rule.weights[i] * (rule[i][axis] - record.origin[axis]);
    record.origin[axis] += shift / measure;
  }

  // The coordinates are made orthonormal first, or a slanted sliver would lose digits at every degree.
  Matrix z = basis.local(rule);
  const auto product = [&](int a, int b) {
    double total = 0;
    for (Index i = 0; i < points; ++i) total += rule.weights[i] * z(a, i) * z(b, i);
    return total / measure;
  };
  const auto add = [&](double factor, int from, int to) {
    add_multiple(factor, z.row(from), points, z.row(to));
    add_multiple(factor, &record.frame[Index{from} * dimension], dimension,
                 &record.frame[Index{to} * dimension]);
  };
  for (int a = 0; a < coordinates; ++a) {
    for (int b = 0; b < a; ++b) add(-product(a, b), b, a);
    add(1 / std::sqrt(std::max(product(a, a), 1e-26)) - 1, a, a);
  }
  z = basis.local(rule);

  std::vector<double> steps;
  const WorkMatrix buffer(basis.step_width(degree), std::min(chunk, points));
  for (int g = 1; g <= degree && coordinates > 0; ++g) {
    const Index first = basis.size(g - 1), fresh = basis.size(g) - first, old = first - basis.size(g - 3);
    Matrix step = orthonormalising_step(basis.step_products(g, z, values, buffer.view()), fresh);
    for (Index start = 0; start < points; start += chunk) {
      const MatrixView rows = basis.step_inputs(g, z, values, start, buffer.view());
      multiply(step, rows, values.view().block(first, start, fresh, rows.cols));
    }
    const auto [least, most] = std::ranges::minmax(step.values());
    if (std::max(-least, most) > large_step)
      polish(values.view().block(first - old, 0, old + fresh, points), step);
    steps.insert(steps.end(), step.values().begin(), step.values().end());
  }
  record.steps = std::move(steps);
  std::vector<double> scales(points);
  for (Index i = 0; i < points; ++i) scales[i] = values(0, i) > 0 ? 1 / values(0, i) : 0;
  for (Index k = 0; k < values.rows(); ++k)
    for (Index i = 0; i < points; ++i) values(k, i) *= scales[i];
  return basis;
}

Matrix Polynomials::local(const Points& points) const {
  Matrix z(coordinates(), points.size());
  for (int k = 0; k < coordinates(); ++k)
    for (int axis = 0; axis < dimension(); ++axis) {
      const double factor = frame(k, axis), origin = record_.origin[axis];
      for (Index i = 0; i < z.cols() && factor != 0; ++i)
        z(k, i) += factor * (points.coordinates[i * dimension() + axis] - origin);
    }
  return z;
}

Matrix Polynomials::at(const Points& points, MultiIndex derivative) const {
  if (record_.steps.empty()) return legendre(local(points), derivative);
  std::map<MultiIndex, Matrix> known;
  recur(local(points), derivative, known);
  return std::move(known[derivative]);
}

Matrix Polynomials::legendre(const Matrix& z, MultiIndex derivative) const {
  const Index points = z.cols();
  std::array<Matrix, 3> tables;
  for (int k = 0; k < 3; ++k) {
    int axis = 0;
    while (k < coordinates() && axis + 1 < dimension() && frame(k, axis) == 0) ++axis;
    tables[k] = k < coordinates()
                    ? legendre_table(z.row(k), points, degree(), derivative[axis], frame(k, axis))
                    : legendre_table(nullptr, points, 0, 0, 0);
  }
  Matrix values(size(), points);
  for (Index row = 0; const Exponents& powers : exponents(coordinates(), degree())) {
    const double *a = tables[0].row(powers[0]), *b = tables[1].row(powers[1]), *c = tables[2].row(powers[2]);
    double* to = values.row(row++);
    for (Index i = 0; i < points; ++i) to[i] = a[i] * b[i] * c[i];
  }
  return values;
}

void Polynomials::take_sparse_step(int degree, const double* step, const Matrix& z, Matrix& values) const {
  const Index first = size(degree - 3), parents = size(degree - 2), end = size(degree - 1),
              last = size(degree);
  struct Term {
    double factor;
    const double *function, *times;  ///< The second is a coordinate, or the first function, which is 1.
  };
  std::vector<Term> terms;
  std::vector<std::size_t> ends;
  for (Index row = end; row < last; ++row) {
    for (int k = -1; k < coordinates(); ++k)
      for (Index from = k < 0 ? first : parents; from < end; ++from, ++step)
        if (*step != 0) terms.push_back({*step, values.row(from), k < 0 ? values.row(0) : z.row(k)});
    ends.push_back(terms.size());
  }
  constexpr Index packs = 4;
  for (Index start = 0; start < z.cols(); start += packs * pack_size) {
    std::array<Index, packs> places{}, counts{};
    for (Index p = 0; p < packs; ++p) {
      places[p] = std::min(z.cols(), start + p * pack_size);
      counts[p] = std::min(z.cols() - places[p], pack_size);
    }
    std::size_t t = 0;
    for (Index row = end; row < last; ++row) {
      std::array<Pack, packs> sums{};
      for (; t < ends[row - end]; ++t)
        for (Index p = 0; p < packs; ++p)
          sums[p] += terms[t].factor * load_some(terms[t].times + places[p], counts[p]) *
                     load_some(terms[t].function + places[p], counts[p]);
      for (Index p = 0; p < packs; ++p) store_some(values.row(row) + places[p], sums[p], counts[p]);
    }
  }
}

// Leibniz's rule for z times a parent brings in the derivatives of one order less.
const Matrix& Polynomials::recur(const Matrix& z, MultiIndex derivative,
                                 std::map<MultiIndex, Matrix>& known) const {
  if (const auto found = known.find(derivative); found != known.end()) return found->second;
  const Index points = z.cols();
  Matrix values(size(), points);
  if (derivative == MultiIndex()) std::fill_n(values.row(0), points, 1.0);
  const WorkMatrix buffer(step_width(degree()), std::min(chunk, points));
  const double* numbers = record_.steps.data();
  for (int g = 1; g <= degree(); ++g) {
    const Index first = size(g - 1), fresh = size(g) - first, width = step_width(g),
                parents = first - size(g - 2);
    const auto is_used = [](double number) { return number != 0; };
    const bool is_sparse =
        derivative == MultiIndex() &&
        sparse_cost * std::count_if(numbers, numbers + fresh * width, is_used) < fresh * width;
    if (is_sparse) take_sparse_step(g, numbers, z, values);
    for (Index start = 0; start < points && !is_sparse; start += chunk) {
      const MatrixView rows = step_inputs(g, z, values, start, buffer.view());
      for (int axis = 0; axis < dimension(); ++axis)
        for (int k = 0; k < coordinates() && derivative[axis] > 0; ++k)
          add_multiple(derivative[axis] * frame(k, axis),
                       recur(z, derivative.plus(axis, -1), known)
                           .view()
                           .block(first - parents, start, parents, rows.cols),
                       rows.block(width - (coordinates() - k) * parents, 0, parents, rows.cols));
      multiply({numbers, fresh, width, width}, rows, values.view().block(first, start, fresh, rows.cols));
    }
    numbers += fresh * width;
  }
  return known[derivative] = std::move(values);
}

// With a mean square of 1, P_j' is the sum of sqrt((2i + 1)(2j + 1)) P_i over i = j - 1, j - 3, ...
Matrix Polynomials::derivative_on_brick(int axis, Index rows) const {
  const std::vector<Exponents> all = exponents(coordinates(), degree());
  Matrix result(rows, size());
  for (Index column = 0; column < size(); ++column) {
    const int j = all[column][axis];
    for (Exponents lower = all[column]; (lower[axis] -= lower[axis] == j ? 1 : 2) >= 0;) {
      const int rest = lower[1] + lower[2];
      const Index row = size(lower[0] + rest - 1) + count(coordinates() - 1, rest - 1) + lower[2];
      if (row < rows)
        result(row, column) = frame(axis, axis) * std::sqrt((2 * lower[axis] + 1.0) * (2 * j + 1.0));
    }
  }
  return result;
}

}  // namespace jetspan::detail
