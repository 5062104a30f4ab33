#pragma once

#include <array>
#include <cstddef>

namespace jetspan::detail {

/// The part of `Policy` that steers sine layers and least squares.
struct LeastSquaresPolicy {
  /// The sine layers and their points.
  struct Basis {
    /// Of the tolerance: what the waves may miss of a smooth function.
    double leak = 1e-3;
    /// For each of several patches with five coordinates or more. The QR is cubic in it.
    int most_functions_5d = 1500;
    /// The share of points along an axis of a face along which the equation damps ripples.
    double damped_points = 0.7;
    /// The share of the derivatives across the face that those along it need for that.
    double least_damping = 0.15;
    /// A solid with a larger Gauss grid takes scattered points, which are several times fewer.
    double most_grid_points = 4000;
  } bases;

  /// The weights of rows in the fit.
  struct Weight {
    /// A steady problem smooths what its equations leave far more than what its conditions and interfaces do.
    double steady_equations = 0.25;
    /// A mean or a relation has one row against the many of a block.
    double scalar_rows = 4;
    /// The mean and the first moments of a residual are leaks and torques, which act on the whole domain.
    double mean = 30, first_moments = 15;
    /// A condition on a side must still show in the fit, or refinement would never resolve its layer.
    double least_side = 1e-3;
  } weights;

  /// The sizes that errors are measured against.
  struct Scale {
    /// A typical derivative in a cell is that of a wave of this share of its degree.
    double wavenumber = 0.25;
    /// An unknown without data of its own is only noise below this share of the terms that it balances.
    double undriven = 1e-6;
    /// Otherwise it is at least this share of them.
    double balanced = 0.25;
    /// A factorisation is made anew once a scale is off by this factor, as its rows are then weighted
    /// wrongly.
    double outdated = 12;
    /// Below this indicator an unknown that is small really is, and its scale may fall.
    double resolved = 1e-5;
  } scales;

  /// The residual indicators.
  struct Indicator {
    /// A few residuals that stand more than this above the root mean square set the indicator.
    double peak = 5;
    /// A cell holds free waves up to this share of its degree, in radians over half its width.
    double resolved_waves = 0.6;
    /// The error of a plate over the energy of its residual at ambiguous corners is up to about this.
    double corner_energy = 0.25;
    /// A witness of hidden data is often on a cell's edge, where any fit is several times worse than inside.
    double witness_discount = 10;
    /// A witness that still fits so many times worse than all others has been missed by them.
    double unseen = 10;
    /// An indicator below this, or below so many roundings of the unknowns' values, is not the mesh's fault.
    double rounding = 1e-12, roundings = 3e3;
  } indicators;

  /// The choice between more waves and a split.
  struct Smoothness {
    /// Chebyshev coefficients within this factor of the largest tail are noise from another axis.
    double tail_noise = 3;
    /// With tails below this share of its indicator, a cell only shares a neighbour's error.
    double own_tail = 0.02;
    /// In a solid that fits better than this, ripples stand up to so many times above the indicator.
    double ripple_indicator = 1e-4, ripples = 30;
    /// Below this indicator the function's own coefficients can be believed.
    double good_fit = 1e-3;
    /// A refinement that gained less than this has met something that is not smooth,
    double least_gain = 4;
    /// unless the indicator is within so many roundings.
    double roundings = 1e3;
    /// One that gained a digit is worth repeating.
    double good_gain = 10;
    /// Above this indicator the coefficients say nothing.
    double unresolved = 0.05;
    /// Coefficients that fall as a lower power of the degree are those of a singularity.
    double least_order = 5;
    /// Smaller jumps between thin cells do no harm, and tails so small say little.
    double harmless_jump = 1e-4;
    /// A cell is thin along an axis whose derivatives outweigh another's by this.
    double thin_dominance = 8;
    /// Refining in time costs a whole slab, so that axis must deserve it more.
    double time_discount = 0.7;
    /// An axis is unresolved if its directional indicator is this share of the largest.
    double marked_axis = 0.5;
  } smoothness;

  /// Marking and refining.
  struct Refinement {
    /// Cells are marked within this factor of the worst. The neighbours of a singular point need nothing but
    /// that it is refined.
    double smooth_reach = 100, singular_reach = 5;
    /// The factor for a cell whose error has spread from another.
    double borrowed_reach = 3;
    /// A marked cell aims so far below the target, so that it is seldom marked again.
    double margin = 3;
    /// The largest basis falls as this power of the number of cells; more slowly in a solid, where faces are
    /// dear.
    double solid_size_power = 0.4, size_power = 0.7;
    /// At a solid's low degrees a singular point can look smooth, until the indicator is below this.
    double solid_smooth = 1e-3;
    /// A slower decay than this, per degree, is only the start of a quicker one.
    double least_decay = 0.5;
    /// A cell that cannot be split may grow to this size.
    int unsplittable_functions = 800;
    /// In a plane, a cell whose coefficients fall faster is worth a quarter more functions.
    double quick_decay = 1.6;
    /// A cell that fits better than this keeps its degree when it is split, smooth or not.
    double keeps_degree = 1e-7;
    /// A cell at a singular point is split twice at once if it is so far from the target, so small, and fits
    /// well enough to say where.
    double double_split_gain = 30, double_split_volume = 0.02, double_split_indicator = 0.3;
    /// A slab whose cells are all within these is shortened, not split.
    double widespread_gain = 300, widespread_indicator = 1e-4;
    /// A round shortens a slab to no less than this share, unless nothing else can be refined.
    double shortening = 0.35;
    /// The reference mesh splits non-smooth cells within this factor of the worst, and so far above rounding.
    double reference_reach = 10, reference_roundings = 100;
  } refinement;

  /// The mesh and the length of the next slab.
  struct Coarsening {
    /// Of the target, so that the next slab seldom needs a second solve.
    double aim = 0.3;
    /// The decay rates predict no further.
    double most_growth = 4;
    /// Over the degree: the least growth of a smooth slab, which raises its indicator about ten times.
    double smooth_growth = 2.4;
    /// The trace of a singular start fades in proportion to the time.
    double non_smooth_growth = 1.7;
    /// A cell is split if it is so much wider than wished. Cut cells are not exact halves.
    double excess = 1.4;
  } coarsening;

  /// The march in time.
  struct Slab {
    /// The logarithm of the most that a disturbance may grow within a slab. Least squares would rather miss a
    /// small start than follow its steep growth, and the reference solution would agree.
    double most_growth = 5;
    /// What a march without a limit on time may spend before it hurries: about ten minutes.
    double most_work = 2e13;
    /// A slab that is too long by less than this is not worth solving again.
    double growth_slack = 1.3;
    /// As the loop's, but a further round costs a whole slab.
    double slack = 2;
    /// A start from a past that fitted within its slack may misfit by so many times the target.
    double inherited = 6;
    /// Of one slab: enough to shorten it to the last bits of the time.
    int most_rounds = 150;
    /// After so many slabs in a row of the least length, the march has stopped moving.
    int most_shortest = 40;
    /// Of the span: the shortest first slab of a nonlinear ODE. Four derivatives on it are still in range.
    double shortest_start = 1e-70;
    /// A march that passes its limit on work before this share of the way starts again, with a looser target.
    double restart_progress = 0.25;
    /// A new slab must gain this much on the last, whose factors could serve again.
    double repeat_gain = 1.3;
    /// Only slabs with a smaller indicator are evidence of a blow-up.
    double evident_fit = 0.03;
    /// A march whose errors have outgrown it goes on for this much work, since a tighter one may cure that.
    double outgrown_work = 3e10;
    /// Below these indicators a coarse slab tells how large the solution will be.
    double linear_look = 0.6, nonlinear_look = 0.25;
  } slabs;

  /// Starts for Newton's method, and turning on the nonlinear terms.
  struct Continuation {
    /// A solution with a smaller indicator is a better start than the first guess.
    double trusted = 0.1;
    /// After a stall, finer meshes are tried up to this size; then the mesh is not the cause.
    std::size_t most_retry_cells = 32;
    /// A solution on the way only has to start the next,
    double target = 1e-4;
    /// so it gets no more work than this,
    double step_work = 1e11;
    /// and is accepted below this indicator.
    double accepted = 1e-2;
  } continuation;

  /// Eigenproblems.
  struct Eigen {
    /// The shift is off the value that was asked for, which may be an eigenvalue, by a share that is no round
    /// number.
    double shift_offset = 0.0137;
    /// Of the target: the iteration's error, in the answer and in the reference solution, must not show
    /// beside the mesh's.
    double accuracy = 0.1, reference_accuracy = 0.03;
    /// Arnoldi's method loses a digit more than one solve does.
    double rounding = 1e-11;
    /// A smaller imaginary part, relative to the eigenvalue, is the mesh's error.
    double complex_part = 1e-4;
    /// A complex pair that refinement moves by less than this share of it is no artefact.
    double settled = 1e-3;
    /// Below this indicator the eigenvalues are no artefacts, and tell which waves the mesh must hold.
    double trusted = 1e-2;
  } eigen;

  /// The tests for many solutions, and for none.
  struct Posedness {
    /// Of the first anchors. A function whose residual is below this share of it may be free.
    double anchor_weight = 1e-6, suspect = 0.01;
    /// Scaled rows of each order above two respond more weakly to a smooth function, though it is not free.
    double anchor_per_order = 0.05;
    /// An unknown that follows the anchor by this share of its scale is free.
    double free_size = 0.01;
    /// One that follows by more than the first is nearly free, and needs a fine mesh. Below the second,
    /// rounding may be all that follows.
    double sensitive_size = 1e-4, visible_size = 1e-6;
    /// What follows even this weight solves the homogeneous problem to rounding,
    double rounding_weight = 1e-13;
    /// and a residual that more waves lower by this factor is still falling.
    double falling = 10;
    /// Beyond this ratio of the widths, to the power of the order, everything smooth looks free.
    double most_slenderness = 1e6;
    /// Of the coarse meshes on which poor conditioning shows.
    std::array<int, 2> coarse_degrees{5, 8};
    /// The test's cells hold free waves of this share of their degree to about 1e-11, in a plane and on a
    /// line.
    double held_waves = 0.22, held_line_waves = 0.35;
    /// They are halved for that up to so many.
    std::size_t most_cells = 64, most_line_cells = 4096;
    /// Fitted constants whose columns have a smaller singular value act only together.
    double dependent = 1e-10;
    /// Residuals as parallel as this come from one direction that no solution can cancel,
    double parallel = 0.999;
    /// if refinement changes the excess of the sources by less than this share.
    double steady_excess = 0.02;
  } posedness;

  /// A material that jumps on a curved surface.
  struct Blur {
    /// For one width. The next would take several times as much.
    double most_work = 3e11;
    /// Each solve is so much more accurate than the tolerance, or than the blur's own error.
    double tolerance_margin = 4, width_margin = 20;
    /// The error is of first order in the width, so it equals the last change, but for higher orders.
    double safety = 1.5;
  } blur;
};

}  // namespace jetspan::detail
