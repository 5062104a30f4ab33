#include "mpi/mumps.h"

#include <dmumps_c.h>
#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <cmath>

#include "jetspan/errors.h"

namespace jetspan::detail::mpi {
namespace {

enum class Job { end = -2, start = -1, analyse = 1, factorise = 2, solve = 3 };
enum class Symmetry { none, definite, indefinite };
enum class Outcome { done, singular, lacks_workspace, lacks_memory };

/// One instance of MUMPS. Controls and results have the numbers of its users' guide, which count from 1.
class Mumps final : public SparseFactors {
 public:
  Mumps(MPI_Comm ranks, Symmetry symmetry, int threads) : ranks_(ranks), threads_(threads) {
    state_.comm_fortran = MPI_Comm_c2f(ranks);
    state_.par = 1;  // The first rank works too.
    state_.sym = static_cast<int>(symmetry);
    run(Job::start);
    for (const int stream : {1, 2, 3, 4}) control(stream) = 0;
  }
  ~Mumps() override {
    state_.job = static_cast<int>(Job::end);
    dmumps_c(&state_);
  }
  Mumps(const Mumps&) = delete;
  Mumps& operator=(const Mumps&) = delete;

  Outcome factorise(SparseShare& share) {
    state_.n = static_cast<int>(share.turns.size());
    if (state_.n == 0) return Outcome::done;
    control(18) = 3;  // Each rank gives its own terms.
    state_.nnz_loc = std::ssize(share.values);
    state_.irn_loc = share.rows.data();
    state_.jcn_loc = share.columns.data();
    state_.a_loc = share.values.data();
    control(15) = 1;  // The analysis is of the blocks' graph, which is thousands of times smaller.
    state_.nblk = static_cast<int>(share.block_starts.size()) - 1;
    state_.blkptr = share.block_starts.data();
    control(7) = 1;
    state_.perm_in = share.turns.data();
    outcome_ = run(Job::analyse);
    if (outcome_ != Outcome::done) return outcome_;
    const double bytes = 1e6 * result(16);
    for (double spare = 1;; spare *= 2) {
      if (bytes * spare > share.most_bytes) return Outcome::lacks_memory;
      if ((outcome_ = run(Job::factorise)) != Outcome::lacks_workspace) break;
      control(14) = 2 * control(14) + 100;  // The workspace, in percent beyond the analysis' estimate.
    }
    state_.irn_loc = state_.jcn_loc = state_.blkptr = state_.perm_in = nullptr;
    state_.a_loc = nullptr;
    return outcome_;
  }

  bool has_negative_pivots() const { return result(12) > 0; }

  void solve(std::span<double> sides, bool transposed) override {
    if (sides.empty()) return;
    if (outcome_ == Outcome::singular) {
      std::ranges::fill(sides, NAN);
      return;
    }
    control(9) = transposed ? 0 : 1;
    state_.rhs = sides.data();
    state_.lrhs = state_.n;
    state_.nrhs = static_cast<int>(std::ssize(sides) / state_.n);
    if (run(Job::solve) != Outcome::done) throw std::bad_alloc();
    for (int k = 0; k < state_.nrhs; ++k)
      MPI_Bcast(&sides[static_cast<std::size_t>(k) * state_.n], state_.n, MPI_DOUBLE, 0, ranks_);
  }

 private:
  int& control(int number) { return state_.icntl[number - 1]; }
  /// The same on every rank.
  int result(int number) const { return state_.infog[number - 1]; }

  Outcome run(Job job) {
    omp_set_num_threads(threads_);  // For its BLAS.
    state_.job = static_cast<int>(job);
    dmumps_c(&state_);
    switch (std::min(result(1), 0)) {
      case 0: return Outcome::done;
      case -6:
      case -10:
      case -40: return Outcome::singular;
      case -8:
      case -9:
      case -11:
      case -14:
      case -17:
      case -20: return Outcome::lacks_workspace;
      case -5:
      case -7:
      case -13:
      case -19: return Outcome::lacks_memory;
      default:
        throw ResourceError(
            fmt::format("MUMPS failed, with INFOG(1) = {} and INFOG(2) = {}", result(1), result(2)));
    }
  }

  DMUMPS_STRUC_C state_{};
  MPI_Comm ranks_;
  int threads_;
  Outcome outcome_ = Outcome::done;
};

}  // namespace

// Without pivoting it is faster, and needs less memory. That is stable only if the matrix is definite.
std::unique_ptr<SparseFactors> factorise(MPI_Comm ranks, SparseShare share, bool& was_indefinite) {
  const Symmetry symmetry = !share.symmetric ? Symmetry::none
                            : was_indefinite ? Symmetry::indefinite
                                             : Symmetry::definite;
  auto mumps = std::make_unique<Mumps>(ranks, symmetry, share.threads);
  const Outcome outcome = mumps->factorise(share);
  if (outcome != Outcome::done && outcome != Outcome::singular) return nullptr;
  if (share.symmetric) was_indefinite = outcome == Outcome::singular || mumps->has_negative_pivots();
  if (symmetry != Symmetry::definite || !was_indefinite) return mumps;
  mumps.reset();
  return factorise(ranks, std::move(share), was_indefinite);
}

}  // namespace jetspan::detail::mpi
