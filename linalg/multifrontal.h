#pragma once

#include "linalg/accelerator.h"

namespace jetspan::detail {

class Team;

/// The plan of a sparse system, with the factors of its latest values.
class Multifrontal {
 public:
  Multifrontal() = default;
  /// As for `FrontPlan`.
  Multifrontal(std::vector<std::vector<int>> member_groups, std::vector<Index> group_sizes)
      : Multifrontal(FrontPlan(std::move(member_groups), std::move(group_sizes))) {}
  explicit Multifrontal(FrontPlan plan) : plan_(std::make_shared<const FrontPlan>(std::move(plan))) {}

  const FrontPlan& plan() const { return *plan_; }

  /// What `factorise` will take.
  double flops(bool symmetric) const { return plan_->flops(symmetric); }
  double bytes(bool symmetric) const { return plan_->bytes(symmetric); }

  /// `members` are whole matrices, also if they are symmetric. Subtrees, and then the large fronts above
  /// them, run on all threads. `poll` is as for `Front`.
  void factorise(std::span<const Matrix* const> members, bool symmetric, int threads,
                 const std::function<void()>& poll = {});
  /// The same on an accelerator. False if it declines.
  bool factorise(Accelerator& accelerator, std::span<const Matrix* const> members, bool symmetric,
                 int threads, const std::function<void()>& poll = {});
  /// The same, with members that the accelerator adds up itself.
  bool factorise(Accelerator& accelerator, std::span<const SummedMember* const> members, bool symmetric,
                 int threads, const std::function<void()>& poll = {});
  /// The same on the ranks of a team. Each member is given on one of them, and is null on the others. False
  /// if a rank would take more than `most_bytes`. `poll` is as for `Team`, and the factors keep a copy.
  bool factorise(Team& team, std::span<const Matrix* const> members, bool symmetric, int threads,
                 double most_bytes, const std::function<void()>& poll);
  /// Frees the factors.
  void release() { factors_.reset(); }

  /// As for `FrontFactors`.
  void solve(std::span<double> x, Side side = Side::plain, int threads = 1, int width = 1) const {
    factors_->solve(x, side, threads, width);
  }

 private:
  std::shared_ptr<const FrontPlan> plan_;
  std::shared_ptr<const FrontFactors> factors_;
};

}  // namespace jetspan::detail
