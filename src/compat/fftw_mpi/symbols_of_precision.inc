// The functions of one precision. symbols.cpp defines Real, precision, FFTW(name) and FFTW_77(name).
using Complex = FFTW(complex);
using Handle = FFTW(plan);
using std::ptrdiff_t;

#define FFTW_MPI(name) FFTW(mpi_##name)
namespace for_c {
using Comm = MPI_Comm;
inline MPI_Comm c_comm(Comm comm) { return comm; }
#include "compat/fftw_mpi/symbols_with_communicator.inc"
}  // namespace for_c
#undef FFTW_MPI

#define FFTW_MPI(name) FFTW(mpi_##name##_f03)
namespace for_fortran {
using Comm = int;
inline MPI_Comm c_comm(Comm comm) { return detail::comm_from_integer(comm); }
#include "compat/fftw_mpi/symbols_with_communicator.inc"
}  // namespace for_fortran
#undef FFTW_MPI

// Calls the function of FFTW that this one hides. It is looked up once, since serial plans may be run very often.
#define PASS_ON(name, ...)                                                                           \
  [&] {                                                                                              \
    static const auto real = reinterpret_cast<decltype(&FFTW(name))>(require_real(precision, #name)); \
    return real(__VA_ARGS__);                                                                        \
  }()

extern "C" {

void FFTW(mpi_init)() {
  if (void* real = find_real(precision, "mpi_init")) {
    call(real);
  }
}

void FFTW(cleanup)() {
  forget_recent(precision);
  PASS_ON(cleanup, );
}

void FFTW(mpi_cleanup)() {
  forget_recent(precision);
  if (void* real = find_real(precision, "mpi_cleanup")) {
    call(real);
  } else {
    FFTW(cleanup)();
  }
}

// The serial functions that take any plan.

void FFTW(execute)(Handle p) {
  if (LayerPlan* plan = layer_plan(p)) {
    return plan->execute();
  }
  count_passed_call();
  PASS_ON(execute, p);
}

void FFTW(destroy_plan)(Handle p) {
  if (const LayerPlan* plan = layer_plan(p)) {
    delete plan;
    return;
  }
  count_passed_call();
  PASS_ON(destroy_plan, p);
}

void FFTW(execute_r2r)(Handle p, Real* in, Real* out) {
  if (LayerPlan* plan = layer_plan(p)) {
    return plan->execute(in, out);
  }
  PASS_ON(execute_r2r, p, in, out);
}

void FFTW(fprint_plan)(Handle p, FILE* output_file) {
  if (const LayerPlan* plan = layer_plan(p)) {
    std::fputs(plan->description().c_str(), output_file);
    return;
  }
  PASS_ON(fprint_plan, p, output_file);
}

void FFTW(print_plan)(Handle p) { FFTW(fprint_plan)(p, stdout); }

char* FFTW(sprint_plan)(Handle p) {
  if (const LayerPlan* plan = layer_plan(p)) {
    return strdup(plan->description().c_str());
  }
  return PASS_ON(sprint_plan, p);
}

// A butterfly of radix 2 has six additions and four multiplications.
void FFTW(flops)(Handle p, double* add, double* mul, double* fmas) {
  if (const LayerPlan* plan = layer_plan(p)) {
    *add = 0.6 * plan->operations();
    *mul = 0.4 * plan->operations();
    *fmas = 0;
    return;
  }
  PASS_ON(flops, p, add, mul, fmas);
}

double FFTW(estimate_cost)(Handle p) {
  if (const LayerPlan* plan = layer_plan(p)) {
    return plan->operations();
  }
  return PASS_ON(estimate_cost, p);
}

double FFTW(cost)(Handle p) {
  if (const LayerPlan* plan = layer_plan(p)) {
    return plan->predicted_seconds();
  }
  return PASS_ON(cost, p);
}

// Execution on new arrays.

void FFTW(mpi_execute_dft)(Handle p, Complex* in, Complex* out) {
  if (LayerPlan* plan = layer_plan(p)) {
    return plan->execute(in, out);
  }
  PASS_ON(mpi_execute_dft, p, in, out);
}

void FFTW(mpi_execute_dft_r2c)(Handle p, Real* in, Complex* out) {
  if (LayerPlan* plan = layer_plan(p)) {
    return plan->execute(in, out);
  }
  PASS_ON(mpi_execute_dft_r2c, p, in, out);
}

void FFTW(mpi_execute_dft_c2r)(Handle p, Complex* in, Real* out) {
  if (LayerPlan* plan = layer_plan(p)) {
    return plan->execute(in, out);
  }
  PASS_ON(mpi_execute_dft_c2r, p, in, out);
}

void FFTW(mpi_execute_r2r)(Handle p, Real* in, Real* out) {
  if (LayerPlan* plan = layer_plan(p)) {
    return plan->execute(in, out);
  }
  PASS_ON(mpi_execute_r2r, p, in, out);
}

// FFTW's legacy Fortran functions take MPI plans too, and do not always go through its C functions.

void FFTW_77(execute)(const Handle* p) { FFTW(execute)(*p); }
void FFTW_77(execute_r2r)(const Handle* p, Real* in, Real* out) { FFTW(execute_r2r)(*p, in, out); }
void FFTW_77(destroy_plan)(const Handle* p) { FFTW(destroy_plan)(*p); }
void FFTW_77(flops)(const Handle* p, double* add, double* mul, double* fmas) { FFTW(flops)(*p, add, mul, fmas); }
void FFTW_77(estimate_cost)(double* cost, const Handle* p) { *cost = FFTW(estimate_cost)(*p); }
void FFTW_77(cost)(double* cost, const Handle* p) { *cost = FFTW(cost)(*p); }

void FFTW_77(print_plan)(const Handle* p) {
  FFTW(print_plan)(*p);
  std::fflush(stdout);
}

}  // extern "C"

#undef PASS_ON
