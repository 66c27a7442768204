#include "exchange.hpp"

#include <algorithm>

#include "cli/ranks.hpp"

namespace dtfft::cli {
namespace {

/// What the busiest host sends in a call, on average. Collective.
double bytes_per_host(const Implementation& implementation, MPI_Comm comm) {
  double bytes = 0;
  for (const Operation& operation : implementation.operations) {
    for (const StepReport& step : implementation.plan->report(operation).steps) {
      bytes += static_cast<double>(step.network_bytes) / static_cast<double>(implementation.operations.size());
    }
  }
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  bytes = total(bytes, host);
  MPI_Comm_free(&host);
  return largest(bytes, comm);
}

/// The share of a sequence's time that passes before its calls return, in the median round. Collective.
double host_share(const CallSequence& sequence, const Timing& timing, Rig& rig) {
  // Few enough for CUDA's queue, which holds the host when it is full.
  const auto repeats = static_cast<std::size_t>(std::clamp(0.05 / timing.median, 1.0, 5.0));
  std::array<double, 3> shares{};
  for (double& share : shares) {
    MPI_Barrier(rig.comm());
    const double start = MPI_Wtime();
    for (std::size_t call = 0; call < repeats * sequence.calls.size(); ++call) {
      const std::size_t i = call % sequence.calls.size();
      const auto [in, out] = rig.buffers(i, sequence.in_place);
      sequence.calls[i].run(in, out);
    }
    const double held = MPI_Wtime() - start;
    sequence.wait();
    share = largest(held / (MPI_Wtime() - start), rig.comm());
  }
  std::ranges::sort(shares);
  return shares[shares.size() / 2];
}

}  // namespace

void compare_exchange(const BenchmarkFlags& flags) {
  if (flags.link_gigabits < 0) {
    refuse("--link is {}, but must be a positive rate in Gbit/s.", flags.link_gigabits);
  }
  Comparison comparison("exchange", flags);
  comparison.add_figures([&](const Implementation& implementation, const Timing& timing, Rig& rig) {
    Figures figures;
    const double bits = 8 * bytes_per_host(implementation, rig.comm());
    if (flags.link_gigabits > 0 && bits > 0) {
      figures["link_seconds"] = bits / (1e9 * flags.link_gigabits);
      figures["median_over_link"] = timing.median / figures["link_seconds"];
    }
    if (comparison.device() == Device::cuda) {
      figures["host_share"] = host_share(implementation.sequence, timing, rig);
    }
    return figures;
  });
  const auto one_message = [](Rig& rig, const TransformSpec& spec, Options options) {
    options.chunks = 1;
    return plain_fft(rig, spec, options);
  };
  comparison.run_all(plain_fft, {"chunks=1", one_message});
}

}  // namespace dtfft::cli
