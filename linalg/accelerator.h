#pragma once

#include <functional>
#include <memory>

#include "linalg/block_sum.h"
#include "linalg/front_plan.h"

namespace jetspan::detail {

/// Applies Q' of a QR to one more column, as `Reflectors::apply`. `bottom` is left undefined.
using Reflection = std::function<void(double* top, double* bottom)>;

/// The operations of that QR.
inline double qr_flops(Index rows, Index columns) {
  return 2.0 * static_cast<double>(rows * columns * columns);
}

/// A member of a `FrontPlan`: those rows and columns of a sum that `order` lists.
struct SummedMember {
  BlockSum sum;
  std::vector<Index> order;
};

/// Columns whose entries are sums of products of a few numbers, which are tabulated for each row.
struct TabulatedColumns {
  static constexpr int end_of_product = -1;

  /// Consecutive rows. Where blocks overlap, they add up.
  struct Block {
    Index first_row = 0;
    Matrix table;  ///< Numbers x rows.
    /// The products of column j are listed from `factors[starts[j]]` on, as the table's rows.
    std::vector<int> starts{0}, factors;
  };

  Index count = 0;
  std::vector<Block> blocks;
};

/// Takes large matrices, and their factorisations, off the host. It declines those that are too small to pay,
/// or too large for its memory, and then changes nothing. What it returns must not outlive it.
class Accelerator {
 public:
  virtual ~Accelerator() = default;

  /// Whether so many operations are enough, against so many of the host's threads.
  virtual bool pays(double flops, int threads) const = 0;

  /// As `Multifrontal::factorise`. A member that is listed several times is added up once. Null if it
  /// declines.
  virtual std::unique_ptr<FrontFactors> factorise(const std::shared_ptr<const FrontPlan>& plan,
                                                  std::span<const SummedMember* const> members,
                                                  bool symmetric, int threads,
                                                  const std::function<void()>& poll) = 0;

  /// As `Reflectors` of the rows [leading | rest], but only `triangle` is overwritten. Q goes to `kept`,
  /// unless that is null. False if it declines.
  virtual bool reflect(MatrixView triangle, const TabulatedColumns& leading, const Matrix& rest, int threads,
                       Reflection* kept) = 0;
};

}  // namespace jetspan::detail
