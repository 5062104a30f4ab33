#pragma once

#include <array>

namespace jetspan::detail::trefftz {

/// The constants that steer the equation's own layer, each with its reason. Those of the layout were found by
/// a random search for the least work on some seventy problems; none of them enters the estimate.
struct Policy {
  /// For the plane, and for space.
  template <class Value = double>
  using Pair = std::array<Value, 2>;

  // The operator.

  /// Beyond these a problem's set-up would cost more than patches do.
  int most_unknowns = 6, most_source_degree = 12, most_source_terms = 200, most_sides = 2000;
  /// Rounding splits a double root by about 1e-8 of it. Their mean leaves the second share of what should
  /// cancel.
  double same_root = 1e-6, root_rounding = 1e-13;
  /// A solution is new if this share of its squared coefficients is outside the span of the others.
  double independence = 1e-9;
  /// Over the frame's unit. Shorter waves need too high an order, and with a steeper decay a regular function
  /// hides all but its rim in rounding.
  double most_wavenumber = 400, most_decay = 30;
  /// In an open domain that decay counts only between a body's nearest and furthest points from its middle,
  /// and over its whole radius may be this.
  double most_round_decay = 200;

  /// A source of waves, and the response to it, are matched to this share, with so many points for each
  /// function, and up to these orders.
  double wave_miss = 2e-13;
  int wave_points = 8;
  Pair<int> most_wave_order{240, 40};

  // The skeleton.

  /// An arc turns by a right angle at most, so a quadric turns along it only once between so many samples.
  int crossing_steps = 16;
  double geometry_rounding = 1e-12;
  /// Of the domain: the ends of two sides are one vertex, even with the margin of a `where` between them.
  double vertex_rounding = 1e-8;
  /// The sine of the narrowest half-angle, inside a part or outside it, that leaves room for multipoles.
  double least_half_angle = 0.05;
  /// Along each direction of a side of a solid, to find the zones; and the most that a first panel is longer
  /// than it is wide.
  int first_probes = 5;
  double most_aspect = 1.6;
  /// In the plane, the normal turns by at most so many radians from one probe to the next. On a quarter of a
  /// circle it turns by 0.42.
  double most_turn = 0.45;
  /// Of a side: it is not divided further, since it may have a cusp.
  double least_bent_share = 1e-4;

  // The points.

  /// Rows for each function, and the points that a panel has besides.
  Pair<> oversampling{1.4, 2.5};
  double least_points = 1.7;
  /// The length of a panel over its distance from the nearest centre.
  Pair<> panel_reach{3.8, 1.8};
  /// Longer Gauss rules take long to compute.
  int most_panel_points = 48;
  /// If fresh points have so many times the residual of those fitted, the next round has so many times more.
  double aliasing = 3.8, densification = 1.6;
  /// Inside the domain, which must fill this share of its bounds.
  Pair<int> samples{64, 128};
  double least_volume = 0.01;
  /// Each part has at least one in so many of them.
  int part_share = 6;
  /// Over the frame's unit. Whatever decays is at rounding there.
  double far_radius = 1e15;
  /// With this share of the squared residual out there, it is the value at infinity that cannot be met.
  double far_share = 0.01;

  // The fit.

  /// The power `a` for a residual in a value. With 0, a corner's spurious r^-s would cost nothing for s below
  /// 1/2; this moves that to 0.35. With 1 the corner's residual would spoil the rest.
  double value_power = 0.3;
  /// A balance counts at most so many times more than the flux at a point.
  double most_contrast = 1e8;
  /// For columns of norm 1.
  double ridge = 1e-14;
  /// Down to this singular value, the normal equations give the residual and the gain to three digits.
  double least_singular_value = 3e-7;
  /// Fewer are not worth waking threads for.
  int least_shared_functions = 250;
  /// The coarse fit has an order less, and one more for each so many.
  int coarse_share = 12;

  // The estimate. With these, the true error is about a third of it, and seldom more than all of it.

  double local_safety = 2, change_safety = 1.5, gain_safety = 0.5, corner_safety = 0.4;
  /// In place of the second. The level of a stiff body converges slowly until a gap beside it is resolved.
  double floating_safety = 4;
  /// Of the domain: a centre is this near to the boundary only in the layers at a singular corner.
  double corner_scale = 1e-3;
  /// The short waves of any problem add up to this gain, and the local term has them. Up to the second, no
  /// problem is near a singular one.
  double free_gain = 2, plain_gain = 10;
  /// A larger one may grow by this from the coarse fit to the fine, or by the second where a wave could
  /// resonate.
  double gain_growth = 1.5, wave_growth = 1.1;
  /// Beyond this it cannot be told from a null space.
  double most_gain = 1e8;
  /// A hidden feature of the data counts from this share of the tolerance.
  double negligible = 0.01;

  // The first layout, for each digit of the tolerance.

  /// The order of a regular centre, and of one in a ball.
  Pair<> first_degree{2.5, 1.7}, first_order{1.3, 0.76};
  /// The digits that the layers at a re-entrant corner aim at, and at any other.
  double first_singular = 0.75, first_smooth = 0.3;
  /// A centre within so many radii of a point makes its ball needless.
  Pair<> cover{1.4, 2.1};
  /// Of the radius: the balls of a round arc have one centre.
  double same_center = 1e-6;
  /// The outermost layer's distance over that of the next vertex. A centre keeps the second share of its
  /// nominal radius clear.
  double first_reach = 0.66, room = 0.6;
  /// The logarithm of the ratio of two layers' distances, for each radian of the free half-angle, and at the
  /// most.
  double layer_spacing = 0.94, widest_spacing = 1.6;
  /// Of the domain. Positions have only a few digits more.
  double least_reach = 1e-11;

  // Refinement. A rate is what one step takes off the logarithm of an indicator.

  /// Until they are measured: of a regular centre, one in a ball, one that was added behind the boundary, and
  /// a layer at a right angle.
  Pair<> regular_rate{0.48, 0.66}, ball_rate{1.7, 1.1};
  double spawn_rate = 1, layer_rate = 7.4;
  /// A layer's rate grows with this power of the free angle. A new layer gains the corner's exponent plus
  /// `tip_rate`, times the spacing.
  double layer_power = 0.32, tip_rate = 0.63;
  /// A measured rate is taken to be at least this share of the usual one. Below `least_rate`, a centre has
  /// stalled.
  double worst_rate = 0.24;
  Pair<> least_rate{0.13, 0.39};
  /// A smaller need, or share of a step, is left to the neighbours.
  double least_need = 0.12;
  /// In one round an order grows by at most this share, or by `idle_steps` once it has stalled.
  Pair<> most_growth{0.86, 0.56};
  Pair<int> idle_steps{1, 0}, most_order{160, 24};
  int most_new_layers = 12;
  /// A vertex gets layers only if its mean squared residual is so many times that at its innermost one.
  double singular_excess = 2;
  /// A lower order may gain nothing by chance, and gets no centres behind it.
  Pair<int> spawn_from{4, 0};
  /// Those have this order, and this share of the nearest centre's distance. They keep `spawn_gap` radii
  /// apart, and lie where the indicator's density is `spawn_share` of the owner's worst.
  Pair<int> spawn_order{2, 1};
  Pair<> shrink{0.51, 0.9}, spawn_gap{0.82, 0.56}, spawn_share{0.25, 0.19};
  /// An owner with `leading` of the worst one's squares has a narrow peak if `peak_share` of them lie within
  /// `narrow` radii of a new centre. Centres then close in to `peak_reach` of that width.
  double leading = 0.6, peak_share = 0.48, peak_reach = 0.43;
  Pair<> narrow{1.3, 0.91};
  /// A round aims at this share of the tolerance, and at most at the second of the estimate.
  Pair<> aim{0.8, 0.46};
  double least_aim = 0.6;
  /// It aims to gain at most the last gain to the power `trust`, within these bounds.
  double trust = 0.72, least_step = 8;
  Pair<> most_step{1e5, 16};

  // Giving way.

  /// After so many rounds that each gain less than this, and so many in all.
  int most_idle = 3, most_rounds = 24;
  /// An open domain has nothing to give way to.
  int most_open_idle = 7;
  double least_gain = 1.2;
  /// The operations that an entry of the matrix, and a row, take as long as.
  double entry_work = 240, row_work = 24000;
  /// About half of what weak patches take for each squared digit and each unknown, with up to so many first
  /// panels. Least squares on patches, which takes the problems without a flux form, needs so many times
  /// more.
  Pair<> patch_work{3e7, 5e8}, plain_pieces{12, 30};
  double without_flux_form = 20;
  /// In an open domain: about half a minute.
  double open_work = 1e12;
  /// After this share of that work, it gives way if the error must fall with a power of the size that is
  /// `hope` times the last one.
  Pair<> trial_share{0.1, 0.05};
  double hope = 1.5;
  /// A power that has fallen by this factor gives no such hope, from this share of the work on.
  double slowing = 1.15, slow_trial_share = 0.03;

  // Integrals and searches of a solution.

  /// A cell holds so many degrees of a multipole over its distance, and is at most so many distances wide.
  double cell_degree = 24, cell_reach = 4;
  /// A smaller coefficient is rounding, and asks for no cells.
  double visible_share = 1e-13;
  /// Of the domain. Quadrature rules need cells well above rounding.
  double least_cell = 1e-9;
  /// Likewise: cells are graded down to this at a point source, so that a search finds it.
  double source_radius = 1e-4;
};

inline constexpr Policy policy;

}  // namespace jetspan::detail::trefftz
