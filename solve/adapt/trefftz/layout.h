#pragma once

#include <cstdint>
#include <deque>

#include "solve/discrete/trefftz/collocation.h"

namespace jetspan::detail::trefftz {

/// Of a residual: the error that it makes nearby, and its term in the fit, which the operator may amplify.
struct Squares {
  double local = 0, in_fit = 0;

  double total(double amplification) const { return local + amplification * amplification * in_fit; }
  void add(const Squares& other) { *this = {local + other.local, in_fit + other.in_fit}; }
};

/// A point's share of the squared error, as one part sees it.
struct Indicator {
  int part = 0;
  Vector3 point{}, outward{};
  Squares squares;
  double measure = 0;
  double plain = 0;  ///< The squared residual.
};

/// Where the centres of the multipoles lie, and their orders. Each bounded part has a regular centre.
/// Singular ones lie in the largest balls that fit in holes and bays, and in layers that crowd geometrically
/// towards each vertex; more are added behind the boundary where higher orders gain too little.
class Layout {
 public:
  /// The first centres suit a tolerance of so many digits. The skeleton and the equations must outlive this.
  Layout(const Skeleton& skeleton, Equations& equations, double digits);

  std::span<const Center> centers() const { return centers_; }
  /// Aims at a sum of `target` for the totals of the squares.
  void refine(std::span<const Indicator> indicators, double amplification, double target);
  /// Raises every order, and adds a layer at every vertex.
  void enrich();

 private:
  /// How the logarithm of an indicator falls for each step of refinement: an order, or a layer.
  struct Progress {
    double usual = 1, rate = usual;
    Squares before;  ///< The indicator before the last steps,
    int steps = 0;   ///< and how many they were.

    void see(const Squares& now, double amplification);
    /// Enough to gain a factor exp(need).
    int take(const Squares& now, double need, int most);
  };
  struct Tip {
    Vertex vertex;
    double reach = 0, ratio = 0;  ///< The distance of the innermost layer, and that of the next over it.
    Progress progress;
    std::size_t innermost = SIZE_MAX;  ///< Among the centres.
  };

  void add(const Center& center, double rate);
  void add_tip(const Vertex& vertex, std::span<const Indicator> boundary, double radius);
  /// The new layers taper from an order that gains exp(need).
  void add_layers(Tip& tip, int count, double need);
  void add_balls(int part, std::span<const Indicator> boundary, double largest);
  /// A centre, or a tip numbered after them.
  int owner_of(const Indicator& indicator) const;
  double density(const Indicator& at) const { return at.squares.total(amplification_) / at.measure; }
  double nearest_center(const Indicator& at) const;
  /// Adds a centre behind a point, unless a new one is near there.
  void add_behind(const Indicator& at, double radius, int order, std::span<const Indicator> all);
  /// In these two, `owned` descends by density.
  void add_behind_worst(std::span<const Indicator* const> owned, std::span<const Indicator> all);
  bool close_in(std::span<const Indicator* const> owned, std::span<const Indicator> all);
  int least_order(int part) const;
  /// The order of the waves that may run round a circle of a part, or along its rim in another part.
  double wave_order(int part, double radius) const;

  const Skeleton& skeleton_;
  Equations& equations_;
  int dimension_;
  double digits_;
  std::vector<double> radii_;  ///< By part: of a ball that holds its boundary.
  std::vector<Center> centers_;
  std::deque<Progress> progress_;  ///< By centre. They stay in place as centres are added.
  std::vector<Tip> tips_;
  double amplification_ = 0;
  std::size_t known_ = 0;  ///< The centres that the last fit had.
};

}  // namespace jetspan::detail::trefftz
