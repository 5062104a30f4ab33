#pragma once

namespace jetspan::detail {

/// The part of the `Policy` that steers steps in time on weak patches.
struct StepPolicy {
  // Stages and their equations.

  /// The answer has the first number of stages, and the second more for each digit. The reference has one
  /// more.
  double least_stages = 1.9, stages_a_digit = 0.45;
  /// By the dimension, the least stages of a linear problem. No Newton iteration keeps its steps short, and
  /// fewer steps need fewer meshes. On a line a mesh costs little.
  int linear_stages[3] = {0, 7, 7};
  /// Likewise of an incompressible flow. A fourth stage shares the third's substitutions, which cost the
  /// most.
  int flow_stages = 4;
  /// Factors serve while their shift is within this factor of a step's own.
  double shift_reach = 2.5;
  /// Of the conjugate residual method, which needs about three for a digit.
  int most_iterations = 100;
  /// The iterations' error in a step, as a share of the target. It adds up over the steps. The answer's shows
  /// in the distance, and may be so many times as large.
  double accuracy = 0.02, answer_slack = 5;
  /// They also go on to this share of the step's own change, however small that is, unless they reach the
  /// second share of the state.
  double change_accuracy = 0.01, rounding = 1e-13;
  /// A linear solve within Newton's method leaves this share of what the last Newton step left, within these
  /// bounds. More would be lost to the old Jacobian.
  double forcing_share = 0.4, forcing = 0.08, loosest_forcing = 0.25;
  /// Newton's method gives up after so many iterations, or once they shrink by less than this.
  int most_newton_steps = 12;
  double divergence = 0.9;
  /// The second correction may be so many times the first.
  double setback = 2;
  /// A correction is mixed with the earlier ones unless its square is theirs but for this share.
  double least_novelty = 1e-6;
  /// A step gets fresh factors if they are predicted to shrink by less than this.
  double slow_contraction = 0.25;
  /// The reference's iterations start from the answer's step while the two are this near.
  double guiding_distance = 0.3;

  // The length of a step.

  /// Steps aim at this share of what they may miss, and change by at most these factors.
  double aim = 0.3, most_growth = 4, most_shrinkage = 8;
  /// A step whose Newton iteration fails is divided by this.
  double retreat = 3;
  /// With fresh factors, the corrections should shrink by this. Longer steps soon diverge, and save no work.
  double aimed_contraction = 0.3;
  /// That holds steps back, by the second number at most, only if the contraction has just risen by the
  /// first. Otherwise their length may not be its cause, and they may still grow by the third.
  double slowing = 1.1, newton_shrinkage = 0.6, newton_growth = 1.15;
  /// The most that the logarithm of a disturbance may grow in a step. A far longer one would damp it instead.
  double most_exponent = 2;
  /// An error that dies away counts as if it lasted so many times the time since the last switch. On a
  /// line, it is cheap to have the tolerance at each instant after a hundredth of the span.
  double persistence[3] = {100, 4, 4};
  /// There, a thin layer's error also counts as if it filled the line, up to this factor.
  double most_emphasis = 10;
  /// And no polynomial follows a sudden start, so the step after one takes at most this share of the span.
  double first_share = 1e-3;
  /// A step damps the oscillations that are too quick for it. They are told from the slow ones by so many
  /// passes of a filter, which leaves about one over the second number of those that are just too quick.
  int filter_passes = 3;
  double filter_loss = 3;
  /// A step may lose this share of the target in that way. After one that would, steps grow by the second
  /// number at most.
  double lost_share = 0.4, cautious_growth = 1.05;
  /// Waves that last for this many radians can resonate with the data. To keep in phase, they need the second
  /// number times the degrees that merely hold them.
  double resonant_gain = 20, resonant_degrees = 1.5;
  /// No step is shorter than this share of the times' size.
  double shortest = 1e-13;
  /// After so many failures in a row, the march has stopped moving.
  int most_failures = 40;

  // The mesh.

  /// By the dimension: refinement aims at this share of the target, so that the mesh serves for some steps.
  double refinement_aim[3] = {0.3, 0.4, 0.4};
  /// Patches merge if that leaves them below this share of what each may miss.
  double merge_share = 0.7;
  /// A coarser mesh needs new factors, and is taken if it saves this share of the work.
  double least_saving = 0.12;
  /// Setting up a whole patch, and a cut one, costs as much as so many steps on it.
  double whole_setting_up = 2, cut_setting_up = 10;
  /// A step on a patch costs about this power of its number of functions.
  double cost_power = 1.2;
  /// Once an indicator is seen to be rounding, so are those up to so many times as large.
  double noise_margin = 4;
  /// A step is tried at most so many times.
  int most_rounds = 60;
  /// In one, two and three dimensions: the degrees that patches have more than a steady problem's first ones,
  /// since errors add up over time, and that the reference solution has more again.
  int more_degrees[3] = {2, 2, 2}, reference_degrees[3] = {2, 2, 1};
  /// And more again where waves or a flow carry errors along, which then add up in phase, and where a linear
  /// problem's steps use their factors again. In a solid, degrees cost too much. Past the limit, they add
  /// more rounding than they gain.
  int travel_degrees[3] = {0, 2, 0}, travel_limit = 11;
  /// Degrees stay within these of the usual one. A face has the lower of two, and passes on no finer wave.
  int degrees_below = 1, degrees_above = 3;
  /// In a plane, a higher degree costs far less than four patches, and may rise further, up to the limit.
  int plane_degrees_above = 7, plane_limit = 16;

  // Scales and the estimate.

  /// The share of its variation over a long trial step that an unknown's errors are at least measured
  /// against.
  double look_ahead = 0.7;
  /// That share is halved if the trial's error in space is as large as this. A narrow source on a coarse mesh
  /// can make it several times too large.
  double doubtful_error = 0.2;
  /// The first target, as a share of the tolerance.
  double first_aim = 1.2;
  /// Above this the coefficients of so low a degree say little. In a plane the degree is higher, and they
  /// would fall so slowly that the reference gained nothing.
  double loosest_target[3] = {1e-2, 5e-3, 1e-2};
  /// Near a shock they say little at any degree. A march that blurs it takes targets up to this instead, at a
  /// degree that does not keep waves in phase.
  double blurred_target = 2e-2;
  /// The error at the start should be below this share of the tolerance, and may rise evenly to all of it.
  /// While it is not, each step divides the target by the second number, up to the third in all.
  double early_share = 0.3, tightening = 1.5, most_tightening = 6;
  /// Errors that fall below this share of that do not add up, and each step then takes back some tightening.
  double light_load = 0.5, loosening = 1.1;
  /// The steps' own errors leave the two solutions about this many targets apart. A distance beyond the
  /// second number is that of old errors which have grown, and no target helps against it.
  double own_distance = 2, old_distance = 10;
  /// The next run's target rises with this power of that growth. All of it would let late errors do as much
  /// harm as early ones. At the start it is lower, by up to the second number, since few steps are early.
  double growth_power = 0.75, most_care = 2;
  /// Late in that run the estimate trusts no coefficients, so the target may pass the loosest by this factor.
  double late_looseness = 2;
  /// A first run whose errors have grown too far is abandoned, up to this share of the span and of the time
  /// limit. Later, a whole solution is worth its rest.
  double latest_abandonment = 0.6, spare_time = 0.05;
  /// Coefficients in time that fall faster than this do so by chance.
  double least_decay = 0.1;
  /// The reference solution keeps at most these shares of an error in time and in space, and its own error is
  /// taken as this many times what they make it,
  double most_time_decay = 0.6, most_space_decay = 0.7, safety = 1.5;
  /// but at least as this share of its distance from the answer.
  double least_safety = 0.25;
  /// A tangent's residual is a central difference over this share of its constant. Its iterations stop at the
  /// second number, which is that difference's own error, and it is measured by at least the third share of
  /// the solution over the constant.
  double nudge = 1e-4, tangent_accuracy = 1e-8, least_sensitivity = 0.01;
  /// Steps on a line that fail with a smaller estimate have met rounding, or a state that they cannot pass.
  double last_digits = 1e-8;
  /// A residual and its solves take as long as so many operations for each byte of the system.
  double work_a_byte = 20;
};

/// The part that steers the limit of vanishing viscosity.
struct ViscosityPolicy {
  /// The first viscosity, over the squared width by the span, and the factor by which it falls. The error of
  /// a shock then halves each time.
  double first = 4e-3, ratio = 4;
  /// On a fixed mesh, where each one is far dearer than the last, a tolerance above this starts one earlier.
  double coarse_tolerance = 0.05;
  /// Each solve is accurate to this share of the last change, to no less than the second share of the
  /// tolerance, and at least to the third number.
  double change_share = 0.05, share = 0.5, loosest = 3e-3;
  /// Changes are measured at about so many points, in so many octaves of the time.
  int points = 60000, octaves = 9;
  /// Their sum is taken with this safety, and as if they fell by no more than the second number.
  double safety = 1.2, most_gain = 6;
  /// In the end they fall by these at a shock, and at a jump that is merely carried along, which is the
  /// slowest.
  double shock_gain = 2, contact_gain = 1.41;
  /// Changes that fall by this factor are those of a smooth solution.
  double smooth_gain = 3.3;
  /// Least squares then plans for this share of the time, since a shock may form late.
  double smooth_time = 0.6;
  /// A front undershoots by less than so many times the change.
  double undershoot = 3;
  /// Without a limit on time, a solve of this much work is the last: the next would take some minutes.
  double most_work = 3e11;
};

/// The part that steers the short cut through a Krylov space.
struct KrylovPolicy {
  /// More signals than this need more vectors than steps would need solves.
  int most_signals = 8;
  /// Over the span: the shift of the small system, and of the first factors for waves and for diffusion,
  /// whose errors are in the first instants.
  double small_shift = 16, wave_shift = 32, diffusive_shift = 128;
  /// What travels has so many degrees more than a steady problem's first patches. Waves in a plane have the
  /// second number more again, up to the limit: that needs fewer unknowns, and fewer meshes to find them.
  int travel_degrees = 3, plane_wave_degrees = 5, plane_wave_limit = 14;
  /// The factors are made anew if the error's rate is this far from their shift, unless the last block has
  /// gained the second number. The shift rises by at most the third.
  double shift_reach = 8, quick_gain = 3, most_rise = 64;
  /// Of the traces in the norm, beside the mean of the other coefficients'.
  double trace_weight = 1e-4;
  /// A space grows by at least so many vectors for each seed, and by this share of its size, up to the most.
  int least_block = 4;
  double growth = 0.25;
  int most_vectors = 500;
  /// A vector that loses all but this share to the earlier ones is their rounding.
  double dependence = 1e-11;
  /// Shares of the target: for the change by the last block, the steps, and the modes that are dropped.
  double change_share = 0.3, step_share = 0.03, dropped_share = 0.03;
  /// Below this, indicators are in proportion to the error.
  double telling_indicator = 0.1;
  /// The estimate is expected to be this share of a mesh's error.
  double calibration = 0.5;
  /// An error in a step counts as if it lasted so many times the time since the last switch.
  double persistence = 30;
  /// The modes are summed into so many functions for the indicators.
  int sketches = 4;
  /// A line is stepped, which resolves its sudden starts further, unless it has more switches than this.
  int line_switches = 50;
};

}  // namespace jetspan::detail
