#include <dtfft/advise.hpp>

#include "advisor/advice.hpp"

namespace dtfft {

Advice advise(const Dims& dims, Kind kind, Precision precision, const AdviceOptions& options) {
  return detail::predicted_advice(dims, kind, precision, options);
}

Advice advise_measured(MPI_Comm comm, const Dims& dims, Kind kind, Precision precision, const AdviceOptions& options) {
  return detail::measured_advice(comm, dims, kind, precision, options);
}

}  // namespace dtfft
