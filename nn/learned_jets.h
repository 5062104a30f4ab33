#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "linalg/simd.h"
#include "nn/learned_layer.h"

namespace jetspan::detail {

/// Derivatives of a learned layer's functions, at one pack of points after another. By Faa di Bruno's
/// formula,
///
///     D^alpha F(y(x)) = sum over monomials of  (d^beta F)(y) * prod D^gamma z,
///
/// where beta counts derivatives by the variables y. So an operator  L = sum a_alpha D^alpha  becomes
/// sum c_beta d^beta  once for each point, and a term then costs only the few beta in its own variables.
class LearnedJets {
 public:
  /// The units and the map must outlive this. The slots' unknowns are ignored.
  LearnedJets(const LearnedUnits& units, const InputMap& map, std::span<const Slot> slots);

  /// Of the different alpha among the slots.
  int derivative_count() const { return derivative_count_; }
  int derivative_of(int slot) const { return derivative_of_[slot]; }

  /// To the points from `first` on. The last point fills a pack that is short.
  void move_to(const Points& points, Index first);

  /// Every D^alpha of the sum of the terms, with a weight for each.
  void differentiate(const double* weights, std::span<Pack> derivatives);

  /// Sets a, one for each alpha, for the functions below. They must stay as they are meanwhile.
  void set_operator(std::span<const Pack> coefficients);
  /// L of one term.
  Pack apply(Index term) const {
    Pack total{};
    for (int p = starts_[term]; p < starts_[term + 1]; ++p)
      total += pulled_back_[pieces_[p].beta] * product(pieces_[p]);
    return total;
  }
  /// `apply` as data: it is the sum of these products, whose factors are places for `number`.
  std::vector<std::vector<int>> products_of(Index term) const;
  Pack number(int place) const {
    return place < std::ssize(table_) ? table_[place] : pulled_back_[place - table_.size()];
  }
  /// Adds the derivatives of L of a weighted sum of the terms by `LearnedUnits::hidden`.
  void add_hidden_gradient(const double* weights, std::span<Pack> gradient);

 private:
  /// d^beta of one term: a product of rows of `table_`.
  struct Piece {
    int beta = 0, count = 0;
    std::array<int, LearnedUnits::max_factors> rows{};
  };
  struct Monomial {
    int derivative = 0, beta = 0;
    double coefficient = 1;
    int count = 0;
    std::array<int, max_derivative_order> jets{};  ///< Places in `jets_`.
  };
  /// A monomial while it is being differentiated.
  struct Draft {
    MultiIndex beta;
    std::vector<std::pair<int, MultiIndex>> factors;  ///< Feature and gamma.
  };
  using Places = std::unordered_map<std::uint64_t, int>;

  void lay_out_table();
  void expand(int derivative, MultiIndex alpha, Places& betas, Places& channels);
  void differentiate(const Draft& draft, int axis, const Places& betas, std::vector<Draft>& results) const;

  int row(int variable, int degree, int order) const { return offsets_[variable] + degree * stride_ + order; }
  int factor_row(int feature, int axis) const { return (feature * units_.dimension + axis) * stride_; }
  Pack product(const Piece& piece) const {
    Pack value = broadcast(1);
    for (int k = 0; k < piece.count; ++k) value *= table_[piece.rows[k]];
    return value;
  }
  void tabulate(int variable, Pack y);
  void find_jets(int feature);
  void sum_pieces(const double* weights);
  /// From the adjoints of a feature's jets, those of its g_i and their derivatives.
  void reverse_jets(int feature);

  const LearnedUnits& units_;
  const InputMap& map_;
  int order_ = 0, stride_ = 0, derivative_count_ = 0;
  std::vector<int> derivative_of_, offsets_, starts_;
  std::vector<Piece> pieces_;
  std::vector<Monomial> monomials_;
  /// The gamma that a feature's jet holds, as counts for each axis. The first is the value.
  std::vector<std::vector<int>> channels_;
  std::vector<int> channel_axes_;  ///< The only axis of each, or -1.

  std::vector<Pack> table_;                      ///< P_n(y) and its derivatives, by `row`.
  std::vector<Pack> factors_, factor_adjoints_;  ///< g_i and its derivatives, by `factor_row`.
  std::vector<Pack> jets_, jet_adjoints_;        ///< Channels x features.
  std::vector<Pack> sums_, pulled_back_;         ///< d^beta F and c_beta.
  std::vector<Pack> prefixes_;
  std::span<const Pack> coefficients_;
};

}  // namespace jetspan::detail
