// Which checks there are, and what to try when one fails.
#include "check/checks.hpp"

#include <algorithm>

#include "check/known_answers.hpp"
#include "cli/spec.hpp"

namespace dtfft::cli {
namespace {

constexpr const char* timing_remedy =
    "If the small checks of that back end pass, try smaller --dims or a longer --time-limit.";

std::string backend_remedy(Device device, const std::string& backend) {
  if (backend == "nccl") {
    return "Run again with NCCL_DEBUG=WARN. NCCL needs room in /dev/shm, and between nodes 'ulimit -l unlimited' and "
           "perhaps NCCL_SOCKET_IFNAME. DTFFT_BACKEND=p2p does without NCCL.";
  }
  if (backend == "direct") {
    return device == Device::cuda ? "direct needs peer access that works, which an IOMMU or PCI ACS can break, and "
                                    "between nodes it uses nccl or p2p. Set DTFFT_BACKEND to a back end that passes."
                                  : "direct needs room in /dev/shm, and between nodes it uses p2p. Set DTFFT_BACKEND "
                                    "to a back end that passes.";
  }
  return device == Device::cuda
             ? "If the same check passes on the CPU, this MPI may not take GPU memory. Set DTFFT_GPU_AWARE_MPI=off."
             : "p2p and alltoall use plain MPI calls. Check MPI's choice of network with a program of its own, such as "
               "osu_alltoall, and that the launcher belongs to the MPI that dtfft was built with.";
}

/// Tuning would take long, and write to the user's file. A graph cannot hold every back end.
Options untuned(Device device) {
  return Options{.device = device, .graph = Graph::automatic, .effort = Effort::estimate}.set("tuning_file", "none");
}

std::vector<Check> checks_on(Device device, const std::vector<std::string>& engines,
                             const std::vector<Component>& backends, const std::string& folder) {
  const bool present = std::ranges::any_of(backends, &Component::available);
  const std::string prefix = name_of(device) + " ";
  std::vector<Check> checks;
  for (const std::string& engine : engines) {
    const Options options = untuned(device).set("engine", engine).set("backend", "auto").set("grid", "auto");
    checks.push_back({.name = prefix + engine + " engine",
                      .device = device,
                      .remedy = "It ran on each rank alone, so MPI is not the cause. Set DTFFT_ENGINE to an engine "
                                "that passes.",
                      .available = present,
                      .optional = engine == "fftw",
                      .run = [=] { return check_engine(options); }});
  }
  // The plainest back end comes first: `direct` uses the others between nodes.
  for (auto backend = backends.rbegin(); backend != backends.rend(); ++backend) {
    const auto add = [&](const std::string& what, Measured (*run)(const Options&), const std::string& engine) {
      const Options options = untuned(device).set("backend", backend->name).set("engine", engine);
      checks.push_back({.name = fmt::format("{}{} {}", prefix, backend->name, what),
                        .device = device,
                        .backend = backend->name,
                        .remedy = backend_remedy(device, backend->name),
                        .available = backend->available,
                        .optional = backend->name == "direct" || engine == "fftw",
                        .run = [=] { return run(options); }});
    };
    add("transposes", check_transposes, "auto");
    add("halo", check_halo, "auto");
    for (const std::string& engine : engines) {
      add(engine + " transform", check_transform, engine);
    }
  }
  checks.push_back({.name = prefix + "default transform",
                    .device = device,
                    .remedy = "It takes its back end and its engine as your program would. Set DTFFT_BACKEND and "
                              "DTFFT_ENGINE to ones that pass.",
                    .available = present,
                    .run = [=] { return check_transform(untuned(device)); }});
  checks.push_back({.name = prefix + "file",
                    .device = device,
                    .remedy = "Every node must be able to write to the same folder: give one with --folder. On a file "
                              "system without locks, set HDF5_USE_FILE_LOCKING=FALSE.",
                    .available = present,
                    .optional = true,
                    .run = [=] { return check_file(untuned(device).set("backend", "p2p"), folder); }});
  return checks;
}

void add_timings(std::vector<Check>& checks, const SystemInfo& system, const TransformSpec& timed) {
  const bool on_gpu = std::ranges::any_of(system.gpu_backends, &Component::available);
  const Device device = on_gpu ? Device::cuda : Device::cpu;
  const std::vector<Component>& backends = on_gpu ? system.gpu_backends : system.cpu_backends;
  for (auto backend = backends.rbegin(); backend != backends.rend(); ++backend) {
    const Options options = untuned(device).set("backend", backend->name);
    checks.push_back({.name = fmt::format("{} {} timing", name_of(device), backend->name),
                      .device = device,
                      .backend = backend->name,
                      .remedy = timing_remedy,
                      .available = backend->available,
                      .optional = backend->name == "direct",
                      .run = [=] { return check_timed_transform(timed, options); }});
  }
  checks.push_back({.name = name_of(device) + " default timing", .device = device, .remedy = timing_remedy, .run = [=] {
                      return check_timed_transform(timed, untuned(device));
                    }});
}

}  // namespace

std::vector<Check> all_checks(const SystemInfo& system, const std::string& folder, const TransformSpec& timed) {
  std::vector<Check> checks = checks_on(Device::cpu, {"native", "fftw"}, system.cpu_backends, folder);
  const std::vector<Check> on_gpu = checks_on(Device::cuda, {"native", "cufft"}, system.gpu_backends, folder);
  checks.insert(checks.end(), on_gpu.begin(), on_gpu.end());
  if (!timed.dims.empty()) {
    add_timings(checks, system, timed);
  }
  return checks;
}

}  // namespace dtfft::cli
