#include "nn/learned_jets.h"

#include <algorithm>

namespace jetspan::detail {
namespace {

constexpr int unused = -1;

/// Calls `visit(beta, orders)` for every beta, up to `order`, that does not make the term zero.
template <class Visit>
void for_each_beta(const Term& term, int order, const Visit& visit) {
  std::array<int, LearnedUnits::max_factors> orders{};
  MultiIndex beta;
  for (std::size_t k = 0;;) {
    visit(beta, orders);
    for (k = 0; k < term.size() && (orders[k] == term[k].degree || beta.order() == order); ++k) {
      beta = beta.plus(term[k].variable, -orders[k]);
      orders[k] = 0;
    }
    if (k == term.size()) return;
    beta = beta.plus(term[k].variable);
    ++orders[k];
  }
}

}  // namespace

LearnedJets::LearnedJets(const LearnedUnits& units, const InputMap& map, std::span<const Slot> slots)
    : units_(units), map_(map), channels_{std::vector<int>(units.dimension)}, channel_axes_{-1} {
  std::vector<MultiIndex> alphas;
  for (const Slot slot : slots) {
    derivative_of_.push_back(static_cast<int>(std::ranges::find(alphas, slot.derivative) - alphas.begin()));
    if (derivative_of_.back() == std::ssize(alphas)) alphas.push_back(slot.derivative);
    order_ = std::max(order_, slot.derivative.order());
  }
  derivative_count_ = static_cast<int>(alphas.size());
  lay_out_table();

  Places betas, channels;
  for (const Term& term : units.terms)
    for_each_beta(term, order_,
                  [&](MultiIndex beta, const auto&) { betas.try_emplace(beta.bits(), unused); });
  for (int k = 0; k < derivative_count_; ++k) expand(k, alphas[k], betas, channels);

  starts_.push_back(0);
  for (const Term& term : units.terms) {
    for_each_beta(term, order_, [&](MultiIndex beta, const auto& orders) {
      Piece piece{betas[beta.bits()], static_cast<int>(term.size())};
      for (int k = 0; k < piece.count; ++k) piece.rows[k] = row(term[k].variable, term[k].degree, orders[k]);
      if (piece.beta != unused) pieces_.push_back(piece);
    });
    starts_.push_back(static_cast<int>(pieces_.size()));
  }
  pulled_back_ = sums_;
  factor_adjoints_ = factors_ = std::vector<Pack>(units.features.size() * units.dimension * stride_);
  jet_adjoints_ = jets_ = std::vector<Pack>(channels_.size() * units.features.size());
  prefixes_.resize(units.dimension);
}

void LearnedJets::lay_out_table() {
  stride_ = order_ + (units_.features.empty() ? 1 : 2);  // Moving a feature takes one derivative more.
  std::vector<int> counts(units_.dimension + units_.features.size(), 1);
  for (const Term& term : units_.terms)
    for (const Factor& factor : term)
      counts[factor.variable] = std::max(counts[factor.variable], factor.degree + 1);
  for (const Feature& feature : units_.features)
    for (int axis = 0; axis < units_.dimension; ++axis)
      counts[axis] = std::max(counts[axis], static_cast<int>(feature.series[axis].size()));
  offsets_.push_back(0);
  for (const int count : counts) offsets_.push_back(offsets_.back() + count * stride_);
  table_.resize(offsets_.back());
}

void LearnedJets::differentiate(const Draft& draft, int axis, const Places& betas,
                                std::vector<Draft>& results) const {
  if (const MultiIndex beta = draft.beta.plus(axis); betas.contains(beta.bits()))
    results.push_back({beta, draft.factors});
  for (int feature = 0; feature < std::ssize(units_.features); ++feature) {
    const MultiIndex beta = draft.beta.plus(units_.dimension + feature);
    if (!betas.contains(beta.bits())) continue;
    results.push_back({beta, draft.factors});
    results.back().factors.emplace_back(feature, MultiIndex().plus(axis));
  }
  for (std::size_t k = 0; k < draft.factors.size(); ++k) {
    const auto [feature, gamma] = draft.factors[k];
    if (units_.features[feature].kind == Feature::Kind::sum && gamma[axis] == 0) continue;
    results.push_back(draft);
    results.back().factors[k].second = gamma.plus(axis);
  }
}

void LearnedJets::expand(int derivative, MultiIndex alpha, Places& betas, Places& channels) {
  std::vector<Draft> drafts(units_.terms.empty() ? 0 : 1);
  double coefficient = 1;
  for (int axis = 0; axis < units_.dimension; ++axis) {
    for (int k = 0; k < alpha[axis]; ++k) {
      std::vector<Draft> next;
      for (const Draft& draft : drafts) differentiate(draft, axis, betas, next);
      drafts = std::move(next);
      coefficient *= map_.scale[axis];
    }
  }
  for (const Draft& draft : drafts) {
    int& beta = betas[draft.beta.bits()];
    if (beta == unused) {
      beta = static_cast<int>(sums_.size());
      sums_.emplace_back();
    }
    Monomial monomial{derivative, beta, coefficient};
    for (const auto& [feature, gamma] : draft.factors) {
      const auto [place, is_new] = channels.try_emplace(gamma.bits(), static_cast<int>(channels_.size()));
      if (is_new) {
        channels_.emplace_back();
        channel_axes_.push_back(-1);
        for (int axis = 0; axis < units_.dimension; ++axis) {
          channels_.back().push_back(gamma[axis]);
          if (gamma[axis] == gamma.order()) channel_axes_.back() = axis;
        }
      }
      monomial.jets[monomial.count++] = place->second * static_cast<int>(units_.features.size()) + feature;
    }
    monomials_.push_back(monomial);
  }
}

// (n + 1) P_{n+1} = (2n + 1) y P_n - n P_{n-1},  and  P'_{n+1} = P'_{n-1} + (2n + 1) P_n.
void LearnedJets::tabulate(int variable, Pack y) {
  Pack* present = &table_[offsets_[variable]];
  present[0] = broadcast(1);
  const int top = (offsets_[variable + 1] - offsets_[variable]) / stride_ - 1;
  for (int n = 0; n < top; ++n, present += stride_) {
    Pack* next = present + stride_;
    const Pack* previous = n == 0 ? present : present - stride_;  // The derivatives of P_0 are zero too.
    const auto degree = static_cast<double>(n);
    next[0] = ((2 * degree + 1) * y * present[0] - degree * previous[0]) * (1 / (degree + 1));
    for (int k = 1; k < stride_; ++k) next[k] = previous[k] + (2 * degree + 1) * present[k - 1];
  }
}

void LearnedJets::find_jets(int feature) {
  const Feature& own = units_.features[feature];
  const int dimension = units_.dimension;
  for (int axis = 0; axis < dimension; ++axis) {
    for (int k = 0; k <= order_; ++k) {
      Pack total{};
      for (int n = k; n < std::ssize(own.series[axis]); ++n)
        total += own.series[axis][n] * table_[row(axis, n, k)];
      factors_[factor_row(feature, axis) + k] = total;
    }
  }
  for (std::size_t c = 0; c < channels_.size(); ++c) {
    const auto factor = [&](int axis) { return factors_[factor_row(feature, axis) + channels_[c][axis]]; };
    Pack jet = broadcast(own.kind == Feature::Kind::sum ? 0 : 1);
    if (own.kind == Feature::Kind::product) {
      for (int axis = 0; axis < dimension; ++axis) jet *= factor(axis);
    } else if (c == 0) {
      for (int axis = 0; axis < dimension; ++axis) jet += factor(axis);
    } else if (channel_axes_[c] >= 0) {
      jet = factor(channel_axes_[c]);
    }
    jets_[c * units_.features.size() + feature] = jet;
  }
}

void LearnedJets::move_to(const Points& points, Index first) {
  const Index last = points.size() - 1;
  for (int axis = 0; axis < units_.dimension; ++axis) {
    Pack x{};
    for (Index i = 0; i < pack_size; ++i) x[i] = points[std::min(first + i, last)][axis];
    tabulate(axis, (x - map_.center[axis]) * map_.scale[axis]);
  }
  for (int feature = 0; feature < std::ssize(units_.features); ++feature) {
    find_jets(feature);
    tabulate(units_.dimension + feature, jets_[feature]);
  }
}

void LearnedJets::sum_pieces(const double* weights) {
  std::ranges::fill(sums_, Pack{});
  for (std::size_t term = 0; term < units_.terms.size(); ++term)
    for (int p = starts_[term]; p < starts_[term + 1] && weights[term] != 0; ++p)
      sums_[pieces_[p].beta] += weights[term] * product(pieces_[p]);
}

void LearnedJets::differentiate(const double* weights, std::span<Pack> derivatives) {
  sum_pieces(weights);
  std::ranges::fill(derivatives, Pack{});
  for (const Monomial& monomial : monomials_) {
    Pack value = monomial.coefficient * sums_[monomial.beta];
    for (int k = 0; k < monomial.count; ++k) value *= jets_[monomial.jets[k]];
    derivatives[monomial.derivative] += value;
  }
}

void LearnedJets::set_operator(std::span<const Pack> coefficients) {
  coefficients_ = coefficients;
  std::ranges::fill(pulled_back_, Pack{});
  for (const Monomial& monomial : monomials_) {
    Pack value = monomial.coefficient * coefficients[monomial.derivative];
    for (int k = 0; k < monomial.count; ++k) value *= jets_[monomial.jets[k]];
    pulled_back_[monomial.beta] += value;
  }
}

std::vector<std::vector<int>> LearnedJets::products_of(Index term) const {
  std::vector<std::vector<int>> products;
  for (int p = starts_[term]; p < starts_[term + 1]; ++p) {
    const Piece& piece = pieces_[p];
    products.emplace_back(piece.rows.begin(), piece.rows.begin() + piece.count)
        .push_back(static_cast<int>(table_.size()) + piece.beta);
  }
  return products;
}

void LearnedJets::reverse_jets(int feature) {
  const int dimension = units_.dimension;
  for (std::size_t c = 0; c < channels_.size(); ++c) {
    const auto place = [&](int axis) { return factor_row(feature, axis) + channels_[c][axis]; };
    Pack running = jet_adjoints_[c * units_.features.size() + feature];
    if (units_.features[feature].kind == Feature::Kind::product) {
      for (int axis = 0; axis < dimension; ++axis) {
        prefixes_[axis] = running;
        running *= factors_[place(axis)];
      }
      running = broadcast(1);
      for (int axis = dimension - 1; axis >= 0; --axis) {
        factor_adjoints_[place(axis)] += prefixes_[axis] * running;
        running *= factors_[place(axis)];
      }
    } else if (c == 0) {
      for (int axis = 0; axis < dimension; ++axis) factor_adjoints_[place(axis)] += running;
    } else if (channel_axes_[c] >= 0) {
      factor_adjoints_[place(channel_axes_[c])] += running;
    }
  }
}

void LearnedJets::add_hidden_gradient(const double* weights, std::span<Pack> gradient) {
  sum_pieces(weights);
  std::ranges::fill(jet_adjoints_, Pack{});
  std::ranges::fill(factor_adjoints_, Pack{});
  // A feature's value enters through the terms, and its derivatives through the monomials.
  for (std::size_t t = 0; t < units_.terms.size(); ++t) {
    const Term& term = units_.terms[t];
    for (Index k = std::ssize(term) - 1; k >= 0 && term[k].variable >= units_.dimension && weights[t] != 0;
         --k) {
      for (int p = starts_[t]; p < starts_[t + 1]; ++p) {
        Piece raised = pieces_[p];
        ++raised.rows[k];
        jet_adjoints_[term[k].variable - units_.dimension] +=
            weights[t] * pulled_back_[raised.beta] * product(raised);
      }
    }
  }
  for (const Monomial& monomial : monomials_) {
    for (int k = 0; k < monomial.count; ++k) {
      Pack value = monomial.coefficient * coefficients_[monomial.derivative] * sums_[monomial.beta];
      for (int j = 0; j < monomial.count; ++j)
        if (j != k) value *= jets_[monomial.jets[j]];
      jet_adjoints_[monomial.jets[k]] += value;
    }
  }
  auto next = gradient.begin();
  for (int feature = 0; feature < std::ssize(units_.features); ++feature) {
    reverse_jets(feature);
    const Feature& own = units_.features[feature];
    for (int axis = 0; axis < units_.dimension; ++axis)
      for (int n = own.first_trained(); n < std::ssize(own.series[axis]); ++n, ++next)
        for (int k = 0; k <= order_; ++k)
          *next += factor_adjoints_[factor_row(feature, axis) + k] * table_[row(axis, n, k)];
  }
}

}  // namespace jetspan::detail
