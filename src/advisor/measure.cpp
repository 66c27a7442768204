#include <algorithm>
#include <dtfft/any_plan.hpp>
#include <dtfft/buffer.hpp>
#include <limits>
#include <optional>
#include <utility>

#include "advisor/advice.hpp"
#include "advisor/size_estimator.hpp"
#include "geometry/copy.hpp"
#include "plans/problem/option_text.hpp"
#include "runtime/memory.hpp"
#include "runtime/mpi/communicator.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace dtfft::detail {
namespace {

constexpr int least_timed = 8;  // Candidates, however few are to be listed.
constexpr double least_sample_seconds = 1e-3;
constexpr double long_sample_seconds = 0.1;  // One of these is enough for a round.
constexpr double budget_seconds = 10;        // No round starts later.

/// A busy machine runs at half speed for tenths of a second, so sizes take turns and keep their best time. Each round
/// times those that are within its factor of the best.
constexpr std::array rounds{std::numeric_limits<double>::infinity(), 2.0, 1.5, 1.25, 1.15, 1.1};

/// Zeros would run faster than real data. These floats make finite doubles too, and none is subnormal.
void fill_with_noise(Device device, std::byte* field, Index bytes) {
  std::vector<float> noise(4099);
  for (std::size_t i = 0; i < noise.size(); ++i) {
    noise[i] = static_cast<float>(i * i * 7919 % 2003) / 1000 - 1.0005F;
  }
  for (Index done = 0, count = 0; done < bytes; done += count) {
    count = std::min(bytes - done, done == 0 ? std::ssize(noise) * Index{sizeof(float)} : done);
    copy_bytes(device, field + done, done == 0 ? static_cast<const void*>(noise.data()) : field, count);
  }
}

/// Times dtfft's own plans. All its calls are collective.
class Stopwatch {
 public:
  Stopwatch(const Communicator& comm, Workload workload)
      : comm_(comm), node_(comm.node()), workload_(std::move(workload)) {}

  [[nodiscard]] int ranks_per_node() const { return static_cast<int>(comm_.max(Index{node_.size()})); }

  /// One forward transform, on the slowest rank. Nothing if it does not fit the memory.
  std::optional<double> seconds(const Dims& dims, Index batch) {
    if (!has_room_for_field(dims, batch)) {
      return std::nullopt;
    }
    std::optional<AnyPlan> plan;
    Arguments arguments;
    try {
      plan.emplace(comm_.get(), plan_dims(dims), workload_.kind, workload_.precision,
                   without_environment({.device = workload_.device, .batch = batch, .modes = workload_.modes}));
      arguments = {.in = field_for(*plan, Space::physical, in_), .out = field_for(*plan, Space::spectral, out_)};
    } catch (const Error& error) {
      plan.reset();
      in_ = {};
      out_ = {};
      if (error.code() != ErrorCode::out_of_memory) {
        throw;
      }
      return std::nullopt;
    }
    double best = sample(*plan, arguments, 1);
    for (int i = 0; i < (best < long_sample_seconds ? 2 : 1); ++i) {
      best = std::min(best, sample(*plan, arguments, 1 + static_cast<int>(least_sample_seconds / (best + 1e-6))));
    }
    return best;
  }

 private:
  /// Kept from plan to plan, since fresh memory takes longer to touch than to transform.
  struct Scratch {
    Memory memory;
    Index bytes = 0;
  };

  /// Asked before the plan, which may take long to find that a size cannot fit.
  [[nodiscard]] bool has_room_for_field(const Dims& dims, Index batch) const {
    auto bytes = static_cast<double>(Element{workload_.precision, workload_.kind == Kind::c2c}.bytes());
    for (const Index length : dims) {
      bytes *= static_cast<double>(length);
    }
    const bool host = workload_.device == Device::cpu;
    const double needed = bytes * static_cast<double>(batch) / comm_.size() * (host ? node_.size() : 1);
    const Index held = host ? node_.sum(in_.bytes + out_.bytes) : in_.bytes + out_.bytes;
    Index available = 0;
    comm_.together([&] { available = available_bytes(workload_.device); });
    return !comm_.any(needed > static_cast<double>(available) + static_cast<double>(held));
  }

  void* field_for(const AnyPlan& plan, Space space, Scratch& scratch) const {
    const Index element = Element{workload_.precision, plan.is_complex(space)}.bytes();
    const Index bytes = plan.layout(space).size * plan.options().batch * element;
    if (comm_.any(bytes > scratch.bytes)) {
      scratch = {};
      // The host lends more than it has, and kills the process that touches it.
      const Index node_bytes = node_.sum(bytes);
      comm_.together([&] {
        if (workload_.device == Device::cpu && node_bytes > available_bytes(Device::cpu)) {
          fail(ErrorCode::out_of_memory, "a field of {} does not fit.", bytes_text(static_cast<double>(node_bytes)));
        }
      });
      comm_.together([&] {
        scratch = {allocate(workload_.device, bytes), bytes};
        fill_with_noise(workload_.device, scratch.memory.get(), bytes);
      });
    }
    return scratch.memory.get();
  }

  double sample(AnyPlan& plan, const Arguments& arguments, int calls) const {
    comm_.barrier();
    const double start = MPI_Wtime();
    for (int call = 0; call < calls; ++call) {
      plan.execute(Operation::forward(), arguments);
    }
    plan.synchronize();
    return comm_.max((MPI_Wtime() - start) / calls);
  }

  const Communicator& comm_;
  Communicator node_;
  Workload workload_;
  Scratch in_;
  Scratch out_;
};

/// Ranks with different lists would wait for each other's plans.
void check_agreement(const Communicator& comm, const Dims& dims, const Advice& advice, const AdviceOptions& options) {
  std::string mine =
      fmt::format("{} {} {} {} {}", dims_text(dims), options.batch, options.count, options.max_memory, options.dealias);
  for (const Candidate& candidate : advice.candidates) {
    mine += ' ' + dims_text(candidate.dims);
  }
  if (comm.any(comm.broadcast(mine) != mine)) {
    fail(ErrorCode::mismatch, "the ranks asked for advice on different dims or options. Give all the same ones.");
  }
}

/// The size as given is the base of every speed-up, so it gets a second turn however slow it is.
void time_sizes(const Communicator& comm, Stopwatch& stopwatch, const std::vector<Candidate*>& sizes, const Dims& given,
                const AdviceOptions& options) {
  const double start = MPI_Wtime();
  const std::size_t turns = sizes.size() == 1 ? 1 : rounds.size();
  double best = std::numeric_limits<double>::max();
  int steps = 0;
  for (std::size_t round = 0; round < turns; ++round) {
    const bool in_time = comm.max(MPI_Wtime() - start) < budget_seconds;
    for (Candidate* const size : sizes) {
      double& measured = size->measured_seconds;
      const bool contends = measured <= rounds[round] * best || (round == 1 && size->dims == given);
      const bool wanted = round == 0 || (in_time && measured > 0 && contends);
      if (const auto call = wanted ? stopwatch.seconds(size->dims, size->batch) : std::nullopt) {
        const double seconds = *call * static_cast<double>(options.batch) / static_cast<double>(size->batch);
        measured = round == 0 ? seconds : std::min(measured, seconds);
        best = std::min(best, measured);
      }
      comm.together([&] {
        if (options.progress) {
          options.progress("timing sizes", ++steps, static_cast<int>(turns * sizes.size()));
        }
      });
    }
  }
}

Advice measure(const Communicator& comm, const Dims& dims, const Workload& workload, const AdviceOptions& options) {
  Stopwatch stopwatch(comm, workload);
  AdviceOptions wider = options;
  wider.count = options.count < 1 ? options.count : std::max(options.count, least_timed);
  wider.machine.ranks = comm.size();
  wider.machine.ranks_per_node = stopwatch.ranks_per_node();
  Advice advice;
  comm.together([&] { advice = predicted_advice(dims, workload.kind, workload.precision, wider); });
  check_agreement(comm, dims, advice, options);

  std::vector<Candidate>& candidates = advice.candidates;
  const auto listed_given =
      std::find_if(candidates.begin(), candidates.end(), [&](const Candidate& size) { return size.dims == dims; });
  std::vector<Candidate*> sizes;
  if (listed_given == candidates.end() && fits(advice.given, options)) {
    sizes.push_back(&advice.given);
  }
  for (Candidate& candidate : candidates) {
    sizes.push_back(&candidate);
  }
  time_sizes(comm, stopwatch, sizes, dims, options);
  if (listed_given != candidates.end()) {
    advice.given.measured_seconds = listed_given->measured_seconds;
  }

  const Candidate first = candidates.front();
  std::erase_if(candidates, [](const Candidate& size) { return size.measured_seconds == 0; });
  if (candidates.empty()) {
    fail(ErrorCode::out_of_memory,
         "no size can be timed here: {} needs {} per rank. Use more ranks, or do not measure.", dims_text(first.dims),
         bytes_text(first.memory_bytes));
  }
  rank_candidates(advice, &Candidate::measured_seconds, options);
  return advice;
}

}  // namespace

Advice measured_advice(MPI_Comm comm, const Dims& dims, Kind kind, Precision precision, const AdviceOptions& options) {
  try {
    return measure(Communicator(comm), dims, workload_of(kind, precision, options), options);
  } catch (...) {
    throw current_error();
  }
}

}  // namespace dtfft::detail
