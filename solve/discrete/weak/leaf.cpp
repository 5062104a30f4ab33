#include "solve/discrete/weak/leaf.h"

#include <numeric>

#include "core/random.h"
#include "linalg/product.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {
namespace {

/// Fingerprints that differ by less than this share differ by rounding. Refinement removes what that leaves.
constexpr double same_share = 1e-13;
/// Leaves whose fingerprints have one size to this share are compared, each with at most so many.
constexpr double alike_share = 1e-12;
constexpr int most_comparisons = 16;

/// Whether a matrix is symmetric up to rounding, as measured by its diagonal.
bool is_symmetric(const Matrix& a) {
  constexpr Index side = 16;
  Vector roots(a.rows());
  for (Index i = 0; i < a.rows(); ++i) roots[i] = std::sqrt(policy.weak.asymmetry * std::abs(a(i, i)));
  for (Index top = 0; top < a.rows(); top += side)
    for (Index j = top; j < a.rows(); ++j)
      for (Index i = top; i < std::min(j, top + side); ++i)
        if (!(std::abs(a(i, j) - a(j, i)) <= roots[i] * roots[j])) return false;
  return true;
}

void pick(const Matrix& from, std::span<const Index> rows, std::span<const Index> cols, Matrix& to) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const double* source = from.row(rows[i]);
    double* target = to.row(static_cast<Index>(i));
    for (std::size_t j = 0; j < cols.size(); ++j) target[j] = source[cols[j]];
  }
}

// Unknowns, and the parts of a patch, may differ in scale, so each one's equations are compared on their own.
bool have_one_matrix(const Leaf& a, const Leaf& b) {
  const ElementLayout& layout = a.element.layout();
  if (a.shared != b.shared || a.fingerprint.size() != b.fingerprint.size()) return false;
  const auto agree = [&](Index first, Index count) {
    double size = 0, miss = 0;
    for (Index j = first; j < first + count; ++j) {
      size += std::abs(a.fingerprint[j]);
      miss += std::abs(a.fingerprint[j] - b.fingerprint[j]);
    }
    return miss <= same_share * size;
  };
  bool same = true;
  for (int i = 0; i < layout.channels().unknowns; ++i)
    for (int k = 0; k < layout.part_count(); ++k) same = same && agree(layout.own(i, k), layout.rows(i));
  for (int i = 0; i < layout.channels().primal; ++i)
    for (const ElementLayout::Side& side : layout.traces)
      same = same && agree(layout.trace(i, side), side.trace->size());
  for (int k = 0; k < layout.channels().scalars; ++k) same = same && agree(layout.scalar(k), 1);
  return same;
}

}  // namespace

Leaf::Leaf(ElementLayout layout, std::span<const double> state, std::span<const double> parameters)
    : element(std::move(layout), state, parameters), shared(element.layout().shared_places()) {
  if (!element.is_elliptic() || !element.layout().form.is_linear()) return;
  if (element.layout().form.is_steady()) start = element.residual(state, parameters);
  Random random(1);
  Vector probe(element.layout().size());
  for (double& entry : probe) entry = random.uniform(-1, 1);
  fingerprint = element.apply(probe);
}

void Leaf::condense() {
  if (!element.is_elliptic()) return;
  const std::vector<Index> own = element.layout().own_places();
  const Matrix matrix = element.matrix();
  FrontBlocks blocks(std::ssize(own), std::ssize(shared), is_symmetric(matrix));
  pick(matrix, own, own, blocks.a11);
  pick(matrix, own, shared, blocks.a12);
  pick(matrix, shared, shared, blocks.a22);
  if (!blocks.symmetric) pick(transposed(matrix), own, shared, blocks.a21t);
  Factors made{Front(blocks), std::move(blocks.a22)};
  if (blocks.symmetric) mirror_upper(made.complement);
  made.symmetric = blocks.symmetric || is_symmetric(made.complement);
  made.flops = 4 * Front::flops(std::ssize(own), std::ssize(shared), blocks.symmetric);  // With the assembly.
  factors = std::make_shared<const Factors>(std::move(made));
}

std::vector<int> find_originals(std::span<const std::shared_ptr<const Leaf>> leaves) {
  std::vector<int> originals(leaves.size());
  std::iota(originals.begin(), originals.end(), 0);
  std::multimap<double, int> known;  // By the size of the fingerprint.
  for (const bool with_factors : {true, false})
    for (int id = 0; id < std::ssize(leaves); ++id) {
      if (!leaves[id]) continue;
      const Leaf& leaf = *leaves[id];
      if ((leaf.factors != nullptr) != with_factors) continue;
      const double size = dot(leaf.fingerprint.data(), leaf.fingerprint.data(), std::ssize(leaf.fingerprint));
      if (!std::isnormal(size)) continue;
      auto other = known.lower_bound(size * (1 - alike_share));
      const auto end = known.upper_bound(size * (1 + alike_share));
      for (int count = 0; other != end && count < most_comparisons && originals[id] == id; ++other, ++count)
        if (have_one_matrix(leaf, *leaves[other->second])) originals[id] = other->second;
      if (originals[id] == id) known.emplace(size, id);
    }
  return originals;
}

}  // namespace jetspan::detail::weak
