#pragma once

#include "cuda/runtime.h"

namespace jetspan::detail::gpu {

/// Passes everything on to another runtime. Tests and benchmarks override what they want to watch.
class ForwardingRuntime : public Runtime {
 public:
  explicit ForwardingRuntime(std::shared_ptr<Runtime> inner) : inner_(std::move(inner)) {}

  Limits limits() const override { return inner_->limits(); }
  void* allocate(std::size_t bytes) override { return inner_->allocate(bytes); }
  void release(void* memory) noexcept override { inner_->release(memory); }
  void copy_to_device(const void* from, void* to, std::size_t bytes) override {
    inner_->copy_to_device(from, to, bytes);
  }
  void gather_to_device(std::span<const std::span<const double>> pieces, double* to, int threads) override {
    inner_->gather_to_device(pieces, to, threads);
  }
  void copy_to_host(const void* from, void* to, std::size_t bytes) override {
    inner_->copy_to_host(from, to, bytes);
  }
  void wait() override { inner_->wait(); }
  void launch(const Kernel& kernel) override { inner_->launch(kernel); }
  void multiply(const Product& product) override { inner_->multiply(product); }
  void add_gram(Index size, Index depth, Columns a, bool transpose, Columns gram) override {
    inner_->add_gram(size, depth, a, transpose, gram);
  }
  void factor_qr(Index rows, Index columns, Columns a) override { inner_->factor_qr(rows, columns, a); }
  void form_q(Index rows, Index columns, Columns a) override { inner_->form_q(rows, columns, a); }
  void factor_cholesky(Index size, const Stack& a, int* failures) override {
    inner_->factor_cholesky(size, a, failures);
  }
  void factor_lu(Index size, const Stack& a, int* swaps, int* failures) override {
    inner_->factor_lu(size, a, swaps, failures);
  }
  void divide(Index rows, Index size, const Stack& b, const Stack& triangles, Divisor which) override {
    inner_->divide(rows, size, b, triangles, which);
  }
  void subtract_products(Index size, Index depth, const Stack& a, const Stack& b, const Stack& c) override {
    inner_->subtract_products(size, depth, a, b, c);
  }
  void solve_cholesky(Index size, Columns factor, double* side) override {
    inner_->solve_cholesky(size, factor, side);
  }
  std::unique_ptr<Recording> record(const std::function<void()>& work) override {
    return inner_->record(work);
  }
  void begin_range(const char* name) noexcept override { inner_->begin_range(name); }
  void end_range() noexcept override { inner_->end_range(); }
  double seconds(const std::function<void()>& work) override { return inner_->seconds(work); }

 private:
  std::shared_ptr<Runtime> inner_;
};

}  // namespace jetspan::detail::gpu
