#pragma once

#include <mpi.h>

#include "core/transport.h"

namespace jetspan::detail::mpi {

/// As `Transport::factorise`, by MUMPS. Throws ResourceError on every rank if that fails. `was_indefinite` is
/// of the last symmetric matrix, and is then of this one.
std::unique_ptr<SparseFactors> factorise(MPI_Comm ranks, SparseShare share, bool& was_indefinite);

}  // namespace jetspan::detail::mpi
