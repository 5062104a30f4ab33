#pragma once

// What the ranks of a distributed solve do together, on plain data. Every rank makes each call, in the same
// order, and waits for the others in it.

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "jetspan/export.h"

namespace jetspan::detail {

/// One rank's terms of a sparse matrix. Unknowns are counted from 1, and the terms in one place add up.
struct SparseShare {
  bool symmetric = false;  ///< Only one of each two terms off the diagonal is then given.
  std::vector<int> rows, columns;
  std::vector<double> values;

  // The same on every rank.
  std::vector<int> block_starts;  ///< Of the runs of unknowns that have one pattern, and their end.
  std::vector<int> turns;         ///< When each unknown is to be eliminated.
  double most_bytes = 0;          ///< That a rank may take for the factorisation.
  int threads = 1;
};

/// The ranks also destroy it together.
class SparseFactors {
 public:
  virtual ~SparseFactors() = default;

  /// Takes the first rank's right sides, one after another, to the solutions on every rank. They are NaN if
  /// the matrix is singular.
  virtual void solve(std::span<double> sides, bool transposed) = 0;
};

class Transport {
 public:
  virtual ~Transport() = default;

  /// Every rank's message.
  virtual std::vector<std::string> gather(const std::string& message) = 0;
  /// `joined` has `lengths[r]` numbers for each rank r in turn. Each gives its own, and gets the others'.
  virtual void fill_in(std::span<double> joined, std::span<const std::uint64_t> lengths) = 0;
  /// Every rank gets the same bits.
  virtual void sum(std::span<double> values) = 0;
  /// Null on every rank if one lacks the memory.
  virtual std::unique_ptr<SparseFactors> factorise(SparseShare share) = 0;

  int rank = 0, size = 1;
  int neighbours = 1;  ///< The ranks on this machine, this one included.
  /// The sum of the squares of the patches' own unknowns, below which messages cost more than sharing saves.
  double least_work = 1e5;
};

}  // namespace jetspan::detail

/// The one function that the MPI module exports. The caller owns the transport. Throws ResourceError.
extern "C" JETSPAN_API jetspan::detail::Transport* jetspan_open_transport();
