#pragma once

namespace jetspan::detail::volumes {

/// The constants that steer finite volumes, each with its reason. A cell of level l has 2^-l of the domain's
/// width along each axis, and a solve's *depth* is the level of its finest cells.
struct Policy {
  /// The inverse of the storage's Jacobian is a formula, whose length grows with the factorial.
  int most_unknowns = 6;

  // The scheme.

  /// The cells that a wave may cross in a step, summed over the axes. Up to one half, no extreme grows.
  double courant = 0.45;
  /// A step in which waves speed up far beyond that is shortened, up to so many times.
  int most_tries = 6;
  /// Fluxes allow for waves in both directions, at this share of the fastest one's speed at least, so that no
  /// jump stands still without being smeared.
  double least_speed = 0.1;
  /// A slope is at most so many times the smaller difference. With more than 1, a flux with an inflection may
  /// get a solution that is not the entropy solution (Kurganov, Petrova and Popov, 2007).
  double steepness = 1, linear_steepness = 2;
  /// A sum of fluxes below this share of their sizes is rounding, which must not stir an unknown at rest.
  double cancelled = 4e-15;
  /// Newton's method for a cell's unknowns, or a boundary's, ends at this share of their size, or fails after
  /// so many steps.
  double newton_accuracy = 1e-9;
  int newton_steps = 30;

  // The mesh.

  /// By the dimension: the depth of the first solve, and the least level of a cell once the depth allows it.
  int first_depth[3] = {6, 3, 2}, least_level[3] = {6, 5, 4};
  /// The start is sampled at up to this level, before cells merge.
  int start_level[3] = {12, 8, 5};
  /// Data may hide nothing from Gauss rules with about so many points along an axis: the start, and all else.
  int start_points[3] = {256, 32, 12}, data_points[3] = {24, 12, 6};
  /// A cell is divided if a second difference is above this share of its unknown's range, times 2^-depth. So
  /// the error away from jumps falls as fast as their width.
  double bend = 2;
  /// It may merge below this share of that, since merging multiplies the difference by 4 and leaves a ripple.
  double merge_share = 0.07;
  /// Each level reaches so many cells beyond the next. That is more than a wave crosses in the steps for
  /// which a mesh is kept.
  int margin = 8, kept_steps = 12;
  /// A patch of the solution may miss the history of a finest cell by this share of the range, which is
  /// little beside a smeared jump, and that of a larger cell by as much less.
  double history_share = 0.03;

  // The row of solves.

  /// Without a limit on time, a solve of this much work is the last: the next would take a minute. A
  /// tolerance that no such solve would reach gets only the second share of that.
  double most_work = 4e11, hopeless_share = 0.1;
  /// In the end, cells of a quarter of the size divide the error by these: where the solution is smooth, at a
  /// shock, and at a jump that is only carried along. A larger gain is chance.
  double smooth_gain = 4, shock_gain = 2, contact_gain = 1.5;
  /// A change below this share of the tolerance need not be seen to fall.
  double negligible_change = 0.01;
  /// An unknown's flux along one axis takes as long as so many operations, and a patch has so many bytes.
  double face_work = 1500, patch_bytes = 700;
};

inline constexpr Policy policy;

}  // namespace jetspan::detail::volumes
