#pragma once

// All that the back end asks of CUDA. It has two implementations: a card (card/), and the host (emulator/).

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <utility>

#include "cuda/kernels/kernel.h"
#include "jetspan/errors.h"

namespace jetspan::detail::gpu {

/// They follow from the model of the card, never from what happens to be free: sums are grouped by them.
struct Limits {
  int multiprocessors = 0;
  Index shared_doubles = 0;  ///< For one block.
  Index jet_doubles = 0;     ///< Points are taken in batches whose jets fit this.
  Index matrix_doubles = 0;  ///< A tall matrix is taken in blocks of rows that fit this.
  /// A factorisation pays on the card if it has more operations than this for each of the host's threads.
  double least_flops = 0;
};

/// An allocation has failed. The card can still be used.
class OutOfMemory : public ResourceError {
 public:
  using ResourceError::ResourceError;
};

/// `count` matrices of one shape, each `step` doubles after the one before.
struct Stack {
  Columns first;
  Index step = 0;
  int count = 1;

  Columns operator[](int k) const { return {first.data + k * step, first.stride}; }
  Stack from(Index row) const { return {first.from(row), step, count}; }
};

/// A triangle of a square matrix: Cholesky's L', or the L' or U of an LU.
enum class Divisor { lower_transposed, unit_lower_transposed, upper };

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
  /// `from` may be overwritten at once, though the copy may still be queued.
  virtual void copy_to_device(const void* from, void* to, std::size_t bytes) = 0;
  /// The same for much data, which `threads` pack. The pieces follow one another from `to` on.
  virtual void gather_to_device(std::span<const std::span<const double>> pieces, double* to, int threads) = 0;
  virtual void copy_to_host(const void* from, void* to, std::size_t bytes) = 0;  ///< Waits for the queue.
  virtual void wait() = 0;  ///< Until the queue is empty.

  virtual void launch(const Kernel& kernel) = 0;
  virtual void multiply(const Product& product) = 0;  ///< gemm
  /// syrk: adds a'a if `transpose`, else a a', to the upper triangle of the `size` x `size` matrix `gram`.
  virtual void add_gram(Index size, Index depth, Columns a, bool transpose, Columns gram) = 0;

  /// geqrf: leaves R in the upper triangle, and reflectors below it.
  virtual void factor_qr(Index rows, Index columns, Columns a) = 0;
  /// orgqr: overwrites the reflectors of the latest `factor_qr` with the leading columns of Q.
  virtual void form_q(Index rows, Index columns, Columns a) = 0;
  /// potrf, on the lower triangles. A matrix's entry in `failures`, on the device, becomes zero if it is
  /// positive definite.
  virtual void factor_cholesky(Index size, const Stack& a, int* failures) = 0;
  /// getrf. Each matrix has `size` entries of `swaps`, and one of `failures`.
  virtual void factor_lu(Index size, const Stack& a, int* swaps, int* failures) = 0;
  /// trsm: multiplies each `rows` x `size` matrix of `b` from the right by the inverse of a triangle.
  virtual void divide(Index rows, Index size, const Stack& b, const Stack& triangles, Divisor which) = 0;
  /// c -= a b', where c is `size` x `size`. If `a` is `b`, the upper triangle of c is left undefined.
  virtual void subtract_products(Index size, Index depth, const Stack& a, const Stack& b, const Stack& c) = 0;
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

  std::mutex turn;  ///< Threads that share a runtime hold this for each whole job.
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
