#pragma once

#include "linalg/product.h"
#include "tests/linalg/plain.h"

namespace jetspan::detail {

/// Members on a grid, with a group on each edge between two, and one that all have.
struct GridSystem {
  enum class Kind { definite, indefinite, general };

  GridSystem(int side, Index largest_group, Kind kind) : groups(static_cast<std::size_t>(side) * side) {
    Random random(5);
    for (int id = 0; id < side * side; ++id)
      for (const int step : {1, side}) {
        if (id + step >= side * side || (step == 1 && id % side == side - 1)) continue;
        for (const int member : {id, id + step}) groups[member].push_back(static_cast<int>(sizes.size()));
        sizes.push_back(1 + random.below(static_cast<int>(largest_group)));
      }
    for (std::vector<int>& own : groups) own.insert(own.begin(), static_cast<int>(sizes.size()));
    sizes.push_back(2);
    std::vector<Index> starts{0};
    for (const Index size : sizes) starts.push_back(starts.back() + size);
    whole = Matrix(starts.back(), starts.back());

    for (const std::vector<int>& own : groups) {
      std::vector<Index> places;
      for (const int group : own)
        for (Index j = 0; j < sizes[group]; ++j) places.push_back(starts[group] + j);
      Matrix& member =
          members.emplace_back(plain::random_matrix(std::ssize(places), std::ssize(places), random));
      if (kind != Kind::general) mirror_upper(member);
      for (Index i = 0; i < member.rows(); ++i) {
        member(i, i) += (kind == Kind::definite || places[i] % 3 > 0 ? 3 : -3) * std::sqrt(member.rows());
        for (Index j = 0; j < member.cols(); ++j) whole(places[i], places[j]) += member(i, j);
      }
    }
  }

  std::vector<const Matrix*> pointers() const {
    std::vector<const Matrix*> result;
    for (const Matrix& member : members) result.push_back(&member);
    return result;
  }

  std::vector<std::vector<int>> groups;
  std::vector<Index> sizes;
  std::vector<Matrix> members;
  Matrix whole;
};

}  // namespace jetspan::detail
