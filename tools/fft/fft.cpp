#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <dtfft/buffer.hpp>
#include <dtfft/hdf5.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "cli/output.hpp"
#include "cli/ranks.hpp"
#include "fft/findings.hpp"
#include "fft/job.hpp"
#include "fft/origin.hpp"
#include "support/atomic_file.hpp"

namespace dtfft::cli {
namespace {

using hdf5::Shape;

/// As a double, since a file may declare more than an integer holds.
double element_count(const Shape& shape) {
  double count = 1;
  for (const Index size : shape) {
    count *= static_cast<double>(size);
  }
  return count;
}

/// Judges the very file that the Writer would replace. It asks the file system which names are one file, so that no
/// link or spelling hides it.
void check_output(const hdf5::Reader& reader, const FftFlags& flags) {
  namespace fs = std::filesystem;
  std::string target;
  together([&] {
    if (is_root()) {
      target = detail::file_to_write(flags.out);
    }
  });
  std::error_code error;
  if (total(fs::exists(target, error) ? 1 : 0) == 0) {
    return;
  }
  const std::vector<std::string> sources = reader.sources();
  together([&] {
    if (!is_root()) {
      return;
    }
    if (fs::equivalent(flags.in, target, error)) {
      refuse("'{}' is both the input and the output, and would be lost. Give OUT another name.", flags.out);
    }
    for (const std::string& source : sources) {
      if (fs::equivalent(source, target, error)) {
        refuse("'{}' takes data from '{}', which would be lost as the output. Give OUT another name.", flags.in,
               flags.out);
      }
    }
    if (!flags.force) {
      refuse("'{}' exists already. Give --force to replace it.", flags.out);
    }
    detail::refuse_read_only(flags.out);
  });
}

void check_memory(const FftJob& job, double bytes) {
  check_room(job.options.device, bytes, fmt::format("{}, of shape {},", job.source.path, shape_text(job.shape)));
}

/// Memory comes first, since planning a size that cannot fit may take long.
AnyPlan make_plan(FftJob job, ProgressBar& bar) {
  const double field_bytes = element_count(job.shape) * static_cast<double>(job.real_bytes());
  const double copies = job.options.modes.empty() ? 2 : 1;
  check_memory(job, copies * field_bytes * (job.kind == Kind::c2c ? 2 : 1) / rank_count());
  job.options.batch = static_cast<Index>(std::min(element_count(job.batch_shape()), 0x1p62));
  job.options.progress = std::ref(bar);
  return {world(), job.dims(), job.kind, job.precision, job.options};
}

hdf5::Findings read_input(const hdf5::Reader& reader, const FftJob& job, const FftFlags& flags, const AnyPlan& plan,
                          void* field) {
  const Space space = job.operation().from;
  if (flags.raw) {
    return {.missing = {}, .non_finite = reader.read(job.source.path, plan, space, field)};
  }
  return reader.read_variable(job.source.path, plan, space, field, flags.fill.value_or(NAN));
}

/// A plan that never runs. Its physical space is every second number of the complex plan's: the real parts.
AnyPlan real_parts_of(const AnyPlan& plan, const FftJob& job) {
  Layout layout = plan.layout(Space::physical);
  for (std::int64_t& stride : layout.stride) {
    stride *= 2;
  }
  layout.offset *= 2;
  layout.size *= 2;
  const Options options{.device = job.options.device,
                        .transforms = std::vector(job.field_axes(), Transform::none),
                        .batch = plan.options().batch,
                        .workspace = Workspace::caller,
                        .layouts = {{Space::physical, layout}, {Space::spectral, layout}},
                        .backend = Backend::p2p,
                        .graph = Graph::off,
                        .effort = Effort::estimate};
  return {world(), job.dims(), Kind::r2r, job.precision, options};
}

void write_result(hdf5::Writer& writer, const FftJob& job, const AnyPlan& plan, const void* result) {
  if (job.inverse && job.real_field && job.kind == Kind::c2c) {
    writer.write(job.target(), real_parts_of(plan, job), Space::physical, result, job.batch_shape());
  } else {
    writer.write(job.target(), plan, job.operation().to, result, job.batch_shape());
  }
  if (!job.inverse) {
    record_origin(writer, job);
  }
}

/// The time of each phase, on the slowest rank.
class Phases {
 public:
  void end(const std::string& name) {
    times_.push_back({name, largest(MPI_Wtime() - start_)});
    start_ = MPI_Wtime();
  }
  [[nodiscard]] const std::vector<StepTime>& times() const { return times_; }

 private:
  double start_ = MPI_Wtime();
  std::vector<StepTime> times_;
};

void print_summary(const FftFlags& flags, const FftJob& job, const Shape& written, Index missing,
                   const Phases& phases) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const auto peak = static_cast<Index>(largest(1024.0 * static_cast<double>(usage.ru_maxrss)));
  Json members{{"dataset", job.source.path},
               {"shape", job.variable.shape},
               {"applied", job.variable.applied},
               {"missing_cells", missing},
               {"output_dataset", job.target()},
               {"output_shape", written},
               {"kind", name_of(job.kind)},
               {"precision", name_of(job.precision)},
               {"device", name_of(job.options.device)},
               {"ranks", rank_count()},
               {"peak_host_bytes", peak}};
  std::vector<std::string> times;
  for (const StepTime& phase : phases.times()) {
    members[phase.name + "_seconds"] = phase.seconds;
    times.push_back(phase.name + " " + seconds_text(phase.seconds));
  }
  Table table{{"read", fmt::format("{} in {}: {} {}", job.source.path, flags.in, shape_text(job.variable.shape),
                                   job.source.type)},
              {"wrote", fmt::format("{} in {}: {}", job.target(), flags.out, shape_text(written))},
              {"plan", fmt::format("{} {} {} on {}, ranks: {}", dims_text(job.dims()), name_of(job.kind),
                                   name_of(job.precision), name_of(job.options.device), rank_count())},
              {"time", fmt::format("{}", fmt::join(times, ", "))}};
  std::vector<std::string> applied = job.variable.applied;
  if (flags.fill) {
    applied.push_back(fmt::format("{} in {} missing cell{}", *flags.fill, missing, missing == 1 ? "" : "s"));
  }
  if (!applied.empty()) {
    table.insert(table.begin() + 1, {"applied", fmt::format("{}", fmt::join(applied, "; "))});
  }
  print(flags.json ? json_document(members) : table_text(table, 2));
}

}  // namespace

void run_fft(const FftFlags& flags) {
  const hdf5::Reader reader(world(), flags.in);
  const FftJob job = read_fft_job(reader, flags);
  check_output(reader, flags);
  // Before the work, so that an output that cannot be written is found at once.
  hdf5::Writer writer(world(), flags.out, flags.force ? hdf5::Existing::replace : hdf5::Existing::refuse);

  Phases phases;
  ProgressBar bar;
  AnyPlan plan = make_plan(job, bar);
  bar.clear();
  const Operation operation = job.operation();
  const auto bytes_of = [&](Space space) {
    return plan.layout(space).size * plan.options().batch * job.real_bytes() * (plan.is_complex(space) ? 2 : 1);
  };
  check_memory(job, static_cast<double>(bytes_of(operation.from) + bytes_of(operation.to)));
  const auto buffer_for = [&](Space space) {
    Buffer<char> buffer;
    together([&] { buffer = Buffer<char>(job.options.device, bytes_of(space)); });
    return buffer;
  };
  Buffer<char> in = buffer_for(operation.from);
  phases.end("plan");

  const hdf5::Findings found = read_input(reader, job, flags, plan, in.data());
  report_input(job, flags, found);
  phases.end("read");
  Buffer<char> out = buffer_for(operation.to);  // Only now, since reading large chunks takes memory too.
  plan.execute(operation, {.in = in.data(), .out = out.data()});
  plan.synchronize();
  phases.end("transform");

  write_result(writer, job, plan, out.data());
  if (found.non_finite.count == 0) {
    report_overflow(job, flags, writer.non_finite());
  }
  writer.commit();
  phases.end("write");

  Shape written = job.batch_shape();
  const Dims extents = plan.extents(operation.to);
  written.insert(written.end(), extents.rbegin(), extents.rend());
  print_summary(flags, job, written, found.missing.count, phases);
}

}  // namespace dtfft::cli
