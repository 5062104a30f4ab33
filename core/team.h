#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "core/transport.h"

namespace jetspan::detail {

/// The ranks of a distributed solve. All of them run the same program on the same numbers, and meet in these
/// calls. Any rank may leave at any time, and the others learn of it when they next meet. From then on each
/// call throws Interrupted, so that every rank ends with what it has.
///
/// The transport works on a thread of its own. A rank can thus leave, and save its solution, in the midst of
/// a factorisation that cannot be stopped, or while it waits for a rank that has died.
class Team {
 public:
  /// Called now and then during a wait. If it throws, this rank leaves.
  using Poll = std::function<void()>;
  /// A factorisation lasts until the first one that starts after its last handle has gone.
  using Handle = std::shared_ptr<const int>;

  explicit Team(std::unique_ptr<Transport> transport);
  /// Quits, and waits until the others know.
  ~Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  int rank() const { return transport_->rank; }
  int size() const { return transport_->size; }
  int neighbours() const { return transport_->neighbours; }
  double least_work() const { return transport_->least_work; }

  // As for `Transport` and `SparseFactors`.
  std::vector<std::string> gather(std::string message, const Poll& poll = {});
  std::vector<double> fill_in(std::vector<double> joined, std::vector<std::uint64_t> lengths,
                              const Poll& poll = {});
  std::vector<double> sum(std::vector<double> values, const Poll& poll = {});
  Handle factorise(SparseShare share, const Poll& poll = {});
  std::vector<double> solve(const Handle& factors, std::vector<double> sides, bool transposed,
                            const Poll& poll = {});
  /// The least of the ranks' values in each place.
  std::vector<double> least(const std::vector<double>& values);

  /// Does not wait, and may be called from any thread. `why` is empty if the work is done or the time is up.
  void leave(const std::string& why = "");
  /// The same for good.
  void quit(const std::string& why = "");
  /// Whether this rank has left, or has learnt that another has.
  bool has_ended() const { return has_left_; }
  /// Why another rank has left, with its number. Empty if none is known to have, or it gave no reason.
  std::string reason() const;
  /// Every rank calls this to work together again. It waits until all have left, if this one has. It does
  /// nothing once one has quit.
  void rejoin();

 private:
  enum class Purpose : char { gather, fill_in, sum, factorise, solve, leave, quit };
  struct Held {
    std::unique_ptr<SparseFactors> factors;
    std::weak_ptr<const int> handle;
  };

  /// Queues work for the transport's thread. The mutex must be locked.
  std::shared_future<void> post(std::function<void()> work);
  /// That thread. It ends at work that is empty.
  void serve();
  /// Meets the others, and then calls `work` with their messages. Both happen on the transport's thread.
  void meet(Purpose purpose, std::string message, std::function<void(std::vector<std::string>)> work,
            const Poll& poll);
  /// Meets, and gives what `work` has made of the values.
  std::vector<double> change(Purpose purpose, std::string message, std::vector<double> values,
                             std::function<void(std::span<double>)> work, const Poll& poll);
  /// Nothing if that ends the team. Except in a gather, all messages must be the same. A rank that failed in
  /// it would leave the others waiting for ever, so it ends the program, and mpirun then tells them.
  std::optional<std::vector<std::string>> greet(Purpose purpose, std::string message) noexcept;

  std::unique_ptr<Transport> transport_;
  mutable std::mutex mutex_;
  std::condition_variable has_work_;
  std::deque<std::packaged_task<void()>> queue_;
  std::shared_future<void> last_;
  std::atomic<bool> has_left_ = false;
  std::string reason_;

  // Only for the transport's thread.
  bool has_ended_ = false, is_over_ = false;
  int factorisations_ = 0;
  std::map<int, Held> held_;

  std::thread thread_;
};

}  // namespace jetspan::detail
