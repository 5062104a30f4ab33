#include "core/team.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "core/binary.h"
#include "core/interruption.h"

namespace jetspan::detail {

Team::Team(std::unique_ptr<Transport> transport)
    : transport_(std::move(transport)), thread_([this] { serve(); }) {}

Team::~Team() {
  quit();
  {
    const std::scoped_lock lock(mutex_);
    queue_.emplace_back();
  }
  has_work_.notify_one();
  thread_.join();
}

std::shared_future<void> Team::post(std::function<void()> work) {
  // The future keeps a task alive, and would keep its data too.
  last_ = queue_.emplace_back([work = std::move(work)]() mutable { std::exchange(work, {})(); }).get_future();
  has_work_.notify_one();
  return last_;
}

void Team::serve() {
  for (;;) {
    std::unique_lock lock(mutex_);
    has_work_.wait(lock, [&] { return !queue_.empty(); });
    std::packaged_task<void()> task = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    if (!task.valid()) return;
    task();
  }
}

std::optional<std::vector<std::string>> Team::greet(Purpose purpose, std::string message) noexcept {
  if (purpose == Purpose::quit ? is_over_ : has_ended_) return std::nullopt;
  message += static_cast<char>(purpose);
  std::vector<std::string> all = transport_->gather(message);
  std::string reason;
  bool agree = true;
  for (int other = size() - 1; other >= 0; --other) {
    std::string& own = all[other];
    const bool leaves = own.back() >= static_cast<char>(Purpose::leave);
    is_over_ = is_over_ || own.back() == static_cast<char>(Purpose::quit);
    agree = agree && (purpose == Purpose::gather ? own.back() == message.back() : own == message);
    has_ended_ = has_ended_ || leaves;
    own.pop_back();
    if (leaves && !own.empty() && other != rank()) reason = fmt::format("rank {}: {}", other, own);
  }
  if (agree && !has_ended_) return all;
  if (!std::exchange(has_ended_, true))
    reason =
        "the ranks' numbers have come to differ. They need one build of jetspan, and one kind of processor";
  while (!held_.empty()) held_.erase(held_.begin());
  const std::scoped_lock lock(mutex_);
  has_left_ = true;
  reason_ = reason;
  return std::nullopt;
}

void Team::meet(Purpose purpose, std::string message, std::function<void(std::vector<std::string>)> work,
                const Poll& poll) {
  std::unique_lock lock(mutex_);
  if (has_left_) throw Interrupted{};
  const std::shared_future<void> done =
      post([this, purpose, message = std::move(message), work = std::move(work)]() mutable {
        std::optional<std::vector<std::string>> all = greet(purpose, std::move(message));
        if (!all) throw Interrupted{};
        work(std::move(*all));
      });
  lock.unlock();
  try {
    while (done.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready)
      if (poll) poll();
  } catch (...) {
    leave();
    throw;
  }
  done.get();
}

// The work may outlast a wait that was given up, so it owns all that it touches.

std::vector<std::string> Team::gather(std::string message, const Poll& poll) {
  const auto result = std::make_shared<std::vector<std::string>>();
  meet(
      Purpose::gather, std::move(message), [result](auto all) { *result = std::move(all); }, poll);
  return std::move(*result);
}

std::vector<double> Team::change(Purpose purpose, std::string message, std::vector<double> values,
                                 std::function<void(std::span<double>)> work, const Poll& poll) {
  const auto own = std::make_shared<std::vector<double>>(std::move(values));
  meet(
      purpose, std::move(message), [own, work = std::move(work)](auto) { work(*own); }, poll);
  return std::move(*own);
}

std::vector<double> Team::fill_in(std::vector<double> joined, std::vector<std::uint64_t> lengths,
                                  const Poll& poll) {
  std::string message = fmt::format("{}", fmt::join(lengths, " "));
  return change(
      Purpose::fill_in, std::move(message), std::move(joined),
      [this, lengths = std::move(lengths)](std::span<double> own) { transport_->fill_in(own, lengths); },
      poll);
}

std::vector<double> Team::sum(std::vector<double> values, const Poll& poll) {
  std::string size = std::to_string(values.size());
  return change(
      Purpose::sum, std::move(size), std::move(values),
      [this](std::span<double> own) { transport_->sum(own); }, poll);
}

std::vector<double> Team::least(const std::vector<double>& values) {
  Writer writer;
  writer(values);
  std::vector<double> result = values;
  for (const std::string& message : gather(std::move(writer.bytes))) {
    std::vector<double> other;
    Reader{message}(other);
    for (std::size_t k = 0; k < std::min(other.size(), result.size()); ++k)
      result[k] = std::min(result[k], other[k]);
  }
  return result;
}

// Factors are destroyed together, and so not by their handles, which an exception may drop on one rank alone.
Team::Handle Team::factorise(SparseShare share, const Poll& poll) {
  const auto result = std::make_shared<Handle>();
  const std::string size = std::to_string(share.turns.size());
  meet(
      Purpose::factorise, size,
      [this, result, own = std::make_shared<SparseShare>(std::move(share))](auto) {
        std::vector<double> users;
        for (const auto& [id, held] : held_) users.push_back(held.handle.expired() ? 0 : 1);
        transport_->sum(users);
        auto held = held_.begin();
        for (const double count : users) held = count == 0 ? held_.erase(held) : std::next(held);
        if (auto factors = transport_->factorise(std::move(*own))) {
          *result = std::make_shared<const int>(++factorisations_);
          held_[**result] = {std::move(factors), *result};
        }
      },
      poll);
  return *result;
}

std::vector<double> Team::solve(const Handle& factors, std::vector<double> sides, bool transposed,
                                const Poll& poll) {
  std::string message = fmt::format("{} {} {}", *factors, sides.size(), transposed);
  return change(
      Purpose::solve, std::move(message), std::move(sides),
      [this, id = *factors, transposed](std::span<double> x) { held_.at(id).factors->solve(x, transposed); },
      poll);
}

void Team::leave(const std::string& why) {
  const std::scoped_lock lock(mutex_);
  if (!has_left_.exchange(true)) post([this, why] { greet(Purpose::leave, why); });
}

void Team::quit(const std::string& why) {
  const std::scoped_lock lock(mutex_);
  has_left_ = true;
  post([this, why] { greet(Purpose::quit, why); });
}

std::string Team::reason() const {
  const std::scoped_lock lock(mutex_);
  return reason_;
}

void Team::rejoin() {
  if (last_.valid()) last_.wait();
  if (is_over_) return;
  has_left_ = has_ended_ = false;
  reason_.clear();
}

}  // namespace jetspan::detail
