#include "memory.hpp"

#include <unistd.h>

#include <fstream>

#include "baselines.hpp"
#include "cli/ranks.hpp"

namespace dtfft::cli {
namespace {

double resident_bytes() {
  double size = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * static_cast<double>(sysconf(_SC_PAGESIZE));
}

/// On the CPU, also notes by how much the process grows from making the plan and running it.
Implementation plan_within(double fields, Rig& rig, const TransformSpec& spec, Options options) {
  const double field_bytes = local_field_bytes(spec, options, rank_count(rig.comm()));
  options.max_workspace = static_cast<Index>(fields * field_bytes);
  if (options.device == Device::cuda) {
    return plain_fft(rig, spec, options);
  }
  rig.check(plain_fft(rig, spec, options).sequence);  // So that the field, the code and MPI's buffers do not count.
  const double before = resident_bytes();
  Implementation implementation = plain_fft(rig, spec, options);
  rig.check(implementation.sequence);
  implementation.figures["growth_in_fields"] = largest((resident_bytes() - before) / field_bytes, rig.comm());
  return implementation;
}

}  // namespace

double local_field_bytes(const TransformSpec& spec, const Options& options, int ranks) {
  double bytes = (spec.precision == Precision::float32 ? 4.0 : 8.0) * (spec.kind == Kind::r2r ? 1 : 2) / ranks;
  for (std::size_t axis = 0; axis < spec.dims.size(); ++axis) {
    const Index modes = axis == 0 && spec.kind == Kind::r2c ? spec.dims[0] / 2 + 1 : spec.dims[axis];
    bytes *= static_cast<double>(modes);
  }
  return bytes * static_cast<double>(options.batch);
}

void compare_memory(const BenchmarkFlags& flags) {
  BenchmarkFlags in_place = flags;
  in_place.settings.emplace_back("in_place=true");
  in_place.times_a_copy = false;
  Comparison comparison("memory", in_place);
  const auto subject = [fields = flags.workspace_fields](Rig& rig, const TransformSpec& spec, const Options& options) {
    return plan_within(fields, rig, spec, options);
  };
  comparison.run_all(subject, comparison.device() == Device::cpu ? fftw_mpi_baseline(flags.fftw_wisdom) : Entry{});
}

}  // namespace dtfft::cli
