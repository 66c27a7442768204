#include "kernels/fft/gpu/plane_kernel.hpp"

#include "kernels/fft/gpu/line_kernel.hpp"

namespace dtfft::detail {

PlaneKernel::PlaneKernel(const PlaneList& list, const PlaneChoice& choice, const Compiler& compiler,
                         SharedTables& tables)
    : choice_(choice),
      kernel_(without_contraction(compiler), plane_source(list, choice), "planes", shared_bytes(list, choice)),
      order_(plane_order(list, choice, cuda().profile())),
      counts_(allocate(Device::cuda, count_bytes())),
      tables_(compiler, tables) {
  kernel_.keep_shared_memory_for(choice[0].resident);
  order_.counts = reinterpret_cast<unsigned*>(counts_.get());
  for (const int turn : {0, 1}) {
    const LineList& lines = list.axes[turn];
    twiddles_.push_back(twiddles_on_gpu(lines, choice[turn], tables));
    launches_.emplace_back(lines, lines.groups.front(), choice[turn], twiddles_.back()->get(), false, tables_);
  }
}

void PlaneKernel::run(Addresses areas, const CallValues& /*call*/, Stream stream) {
  tables_.update(areas, stream);
  cuda().zero(counts_.get(), count_bytes(), stream);
  std::array<void*, 3> arguments{launches_[0].arguments(areas), launches_[1].arguments(areas), &order_};
  kernel_.launch(tickets(order_), choice_[0].block_threads(), arguments.data(), stream);
}

}  // namespace dtfft::detail
