#pragma once

// Ranks as threads of one process, with a dense inverse for the sparse solver: the plain reference for the
// MPI module.

#include <barrier>
#include <future>

#include "core/binary.h"
#include "core/team.h"
#include "linalg/dense_factors.h"
#include "linalg/product.h"

namespace jetspan::detail {

class ThreadTransport final : public Transport {
 public:
  struct Board {
    explicit Board(int ranks) : barrier(ranks), messages(ranks) {}
    std::barrier<> barrier;
    std::vector<std::string> messages;
  };

  ThreadTransport(Board& board, int own) : board_(board) {
    rank = own;
    least_work = 1500;  // Even a small solve then has meshes on both sides of it.
    size = neighbours = static_cast<int>(board.messages.size());
  }

  std::vector<std::string> gather(const std::string& message) override {
    board_.messages[rank] = message;
    board_.barrier.arrive_and_wait();
    std::vector<std::string> all = board_.messages;
    board_.barrier.arrive_and_wait();
    return all;
  }

  void fill_in(std::span<double> joined, std::span<const std::uint64_t> lengths) override {
    for (int other = 0, first = 0; other < size; first += static_cast<int>(lengths[other++]))
      if (other != rank) std::ranges::fill(joined.subspan(first, lengths[other]), 0.0);
    sum(joined);
  }

  void sum(std::span<double> values) override {
    Writer writer;
    writer(std::vector(values.begin(), values.end()));
    std::ranges::fill(values, 0.0);
    for (const std::string& message : gather(writer.bytes)) {
      std::vector<double> own;
      Reader{message}(own);
      std::ranges::transform(own, values, values.begin(), std::plus<>());
    }
  }

  std::unique_ptr<SparseFactors> factorise(SparseShare share) override {
    Matrix whole(std::ssize(share.turns), std::ssize(share.turns));
    for (std::size_t k = 0; k < share.values.size(); ++k) {
      const int i = share.rows[k] - 1, j = share.columns[k] - 1;
      whole(i, j) += share.values[k];
      if (share.symmetric && i != j) whole(j, i) += share.values[k];
    }
    sum(whole.values());
    return std::make_unique<Inverse>(inverse(std::move(whole)));
  }

 private:
  struct Inverse final : SparseFactors {
    explicit Inverse(Matrix its_matrix) : matrix(std::move(its_matrix)) {}
    void solve(std::span<double> sides, bool is_transposed) override {
      const ConstMatrixView rows{sides.data(), std::ssize(sides) / matrix.rows(), matrix.rows(),
                                 matrix.rows()};
      std::ranges::copy(product(rows, is_transposed ? matrix : transposed(matrix)).values(), sides.begin());
    }
    Matrix matrix;
  };

  Board& board_;
};

/// What `work(team)` returns on each rank.
template <class Work>
auto on_ranks(int ranks, const Work& work) {
  using Value = std::invoke_result_t<Work, Team&>;
  ThreadTransport::Board board(ranks);
  std::vector<std::future<Value>> running(ranks);
  for (int rank = 0; rank < ranks; ++rank)
    running[rank] = std::async(std::launch::async, [&, rank] {
      Team team(std::make_unique<ThreadTransport>(board, rank));
      return work(team);
    });
  std::vector<Value> values(ranks);
  std::ranges::transform(running, values.begin(), [](auto& future) { return future.get(); });
  return values;
}

}  // namespace jetspan::detail
