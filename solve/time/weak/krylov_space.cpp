#include "solve/time/weak/krylov_space.h"

#include <utility>
#include "linalg/columns.h"
#include "linalg/dense_factors.h"
#include "linalg/product.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {
namespace {

ConstMatrixView as_column(const Vector& x) { return {x.data(), std::ssize(x), 1, 1}; }

void enlarge(Matrix& matrix, Index rows, Index cols) {
  if (matrix.rows() >= rows) return;
  Matrix larger(rows, cols);
  add_multiple(1, matrix, larger.view().block(0, 0, matrix.rows(), matrix.cols()));
  matrix = std::move(larger);
}

}  // namespace

KrylovSpace::KrylovSpace(const System& system, int order, double shift, std::array<Vector, 2> starts,
                         std::vector<Vector> loads)
    : system_(system), order_(order), starts_(std::move(starts)), loads_(std::move(loads)) {
  for (Matrix* rows : {&basis_, &images_}) enlarge(*rows, 2, std::ssize(starts_[0]));
  const auto length = static_cast<double>(basis_.cols());
  trace_weight_ = policy.krylov.trace_weight * std::pow(norm(Vector(basis_.cols(), 1.0)), 2) / length;
  for (const Vector& start : starts_) add(start, shift);
  for (const Vector& load : loads_)
    if (std::ranges::any_of(load, [](double entry) { return entry != 0; })) pending_.push_back(load);
}

Vector KrylovSpace::weighted(const Vector& x) const {
  Vector result = system_.rate_terms(x, order_);
  const Index first = std::ssize(x) - system_.trace_count();
  add_multiple(trace_weight_, x.data() + first, system_.trace_count(), result.data() + first);
  return result;
}

Vector KrylovSpace::overlaps(const Vector& x) const {
  Vector result(size_);
  multiply_by_dots(basis(), as_column(system_.rate_terms(x, order_)), column_of(result));
  return result;
}

double KrylovSpace::norm(const Vector& x) const {
  return std::sqrt(dot(x.data(), system_.rate_terms(x, order_).data(), std::ssize(x)));
}

// Most of a new vector lies along the last few. Once that is gone, one pass over all of them usually does.
void KrylovSpace::add(Vector x, double shift) {
  const Index length = std::ssize(x);
  Vector image = weighted(x);
  const double whole = std::sqrt(dot(x.data(), image.data(), length));
  if (std::isnan(whole)) throw Unsuitable{"the capacity is not positive"};
  double norm = whole;
  for (Index first = std::max<Index>(0, size_ - 2 * (seeds() + 1)); size_ > 0; first = 0) {
    const ConstMatrixView rows = basis().block(first, 0, size_ - first, length);
    Vector shares(rows.rows);
    multiply_by_dots(rows, as_column(image), column_of(shares));
    subtract_transposed_product(rows, shares.data(), x.data(), 1);
    image = weighted(x);
    const double before = std::exchange(norm, std::sqrt(dot(x.data(), image.data(), length)));
    if (!(norm > policy.krylov.dependence * whole) || (first == 0 && norm > before / 2)) break;
  }
  if (!(norm > policy.krylov.dependence * whole)) return;
  for (double& entry : x) entry /= norm;
  std::ranges::copy(x, basis_.row(size_));
  add_multiple(-std::pow(shift, order_), pending_.emplace_back(system_.rate_terms(x, order_)).data(), length,
               images_.row(size_++));
}

void KrylovSpace::finish_images(Index first) {
  constexpr Index most = 12;  // As wide as a strip of a product.
  const Index length = basis_.cols();
  for (; first < size_; first += most) {
    const Index width = std::min(most, size_ - first);
    const Matrix columns = transposed(basis().block(first, 0, width, length));
    const Vector images = system_.apply({columns.values().begin(), columns.values().end()});
    add_multiple(1, transposed({images.data(), length, width, width}),
                 images_.view().block(first, 0, width, length));
  }
}

void KrylovSpace::grow(Index size, double shift) {
  const Index length = basis_.cols(), known = stiffness_.rows();
  if (system_.bytes() + 4.0 * sizeof(double) * static_cast<double>(size * length) >
      system_.budget().memory_budget)
    throw Interrupted{.out_of_memory = true};
  for (Matrix* rows : {&basis_, &images_})
    if (rows->rows() < size) enlarge(*rows, size + size / 2, length);
  while (size_ < size && !pending_.empty()) {
    Vector next = system_.precondition(std::move(pending_.front()));
    pending_.pop_front();
    add(std::move(next), shift);
    system_.budget().work += policy.steps.work_a_byte * system_.bytes();
  }
  finish_images(known);
  const PhaseTimer timer(system_.budget().monitor, "projection");
  enlarge(stiffness_, size_, size_);
  const Index added = size_ - known;
  const MatrixView all = stiffness_.view();
  multiply_nt(basis(), images_.view().block(known, 0, added, length), all.block(0, known, size_, added));
  multiply_nt(basis().block(known, 0, added, length), images_.view().block(0, 0, known, length),
              all.block(known, 0, added, known));
  const Index count = system_.trace_count();
  const ConstMatrixView traces = basis().block(0, length - count, size_, count);
  capacity_ = Matrix(size_, size_);
  multiply_nt(traces, traces, capacity_);
  for (double& entry : capacity_.values()) entry *= -trace_weight_;
  for (Index i = 0; i < size_; ++i) capacity_(i, i) += 1;
}

SmallSystem KrylovSpace::projected() const {
  SmallSystem small{order_,          stiffness_, capacity_, capacity_, Matrix(std::ssize(loads_), size_),
                    Matrix(2, size_)};
  for (Index i = 0; i < size_; ++i) small.root(i, i) += policy.krylov.dependence;
  if (!factorise_cholesky(small.root)) throw Unsuitable{"the capacity is not positive"};
  for (Index i = 0; i < size_; ++i) std::fill_n(small.root.row(i), i, 0.0);
  for (Index j = 0; j < small.loads.rows(); ++j)
    multiply_by_dots(basis(), as_column(loads_[j]), {small.loads.row(j), size_, 1, 1});
  for (const int k : {0, 1})
    multiply_by_dots(basis(), as_column(weighted(starts_[k])), {small.starts.row(k), size_, 1, 1});
  double largest = 0, asymmetry = 0;
  for (Index i = 0; i < size_; ++i)
    for (Index j = 0; j <= i; ++j) {
      largest = std::max(largest, std::abs(stiffness_(i, j)));
      asymmetry = std::max(asymmetry, std::abs(stiffness_(i, j) - stiffness_(j, i)));
    }
  small.is_symmetric = asymmetry <= policy.weak.asymmetry * largest;
  if (small.is_symmetric) mirror_upper(small.stiffness);
  return small;
}

Vector KrylovSpace::residual(const double* values, const double* rates, const double* signals) const {
  const Index length = basis_.cols();
  Vector rate(length), result(length);
  for (Index k = 0; k < size_; ++k) {
    add_multiple(rates[k], basis_.row(k), length, rate.data());
    add_multiple(values[k], images_.row(k), length, result.data());
  }
  add_multiple(1, system_.rate_terms(rate, order_).data(), length, result.data());
  for (std::size_t j = 0; j < loads_.size(); ++j)
    add_multiple(-signals[j], loads_[j].data(), length, result.data());
  return result;
}

}  // namespace jetspan::detail::weak
