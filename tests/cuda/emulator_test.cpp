// The other tests are only as strict as the emulator.

#include "cuda/emulator/emulator.h"

#include <doctest/doctest.h>

#include <stdexcept>

#include "jetspan/errors.h"
#include "tests/cuda/fixture.h"

namespace jetspan::detail::gpu {
namespace {

TEST_CASE("the emulator rejects what CUDA would") {
  const std::shared_ptr<Runtime> runtime = make_emulator();
  Buffer<double> a(*runtime), c(*runtime);
  const Columns left{a.reserve(6), 3}, result{c.reserve(9), 3};
  std::vector<double> host(9);
  CHECK_NOTHROW(runtime->multiply({3, 3, 2, left, left, result, false, true}));
  CHECK_THROWS_AS(runtime->multiply({3, 3, 3, left, left, result}), std::logic_error);
  CHECK_THROWS_AS(runtime->factor_qr(3, 2, {left.data, 2}), std::logic_error);
  CHECK_THROWS_AS(runtime->factor_qr(3, 3, {host.data(), 3}), std::logic_error);
  CHECK_THROWS_AS(runtime->download(left.data, host.data(), 7), std::logic_error);
  CHECK_THROWS_AS(runtime->launch(Fill{left, 0}), std::logic_error);
  CHECK_THROWS_AS(runtime->record([&] { runtime->download(left.data, host.data(), 1); }), std::logic_error);
  CHECK_THROWS_AS(runtime->record([&] { a.reserve(100); }), std::logic_error);
}

TEST_CASE("the emulator's fresh memory is NaN, and recording does not run") {
  const std::shared_ptr<Runtime> runtime = make_emulator();
  Buffer<double> buffer(*runtime);
  const Fill fill{{buffer.reserve(1)}, 1, 1, 7};
  const std::unique_ptr<Recording> recording = runtime->record([&] { runtime->launch(fill); });
  double value = 0;
  runtime->download(buffer.data(), &value, 1);
  CHECK(std::isnan(value));
  recording->replay();
  runtime->download(buffer.data(), &value, 1);
  CHECK(value == 7);
}

TEST_CASE("a race shows as a difference between the two orders of threads") {
  const auto transpose_in_place = [](bool backwards) {
    const std::shared_ptr<Runtime> runtime = make_emulator({.backwards = backwards});
    std::vector<double> values{1, 2, 3, 4};
    Buffer<double> buffer(*runtime);
    const Columns matrix{buffer.assign(values), 2};
    runtime->launch(CopyTriangle{matrix, matrix, 2, true});
    runtime->download(matrix.data, values.data(), 4);
    return values;
  };
  CHECK(transpose_in_place(false) != transpose_in_place(true));
}

TEST_CASE("running out of memory at any stage is a ResourceError") {
  const Fixture fixture({.widths = {30, 30}}, {"xx"}, 300);
  const auto work_with = [&](std::size_t bytes) {
    Opened gpu = on_gpu(fixture, make_emulator({.memory_bytes = bytes}));
    gpu.gradient_and_loss();
    gpu.least_squares.factor(gpu.least_squares.linearize(gpu.x));
  };
  for (const std::size_t bytes : {0, 10'000, 30'000, 60'000, 1'000'000, 8'000'000})
    CHECK_THROWS_AS(work_with(bytes), ResourceError);
}

}  // namespace
}  // namespace jetspan::detail::gpu
