// The exported functions. Each is written once, in a file that is included for each precision and language.
#include <fftw3.h>
#include <mpi.h>

#include <array>
#include <cstdio>
#include <cstring>

#include "compat/fftw_mpi/plan.hpp"
#include "compat/fftw_mpi/planner.hpp"
#include "compat/fftw_mpi/real_fftw.hpp"
#include "compat/fftw_mpi/recent_plans.hpp"
#include "compat/fftw_mpi/wisdom.hpp"
#include "runtime/mpi/integer_handles.hpp"

namespace dtfft::fftw_mpi {

#define FFTW(name) fftw_##name
#define FFTW_77(name) dfftw_##name##_
namespace in_double {
using Real = double;
constexpr Precision precision = Precision::float64;
#include "compat/fftw_mpi/symbols_of_precision.inc"
}  // namespace in_double
#undef FFTW
#undef FFTW_77

#define FFTW(name) fftwf_##name
#define FFTW_77(name) sfftw_##name##_
namespace in_single {
using Real = float;
constexpr Precision precision = Precision::float32;
#include "compat/fftw_mpi/symbols_of_precision.inc"
}  // namespace in_single
#undef FFTW
#undef FFTW_77

}  // namespace dtfft::fftw_mpi
