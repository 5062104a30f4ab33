#include "bench/gpu/benchmarks.h"
#include "bench/timing.h"
#include "cuda/forwarding_runtime.h"
#include "cuda/output_system.h"

namespace jetspan::detail::gpu {
namespace {

class ProductLog final : public ForwardingRuntime {
 public:
  using ForwardingRuntime::ForwardingRuntime;
  void multiply(const Product& product) override {
    products.push_back(product);
    ForwardingRuntime::multiply(product);
  }
  std::vector<Product> products;
};

}  // namespace

Verdict time_least_squares(const std::shared_ptr<Runtime>& runtime, const Sizes& sizes) {
  ProductLog log(runtime);
  const Layout layout = plain_layout(sizes.wide);
  Evaluator evaluator(log, layout);
  evaluator.set_blocks({burgers_block(sizes.system_rows)});
  OutputSystem system(evaluator);
  const Index rows = sizes.system_rows, columns = sizes.wide.basis_size() + 1;
  const std::vector<double> x = random_values(layout.size()), entries = random_values(rows * columns);
  std::vector<double> scales(rows), at_zero = x;  // A linear problem is assembled at zero output weights.
  std::fill(at_zero.begin() + layout.output_offset(), at_zero.end(), 0.0);
  Buffer<double> bare(*runtime);

  // The least of several rounds, so the first, which allocates and loads kernels, does not count.
  double assembly = HUGE_VAL, newton = HUGE_VAL, products = HUGE_VAL, ridge_qr = HUGE_VAL, geqrf = HUGE_VAL;
  const auto time = [&](double& best, const std::function<void()>& work) {
    best = std::min(best, runtime->seconds(work));
  };
  for (int round = 0; round <= sizes.rounds; ++round) {
    time(newton, [&] { system.assemble(x, scales); });
    log.products.clear();
    time(assembly, [&] { system.assemble(at_zero, scales); });
    time(products, [&] {
      for (const Product& product : log.products) runtime->multiply(product);
    });
    time(ridge_qr, [&] { system.factor(1e-16); });
    bare.assign(entries);
    time(geqrf, [&] { runtime->factor_qr(rows, columns, {bare.data(), rows}); });
  }
  fmt::print(
      "{} x {}: assembly {:.2f} ms, its products {:.2f} ms; least squares {:.2f} ms, geqrf {:.2f} ms\n", rows,
      sizes.wide.widths.back(), 1e3 * assembly, 1e3 * products, 1e3 * ridge_qr, 1e3 * geqrf);
  fmt::print("assembly for a Gauss-Newton step / products: {:.3g}\n", newton / products);
  const bool lean = bench::report_at_most("assembly / products", assembly / products, 2);
  return {.is_fast = bench::report_at_most("least squares / geqrf", ridge_qr / geqrf, 1.2) && lean};
}

}  // namespace jetspan::detail::gpu
