// Programs whose plans end badly. Usage: endings cpu|cuda finalize|unwind|early|kill
#include <csignal>
#include <dtfft/dtfft.hpp>
#include <fstream>
#include <iostream>
#include <optional>
#include <set>

#include "runtime/hooks.hpp"

namespace {

using Plan = dtfft::Plan<std::complex<double>>;

constexpr int skipped = 77;

struct Run {
  explicit Run(const dtfft::Options& options) : plan(MPI_COMM_WORLD, {16, 16, 16}, options) { forward(); }
  void forward() { plan.forward(in, out); }

  Plan plan;
  dtfft::Buffer<std::complex<double>> in = plan.allocate_physical();
  dtfft::Buffer<std::complex<double>> out = plan.allocate_spectral();
};

template <class Work>
bool refused_without_mpi(const Work& work) {
  try {
    work();
  } catch (const dtfft::Error& error) {
    return error.code() == dtfft::ErrorCode::invalid_state;
  }
  return false;
}

std::set<std::string> shared_files() {
  std::set<std::string> files;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find(" rw-s ") != std::string::npos && line.find('/') != std::string::npos) {
      files.insert(line.substr(line.find('/')));
    }
  }
  return files;
}

int outlive_mpi(const dtfft::Options& options) {
  Run run(options);
  MPI_Finalize();
  return refused_without_mpi([&] { run.forward(); }) ? 0 : 1;
}

/// Rank 0 alone loses its plan to an exception. If that destructor waited for the others, the barrier would hang.
int unwind_on_one_rank(const dtfft::Options& options, int rank) {
  std::optional<Run> kept;
  try {
    Run run(options);
    run.plan.synchronize();
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
      throw std::runtime_error("the caller's own failure");
    }
    kept.emplace(std::move(run));
  } catch (const dtfft::Error&) {
    throw;
  } catch (const std::runtime_error&) {
    std::cout << "unwound\n";
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}

/// Rank 0 alone goes to MPI_Finalize, with its plans alive. The others must not wait for it in a call.
int finalize_early(const dtfft::Options& options, int rank) {
  Run on_one_node(options);
  dtfft::detail::test_hooks().node_of = [](int own) { return own; };
  Run on_two_nodes(options);
  const auto is_told = [](Run& run) {
    try {
      run.forward();
      return false;
    } catch (const dtfft::Error& error) {
      return std::string(error.what()).starts_with("rank 0 has destroyed its plan, or has come to MPI_Finalize");
    }
  };
  const bool is_right = rank == 0 || (is_told(on_one_node) && is_told(on_two_nodes));
  MPI_Finalize();
  return is_right ? 0 : 1;
}

/// Names the files that the plan has mapped, for killed.sh to look for, and dies in the middle of a transform.
int die_while_running(const dtfft::Options& options, int rank) {
  const std::set<std::string> before = shared_files();
  Run run(options);
  for (const std::string& file : shared_files()) {
    if (rank == 0 && !before.contains(file)) {
      std::cout << "mapped " << file << std::endl;
    }
  }
  dtfft::detail::test_hooks().before_step = [rank, steps = 0]() mutable {
    if (rank == 0 && ++steps == 2) {
      std::cout << "dying in a transform" << std::endl;
      std::raise(SIGKILL);
    }
  };
  run.forward();
  run.forward();
  MPI_Finalize();
  return 0;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "Usage: endings cpu|cuda finalize|unwind|early|kill\n";
    return 2;
  }
  dtfft::Options options{.backend = dtfft::Backend::direct};
  options.set("device", argv[1]);
  const std::string ending = argv[2];
  if (!refused_without_mpi([&] { Run{options}; })) {
    std::cerr << "A plan before MPI_Init was not refused.\n";
    return 1;
  }
  MPI_Init(&argc, &argv);
  if (options.device == dtfft::Device::cuda && dtfft::gpu_count() == 0) {
    MPI_Finalize();
    return skipped;
  }
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (ending == "finalize") {
    return outlive_mpi(options);
  }
  if (ending == "early") {
    return finalize_early(options, rank);
  }
  return ending == "unwind" ? unwind_on_one_rank(options, rank) : die_while_running(options, rank);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
