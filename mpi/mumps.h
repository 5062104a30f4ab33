#pragma once

#include <mpi.h>

#include "core/transport.h"

namespace jetspan::detail::mpi {

/// As `Transport::factorise`, by MUMPS. Throws ResourceError on every rank if that fails.
std::unique_ptr<SparseFactors> factorise(MPI_Comm ranks, SparseShare share);

}  // namespace jetspan::detail::mpi
