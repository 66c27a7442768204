#pragma once

#include <dtfft/advise.hpp>

namespace dtfft::detail {

/// What advise() and advise_measured() give.
Advice predicted_advice(const Dims& dims, Kind kind, Precision precision, const AdviceOptions& options);
Advice measured_advice(MPI_Comm comm, const Dims& dims, Kind kind, Precision precision, const AdviceOptions& options);

/// Whether a size keeps to the memory cap.
bool fits(const Candidate& candidate, const AdviceOptions& options);

/// Sorts the candidates by one of their times, gives them their speed-ups, and keeps the best `options.count`.
/// The size as given leads, if the limits allow it and no other is faster by the factor `clear_gain`.
void rank_candidates(Advice& advice, double Candidate::*seconds, const AdviceOptions& options);

}  // namespace dtfft::detail
