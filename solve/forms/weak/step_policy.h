#pragma once

namespace jetspan::detail {

/// The part of the `Policy` that steers steps in time on weak patches.
struct StepPolicy {
  // Stages and their equations.

  /// The answer has the first number of stages, and the second more for each digit. The reference has one more.
  double least_stages = 1.9, stages_a_digit = 0.45;
  /// Factors serve while their shift is within this factor of a step's own.
  double shift_reach = 2.5;
  /// Of GMRES for one stage. It needs about three for a digit.
  int most_iterations = 60;
  /// The iterations' error in a step, as a share of the target. It adds up over the steps.
  double accuracy = 0.01;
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
  /// An error that dies away counts as if it lasted so many times the time since the last switch.
  double persistence = 10;
  /// No step is shorter than this share of the times' size.
  double shortest = 1e-13;
  /// After so many failures in a row, the march has stopped moving.
  int most_failures = 40;

  // The mesh.

  /// Refinement aims at this share of the target, so that the mesh serves for some steps.
  double refinement_aim = 0.3;
  /// Two patches merge if that is predicted to leave them below this share of what each may miss.
  double merge_share = 0.3;
  /// Coarsening alone is looked into every so many steps, and taken if it saves this share of the work.
  int review_steps = 4;
  double least_saving = 0.2;
  /// A step is tried on at most so many meshes.
  int most_meshes = 12;
};

}  // namespace jetspan::detail
