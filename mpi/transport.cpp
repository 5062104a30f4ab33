#include <numeric>

#include "jetspan/errors.h"
#include "mpi/mumps.h"

namespace jetspan::detail::mpi {
namespace {

/// MPI counts in `int`, so longer arrays go in pieces of this many.
constexpr std::size_t piece = 1U << 27U;

template <class T, class Send>
void in_pieces(std::span<T> values, const Send& send) {
  for (std::size_t first = 0; first < values.size(); first += piece)
    send(&values[first], static_cast<int>(std::min(piece, values.size() - first)));
}

class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    int is_started = 0, is_over = 0, level = 0;
    MPI_Initialized(&is_started);
    MPI_Finalized(&is_over);
    if (is_over != 0) throw ResourceError("MPI has been finalised, and a process can start it only once");
    owns_mpi_ = is_started == 0;
    if (owns_mpi_) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
    MPI_Query_thread(&level);
    if (level < MPI_THREAD_SERIALIZED)
      throw ResourceError("a distributed solve needs MPI with at least MPI_THREAD_SERIALIZED");
    MPI_Comm_dup(MPI_COMM_WORLD, &ranks_);
    MPI_Comm_set_errhandler(ranks_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(ranks_, &rank);
    MPI_Comm_size(ranks_, &size);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(ranks_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &neighbours);
    MPI_Comm_free(&machine);
  }
  ~MpiTransport() override {
    int is_over = 0;
    MPI_Finalized(&is_over);
    if (is_over == 0) MPI_Comm_free(&ranks_);
    if (is_over == 0 && owns_mpi_) MPI_Finalize();
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;

  std::vector<std::string> gather(const std::string& message) override {
    const std::uint64_t length = message.size();
    std::vector<std::uint64_t> lengths(size);
    MPI_Allgather(&length, 1, MPI_UINT64_T, lengths.data(), 1, MPI_UINT64_T, ranks_);
    std::vector<std::uint64_t> starts(size);
    std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), std::uint64_t{0});
    std::string joined(starts.back() + lengths.back(), '\0');
    message.copy(joined.data() + starts[rank], length);
    fill_in(std::span(joined), lengths, MPI_CHAR);
    std::vector<std::string> all(size);
    for (int other = 0; other < size; ++other) all[other] = joined.substr(starts[other], lengths[other]);
    return all;
  }

  void fill_in(std::span<double> joined, std::span<const std::uint64_t> lengths) override {
    fill_in(joined, lengths, MPI_DOUBLE);
  }

  // MPI_Allreduce need not round alike on every rank.
  void sum(std::span<double> values) override {
    in_pieces(values, [&](double* first, int count) {
      MPI_Reduce(rank == 0 ? MPI_IN_PLACE : first, first, count, MPI_DOUBLE, MPI_SUM, 0, ranks_);
      MPI_Bcast(first, count, MPI_DOUBLE, 0, ranks_);
    });
  }

  std::unique_ptr<SparseFactors> factorise(SparseShare share) override {
    return mpi::factorise(ranks_, std::move(share), was_indefinite_);
  }

 private:
  template <class T>
  void fill_in(std::span<T> joined, std::span<const std::uint64_t> lengths, MPI_Datatype type) {
    if (joined.size() <= piece) {
      std::vector<int> counts(lengths.begin(), lengths.end()), starts(size);
      std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
      MPI_Allgatherv(MPI_IN_PLACE, 0, type, joined.data(), counts.data(), starts.data(), type, ranks_);
      return;
    }
    for (int other = 0; other < size; joined = joined.subspan(lengths[other++]))
      in_pieces(joined.first(lengths[other]),
                [&](T* first, int count) { MPI_Bcast(first, count, type, other, ranks_); });
  }

  MPI_Comm ranks_ = MPI_COMM_NULL;
  bool owns_mpi_ = false, was_indefinite_ = false;
};

}  // namespace
}  // namespace jetspan::detail::mpi

jetspan::detail::Transport* jetspan_open_transport() { return new jetspan::detail::mpi::MpiTransport; }
