#pragma once

#include "solve/discrete/weak/system.h"

namespace jetspan::detail::weak {

/// Projects vectors of one system onto the patches of another. The matrices for cut patches that differ only
/// in their degree are kept from one call to the next.
class Transfer {
 public:
  /// A row for each vector.
  Matrix project(const System& from, ConstMatrixView rows, const System& to);

 private:
  /// For each fine part: which coarse part it is, and that one's functions in terms of its own.
  struct Embedding {
    std::array<std::shared_ptr<const PatchSpace>, 2> spaces;
    std::vector<int> parts;
    std::vector<Matrix> functions;
  };
  using Embeddings = std::map<std::array<const PatchSpace*, 2>, Embedding>;

  static void fill(Embedding& embedding);

  Embeddings embeddings_;
};

}  // namespace jetspan::detail::weak
