#pragma once

#include <array>

#include "solve/forms/least_squares/policy.h"
#include "solve/forms/weak/policy.h"
#include "solve/forms/weak/step_policy.h"

namespace jetspan::detail {

/// The constants that steer `auto`, each with its reason. Constants of a formula stay with the formula.
struct Policy : LeastSquaresPolicy {
  /// The search for features of the given formulas that no point sees.
  struct Data {
    /// The boxes that a search may divide for one formula, enough to close in on a point to 1e-10 in three
    /// dimensions, and for all of them.
    int turns = 120, all_turns = 400;
    /// More boxes than this that promise the same are not round a point.
    int most_rivals = 8;
    /// Values that differ by less than this share of their size, and positions by less than that, are one.
    double rounding = 1e-13, position_rounding = 1e-14;
    /// No box is divided below so many roundings of its coordinates, and no smaller excess is believed.
    double thinnest = 16;
    /// After so many values that rounding decides, a formula is taken to be all noise there.
    int doubts = 6;
    /// Along each of one, two or three axes of space, of the rule that the search within a step starts from.
    int brief_points[3] = {12, 6, 4};
    /// Two searches may end this far apart on the same peak.
    double far_stronger = 3;
    /// Towards the edges of a patch, an unknown goes beyond its range at the points by up to this share of
    /// it.
    double rim = 0.06;
  } data;

  /// The free solutions of the operator with frozen coefficients.
  struct Dispersion {
    /// The determinant's cost doubles with each unknown, so a larger system is read in blocks of this size.
    int most_unknowns = 8;
    /// A coefficient below this share of its terms is zero.
    double cancelled = 1e-12;
    /// Coefficients that agree to this share have the same free solutions, for all that a mesh cares.
    double near = 0.02;
    /// A real part below this share of the imaginary one is the error of a multiple root.
    double neutral = 1e-4;
    /// A wave whose real part is above this share dies away within a wavelength or two.
    double travelling = 0.3;
    /// Wavenumbers are scanned in steps of this ratio up to a million waves, and a peak is found to 0.1%.
    double scan_ratio = 2;
    int scan_steps = 22, peak_halvings = 9;
    /// A wave that outgrows the longest one by this exponent could lift an unseen start above the tolerance.
    double excess_growth = 2;
    /// Growth that still rises by this factor in the last step has no bound.
    double rising = 1.2;
    /// With so many radians over the domain and the span, terms of lower order do not change the count of
    /// conditions. A layer that is so many times thinner again may be the rounding of a coefficient that
    /// vanishes.
    double short_waves = 1e4;
  } dispersion;

  /// The adaptive loop.
  struct Loop {
    /// The loop ends this far above its target: the last few cells are not worth a round of their own.
    double slack = 1.5;
    /// A round is idle unless its indicator falls below this share of the least so far.
    double progress = 0.6;
    /// One idle round is usual after a split. After so many, ask whether rounding is the cause.
    int idle_rounds = 2;
    /// The next round and the estimate together take up to so many times as long as the last round.
    double next_round_time = 10;
  } loop;

  /// The tolerance controller.
  struct Controller {
    /// Work, in operations, up to which a solve simply aims at its tolerance: some seconds. Past it, accuracy
    /// is bought in steps, so that there is always a whole solution and a measure of what more would cost.
    double cheap_work = 2e11;
    /// The most that a solve without a limit on its time may plan to spend: about a quarter of an hour.
    double most_work = 3e13;
    /// Above the first, indicators say little about the error. The second is rounding.
    double loosest_target = 1e-3, tightest_target = 1e-15;
    /// Above this indicator, a run that was cut short may not show its gain in the estimate yet.
    double well_fitted = 1e-6;
    /// Estimates that differ by less than this factor do not rank two results.
    double clearly = 2;
    /// Where conditions may clash, results come so many times as often, to find that out soon.
    double clash_haste = 500;
    /// A march that is cut short is lost, so its first run is given so many times as long.
    double march_patience = 5;
    /// An error above this cannot show a gain: the digits that refinement adds are those that a sensitive
    /// problem loses.
    double lost_error = 0.03;
    /// A run is idle unless it lowers an error by this factor.
    double least_gain = 1.5;
    /// A smaller imbalance may be rounding, and is no sign of a clash,
    double clash_imbalance = 1e-7;
    /// and it takes this much to call one from a single result.
    double last_clash_imbalance = 1e-4;
    /// So many results in a row whose imbalance does not halve are a clash.
    int clashing_results = 4;
    /// Below this indicator, a stop is put down to rounding.
    double rounding = 1e-12;
    /// Idle runs in a row that end a cheap solve: one may be chance.
    int idle_results = 2;
    /// More are allowed while a condition is unmet or runs are cut short, as a thin layer is then being
    /// found.
    int unsettled_idle_results = 5;
    /// The next target aims so far below the tolerance, so that one more run is usually the last.
    double margin = 2.5;
    /// Bounds on the factor from one target to the next: a small one wastes a run, and a large one
    /// extrapolates too far.
    double least_step = 3, most_step = 1e4;
    /// The least factor while a condition is unmet, which the estimate does not show.
    double unmet_step = 30;
    /// Of the time limit. The rest is for the estimate and for errors of prediction.
    double time_share = 0.9;
    /// The first run plans for this share of it, so that there is an estimate however soon the time ends.
    double first_time_share = 0.3;
    /// A costly run is at most so many times the last, so that the prediction of cost is checked on the way.
    double most_growth = 8;
  } controller;

  /// The verdict `converged`.
  struct Verdict {
    /// A condition may be off by so many tolerances of its terms, since derivatives are less accurate,
    double imbalance = 100;
    /// but rounding is always allowed, and a visible miss never.
    double least_imbalance = 1e-9, most_imbalance = 3e-3;
    /// An indicator of more than so many tolerances marks a layer that both solutions may have stepped over,
    double indicator = 30;
    /// unless it is below this, and so rounding.
    double rounding = 1e-11;
    /// A condition that stays off by more is named as the cause.
    double named_imbalance = 0.01;
  } verdict;

  /// The verdict that an unknown blows up.
  struct BlowUp {
    /// Shares of the time so far: growth is counted from the last step that was not tiny, and judged once
    /// they vanish.
    double tiny = 1e-3, vanishing = 1e-8;
    /// An unknown has blown up if it has since grown so much, or by the second factor if the march cannot go
    /// on.
    double growth = 1e4, last_growth = 3;
    /// Once it has grown by this factor it may be doing so.
    double growing = 1.01;
    /// A second run, with a target that is so much lower, must find the same time to that share.
    double tightening = 100, agreement = 0.005;
  } blow_up;

  /// The test for a wrong limit at a corner.
  struct Corners {
    /// A quantity is read at the domain's size over each power of two up to this.
    int halvings = 24;
    /// Its change from one to the next grows by a factor between these if it goes as r^-a, with a from 0.15
    /// to 1.9,
    double least_ratio = 1.1, most_ratio = 3.7;
    /// and must do that so many times in a row, which noise seldom does.
    int run = 2;
    /// A change counts if it times the distance is this share of the tolerance, relative to the variation.
    double least_share = 0.1;
  } corners;

  /// The fit of constants to data. Steps are measured by the relative change of the solution.
  struct Fit {
    /// Of the tolerance, for the last solves. The step that is left takes the rest.
    double solve_share = 0.3;
    /// The way to the minimum needs no more digits.
    double coarse_tolerance = 1e-5;
    /// A trial that takes more than so many times the usual work, and an allowance, is at values where the
    /// problem is ill-posed.
    double trial_work = 20, trial_allowance = 2e9;
    /// A trial with a larger error says nothing about the misfit.
    double usable_error = 0.03;
    /// The trust region: the linear model seldom holds for more than a few variations of the solution.
    double first_radius = 2, most_radius = 10;
    /// Past either, the fit is wandering.
    int most_steps = 150;
    double least_radius = 1e-7;
    /// Below this step the misfit changes by less than the solves' errors.
    double near_step = 1e-5;
    /// Singular values below the solves' error, kept within these, are directions that the data do not see.
    double least_cutoff = 1e-9, most_cutoff = 1e-4;
    /// A central difference is best at about the cube root of the solves' errors. This is its share of that
    /// of their tolerance.
    double difference = 0.1;
  } fit;

  /// The fit of unknown fields.
  struct Fields {
    /// The prior's standard deviation is divided by one of these for each further degree, or by that power of
    /// 1 + degree. Smooth fields prefer the first kind, and fields with kinks the second.
    std::array<double, 5> ratios{1.5, 2.2, 3.3, 6, 15};
    std::array<double, 3> powers{1, 2, 3.5};
    /// Far from the minimum, one linear model explains only so much of the misfit. The rest counts as noise.
    double most_gain = 10;
    /// A step of less than so many standard errors no longer changes the choice of smoothing.
    double settled_step = 1;
    /// A field is too small while the data determine this share of its two highest degrees. Its level is free
    /// if they determine less than the second.
    double full_share = 0.2, seen_share = 0.99;
    /// The solves follow the readings' noise down to this tolerance.
    double tightest = 1e-8;
    /// Readings that are missed by so many sigmas, in the root mean square, are not explained.
    double most_misfit = 2;
    int most_steps = 30, most_halvings = 6;
    /// The points at which a field is bound for each of its functions, and those at which a step is measured.
    int binding_points = 3, probe_points = 200;
  } fields;

  /// Damped Gauss-Newton.
  struct Newton {
    /// An iteration that needs more than these is better served by continuation.
    int most_factorisations = 25, most_steps = 200;
    /// A step below this share of the residual changes less than the mesh's own error.
    double residual_share = 0.03;
    /// A residual above this is that of a poor iterate, and says nothing of the mesh.
    double large_residual = 0.03;
    /// Steps below this are the rounding of the linear solve.
    double rounding = 1e-11;
    /// A step below this that fresh factors cannot improve on is rounding in a badly conditioned problem.
    double small_step = 1e-7;
    /// If a step must be cut shorter than this, the linearisation does not point towards a solution.
    double least_damping = 1.0 / 256;
    /// If steps shrink by less than this, new factors are cheaper than more steps.
    double slow_contraction = 0.3;
  } newton;

  /// Turning on the nonlinear terms.
  struct Homotopy {
    /// Of their strength. Steps below this share of what is reached mean that the solutions end.
    double first_step = 0.25, least_step = 1e-3;
  } homotopy;

  /// The error estimate.
  struct Estimate {
    /// A variation below this share of an unknown's size is rounding.
    double rounding = 2e-14;
    /// An unknown is constant if its variation is below so many times its error,
    double noise = 3;
    /// and below this share of the tolerance times its size.
    double negligible = 0.1;
    /// No looser tolerance counts there, or a coarse solution would pass for a constant by its large mean.
    double loosest_for_constant = 1e-8;
    /// But one that balances other unknowns takes on their errors, up to this share of their variation.
    double loosest_inherited = 1e-4;
    /// An error has not outgrown a solution while its square is below this share of the squared size.
    double outgrown = 0.01;
    /// The reference solution has an error of its own, so the difference from it is multiplied by this,
    double safety = 1.1;
    /// by this with three coordinates or more, where it has only a degree or two more,
    double solid_safety = 1.5;
    /// and by this near a singularity, where halving the cells gains little.
    double non_smooth_safety = 2;
    /// A mode is measured against its norm, which for a lowest mode is about twice its variation.
    double mode_safety = 2, non_smooth_mode_safety = 3;
    /// The squares of the errors of an unknown beyond so many decades from 1 may leave the range of doubles.
    double extreme_decades = 100;
    /// Above this, the variation that an error is relative to may be mostly error.
    double no_digit = 0.3;
  } estimate;

  /// A first try of the sine layer on smooth data and a plain shape.
  struct PlainTrial {
    /// From this tolerance down it needs about a third of the time of weak patches there, and keeps a digit
    /// more.
    double tolerance = 1e-10;
    /// It may spend about what weak patches would on such a problem.
    double work = 2e10;
  } plain_trial;

  WeakPolicy weak;
  StepPolicy steps;
  ViscosityPolicy viscosity;
  KrylovPolicy krylov;
};

inline constexpr Policy policy;

}  // namespace jetspan::detail
