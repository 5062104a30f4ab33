#pragma once

#include <map>
#include <mutex>

#include "linalg/accelerator.h"
#include "nn/learned_jets.h"
#include "solve/discrete/learned/collocation.h"

namespace jetspan::detail::learned {

/// Collects what `LearnedJets::apply` would read, so that an accelerator can make the terms' columns.
class Tabulator {
 public:
  explicit Tabulator(const Approximation& approximation) : approximation_(approximation) {}

  /// Takes the jets' pack for `count` rows from `first` on. Threads may call it for different rows at once.
  void add(const RowBlock& block, const LearnedJets& jets, Index first, Index count);
  /// The blocks are in the order of their numbers.
  TabulatedColumns finish();

 private:
  struct Table {
    TabulatedColumns::Block block;
    std::vector<int> sources;  ///< The jets' number for each row of the table.
  };
  Table& table_of(const RowBlock& block, const LearnedJets& jets);

  const Approximation& approximation_;
  std::mutex mutex_;
  std::map<int, Table> tables_;
};

}  // namespace jetspan::detail::learned
