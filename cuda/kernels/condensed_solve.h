#pragma once

// Substitution with the panels of condense.h. On the way up a front takes its right side b to
// y = right1' b1, and passes on b2 - left2 y. On the way down, x1 = left1 (y - right2' x2). The transposed
// system exchanges the two panels. A launch serves all fronts of a level.
//
// A product with inverse(U) leaves a residual that grows with the condition of U, and the pressures of a flow
// multiply that by 1e8. So where a front keeps U, a second product, of that residual, corrects the first.

#include "cuda/kernels/condense.h"

namespace jetspan::detail::gpu {

/// A block's share of a product: up to `length` entries of the result, from `first` on.
struct Strip {
  static constexpr int length = 32;
  int front = 0, first = 0;
};

struct Substitution {
  DenseFronts all;
  List<Strip> strips;
  double* x;       ///< Unknowns x sides, row by row.
  double* values;  ///< For each side, each front's y and what it passes on.
  Index value_count;
  int sides;
  bool transposed, upwards;
  bool corrects = false;  ///< The product is of what `TriangleResidual` has left.

  Grid grid_of_strips(Index shared) const { return {Index{strips.size} * sides, shared}; }

  /// One front, and one right side.
  struct Job {
    DenseFront front;
    int first;
    Columns left, right;
    double *x, *values;
  };
  JETSPAN_HOST_DEVICE Job job(Index block) const {
    const Strip strip = strips[static_cast<int>(block) / sides];
    const int side = static_cast<int>(block) % sides;
    const DenseFront& front = all.fronts[strip.front];
    return {front,
            strip.first,
            {all.factors + (transposed ? front.right : front.left), front.height()},
            {all.factors + (transposed ? front.left : front.right), front.height()},
            x + side,
            values + side * value_count};
  }
  JETSPAN_HOST_DEVICE double& in_x(const Job& job, int unknown) const {
    return job.x[Index{all.indices[job.front.unknowns + unknown]} * sides];
  }
  JETSPAN_HOST_DEVICE double passed(const Job& job, int unknown) const {
    const DenseFronts::Line line = all.line(job.front, unknown);
    double sum = 0;
    for (int k = 0; k < 2; ++k)
      if (line.in[k] >= 0 && job.front.children[k].passed >= 0)
        sum += job.values[job.front.children[k].passed + line.in[k]];
    return sum;
  }
};

/// The products with `right`, which give y and correct it. Strips are of the closed unknowns.
struct ProjectSides {
  static constexpr const char* name = "ProjectSides";
  static constexpr int lanes = 32, columns_each = Strip::length * lanes / block_size, skewed = lanes + 1;
  Substitution on;

  Grid grid() const { return on.grid_of_strips(Index{Strip::length} * skewed); }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const Substitution::Job job = on.job(threads.index);
    const DenseFront& front = job.front;
    const int count = at_most(Strip::length, front.closed - job.first);
    threads.each(block_size, [&](int item) {
      const int lane = item % lanes, first = item / lanes * columns_each;
      if (first >= count) return;
      const Columns panel = job.right.from(on.upwards ? 0 : front.pivots, job.first);
      double sums[columns_each]{};  // NOLINT: std::array is not callable on a device
      const auto add = [&](int i, double value) {
        for (int k = 0; k < columns_each; ++k) sums[k] += panel(i, at_most(count - 1, first + k)) * value;
      };
      if (on.upwards) {
        for (int i = lane; i < front.closed; i += lanes)
          add(i, on.in_x(job, i) + (on.corrects ? 0 : on.passed(job, i)));
      } else {
        for (int i = lane; i < front.open; i += lanes) add(i, -on.in_x(job, front.closed + i));
      }
      for (int k = 0; k < columns_each; ++k) threads.shared[(first + k) * skewed + lane] = sums[k];
    });
    threads.each(count, [&](int j) {
      double& y = job.values[front.values + job.first + j];
      double sum = on.upwards && !on.corrects ? 0 : y;
      for (int lane = 0; lane < lanes; ++lane) sum += threads.shared[j * skewed + lane];
      y = sum;
    });
  }
};

/// Two phases. Calls `use(i, sum)` for each row of a strip, with the sum of `term(i, j)` over the columns.
template <class Threads, class Term, class Use>
JETSPAN_HOST_DEVICE void sum_rows(const Threads& threads, int rows, int columns, const Term& term,
                                  const Use& use) {
  constexpr int shares = block_size / Strip::length;
  threads.each(block_size, [&](int item) {
    const int i = at_most(rows - 1, item % Strip::length);
    double sum = 0;
    for (int j = item / Strip::length; j < columns; j += shares) sum += term(i, j);
    threads.shared[item] = sum;
  });
  threads.each(rows, [&](int i) {
    double sum = 0;
    for (int share = 0; share < shares; ++share) sum += threads.shared[share * Strip::length + i];
    use(i, sum);
  });
}

/// The products with `left`. Strips are of the open unknowns on the way up, and of the closed ones on the way
/// down.
struct ExpandSides {
  static constexpr const char* name = "ExpandSides";
  Substitution on;

  Grid grid() const { return on.grid_of_strips(block_size); }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const Substitution::Job job = on.job(threads.index);
    const DenseFront& front = job.front;
    const int count = at_most(Strip::length, (on.upwards ? front.open : front.closed) - job.first);
    const Columns panel = job.left.from((on.upwards ? front.pivots : 0) + job.first);
    double* const y = job.values + front.values;
    sum_rows(
        threads, count, front.closed, [&](int i, int j) { return panel(i, j) * y[j]; },
        [&](int i, double sum) {
          if (on.upwards) {
            const int unknown = front.closed + job.first + i;
            y[unknown] = on.passed(job, unknown) - sum;
          } else {
            double& x = on.in_x(job, job.first + i);
            x = on.corrects ? x + sum : sum;
          }
        });
  }
};

/// On the way down, y becomes y - U x1. On the way up, x1 becomes b1 - U' y. Strips are of the closed
/// unknowns.
struct TriangleResidual {
  static constexpr const char* name = "TriangleResidual";
  Substitution on;

  Grid grid() const { return on.grid_of_strips(block_size); }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const Substitution::Job job = on.job(threads.index);
    const Columns corner = on.all.corner(job.front);
    const auto upper = [&](int i, int j) { return on.all.symmetric ? corner(j, i) : corner(i, j); };
    double* const y = job.values + job.front.values;
    const auto term = [&](int row, int j) {
      const int i = job.first + row;
      if (on.upwards) return j <= i ? upper(j, i) * y[j] : 0;
      return j >= i ? upper(i, j) * on.in_x(job, j) : 0;
    };
    sum_rows(threads, at_most(Strip::length, job.front.closed - job.first), job.front.closed, term,
             [&](int row, double sum) {
               const int i = job.first + row;
               if (on.upwards) {
                 on.in_x(job, i) = on.in_x(job, i) + on.passed(job, i) - sum;
               } else {
                 y[i] -= sum;
               }
             });
  }
};

}  // namespace jetspan::detail::gpu
