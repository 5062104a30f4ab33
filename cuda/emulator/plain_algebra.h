#pragma once

// Plain loops with the conventions of cuBLAS and cuSOLVER. Each reads and writes only what they do.

#include "cuda/runtime.h"

namespace jetspan::detail::gpu {

void plain_gemm(const Product& product, double factor = 1);
void plain_syrk_upper(Index size, Index depth, Columns a, bool transpose, Columns gram);
void plain_geqrf(Index rows, Index columns, Columns a);
void plain_orgqr(Index rows, Index columns, Columns a);
bool plain_getrf(Index size, Columns a, int* swaps);
void plain_trsm_right(Index rows, Index size, Columns b, Columns triangle, Divisor which);
bool plain_potrf_lower(Index size, Columns a);
void plain_potrs_lower(Index size, Columns factor, double* side);

}  // namespace jetspan::detail::gpu
