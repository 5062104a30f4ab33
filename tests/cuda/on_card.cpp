#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <atomic>
#include <cstdio>
#include <future>
#include <thread>

#include "cuda/card/card_runtime.h"
#include "jetspan/errors.h"
#include "tests/cuda/runtimes.h"

namespace jetspan::detail::gpu {

// Making cuBLAS's and cuSOLVER's handles is slow, so the tests share a runtime while `main` holds it.
std::shared_ptr<Runtime> runtime_under_test(bool /*backwards*/) {
  static std::weak_ptr<Runtime> shared;
  std::shared_ptr<Runtime> runtime = shared.lock();
  if (!runtime) shared = runtime = make_card_runtime();
  return runtime;
}

TEST_CASE("asking the card for too much memory is an error that leaves it usable") {
  const std::shared_ptr<Runtime> runtime = runtime_under_test();
  Buffer<double> buffer(*runtime);
  CHECK_THROWS_WITH_AS(buffer.reserve(Index{1} << 40), doctest::Contains("too little free memory"),
                       ResourceError);
  double value = 0;
  runtime->launch(Fill{{buffer.reserve(1)}, 1, 1, 7});
  runtime->download(buffer.data(), &value, 1);
  CHECK(value == 7);
}

TEST_CASE("solves that end on one thread leave another's captures whole") {
  std::atomic<bool> is_over = false;
  auto ending = std::async(std::launch::async, [&] {
    while (!is_over) {
      const std::shared_ptr<Runtime> runtime = make_card_runtime();
      Buffer<double> buffer(*runtime);
      const Columns one{buffer.reserve(2), 1};
      runtime->launch(Fill{one, 1, 1, 1});
      runtime->multiply({1, 1, 1, one, one, one.from(1)});
      runtime->factor_qr(1, 1, one);
    }
  });
  const std::shared_ptr<Runtime> runtime = runtime_under_test();
  Buffer<double> buffer(*runtime);
  const Columns entry{buffer.reserve(1)};
  for (int round = 0; round < 200; ++round) {
    const auto slowly = [&] {
      runtime->launch(Fill{entry, 1, 1, 1.0 * round});
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    };
    CHECK_NOTHROW(runtime->record(slowly)->replay());
  }
  is_over = true;
  CHECK_NOTHROW(ending.get());
  double value = 0;
  runtime->download(entry.data, &value, 1);
  CHECK(value == 199);
}

}  // namespace jetspan::detail::gpu

int main(int count, char** arguments) try {
  if (!jetspan::detail::gpu::has_card()) {
    std::puts("skipped: this machine has no GPU");
    return 77;
  }
  const auto runtime = jetspan::detail::gpu::runtime_under_test();
  return doctest::Context(count, arguments).run();
} catch (const jetspan::ResourceError& error) {
  std::puts(error.what());
  return 1;
}
