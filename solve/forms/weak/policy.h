#pragma once

namespace jetspan::detail {

/// The part of the `Policy` that steers weak patches.
struct WeakPolicy {
  // The first mesh.

  /// A polygon that turns by less than this, in radians, stands for a curve, and its corners are not named.
  double sharp_turn = 0.3;
  /// A patch with more surfaces than this is divided, since its cells, and the pairs of them, are dear.
  int most_surfaces = 24;
  /// A patch at a singular edge is at most about so many times as long as it is wide. In a longer one neither
  /// the solution nor the reference shows the end effect, on a 100:1 strip for one.
  double stoutness = 2;
  /// No patch is thinner than this many times the rounding of its coordinates.
  double thinnest = 64;
  /// A new face moves by up to this share of the smaller piece, to be in line with a face that is there.
  double snap = 0.1;

  // Rules and data.

  /// The accuracy of the rules on cut parts, as a share of the tolerance.
  double rule_accuracy = 0.01;
  /// A rule may miss the divergence theorem by so many times its accuracy before smaller cells are tried.
  double defect_allowance = 10;
  /// A hidden feature counts if its share of its formula's integral is above this times the tolerance.
  double negligible_feature = 0.01;

  // Linear and nonlinear solves.

  /// Any penalty on jumps is stable. A weaker one lets the last degree stray near edges, and a stronger one
  /// gains nothing.
  double penalty = 2;
  /// The faces of a patch that is so many times as long as it is thick have its full degree. Otherwise the
  /// last degree of a flux that enters it could not leave, and would pile up.
  double thin_aspect = 32;
  /// The relative size of a multiplier's diagonal. The factors lose as many digits as it has, and refinement
  /// gains as many a step, so half of all is best.
  double compressibility = 1e-8;
  /// A slope that is this many times stiffer than the others costs the flux a digit, unless it is matched.
  double stiff_ratio = 10;
  /// That is left undone where it would change a function by so many times what a slope of its degree does.
  double stiff_reach = 3;
  /// Entries that differ from their mirror images by less than this, relative to the diagonal, are symmetric.
  /// Refinement removes what that leaves out.
  double asymmetry = 1e-11;
  /// Iterations go on to this share of the tolerance.
  double iteration_accuracy = 0.01;
  /// Refinement ends if so many steps have gained nothing, and in any case after so many.
  int patience = 3, most_refinements = 40;
  /// An unknown that varies by less than this share of its typical size is measured by that size in
  /// iterations.
  double faint = 1e-9;
  /// A flow's typical size is at least this share of what its pressure could drive. With much more, a faint
  /// flow beside a hydrostatic pressure would be taken for rest.
  double resting_share = 1e-6;
  /// If refinement cannot reach this accuracy, the operator is singular to rounding.
  double probe_accuracy = 1e-3;
  /// A part is a film if its interfaces have this share of a patch's section, and it is thinner than that
  /// share.
  double film_area = 0.1, film_thickness = 1e-3;
  /// The accuracy of one Newton correction.
  double newton_accuracy = 1e-2;
  /// A step of Newton's method has stalled once it must be as short as this.
  double shortest_step = 1e-3;
  /// If it stalls, patches are halved in case they are too coarse, up to so many.
  int most_trial_patches = 256;
  /// The way to the full strength of the nonlinear terms needs few digits.
  double continuation_tolerance = 3e-2;

  // Eigenvalues.

  /// The shift lies this share of the spectrum's width off the value that was asked for.
  double shift_offset = 0.0137;
  /// A mesh with fewer functions than this for each wanted mode would give modes of its own.
  int functions_a_mode = 4;
  /// An eigenvalue below this share of the others is zero, and is measured by them.
  double zero_eigenvalue = 1e-6;

  // Indicators and refinement.

  /// The coefficients of a lower degree tell nothing about smoothness.
  int lowest_degree = 3;
  /// An unknown may be zero if its variation is below so many times its error,
  double error_margin = 3;
  /// and is then measured by this share of its typical size.
  double faint_share = 0.03;
  /// The errors of a rule in a source are of either sign, so only this share of them pollutes, unless the
  /// polynomials miss more than that of its square.
  double aliasing_factor = 0.03;
  /// A jump on the boundary whose square is so many times that of the last coefficients is a thin layer.
  double layer_ratio = 30;
  /// A slope at the boundary that is off by this share of a typical one may hide a layer. A typical slope is
  /// so many times the variation over the domain's size.
  double slope_miss = 0.01, typical_slope = 4;
  /// Degree p holds a layer to about four digits on a patch that is this times p^2 as wide.
  double held_layer = 0.1;
  /// Coefficients that fall more slowly than this from degree to degree show that a named edge is singular,
  double rough_at_edge = 0.35;
  /// and more slowly than this, that there is a singularity without a name.
  double singular_decay = 0.7;
  /// Unless they fall faster than this, a patch at a named edge is graded, and any other gains a degree less
  /// in one round.
  double fast_decay = 0.25;
  /// The plan of a reference counts on no faster fall than this.
  double trusted_decay = 0.2;
  /// They seldom keep their rate. From degree p, what a constant decay d gains in k degrees takes more by
  /// this times d k (k + 2) / p.
  double slowing = 1.5;
  /// Local errors and pollution are each allowed at least this share of a target.
  double least_target_share = 0.1;
  /// Each patch of a graded row is this share of the last, which is near the best (Gui and Babuska, 1986),
  double grading = 0.25;
  /// and then has about so many times less error.
  double gain_of_a_level = 4;
  /// Each piece of a split keeps this much of the error along the axes that are not divided.
  double unsplit_share = 0.35;
  /// An axis is divided if it has this share of the largest blame, or the second if that costs less,
  double least_blame = 0.45, slight_blame = 0.2;
  /// and near an end if the last coefficients lean that way by this much. A singularity there gives about
  /// 2/3.
  double strong_lean = 0.5;
  /// Polynomials resolve a wave once their degree passes its phase over half of the patch. This is the
  /// margin.
  double wave_margin = 1.1;
  /// A smooth patch loses a degree if it would then have no more than this share of the error that it may
  /// have.
  double surplus = 0.5;
  /// One with less than this share of the mean indicator has a degree to spare, and the reference adds one
  /// less.
  double idle_share = 0.25;

  struct Limits {
    double degrees_a_digit;          ///< Of the first patches.
    int highest_degree;              ///< Beyond it, two patches cost less than one.
    double rough;                    ///< A patch whose coefficients fall more slowly than this is split.
    double cost_offset, cost_power;  ///< A patch of degree p takes about (p + offset)^power of time.
    double most_gain;                ///< In one round. The indicators predict no further.
    int most_degrees, most_levels;   ///< Likewise.
    int reference_degrees;           ///< That the reference solution has more.
    int reference_levels;            ///< Of grading towards a singular edge, likewise.
    double
        reference_share;  ///< A singular patch is split for it if it has this share of the largest indicator.
    /// The estimate is expected to be this share of a level's error, which is more where the reference gains
    /// less. Refinement aims at the second share of the tolerance, so that one round seldom falls just short.
    double calibration, aim;
    /// The `grading` towards a named edge. In a solid each level adds many patches, so fewer and steeper ones
    /// pay.
    double edge_grading;
    /// A steady answer may miss the tolerance by this factor, and leave the rest to its reference, as far as
    /// `least_safety` allows. The two would otherwise cost nearly the same.
    double reach;
    double smooth_split;  ///< A split of a patch with a `fast_decay` costs so many times more, for its faces.
    int lowest_degree = 3;  ///< That refinement leaves a patch with.
    /// Towards the end that a patch's error leans to. What moves would leave slivers behind, and gets halves.
    bool grades = true;
  };
  /// In one, two and three dimensions. Degrees and splits both cost more with each, and splits more so.
  Limits by_dimension[3] = {{1.2, 24, 0.6, 20, 2, 1e4, 8, 4, 4, 3, 0, 0.6, 0.6, 0.25, 1, 1},
                            {0.9, 18, 0.6, 4, 4.5, 60, 4, 3, 2, 3, 0.01, 0.6, 0.6, 0.25, 1.6, 1},
                            {0.8, 10, 0.65, 2, 6, 12, 2, 1, 1, 1, 0.3, 0.85, 0.8, 0.17, 2.1, 3}};

  // The estimate, and when to stop.

  /// The least ratio of the estimate to the indicators' total that is believed.
  double least_calibration = 0.03;
  /// The reference solution is tried this far above the tolerance.
  double slack = 1;
  /// The answer's error is taken as at least this share of its indicators, for the plan of the reference.
  double planned_calibration = 0.6;
  /// Its estimate is planned to be this share of the tolerance. If that is too large, it is refined up
  /// to so many times, for the last share.
  double reference_aim = 0.68;
  int most_sharpenings = 2;
  double sharpening_aim = 0.82;
  /// That is tried only if the verdict's least estimate is below this share, since it will rise a little.
  double sharpening_reach = 0.92;
  /// The reference solution's own error is taken as this many times what the indicators make it, where it is
  /// local and where it is pollution,
  double local_safety = 1.5, pollution_safety = 2;
  /// and for the verdict at least this share of its distance from the answer,
  double least_safety = 0.35;
  /// and it is taken to keep at most this share of the answer's.
  double largest_left = 0.9;
  /// A distance from the answer up to this may be rounding, which the reference solution shares.
  double unseen_rounding = 3e-14;
  /// Without a reference solution, the indicators are multiplied by this.
  double unconfirmed_safety = 3;
  /// If the operator's gain rises by this factor from the answer's patches to the reference's, they do not
  /// resolve how far it is from being singular. They are then enriched up to so many times.
  double gain_change = 1.5;
  int most_enrichments = 10;
  /// Inverse iteration ends once the gain rises by less than this factor, or after so many steps.
  double settled_gain = 1.1;
  int most_inverse_steps = 8;
  /// An operator with a larger gain is at a resonance, to the rounding of its constants.
  double singular_gain = 1e12;
  /// The rounding of the constants, which both solutions share, times the gain is part of the error.
  double constant_rounding = 2e-15;
  /// Data that cancel on a part count by this share of their size in a balance.
  double lobe_share = 0.02;
  /// An imbalance is the data's if refinement changes it by less than this factor, and the indicators are
  /// below it.
  double steady_imbalance = 1.5;
  /// An error above this shows no solution yet, and one below this may be rounding.
  double unresolved = 0.03, rounding_error = 1e-10;
  /// Refinement has stalled if so many rounds have gained nothing, or a few that made the system so many
  /// times larger.
  int stall_rounds = 8;
  double stall_growth = 4;
  /// A system smaller than this is still finding its features, and costs nothing.
  double small_bytes = 1e7;
  /// A solve that has this share of its memory gives up if it would need so many times all of it.
  double large_share = 0.03, hopeless = 10;
};

}  // namespace jetspan::detail
