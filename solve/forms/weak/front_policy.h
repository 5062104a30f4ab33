#pragma once

namespace jetspan::detail::weak {

/// The constants that steer a mesh which follows fronts on a line.
struct FrontPolicy {
  // The viscosities.

  /// A smaller one costs little more, so each solve takes so many of the usual ratios at once.
  int stride = 2;
  /// A step's target over the root of the viscosity. A shock then has about three digits of its own.
  double target = 0.03;
  /// A jump of the initial values is spread over this share of the line, times the viscosity.
  double start_width = 2;
  /// The changes at a dry front fall by no more than this for each usual ratio.
  double dry_gain = 4;

  // The motion.

  /// Of the faces' speeds, and of their accelerations, which are noisier. A front is followed to within its
  /// width if the square of its jump, relative to the variation, is above the first.
  double stiffness[2] = {0.03, 3};
  /// The most that a step may squeeze or stretch a patch. One that would is divided by the third number.
  double least_stretch = 0.4, most_stretch = 4, shortening = 1.5;

  // The steps.

  /// They grow by at most this, within which the last rates predict them.
  double most_growth = 1.8;
  /// What the iterations leave moves a shock, whose width is the square of the target. They go on to this
  /// many targets times the usual accuracy.
  double accuracy = 1000;
  /// A step that fails multiplies the target by the first number, down to the second in all. Each one that is
  /// taken multiplies it by the third.
  double care = 0.5, most_care = 0.03, easing = 1.1;
  /// Fronts shed faint, quick waves. Steps may lose them as if the target were this share of the tolerance.
  double lost_share = 0.1;

  // The mesh.

  /// Patches grow away from a thin one by this ratio, and are divided once they are twice as wide as that.
  double grading = 8;
  /// They merge if that leaves them below this share of what each may miss.
  double merge_share = 0.3;
};

inline constexpr FrontPolicy front_policy;

}  // namespace jetspan::detail::weak
