#include "linalg/small_decompositions.h"

#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Eigenvalues>
#include <Eigen/SVD>

#include "linalg/product.h"
#include "linalg/reflectors.h"

namespace jetspan::detail {
namespace {

/// Eigen stores by columns, so this is the transpose.
Eigen::Map<const Eigen::MatrixXd> by_columns(const Matrix& a) {
  return {a.values().data(), a.cols(), a.rows()};
}

Matrix columns_as_rows(const Eigen::MatrixXd& a) {
  Matrix result(a.cols(), a.rows());
  std::copy_n(a.data(), a.size(), result.values().begin());
  return result;
}

}  // namespace

// The right vectors are those of the triangle of a QR, and A times each is a left one.
SingularValues singular_value_decomposition(const Matrix& a) {
  Matrix triangle(a.cols(), a.cols()), rows = a;
  const Reflectors reflectors(triangle, rows);
  const Eigen::JacobiSVD<Eigen::MatrixXd, Eigen::NoQRPreconditioner> svd(by_columns(triangle),
                                                                         Eigen::ComputeFullU);
  SingularValues result{{svd.singularValues().begin(), svd.singularValues().end()},
                        Matrix(a.cols(), a.rows()),
                        columns_as_rows(svd.matrixU())};
  multiply_nt(result.right, a, result.left);
  for (Index s = 0; s < a.cols(); ++s)
    for (Index i = 0; i < a.rows() && result.values[s] > 0; ++i) result.left(s, i) /= result.values[s];
  return result;
}

Hessenberg hessenberg_form(const Matrix& a) {
  const Eigen::HessenbergDecomposition<Eigen::MatrixXd> form(Eigen::MatrixXd(by_columns(a).transpose()));
  return {columns_as_rows(Eigen::MatrixXd(form.matrixH()).transpose()), columns_as_rows(form.matrixQ())};
}

Eigenvalues eigenvalue_decomposition(const Matrix& a) {
  const Eigen::EigenSolver<Eigen::MatrixXd> solver(Eigen::MatrixXd(by_columns(a).transpose()));
  return {{solver.eigenvalues().begin(), solver.eigenvalues().end()},
          columns_as_rows(solver.pseudoEigenvectors())};
}

}  // namespace jetspan::detail
