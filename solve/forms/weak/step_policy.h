#pragma once

namespace jetspan::detail {

/// The part of the `Policy` that steers steps in time on weak patches.
struct StepPolicy {
  // Stages and their equations.

  /// The answer has the first number of stages, and the second more for each digit. The reference has one
  /// more.
  double least_stages = 1.9, stages_a_digit = 0.45;
  /// Factors serve while their shift is within this factor of a step's own.
  double shift_reach = 2.5;
  /// Of the conjugate residual method, which needs about three for a digit, and the directions that it keeps.
  int most_iterations = 100, kept_directions = 1;
  /// The iterations' error in a step, as a share of the target. It adds up over the steps.
  double accuracy = 0.02;
  /// They also go on to this share of the step's own change, however small that is, unless they reach the
  /// second share of the state.
  double change_accuracy = 0.01, rounding = 1e-13;
  /// A linear solve within Newton's method gains this much.
  double forcing = 0.03;
  /// Newton's method gives up after so many iterations, or once they shrink by less than this.
  int most_newton_steps = 12;
  double divergence = 0.9;
  /// The next step gets fresh factors if they shrank by less than this.
  double slow_contraction = 0.25;

  // The length of a step.

  /// Steps aim at this share of what they may miss, and change by at most these factors.
  double aim = 0.3, most_growth = 4, most_shrinkage = 8;
  /// A step whose Newton iteration fails is divided by this.
  double retreat = 3;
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

  /// Refinement aims at this share of the target, so that the mesh serves for some steps.
  double refinement_aim = 0.3;
  /// Two patches merge if that is predicted to leave them below this share of what each may miss.
  double merge_share = 0.3;
  /// A coarser mesh needs new factors, and is taken if it saves this share of the work.
  double least_saving = 0.12;
  /// A step on a patch costs about this power of its number of functions.
  double cost_power = 1.2;
  /// A thin patch that joins a wide one is predicted to be stretched by no more than this.
  double most_stretch = 4;
  /// A step is tried at most so many times.
  int most_rounds = 60;
  /// In one, two and three dimensions: the degrees that patches have more than a steady problem's first ones,
  /// since errors add up over time, and that the reference solution has more again.
  int more_degrees[3] = {2, 2, 2}, reference_degrees[3] = {2, 2, 1};
  /// Degrees stay within these of the usual one. A face has the lower of two, and passes on no finer wave.
  int degrees_below = 1, degrees_above = 3;

  // Scales and the estimate.

  /// The share of its variation over a long trial step that an unknown's errors are at least measured
  /// against.
  double look_ahead = 0.7;
  /// The first target, as a share of the tolerance.
  double first_aim = 1.2;
  /// Above this the coefficients of so low a degree say little.
  double loosest_target = 1e-2;
  /// The error at the start should be below this share of the tolerance, and may rise evenly to all of it.
  /// While it is not, each step divides the target by the second number, up to the third in all.
  double early_share = 0.3, tightening = 1.5, most_tightening = 6;
  /// Coefficients in time that fall faster than this do so by chance.
  double least_decay = 0.1;
  /// The reference solution keeps at most these shares of an error in time and in space, and its own error is
  /// taken as this many times what they make it,
  double most_time_decay = 0.6, most_space_decay = 0.7, safety = 1.5;
  /// but at least as this share of its distance from the answer.
  double least_safety = 0.25;
  /// Steps on a line that fail with a smaller estimate have met rounding, or a state that they cannot pass.
  double last_digits = 1e-8;
  /// A residual and its solves take as long as so many operations for each byte of the system.
  double work_a_byte = 20;
};

}  // namespace jetspan::detail
