#include "linalg/elimination.h"

#include <algorithm>

#include "core/parallel.h"
#include "linalg/product.h"

namespace jetspan::detail {

Leaf::Leaf(Matrix own_rows, Matrix coupled_rows, double ridge, int threads, const std::function<void()>& poll)
    : own_rows_(own_rows.rows()), solved_(own_rows.cols(), coupled_rows.cols()) {
  const Index own = own_rows.cols();
  for (Index i = 0; i < own; ++i) solved_(i, i) = ridge;
  own_ = Reflectors(solved_.view().block(0, 0, own, own), own_rows, threads, poll);
  coupled_ = Reflectors(solved_, coupled_rows, threads, poll);
  remainder_ = copy_of(coupled_rows.view().block(0, own, coupled_rows.rows(), coupled_rows.cols() - own));
}

Index Leaf::bytes() const { return solved_.bytes() + remainder_.bytes() + own_.bytes() + coupled_.bytes(); }

Elimination::Elimination(std::vector<Member> members, std::vector<Index> group_sizes, double ridge,
                         int threads, std::function<void()> poll)
    : poll_(std::move(poll)), members_(std::move(members)), ridge_(ridge) {
  std::vector<std::vector<int>> groups;
  for (const Member& member : members_) groups.push_back(member.groups);
  tree_ = MergeTree(groups, std::move(group_sizes));
  factors_.resize(tree_.clusters.size());
  std::vector<Matrix> triangles(tree_.clusters.size());
  for (const std::vector<int>& level : tree_.levels()) {
    // Clusters of one height are independent. Where they are few, the threads share each QR instead.
    const bool many = std::ssize(level) >= 2 * Index{threads};
    parallel_for(std::ssize(level), many ? threads : 1, [&](Index i) {
      const int id = level[i];
      if (id < std::ssize(members_)) {
        factorise_member(id, triangles[id], many ? 1 : threads);
      } else {
        factorise_merge(id, triangles, many ? 1 : threads);
      }
      const Cluster& cluster = tree_.clusters[id];
      factors_[id].solved = copy_of(triangles[id].view().block(0, 0, cluster.closed, cluster.width));
    });
  }
}

void Elimination::factorise_member(int id, Matrix& triangle, int threads) {
  const Cluster& cluster = tree_.clusters[id];
  const Matrix& remainder = members_[id].leaf->remainder_;
  const std::vector<Index> columns = tree_.places(members_[id].groups, cluster);
  Matrix rows(remainder.rows(), cluster.width);
  for (Index i = 0; i < rows.rows(); ++i)
    for (Index j = 0; j < cluster.width; ++j) rows(i, columns[j]) = remainder(i, j);
  triangle = Matrix(cluster.width, cluster.width);
  for (Index j = 0; j < cluster.width; ++j) triangle(j, j) = ridge_;
  factors_[id].reflectors = Reflectors(triangle, rows, threads, poll_);
}

void Elimination::factorise_merge(int id, std::vector<Matrix>& triangles, int threads) {
  const Cluster& cluster = tree_.clusters[id];
  Matrix& triangle = triangles[id] = Matrix(cluster.width, cluster.width);
  Matrix rows(std::ssize(tree_.clusters[cluster.children[0]].columns) +
                  std::ssize(tree_.clusters[cluster.children[1]].columns) - cluster.width,
              cluster.width);
  std::vector<bool> taken(cluster.width);
  Index next_row = 0;
  for (const int child : cluster.children) {
    const std::vector<Index>& columns = tree_.clusters[child].columns;
    const Index closed = tree_.clusters[child].closed;
    for (Index i = 0; i < std::ssize(columns); ++i) {
      double* to = taken[columns[i]] ? rows.row(next_row++) : triangle.row(columns[i]);
      taken[columns[i]] = true;
      const double* from = triangles[child].row(closed + i) + closed;
      for (Index j = i; j < std::ssize(columns); ++j) to[columns[j]] = from[j];
    }
    triangles[child] = {};
  }
  factors_[id].reflectors = Reflectors(triangle, rows, threads, poll_);
}

SharedSolution Elimination::solve(std::vector<std::vector<double>> sides, int threads) const {
  SharedSolution solution{.own = std::vector<std::vector<double>>(members_.size()),
                          .shared = std::vector<std::vector<double>>(tree_.group_sizes.size())};
  std::vector<std::vector<double>> values(
      tree_.clusters.size());  // Q'b on the way up, the unknowns on the way down.
  for (std::size_t id = 0; id < tree_.clusters.size(); ++id) values[id].resize(tree_.clusters[id].width);

  parallel_for(std::ssize(members_), threads, [&](Index id) {
    const Leaf& leaf = *members_[id].leaf;
    solution.own[id].resize(leaf.solved_.cols());
    double* coupled = sides[id].data() + leaf.own_rows_;
    leaf.own_.apply(solution.own[id].data(), sides[id].data());
    leaf.coupled_.apply(solution.own[id].data(), coupled);
    factors_[id].reflectors.apply(values[id].data(), coupled);
  });
  for (const std::vector<double>& side : sides)
    solution.leftover.insert(solution.leftover.end(), side.begin(), side.end());
  for (std::size_t id = members_.size(); id < tree_.clusters.size(); ++id) {
    std::vector<bool> taken(tree_.clusters[id].width);
    const std::size_t first_row = solution.leftover.size();
    for (const int child : tree_.clusters[id].children)
      for (Index i = tree_.clusters[child].closed; const Index column : tree_.clusters[child].columns) {
        (taken[column] ? solution.leftover.emplace_back() : values[id][column]) = values[child][i++];
        taken[column] = true;
      }
    factors_[id].reflectors.apply(values[id].data(), solution.leftover.data() + first_row);
  }

  for (int id = static_cast<int>(tree_.clusters.size()) - 1; id >= 0; --id) {
    const Cluster& cluster = tree_.clusters[id];
    back_substitute(factors_[id].solved, values[id].data());
    for (auto from = values[id].begin(); const int group : cluster.groups) {
      if (tree_.closed_at[group] != id) break;
      solution.shared[group].assign(from, from + tree_.group_sizes[group]);
      from += tree_.group_sizes[group];
    }
    for (const int child : cluster.children) {
      if (child < 0) continue;
      for (Index i = tree_.clusters[child].closed; const Index column : tree_.clusters[child].columns)
        values[child][i++] = values[id][column];
    }
  }
  parallel_for(std::ssize(members_), threads, [&](Index id) {
    const Matrix& solved = members_[id].leaf->solved_;
    std::vector<double>& x = solution.own[id];
    for (auto to = x.begin() + solved.rows(); const int group : members_[id].groups)
      to = std::copy(solution.shared[group].begin(), solution.shared[group].end(), to);
    back_substitute(solved, x.data());
    x.resize(solved.rows());
  });
  return solution;
}

double Elimination::flops() const {
  double total = 0;
  for (const Factors& factors : factors_) total += factors.reflectors.flops();
  return total;
}

Index Elimination::bytes() const {
  Index total = 0;
  for (const Member& member : members_) total += member.leaf->bytes();
  for (const Factors& factors : factors_) total += factors.reflectors.bytes() + factors.solved.bytes();
  return total;
}

}  // namespace jetspan::detail
