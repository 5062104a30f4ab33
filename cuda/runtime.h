#pragma once

// All that the back end asks of CUDA. It has two implementations: a card (card/), and the host (emulator/).

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>

#include "cuda/kernels/kernel.h"

namespace jetspan::detail::gpu {

/// They follow from the model of the card, never from what happens to be free: sums are grouped by them.
struct Limits {
  int multiprocessors = 0;
  Index shared_doubles = 0;  ///< For one block.
  Index jet_doubles = 0;     ///< Points are taken in batches whose jets fit this.
  Index matrix_doubles = 0;  ///< A tall matrix is taken in blocks of rows that fit this.
};

/// c = op(a) op(b), or c += that. c is `rows` x `columns`.
struct Product {
  Index rows, columns, depth;
  Columns a, b, c;
  bool transpose_a = false, transpose_b = false, add = false;
};

/// Work that can be queued again, with the same arguments, at the cost of one launch.
class Recording {
 public:
  virtual ~Recording() = default;
  virtual void replay() = 0;
};

/// One queue of work, done in order. Every failure throws ResourceError.
class Runtime {
 public:
  virtual ~Runtime() = default;

  virtual Limits limits() const = 0;

  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  /// Both wait for the queue.
  virtual void copy_to_device(const void* from, void* to, std::size_t bytes) = 0;
  virtual void copy_to_host(const void* from, void* to, std::size_t bytes) = 0;
  virtual void wait() = 0;  ///< Until the queue is empty.

  virtual void launch(const Kernel& kernel) = 0;
  virtual void multiply(const Product& product) = 0;  ///< gemm
  /// syrk: adds a'a if `transpose`, else a a', to the upper triangle of the `size` x `size` matrix `gram`.
  virtual void add_gram(Index size, Index depth, Columns a, bool transpose, Columns gram) = 0;

  /// geqrf: leaves R in the upper triangle, and reflectors below it.
  virtual void factor_qr(Index rows, Index columns, Columns a) = 0;
  /// potrf, on the lower triangle. False if the matrix is not positive definite.
  virtual bool factor_cholesky(Index size, Columns a) = 0;
  virtual void solve_cholesky(Index size, Columns factor, double* side) = 0;  ///< potrs

  /// Notes what `work` queues, without doing it. It may only launch kernels and products. It must
  /// stay valid as long as the recording, which may call it again instead.
  virtual std::unique_ptr<Recording> record(const std::function<void()>& work) = 0;

  /// Named ranges for a profiler's timeline.
  virtual void begin_range(const char* name) noexcept = 0;
  virtual void end_range() noexcept = 0;
  /// How long the device takes over what `work` queues.
  virtual double seconds(const std::function<void()>& work) = 0;

  template <class Item>
  void upload(const Item* from, Item* to, Index count) {
    if (count > 0) copy_to_device(from, to, count * sizeof(Item));
  }
  template <class Item>
  void download(const Item* from, Item* to, Index count) {
    if (count > 0) copy_to_host(from, to, count * sizeof(Item));
  }
};

/// An array on the device, which only grows. The runtime must outlive it.
template <class Item>
class Buffer {
 public:
  explicit Buffer(Runtime& runtime) : memory_(nullptr, Release{&runtime}) {}

  /// Growing loses the contents, and moves the array: a recording that uses it must not be replayed.
  Item* reserve(Index count) {
    if (count > capacity_) {
      capacity_ = 0;
      memory_.reset();
      memory_.reset(static_cast<Item*>(runtime().allocate(count * sizeof(Item))));
      capacity_ = count;
    }
    return data();
  }
  Item* assign(std::span<const Item> items) {
    runtime().upload(items.data(), reserve(std::ssize(items)), std::ssize(items));
    return data();
  }
  Item* data() const { return memory_.get(); }

 private:
  struct Release {
    Runtime* runtime;
    void operator()(Item* memory) const { runtime->release(memory); }
  };
  Runtime& runtime() const { return *memory_.get_deleter().runtime; }

  std::unique_ptr<Item, Release> memory_;
  Index capacity_ = 0;
};

/// Names its lifetime in a profiler's timeline.
class Range {
 public:
  Range(Runtime& runtime, const char* name) : runtime_(runtime) { runtime.begin_range(name); }
  ~Range() { runtime_.end_range(); }
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;

 private:
  Runtime& runtime_;
};

}  // namespace jetspan::detail::gpu
