#include "kernels/fft/gpu/line_kernel.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

#include "runtime/gpu/cuda_check.hpp"

namespace dtfft::detail {

std::shared_ptr<Memory> twiddles_on_gpu(const LineList& list, const LineChoice& choice, SharedTables& tables) {
  const std::string key =
      fmt::format("twiddles {} {} {} {} {} {} {}", list.method == LineMethod::turn, static_cast<int>(list.kind),
                  list.second_kind ? static_cast<int>(*list.second_kind) : -1, list.length, list.whole_length,
                  list.value_bytes(), fmt::join(choice.radices, "*"));
  return tables.get<Memory>(key, [&] {
    const std::vector<std::byte> table = TwiddleTable(list, choice).bytes(list.precision);
    auto memory = std::make_shared<Memory>(allocate(Device::cuda, std::ssize(table)));
    if (!table.empty()) {
      // The table must have arrived before any stream uses it.
      cuda().copy(memory->get(), table.data(), std::ssize(table), cudaStreamPerThread);
      cuda().synchronize(cudaStreamPerThread);
    }
    tables.count(std::ssize(table));
    return memory;
  });
}

LineKernel::LineKernel(const LineList& list, const LineChoice& choice, const Compiler& compiler, SharedTables& tables)
    : choice_(choice),
      kernel_(without_contraction(compiler), line_source(list, choice), "lines", TileLayout(list, choice).shared_bytes),
      twiddles_(twiddles_on_gpu(list, choice, tables)),
      tables_(compiler, tables),
      groups_per_launch_(groups_per_launch(list)) {
  kernel_.keep_shared_memory_for(choice.resident);
  for (const LineGroup& group : list.groups) {
    // Going down, the pass along y begins with what that along x has left in L2, and ends where that along z begins.
    launches_.emplace_back(list, group, choice, twiddles_->get(), list.axis == 1, tables_);
  }
  arguments_.resize(groups_per_launch_ * launches_.front().argument_bytes());
}

void LineKernel::run(Addresses areas, const CallValues& call, Stream stream) {
  tables_.update(areas, stream);
  for (Index group = 0; group < std::ssize(launches_); ++group) {
    LineLaunch& launch = launches_[group];
    const Index place = group % groups_per_launch_;
    std::memcpy(&arguments_[place * launch.argument_bytes()], launch.arguments(areas), launch.argument_bytes());
    if (place + 1 == groups_per_launch_) {
      std::array<void*, 2> arguments{arguments_.data(), launch.program_arguments(areas, call)};
      kernel_.launch(groups_per_launch_ * launch.blocks(), choice_.block_threads(), arguments.data(), stream);
    }
  }
}

}  // namespace dtfft::detail
