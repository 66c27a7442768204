// The functions that take a communicator, for one precision and one language. symbols_of_precision.inc defines Comm,
// c_comm and FFTW_MPI(name). As in FFTW's manual, each basic function is a case of an advanced one.
extern "C" {

// Sizes. If the real FFTW-MPI is loaded it answers, since it may have to run the plan.

ptrdiff_t FFTW_MPI(local_size_many_transposed)(int rnk, const ptrdiff_t* n, ptrdiff_t howmany, ptrdiff_t block0,
                                               ptrdiff_t block1, Comm comm, ptrdiff_t* local_n0,
                                               ptrdiff_t* local_0_start, ptrdiff_t* local_n1,
                                               ptrdiff_t* local_1_start) {
  if (void* real = find_real(precision, "mpi_local_size_many_transposed")) {
    return call<ptrdiff_t>(real, rnk, n, howmany, block0, block1, c_comm(comm), local_n0, local_0_start, local_n1,
                           local_1_start);
  }
  const LocalSize size = local_size(per_axis(n, rnk), howmany, block0, block1, place_in(c_comm(comm)));
  *local_n0 = size.first.count;
  *local_0_start = size.first.start;
  *local_n1 = size.second.count;
  *local_1_start = size.second.start;
  return size.elements;
}

ptrdiff_t FFTW_MPI(local_size_many)(int rnk, const ptrdiff_t* n, ptrdiff_t howmany, ptrdiff_t block0, Comm comm,
                                    ptrdiff_t* local_n0, ptrdiff_t* local_0_start) {
  if (void* real = find_real(precision, "mpi_local_size_many")) {
    return call<ptrdiff_t>(real, rnk, n, howmany, block0, c_comm(comm), local_n0, local_0_start);
  }
  const LocalSize size = local_size(per_axis(n, rnk), howmany, block0, std::nullopt, place_in(c_comm(comm)));
  *local_n0 = size.first.count;
  *local_0_start = size.first.start;
  return size.elements;
}

ptrdiff_t FFTW_MPI(local_size_many_1d)(ptrdiff_t n0, ptrdiff_t howmany, Comm comm, int sign, unsigned flags,
                                       ptrdiff_t* local_ni, ptrdiff_t* local_i_start, ptrdiff_t* local_no,
                                       ptrdiff_t* local_o_start) {
  if (void* real = find_real(precision, "mpi_local_size_many_1d")) {
    return call<ptrdiff_t>(real, n0, howmany, c_comm(comm), sign, flags, local_ni, local_i_start, local_no,
                           local_o_start);
  }
  // There will be no plan. Plain slabs let the program go on until it is told so.
  return FFTW_MPI(local_size_many_transposed)(1, &n0, howmany, 0, 0, comm, local_ni, local_i_start, local_no,
                                              local_o_start);
}

ptrdiff_t FFTW_MPI(local_size_transposed)(int rnk, const ptrdiff_t* n, Comm comm, ptrdiff_t* local_n0,
                                          ptrdiff_t* local_0_start, ptrdiff_t* local_n1, ptrdiff_t* local_1_start) {
  return FFTW_MPI(local_size_many_transposed)(rnk, n, 1, 0, 0, comm, local_n0, local_0_start, local_n1, local_1_start);
}

ptrdiff_t FFTW_MPI(local_size)(int rnk, const ptrdiff_t* n, Comm comm, ptrdiff_t* local_n0, ptrdiff_t* local_0_start) {
  return FFTW_MPI(local_size_many)(rnk, n, 1, 0, comm, local_n0, local_0_start);
}

ptrdiff_t FFTW_MPI(local_size_1d)(ptrdiff_t n0, Comm comm, int sign, unsigned flags, ptrdiff_t* local_ni,
                                  ptrdiff_t* local_i_start, ptrdiff_t* local_no, ptrdiff_t* local_o_start) {
  return FFTW_MPI(local_size_many_1d)(n0, 1, comm, sign, flags, local_ni, local_i_start, local_no, local_o_start);
}

ptrdiff_t FFTW_MPI(local_size_2d)(ptrdiff_t n0, ptrdiff_t n1, Comm comm, ptrdiff_t* local_n0,
                                  ptrdiff_t* local_0_start) {
  return FFTW_MPI(local_size)(2, std::array{n0, n1}.data(), comm, local_n0, local_0_start);
}

ptrdiff_t FFTW_MPI(local_size_3d)(ptrdiff_t n0, ptrdiff_t n1, ptrdiff_t n2, Comm comm, ptrdiff_t* local_n0,
                                  ptrdiff_t* local_0_start) {
  return FFTW_MPI(local_size)(3, std::array{n0, n1, n2}.data(), comm, local_n0, local_0_start);
}

ptrdiff_t FFTW_MPI(local_size_2d_transposed)(ptrdiff_t n0, ptrdiff_t n1, Comm comm, ptrdiff_t* local_n0,
                                             ptrdiff_t* local_0_start, ptrdiff_t* local_n1, ptrdiff_t* local_1_start) {
  return FFTW_MPI(local_size_transposed)(2, std::array{n0, n1}.data(), comm, local_n0, local_0_start, local_n1,
                                         local_1_start);
}

ptrdiff_t FFTW_MPI(local_size_3d_transposed)(ptrdiff_t n0, ptrdiff_t n1, ptrdiff_t n2, Comm comm, ptrdiff_t* local_n0,
                                             ptrdiff_t* local_0_start, ptrdiff_t* local_n1, ptrdiff_t* local_1_start) {
  return FFTW_MPI(local_size_transposed)(3, std::array{n0, n1, n2}.data(), comm, local_n0, local_0_start, local_n1,
                                         local_1_start);
}

// Complex transforms.

Handle FFTW_MPI(plan_many_dft)(int rnk, const ptrdiff_t* n, ptrdiff_t howmany, ptrdiff_t block, ptrdiff_t tblock,
                               Complex* in, Complex* out, Comm comm, int sign, unsigned flags) {
  Request request{precision, Family::dft, per_axis(n, rnk), howmany, block, tblock, in, out, c_comm(comm), flags};
  request.sign = sign;
  return static_cast<Handle>(make_plan(request));
}

Handle FFTW_MPI(plan_dft)(int rnk, const ptrdiff_t* n, Complex* in, Complex* out, Comm comm, int sign, unsigned flags) {
  return FFTW_MPI(plan_many_dft)(rnk, n, 1, 0, 0, in, out, comm, sign, flags);
}

Handle FFTW_MPI(plan_dft_1d)(ptrdiff_t n0, Complex* in, Complex* out, Comm comm, int sign, unsigned flags) {
  return FFTW_MPI(plan_dft)(1, &n0, in, out, comm, sign, flags);
}

Handle FFTW_MPI(plan_dft_2d)(ptrdiff_t n0, ptrdiff_t n1, Complex* in, Complex* out, Comm comm, int sign,
                             unsigned flags) {
  return FFTW_MPI(plan_dft)(2, std::array{n0, n1}.data(), in, out, comm, sign, flags);
}

Handle FFTW_MPI(plan_dft_3d)(ptrdiff_t n0, ptrdiff_t n1, ptrdiff_t n2, Complex* in, Complex* out, Comm comm, int sign,
                             unsigned flags) {
  return FFTW_MPI(plan_dft)(3, std::array{n0, n1, n2}.data(), in, out, comm, sign, flags);
}

// Real to complex.

Handle FFTW_MPI(plan_many_dft_r2c)(int rnk, const ptrdiff_t* n, ptrdiff_t howmany, ptrdiff_t iblock, ptrdiff_t oblock,
                                   Real* in, Complex* out, Comm comm, unsigned flags) {
  const Request request{precision, Family::r2c, per_axis(n, rnk), howmany, iblock, oblock, in, out, c_comm(comm), flags};
  return static_cast<Handle>(make_plan(request));
}

Handle FFTW_MPI(plan_dft_r2c)(int rnk, const ptrdiff_t* n, Real* in, Complex* out, Comm comm, unsigned flags) {
  return FFTW_MPI(plan_many_dft_r2c)(rnk, n, 1, 0, 0, in, out, comm, flags);
}

Handle FFTW_MPI(plan_dft_r2c_2d)(ptrdiff_t n0, ptrdiff_t n1, Real* in, Complex* out, Comm comm, unsigned flags) {
  return FFTW_MPI(plan_dft_r2c)(2, std::array{n0, n1}.data(), in, out, comm, flags);
}

Handle FFTW_MPI(plan_dft_r2c_3d)(ptrdiff_t n0, ptrdiff_t n1, ptrdiff_t n2, Real* in, Complex* out, Comm comm,
                                 unsigned flags) {
  return FFTW_MPI(plan_dft_r2c)(3, std::array{n0, n1, n2}.data(), in, out, comm, flags);
}

// Complex to real.

Handle FFTW_MPI(plan_many_dft_c2r)(int rnk, const ptrdiff_t* n, ptrdiff_t howmany, ptrdiff_t iblock, ptrdiff_t oblock,
                                   Complex* in, Real* out, Comm comm, unsigned flags) {
  const Request request{precision, Family::c2r, per_axis(n, rnk), howmany, iblock, oblock, in, out, c_comm(comm), flags};
  return static_cast<Handle>(make_plan(request));
}

Handle FFTW_MPI(plan_dft_c2r)(int rnk, const ptrdiff_t* n, Complex* in, Real* out, Comm comm, unsigned flags) {
  return FFTW_MPI(plan_many_dft_c2r)(rnk, n, 1, 0, 0, in, out, comm, flags);
}

Handle FFTW_MPI(plan_dft_c2r_2d)(ptrdiff_t n0, ptrdiff_t n1, Complex* in, Real* out, Comm comm, unsigned flags) {
  return FFTW_MPI(plan_dft_c2r)(2, std::array{n0, n1}.data(), in, out, comm, flags);
}

Handle FFTW_MPI(plan_dft_c2r_3d)(ptrdiff_t n0, ptrdiff_t n1, ptrdiff_t n2, Complex* in, Real* out, Comm comm,
                                 unsigned flags) {
  return FFTW_MPI(plan_dft_c2r)(3, std::array{n0, n1, n2}.data(), in, out, comm, flags);
}

// Real to real.

Handle FFTW_MPI(plan_many_r2r)(int rnk, const ptrdiff_t* n, ptrdiff_t howmany, ptrdiff_t iblock, ptrdiff_t oblock,
                               Real* in, Real* out, Comm comm, const fftw_r2r_kind* kind, unsigned flags) {
  Request request{precision, Family::r2r, per_axis(n, rnk), howmany, iblock, oblock, in, out, c_comm(comm), flags};
  request.kinds = per_axis(kind, rnk);
  return static_cast<Handle>(make_plan(request));
}

Handle FFTW_MPI(plan_r2r)(int rnk, const ptrdiff_t* n, Real* in, Real* out, Comm comm, const fftw_r2r_kind* kind,
                          unsigned flags) {
  return FFTW_MPI(plan_many_r2r)(rnk, n, 1, 0, 0, in, out, comm, kind, flags);
}

Handle FFTW_MPI(plan_r2r_2d)(ptrdiff_t n0, ptrdiff_t n1, Real* in, Real* out, Comm comm, fftw_r2r_kind kind0,
                             fftw_r2r_kind kind1, unsigned flags) {
  return FFTW_MPI(plan_r2r)(2, std::array{n0, n1}.data(), in, out, comm, std::array{kind0, kind1}.data(), flags);
}

Handle FFTW_MPI(plan_r2r_3d)(ptrdiff_t n0, ptrdiff_t n1, ptrdiff_t n2, Real* in, Real* out, Comm comm,
                             fftw_r2r_kind kind0, fftw_r2r_kind kind1, fftw_r2r_kind kind2, unsigned flags) {
  const std::array kinds{kind0, kind1, kind2};
  return FFTW_MPI(plan_r2r)(3, std::array{n0, n1, n2}.data(), in, out, comm, kinds.data(), flags);
}

// Transposes.

Handle FFTW_MPI(plan_many_transpose)(ptrdiff_t n0, ptrdiff_t n1, ptrdiff_t howmany, ptrdiff_t block0, ptrdiff_t block1,
                                     Real* in, Real* out, Comm comm, unsigned flags) {
  const std::array n{n0, n1};
  const Request request{precision, Family::transpose, n, howmany, block0, block1, in, out, c_comm(comm), flags};
  return static_cast<Handle>(make_plan(request));
}

Handle FFTW_MPI(plan_transpose)(ptrdiff_t n0, ptrdiff_t n1, Real* in, Real* out, Comm comm, unsigned flags) {
  return FFTW_MPI(plan_many_transpose)(n0, n1, 1, 0, 0, in, out, comm, flags);
}

// Wisdom.

void FFTW_MPI(gather_wisdom)(Comm comm) {
  gather_wisdom({FFTW(export_wisdom_to_string), FFTW(import_wisdom_from_string)}, c_comm(comm));
}

void FFTW_MPI(broadcast_wisdom)(Comm comm) {
  broadcast_wisdom({FFTW(export_wisdom_to_string), FFTW(import_wisdom_from_string)}, c_comm(comm));
}

}  // extern "C"
