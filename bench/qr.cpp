// The QR of a ridge stacked on dense rows against Eigen's blocked Householder QR, at the sizes that patches
// and their merges have. Eigen is given the rows alone, which is its least work for the same least-squares
// problem.

#include <Eigen/QR>

#include "bench/timing.h"
#include "core/random.h"
#include "linalg/reflectors.h"

int main() {
  using namespace jetspan;
  using detail::Index;
  detail::Random random(1);
  for (const auto& size : {std::pair<Index, Index>{150, 70}, {290, 140}, {720, 330}, {2400, 1200}}) {
    const Index rows = size.first, columns = size.second;
    detail::Matrix a(rows, columns);
    for (double& entry : a.values()) entry = random.uniform(-1, 1);
    const Eigen::MatrixXd b = Eigen::Map<Eigen::MatrixXd>(a.row(0), columns, rows).transpose();

    double our_pivot = 0, their_pivot = 0;
    const auto ours = [&] {
      detail::Matrix triangle(columns, columns);
      for (Index j = 0; j < columns; ++j) triangle(j, j) = 1e-14;
      const detail::Reflectors reflectors(triangle, a);
      our_pivot = std::abs(triangle(columns - 1, columns - 1));
    };
    const auto theirs = [&] {
      their_pivot = std::abs(Eigen::HouseholderQR<Eigen::MatrixXd>(b).matrixQR()(columns - 1, columns - 1));
    };
    const std::vector<double> seconds = bench::best_seconds({ours, theirs}, columns < 1000 ? 50 : 5);
    if (!(std::abs(our_pivot - their_pivot) < 1e-10 * their_pivot)) {
      fmt::print("the last pivots differ: {} and {}\n", our_pivot, their_pivot);
      return 1;
    }
    fmt::print("{:5} x {:4}: {:8.3f} ms at {:.0f} GFLOP/s; Eigen takes {:.1f} times as long\n", rows, columns,
               1e3 * seconds[0], 2e-9 * static_cast<double>(rows * columns * columns) / seconds[0],
               seconds[1] / seconds[0]);
  }
}
