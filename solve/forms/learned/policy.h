#pragma once

namespace jetspan::detail::learned {

/// The constants that steer the learned layer, each with its reason.
struct Policy {
  /// With fewer coordinates, patches can follow detail that one layer cannot.
  int least_dimension = 5;
  /// With more, a sine layer of a useful degree has too many functions to be a second choice.
  int most_for_sine_layer = 6;

  /// The last digits of a steady problem on a plain box cost patches seconds from three coordinates on. A
  /// layer gets them in a fraction of this work if the solution has some structure.
  struct Trial {
    int least_dimension = 3;
    double tolerance = 1e-10, work = 6e9;
  } trial;

  struct Points {
    /// Of the interior, for each number that is solved for. Random points need about twice as many rows as
    /// columns for a stable fit. Each condition gets as many, by the share of the boundary that it covers.
    double density = 2, least_share = 0.25;
    /// So many more, or a small layer would miss what only a few per cent of the domain shows.
    int spare = 200;
    /// A check has this many times the points of a fit. It costs no factorisation.
    int checking = 3;
    /// If they are fitted this much worse than the training points, the worst join those, up to so many
    /// times: this many for each number that is solved for.
    double overfit = 1.5, hard = 0.4;
    int refits = 2;
    /// Random points in many dimensions come near neither the centre nor a corner. This many more, for each
    /// of them, lead towards such places. They stand for no measure, so all together weigh little.
    double leading = 0.25, leading_weight = 0.02;
    /// Those round a narrow feature stand for any that is too small for the even points to meet.
    double witness_weight = 0.1;
    /// The nearest that they come to a narrow feature of the data, as a share of the domain.
    double nearest = 1e-3;
    /// The search for such features passes over what its points have seen. So it runs so many times, each
    /// from so few that a check is sure to meet what they all do.
    int searches = 2, search_points = 50;
    /// For a rough norm.
    int survey = 400;
  } points;

  struct Fit {
    /// A row's size counts a derivative as the longest wave between two walls does, over half the width.
    double wavenumber = 1.57;
    /// A row whose coefficients nearly vanish is scaled as if they were this share of their mean.
    double least_size = 0.1;
    /// An unknown is taken to be at least this share of the largest, so that one that vanishes has a scale.
    double least_scale = 1e-4;
    /// And at least this share of what the residual leaves unexplained.
    double unexplained = 0.3;
    /// The ridge as a share of the last residual. It keeps terms that are nearly dependent from huge weights,
    /// which would blind the training, and still allows so great a gain in one round.
    double ridge = 1e-5, least_ridge = 1e-16;
    /// That of the first fit of a nonlinear problem, which leaves out the equations.
    double start_ridge = 1e-4;
    /// That of the projection by which new terms are scored.
    double projection_ridge = 1e-7;
    /// Training ends after so many steps, or one that leaves more than `slow` of the loss.
    int steps = 40;
    double slow = 0.85;
    /// Its first damping, relative to each column's square, is this share of the loss.
    double damping = 1e-2;
    /// Chord steps cost a small layer nearly what a factorisation does.
    int corrections = 2;
    /// Likewise for Gauss-Newton steps of the weights of a nonlinear problem, each halved up to so many
    /// times.
    int newton_steps = 12, halvings = 6;
  } fit;

  struct Terms {
    /// A term in one variable is followed by this many higher degrees at least, so that there are two of each
    /// parity.
    int least_step = 4;
    /// Higher degrees alone are tried after a round that has divided the residual by so much. They are cheap,
    /// and other terms would only stand in for them.
    double deepening_gain = 5;
    /// Otherwise a round adds this many terms for each that there is.
    double growth = 0.8;
    /// It chooses them among so many candidates, and so many more for each term. Scoring one costs about as
    /// much as 100 columns of a factorisation do.
    int candidates = 3000, candidates_per_term = 12;
    /// A candidate that has this share of the square of a form's residual, and so many times what noise
    /// would, brings its block.
    double shape_share = 0.01, shape_significance = 12;
    /// Random vectors that measure a candidate's new part, to about a third.
    int probes = 15;
    /// A term is essential if the loss would grow by this share without it. One that stands in for a missing
    /// degree is not.
    double essential = 1;
    /// A term stays if it lowers the loss by so many times what a column of noise would.
    double significance = 4;
    /// The factorisation of more columns takes minutes.
    int most = 4000;
  } terms;

  struct Features {
    /// Terms alone are good enough while the residual falls as this power of their number.
    double good_order = 4;
    /// A new feature must leave no more than this share of the residual. One of three equal ridges does.
    double gain = 0.85;
    /// Training makes every later fit dearer, so it must beat the order of the terms by this factor.
    double advantage = 1.5;
    /// The degree of a new sum's profile, enough for two waves; and that of a new product's factors.
    int profile_degree = 8, factor_degree = 6;
    /// A coefficient of a feature matters if it is this share of the residual.
    double negligible = 0.03;
    /// Training steps for a candidate.
    int steps = 12;
    /// A ridge often comes times a function of time, or of the few axes of space beside many parameters. It
    /// is tried with products up to these degrees.
    int mixed_profile_degree = 4, companion_degree = 2;
    /// A product is often read off the initial values, and is tried times functions of time up to this
    /// degree.
    int history_degree = 12;
    /// After a search that found nothing, the terms get this share of its work before the next, and twice as
    /// much after each further one.
    double pause = 0.5;
    /// Below this work a search costs no time worth saving.
    double cheap = 3e9;
  } features;

  /// The search for resonances.
  struct Modes {
    /// Along a line, this degree resolves so many eigenfunctions to nine digits or more.
    int degree = 40, count = 12;
    /// An eigenfunction is resolved if the last quarter of its series is below this share.
    double unresolved = 1e-4;
    /// Least squares meets the conditions to the square of this weight's reciprocal.
    double condition_weight = 1e9;
    /// The sums of eigenvalues that are followed. Equal axes give far fewer.
    int beam = 500;
    /// The degree in a ball's squared radius, or in time.
    int radial_degree = 22;
    /// Along an axis on which a solution may grow.
    int growth_degree = 32;
    /// Modes that do not grow in time mostly have a gain below this, and those that grow much are above it.
    double growing_gain = 6;
    /// The span is divided into so many parts, in each of which the fastest growth is sought.
    int growth_windows = 16;
  } modes;

  struct Verdict {
    /// The reference solution is assumed to have at most half the error of the one before.
    double safety = 2;
    /// Both may lack the same part of the solution. Its residual times the gain bounds it, but only the
    /// smoothest function has that gain, and a residual consists of others.
    double gain_share = 0.3;
    /// A function can seem to have a high gain by hiding between the points. Above this, new points must
    /// confirm it.
    double unconfirmed_gain = 10;
    /// A gain beyond the first is not told from a resonance. Beyond the second it is one, to rounding.
    double doubtful_gain = 1e6, free_gain = 1e10;
    /// The points of the boundary, for each coordinate, at which conditions are counted.
    int counted_points = 16;
    /// The solve ends after so many rounds in a row that leave more than `progress` of the best residual.
    int stalls = 6;
    double progress = 0.8;
    /// Residuals below this are rounding.
    double rounding = 2e-14;
  } verdict;
};

inline constexpr Policy policy;

}  // namespace jetspan::detail::learned
