#include "solve/adapt/learned/terms.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/shares.h"
#include "linalg/dense_factors.h"
#include "linalg/norm.h"
#include "linalg/product.h"
#include "linalg/reflectors.h"
#include "solve/discrete/learned/fit.h"
#include "solve/solution/factorise.h"

namespace jetspan::detail::learned {
namespace {

/// With the degree in one variable changed, but not below zero.
Term raised(Term term, int variable, int by) {
  auto place = std::ranges::lower_bound(term, variable, {}, &Factor::variable);
  if (place == term.end() || place->variable != variable) place = term.insert(place, {variable, 0});
  place->degree += by;
  if (place->degree <= 0) term.erase(place);
  return term;
}

Term all_raised(Term term) {
  for (Factor& factor : term) ++factor.degree;
  return term;
}

/// Admits each term of each unknown once.
class Register {
 public:
  explicit Register(const Approximation& present) {
    for (Index j = 0; j < present.term_count(); ++j)
      known_.emplace(present.owners[j], present.units.terms[j]);
  }

  void offer(int owner, Term term, Approximation& to) {
    const auto is_too_high = [](Factor factor) { return factor.degree > LearnedUnits::max_degree; };
    if (term.size() <= LearnedUnits::max_factors && std::ranges::none_of(term, is_too_high) &&
        known_.emplace(owner, term).second)
      to.add(owner, std::move(term));
  }

 private:
  std::set<std::pair<int, Term>> known_;
};

/// One step or two from a term. The double steps pass over the gaps that symmetry leaves.
void add_neighbours(Register& known, int owner, const Term& term, int variables, Approximation& candidates) {
  for (int variable = 0; variable < variables; ++variable)
    for (const int by : {1, 2}) known.offer(owner, raised(term, variable, by), candidates);
  known.offer(owner, all_raised(term), candidates);
  for (const Factor& first : term) {
    for (const int by : {-1, -2}) known.offer(owner, raised(term, first.variable, by), candidates);
    for (const Factor& second : term)
      if (first < second)
        known.offer(owner, raised(raised(term, first.variable, 1), second.variable, 1), candidates);
  }
}

Approximation candidates_for(Register& known, const Approximation& approximation, int unknowns) {
  const LearnedUnits& units = approximation.units;
  const int variables = units.dimension + static_cast<int>(units.features.size());
  Approximation candidates{{units.dimension, units.features}};
  for (int owner = 0; owner < unknowns; ++owner) {
    known.offer(owner, {}, candidates);
    for (int first = 0; first < variables; ++first) {
      for (int degree = 1; degree <= 4; ++degree) known.offer(owner, {{first, degree}}, candidates);
      for (int second = 0; second < first; ++second)
        known.offer(owner, {{second, 1}, {first, 1}}, candidates);
    }
  }
  const Index most = candidates.term_count() + policy.terms.candidates +
                     policy.terms.candidates_per_term * approximation.term_count();
  for (Index j = 0; j < approximation.term_count() && candidates.term_count() < most; ++j) {
    add_neighbours(known, approximation.owners[j], units.terms[j], variables, candidates);
    for (int owner = 0; owner < unknowns; ++owner) known.offer(owner, units.terms[j], candidates);
  }
  return candidates;
}

/// By how much each candidate c alone would lower the loss:  (c' P r)^2 / |P c|^2,  where P projects out what
/// the approximation has. |P c|^2 is the mean of (c' P g)^2 over random vectors g.
std::vector<double> gains_of(const Approximation& candidates, const Collocation& collocation,
                             std::span<const double> residuals, const Approximation& approximation) {
  Matrix vectors(collocation.rows(), policy.terms.probes + 1);
  for (double& value : vectors.values()) value = collocation.context().random.uniform(-1, 1);
  for (Index i = 0; i < vectors.rows(); ++i) vectors(i, 0) = residuals[i];
  project_out(collocation, approximation, vectors);
  const Matrix products = collocation.products(candidates, vectors);
  std::vector<double> gains;
  for (Index j = 0; j < products.rows(); ++j) {
    const double gain = std::pow(products(j, 0) / norm({products.row(j) + 1, policy.terms.probes}), 2);
    gains.push_back(std::isfinite(gain) ? gain : 0);
  }
  return gains;
}

/// The candidates that a form's residual itself resembles, the likest first.
std::vector<Index> shapes_of_residual(const Approximation& candidates, const Collocation& collocation,
                                      std::span<const double> residuals) {
  Context& context = collocation.context();
  Graph graph;
  const std::vector<NodeId> value{graph.field({0})};
  const Form identity{Tape(graph, value)};
  Approximation plain = candidates;
  std::ranges::fill(plain.owners, 0);
  std::vector<double> shares(plain.owners.size());
  const double loss = squared_norm(residuals);
  for (std::size_t k = 0; k < collocation.samples().size(); ++k) {
    const Sample& sample = collocation.samples()[k];
    const std::span<const double> own = collocation.part(residuals, k);
    if (squared_norm(own) * static_cast<double>(collocation.samples().size()) < loss) continue;
    const Index count = sample.points.size(), outputs = std::ssize(own) / count;
    Matrix vectors(count, outputs + policy.terms.probes);
    for (double& entry : vectors.values()) entry = context.random.below(2) == 0 ? -1 : 1;
    for (Index i = 0; i < std::ssize(own); ++i) vectors(i % count, i / count) = own[i];
    const Matrix products = Collocation(context, {{&identity, sample.points, sample.even_count}},
                                        Approximation{{plain.units.dimension}})
                                .products(plain, vectors);
    const double least = std::max(policy.terms.shape_share,
                                  policy.terms.shape_significance / static_cast<double>(sample.even_count));
    for (Index j = 0; j < products.rows(); ++j)
      if (const double share =
              policy.terms.probes * squared_norm({products.row(j), products.row(j) + outputs}) /
              squared_norm({products.row(j) + outputs, policy.terms.probes}) / squared_norm(own);
          share > least)
        shares[j] = std::max(shares[j], share);
  }
  std::vector<Index> order;
  for (Index j = 0; j < std::ssize(shares); ++j)
    if (shares[j] > 0) order.push_back(j);
  std::ranges::stable_sort(order, std::greater(), [&](Index j) { return shares[j]; });
  return order;
}

/// A term, and the next degrees of its parity along the axes that have conditions at both ends. Alone, each
/// of them would break those by more than it gains.
void add_block(Register& known, const Model& model, int owner, const Term& term, Approximation& to) {
  std::vector<Term> block{term};
  for (const Factor factor : term)
    if (factor.variable < model.dimension() && model.orders[owner][factor.variable] > 1 && block.size() < 8)
      for (std::size_t k = 0, count = block.size(); k < count; ++k)
        block.push_back(raised(block[k], factor.variable, 2));
  for (Term& member : block) known.offer(owner, std::move(member), to);
}

void make_room(Feature& feature, double negligible) {
  for (std::vector<double>& series : feature.series) {
    while (series.size() > 1 && std::abs(series.back()) <= negligible) series.pop_back();
    series.resize(std::min<std::size_t>(series.size() + std::max<std::size_t>(2, series.size() / 3),
                                        LearnedUnits::max_degree + 1));
  }
}

/// Backward elimination. With W the inverse of R, dropping term j raises the loss by w_j^2 / |W_j|^2, and
/// takes the multiples of row j out of the other rows of [W | w].
class Elimination {
 public:
  Elimination(const Matrix& triangle, int threads)
      : count_(triangle.cols() - 1), threads_(threads), weights_(least_squares_solution(triangle)) {
    Matrix columns = identity(count_);
    constexpr Index strip = 128;  // Columns, which are zero above the diagonal.
    parallel_for((count_ + strip - 1) / strip, threads, [&](Index k) {
      const Index first = k * strip, rest = count_ - first;
      solve_transposed(triangle.view().block(first, first, rest, rest),
                       columns.view().block(first, first, rest, std::min(strip, rest)));
    });
    inverse_ = transposed(columns);
    for (Index j = 0; j < count_; ++j) {
      kept_.push_back(j);
      squares_.push_back(dot(inverse_.row(j), inverse_.row(j), count_));
    }
  }

  double cost(Index j) const { return weights_[j] * weights_[j] / squares_[j]; }
  const std::vector<Index>& kept() const { return kept_; }

  void drop_below(double least, const std::function<bool(Index)>& may_go) {
    while (kept_.size() > 1) {
      Index cheapest = -1;
      for (const Index j : kept_)
        if (cost(j) < least && may_go(j) && (cheapest < 0 || cost(j) < cost(cheapest))) cheapest = j;
      if (cheapest < 0) return;
      std::erase(kept_, cheapest);
      const auto operations = static_cast<double>(20 * std::ssize(kept_) * count_);
      parallel_ranges(std::ssize(kept_), operations, threads_, [&](Index first, Index end) {
        for (const Index j : std::span(kept_).subspan(first, end - first)) {
          const double share = dot(inverse_.row(j), inverse_.row(cheapest), count_) / squares_[cheapest];
          add_multiple(-share, inverse_.row(cheapest), count_, inverse_.row(j));
          weights_[j] -= share * weights_[cheapest];
          squares_[j] = dot(inverse_.row(j), inverse_.row(j), count_);
        }
      });
    }
  }

 private:
  Index count_;
  int threads_;
  std::vector<double> weights_, squares_;
  Matrix inverse_;
  std::vector<Index> kept_;
};

void drop_unused_features(LearnedUnits& units) {
  for (int variable = units.dimension + static_cast<int>(units.features.size()) - 1;
       variable >= units.dimension; --variable) {
    const auto reads_it = [variable](const Term& term) {
      return std::ranges::count(term, variable, &Factor::variable) > 0;
    };
    if (std::ranges::any_of(units.terms, reads_it)) continue;
    units.features.erase(units.features.begin() + variable - units.dimension);
    for (Term& term : units.terms)
      for (Factor& factor : term) factor.variable -= factor.variable > variable ? 1 : 0;
  }
}

}  // namespace

void add_univariate_terms(Approximation& approximation, int unknowns, int degree) {
  Register known(approximation);
  for (int owner = 0; owner < unknowns; ++owner)
    for (int axis = 0; axis < approximation.units.dimension; ++axis)
      for (int n = 0; n <= degree; ++n) known.offer(owner, raised({}, axis, n), approximation);
}

Approximation deepened(const Context& context, Approximation approximation, Index most) {
  Register known(approximation);
  const Index count = approximation.term_count();
  for (Index j = 0; j < count && approximation.term_count() < most; ++j) {
    const Term term = approximation.units.terms[j];
    const int owner = approximation.owners[j];
    for (const auto [variable, degree] : term) {
      const int feature = variable - approximation.units.dimension;
      const bool is_product =
          feature >= 0 && approximation.units.features[feature].kind == Feature::Kind::product;
      // The lower degrees in a sum let it shift.
      for (int by = 1; by <= degree && feature >= 0 && !is_product; ++by)
        known.offer(owner, raised(term, variable, -by), approximation);
      if (is_product || (term.size() > 1 && j >= approximation.essential)) continue;
      const int steps = term.size() > 1 && feature < 0 ? 2 : std::max(policy.terms.least_step, degree / 2);
      for (int by = 1; by <= steps; ++by) known.offer(owner, raised(term, variable, by), approximation);
    }
    if (j < approximation.essential) known.offer(owner, all_raised(term), approximation);
  }
  for (Feature& feature : approximation.units.features)
    make_room(feature, policy.features.negligible * context.residual);
  return approximation;
}

Approximation widened(const Collocation& collocation, std::span<const double> residuals,
                      const Approximation& approximation, Index most) {
  const Context& context = collocation.context();
  Approximation larger = deepened(context, approximation, most);
  Register known(larger);
  const Approximation candidates = candidates_for(known, approximation, context.model().unknown_count());
  const std::vector<double> gains = gains_of(candidates, collocation, residuals, approximation);
  std::vector<Index> order(gains.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index j) { return gains[j]; });
  const Index quota = std::lround(policy.terms.growth * static_cast<double>(approximation.term_count())) +
                      2 * Index{approximation.units.dimension};
  Register added(larger);
  for (Index k = 0; k < std::min(quota, std::ssize(order)) && larger.term_count() < most; ++k)
    added.offer(candidates.owners[order[k]], candidates.units.terms[order[k]], larger);
  const Index end = std::min(most, larger.term_count() + quota);
  for (const Index j : shapes_of_residual(candidates, collocation, residuals))
    if (larger.term_count() < end)
      add_block(added, context.model(), candidates.owners[j], candidates.units.terms[j], larger);
  return larger;
}

void prune(Context& context, const Matrix& triangle, Index rows, Approximation& approximation) {
  std::optional<PhaseTimer> timer(std::in_place, context.budget.monitor, "pruning");
  const Index count = approximation.term_count();
  context.spend(6 * std::pow(count, 3));
  const double loss = std::pow(std::max(std::abs(triangle(count, count)), policy.verdict.rounding / 10), 2);
  const double least =
      policy.terms.significance * loss / static_cast<double>(std::max<Index>(1, rows - count));
  Elimination elimination(triangle, context.budget.threads);
  // Where many terms can stand in for one in a feature alone, it is they that go.
  elimination.drop_below(least, [&](Index j) {
    const Term& term = approximation.units.terms[j];
    return term.size() > 1 || (!term.empty() && term[0].variable < approximation.units.dimension);
  });
  elimination.drop_below(least, [](Index) { return true; });

  std::vector<Index> kept = elimination.kept();
  std::ranges::stable_sort(kept, std::greater(), [&](Index j) {
    return std::isnan(elimination.cost(j)) ? 0 : elimination.cost(j);
  });
  Approximation pruned{{approximation.units.dimension, approximation.units.features}};
  for (const Index j : kept) pruned.add(approximation.owners[j], approximation.units.terms[j]);
  pruned.essential = std::ranges::count_if(
      kept, [&](Index j) { return elimination.cost(j) > policy.terms.essential * loss; });
  kept.push_back(count);
  Matrix columns(count, std::ssize(kept));
  for (Index i = 0; i < count; ++i)
    for (Index k = 0; k < columns.cols(); ++k) columns(i, k) = triangle(i, kept[k]);
  timer.reset();
  Matrix smaller(columns.cols(), columns.cols());
  reflect(context.budget, smaller, columns, context.budget.threads);
  pruned.weights = least_squares_solution(smaller);
  drop_unused_features(pruned.units);
  approximation = std::move(pruned);
}

}  // namespace jetspan::detail::learned
