#include "solve/forms/trefftz/operator.h"

#include <bit>

#include "linalg/polynomial_roots.h"
#include "solve/forms/trefftz/policy.h"

namespace jetspan::detail::trefftz {
namespace {

double largest_coefficient(const Polynomial& polynomial) {
  double largest = 0;
  for (const auto& term : polynomial.terms) largest = std::max(largest, std::abs(term.value));
  return largest;
}

Polynomial times(double factor, const Polynomial& polynomial) {
  return constant_polynomial(factor) * polynomial;
}

/// Whether a formula is a sum of multiples of others that add up to zero, as the terms of an incident wave do
/// in the material that carries it.
bool cancels(const Graph& graph, NodeId root) {
  std::unordered_map<NodeId, SparseSum<NodeId>> sums;
  for (const NodeId id : graph.reachable({&root, 1})) {
    const Op op = graph[id].op;
    const auto [a, b, unused] = graph[id].operands;
    SparseSum<NodeId>& sum = sums[id];
    if (op == Op::add || op == Op::subtract) {
      sum.add(sums[a], 1);
      sum.add(sums[b], op == Op::add ? 1 : -1);
    } else if (op == Op::negate) {
      sum.add(sums[a], -1);
    } else if (op == Op::multiply && graph.is_constant(a)) {
      sum.add(sums[b], graph[a].value);
    } else if ((op == Op::multiply || op == Op::divide) && graph.is_constant(b)) {
      sum.add(sums[a], op == Op::divide ? 1 / graph[b].value : graph[b].value);
    } else {
      sum.terms.push_back({id, 1});
    }
    if (std::ssize(sum.tidy().terms) > policy.most_source_terms) return false;
  }
  return sums[root].empty();
}

}  // namespace

Operator::Operator(Graph& graph, std::span<const NodeId> equations, const Frame& frame)
    : dimension_(frame.dimension),
      entries_(equations.size() * equations.size()),
      scales_(equations.size(), 1),
      shifts_(equations.size(), 1) {
  for (int i = 0; i < size(); ++i) {
    std::unordered_map<NodeId, NodeId> zeros;
    for (const Slot slot : graph.slots(equations.subspan(i, 1))) {
      const NodeId coefficient = graph.partial(equations[i], graph.field(slot));
      if (!graph.is_constant(coefficient) || !std::isfinite(graph[coefficient].value))
        throw Declined{"a coefficient is not constant"};
      const int order = slot.derivative.order();
      entries_[i * size() + slot.unknown].terms.push_back(
          {powers_of(slot.derivative), graph[coefficient].value / std::pow(frame.unit, order)});
      shifts_[slot.unknown] = std::min(shifts_[slot.unknown], 1 - order / 2);
      zeros[graph.field(slot)] = graph.constant(0);
    }
    const NodeId source = graph.substitute(equations[i], zeros);
    const std::optional<Polynomial> polynomial =
        polynomial_of(graph, source, frame.origin, frame.unit, policy.most_source_degree);
    sources_.push_back(polynomial.value_or(Polynomial()));
    if (polynomial || cancels(graph, source)) continue;
    other_sources_.resize(size(), graph.constant(0));
    other_sources_[i] = source;
  }
  equilibrate();
  const unsigned all = (1U << size()) - 1;
  for (int k = 0; k < size(); ++k)
    for (int i = 0; i < size(); ++i)
      adjugate_.push_back(times((i + k) % 2 == 0 ? 1 : -1, minor(all ^ (1U << i), all ^ (1U << k))));
  find_roots();

  particular_.resize(size());
  for (int i = 0; i < size(); ++i) {
    const Polynomial potential = divide_by_determinant(sources_[i]);
    for (int k = 0; k < size(); ++k) particular_[k].add(apply_symbol(adjugate(k, i), potential), -scales_[k]);
  }
  for (Polynomial& unknown : particular_) unknown.tidy();
}

void Operator::equilibrate() {
  for (int i = 0; i < size(); ++i) {
    double largest = 0;
    for (int k = 0; k < size(); ++k)
      largest = std::max(largest, shifts_[k] > 0 ? 0 : largest_coefficient(entry(i, k)));
    if (largest == 0) throw Declined{"the equations are not elliptic"};
    for (int k = 0; k < size(); ++k) entries_[i * size() + k] = times(1 / largest, entry(i, k));
    sources_[i] = times(factors_.emplace_back(1 / largest), sources_[i]);
  }
  for (int k = 0; k < size(); ++k) {
    double largest = 0;
    for (int i = 0; i < size(); ++i) largest = std::max(largest, largest_coefficient(entry(i, k)));
    if (shifts_[k] <= 0 || largest == 0) continue;
    scales_[k] = 1 / largest;
    for (int i = 0; i < size(); ++i) entries_[i * size() + k] = times(scales_[k], entry(i, k));
  }
}

Polynomial Operator::minor(unsigned rows, unsigned columns) const {
  if (rows == 0) return constant_polynomial(1);
  const int row = std::countr_zero(rows);
  Polynomial sum;
  double sign = -1;
  for (int k = 0; k < size(); ++k) {
    if ((columns >> k & 1U) == 0) continue;
    sign = -sign;
    if (!entry(row, k).empty()) sum.add(entry(row, k) * minor(rows ^ (1U << row), columns ^ (1U << k)), sign);
  }
  return sum.tidy();
}

void Operator::find_roots() {
  const unsigned all = (1U << size()) - 1;
  const Polynomial determinant = minor(all, all);
  // The terms in x alone tell what polynomial of the Laplacian it must be.
  Polynomial rest = determinant, power = constant_polynomial(1);
  for (int j = 0; 2 * j <= degree(determinant); ++j, power = power * squared_norm(dimension_)) {
    const auto found = std::ranges::find(determinant.terms, Powers{2 * j, 0, 0}, &Polynomial::Term::key);
    determinant_.push_back(found == determinant.terms.end() ? 0 : found->value);
    if (found != determinant.terms.end()) rest.add(power * Polynomial{{{{}, found->value, found->size}}}, -1);
  }
  if (!rest.tidy().empty() || determinant_.size() < 2)
    throw Declined{"the operator is not the same in all directions"};
  int expected = 0;
  for (const int shift : shifts_) expected += 2 * (1 - shift);
  if (order() > expected) throw Declined{"the equations are of first order"};

  const auto zeros =
      std::ranges::find_if(determinant_, [](double value) { return value != 0; }) - determinant_.begin();
  if (zeros > 0) roots_.push_back({0, static_cast<int>(zeros)});
  // Rounding splits a multiple root, and leaves the mean of its parts exact.
  std::vector<Root> clusters;
  for (const std::complex<double> root : nonzero_roots({determinant_.begin(), determinant_.end()})) {
    const auto near = std::ranges::find_if(clusters, [&](const Root& known) {
      return std::abs(known.lambda - root) < policy.same_root * std::abs(root);
    });
    if (near == clusters.end())
      clusters.push_back({root});
    else
      near->lambda += (root - near->lambda) / static_cast<double>(++near->multiplicity);
  }
  for (Root root : clusters) {
    if (std::abs(root.lambda.imag()) < policy.same_root * std::abs(root.lambda) / 2) root.lambda.imag(0);
    if (root.lambda.imag() <= 0) roots_.push_back(root);
  }
}

// With det L = laplace^J (q_0 + q_1 laplace + ...), the inverse of the bracket is a series that ends on a
// polynomial.
Polynomial Operator::divide_by_determinant(const Polynomial& polynomial) const {
  const int zeros = roots_[0].lambda == 0.0 ? roots_[0].multiplicity : 0;
  Polynomial higher, power = constant_polynomial(1), sum;
  for (std::size_t j = zeros + 1; j < determinant_.size(); ++j)
    higher.add(power = power * squared_norm(dimension_), -determinant_[j] / determinant_[zeros]);
  for (Polynomial term = polynomial; !term.empty(); term = apply_symbol(higher, term))
    sum.add(term, 1 / determinant_[zeros]);
  for (int j = 0; j < zeros; ++j) sum = inverse_laplacian(sum.tidy(), dimension_);
  return sum.tidy();
}

double Operator::determinant_at(double laplacian) const {
  double sum = 0;
  for (auto j = std::ssize(determinant_); j-- > 0;) sum = sum * laplacian + determinant_[j];
  return sum;
}

bool Operator::is_solved_by(std::span<const Polynomial> unknowns) const {
  for (int i = 0; i < size(); ++i) {
    Polynomial residual = sources_[i];
    for (int k = 0; k < size(); ++k) residual.add(apply_symbol(entry(i, k), unknowns[k]), 1 / scales_[k]);
    if (!residual.tidy().empty()) return false;
  }
  return true;
}

std::complex<double> Operator::residue(const Root& root) const {
  if (root.lambda == 0.0 && root.multiplicity > 1 && roots_.size() > 1)
    throw Declined{"a point source drives a flow with drag"};
  std::complex<double> product = determinant_.back();
  for (const Root& other : roots_) {
    if (&other != &root) product *= std::pow(root.lambda - other.lambda, other.multiplicity);
    if (other.lambda.imag() != 0)
      product *= std::pow(root.lambda - std::conj(other.lambda), other.multiplicity);
  }
  return 1.0 / product;
}

double Operator::wavenumber() const {
  double largest = 0;
  for (const Root& root : roots_) largest = std::max(largest, std::sqrt(std::abs(root.lambda)));
  return largest;
}

bool Operator::oscillates() const {
  return std::ranges::any_of(roots_, [](const Root& root) { return root.lambda.real() < 0; });
}

}  // namespace jetspan::detail::trefftz
