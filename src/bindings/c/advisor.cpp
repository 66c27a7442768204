// The C API of planning on paper and of the size advisor.
#include <algorithm>
#include <cstring>
#include <dtfft/advise.hpp>

#include "bindings/c/boundary.hpp"

using namespace dtfft;
using namespace dtfft::detail::c_api;

namespace {

Machine machine_of(const dtfft_machine& machine) {
  return {.ranks = machine.ranks,
          .ranks_per_node = machine.ranks_per_node,
          .gpu = std::string(machine.gpu, strnlen(machine.gpu, sizeof machine.gpu)),
          .memory_bandwidth = machine.memory_bandwidth,
          .node_bandwidth = machine.node_bandwidth,
          .network_bandwidth = machine.network_bandwidth,
          .latency = machine.latency,
          .flops = machine.flops};
}

AdviceOptions limits_of(const dtfft_advice_options* options, int capacity) {
  const dtfft_advice_options given = options == nullptr ? dtfft_advice_defaults() : *options;
  return {.device = static_cast<Device>(given.device),
          .machine = machine_of(given.machine),
          .batch = given.batch,
          .count = capacity,
          .max_change = given.max_change,
          .max_memory = given.max_memory,
          .crop = given.crop != 0,
          .square = given.square != 0,
          .reorder = given.reorder != 0,
          .fixed = {given.fixed[0] != 0, given.fixed[1] != 0, given.fixed[2] != 0}};
}

dtfft_candidate to_c(const Candidate& candidate) {
  dtfft_candidate result{.dims = {},
                         .sub_batches = candidate.sub_batches,
                         .batch = candidate.batch,
                         .memory_bytes = candidate.memory_bytes,
                         .change = candidate.change,
                         .predicted_seconds = candidate.predicted_seconds,
                         .measured_seconds = candidate.measured_seconds,
                         .speedup = candidate.speedup,
                         .axes = {candidate.axes[0], candidate.axes[1], candidate.axes[2]}};
  store_dims(candidate.dims, result.dims);
  return result;
}

void store(const Advice& advice, int capacity, dtfft_candidate* candidates, int* count, dtfft_candidate* given) {
  const int stored = std::min(capacity, static_cast<int>(advice.candidates.size()));
  std::transform(advice.candidates.begin(), advice.candidates.begin() + stored, &need(candidates, "candidates"), to_c);
  need(count, "count") = stored;
  if (given != nullptr) {
    *given = to_c(advice.given);
  }
}

}  // namespace

int dtfft_parse_dims(const char* text, int64_t* dims, int* ndims) {
  return guarded([&] {
    const Dims parsed = parse_dims(&need(text, "text"));
    store_dims(parsed, &need(dims, "dims"));
    need(ndims, "ndims") = static_cast<int>(parsed.size());
  });
}

int dtfft_explain(int ndims, const int64_t* dims, dtfft_kind kind, dtfft_precision precision, dtfft_options options,
                  const dtfft_machine* machine, const char** text) {
  return guarded([&] {
    give_text(to_string(explain(dims_of(ndims, dims), static_cast<Kind>(kind), static_cast<Precision>(precision),
                                options_or_defaults(options), machine_of(need(machine, "machine")))),
              text);
  });
}

dtfft_advice_options dtfft_advice_defaults() {
  const AdviceOptions defaults;
  dtfft_advice_options options{};
  options.machine.ranks = defaults.machine.ranks;
  options.batch = defaults.batch;
  options.max_change = defaults.max_change;
  return options;
}

int dtfft_advise(int ndims, const int64_t* dims, dtfft_kind kind, dtfft_precision precision,
                 const dtfft_advice_options* options, int capacity, dtfft_candidate* candidates, int* count,
                 dtfft_candidate* given) {
  return guarded([&] {
    store(advise(dims_of(ndims, dims), static_cast<Kind>(kind), static_cast<Precision>(precision),
                 limits_of(options, capacity)),
          capacity, candidates, count, given);
  });
}

int dtfft_advise_measured(MPI_Comm comm, int ndims, const int64_t* dims, dtfft_kind kind, dtfft_precision precision,
                          const dtfft_advice_options* options, int capacity, dtfft_candidate* candidates, int* count,
                          dtfft_candidate* given) {
  return guarded([&] {
    store(advise_measured(comm, dims_of(ndims, dims), static_cast<Kind>(kind), static_cast<Precision>(precision),
                          limits_of(options, capacity)),
          capacity, candidates, count, given);
  });
}

int dtfft_advise_measured_f(int comm, int ndims, const int64_t* dims, dtfft_kind kind, dtfft_precision precision,
                            const dtfft_advice_options* options, int capacity, dtfft_candidate* candidates, int* count,
                            dtfft_candidate* given) {
  return dtfft_advise_measured(from_fortran(comm), ndims, dims, kind, precision, options, capacity, candidates, count,
                               given);
}
