#pragma once

#include <vector>

#include "backends/fft/engine.hpp"

namespace dtfft::detail {

/// One Stage of a slab among many ranks: the transform along y, which scatters to the peers, or that along z, which
/// gathers from them. Its other side is a dense array.
struct PeerCase {
  int axis;
  Point count;
  Precision precision;
  int peers = 1;
  int mapped_peers = 1;  ///< The first so many have an Area each. The blocks of the others follow each other in one.

  /// A Schedule with the Stages that the native engine makes of it. Area 0 is the dense array.
  [[nodiscard]] Schedule schedule(const GpuProfile& gpu) const {
    Schedule schedule;
    schedule.chunks = 2;  // Without chunks, split lines pack for few peers.
    const Box box{{}, count};
    const Element element{precision, true};
    const Operand dense{box, element, {schedule.add_temporary(box, natural_order, element)}};
    Operand blocks{box, element, {}};
    int area = 0;
    for (int peer = 0; peer < peers; ++peer) {
      if (peer <= mapped_peers) {
        area = schedule.add_area({.element = element});
      }
      const Box block = box.part(axis, peer, peers);
      blocks.views.push_back(dense_view(block, natural_order, area, schedule.areas[area].elements));
      schedule.areas[area].elements += block.volume();
    }
    AxisFft fft{.axis = axis};
    fft.length = fft.low = fft.slots = count[axis];
    const Stage stage{.name = "dft",
                      .input = axis == 1 ? dense : blocks,
                      .output = axis == 1 ? blocks : dense,
                      .steps = {fft},
                      .engine = Engine::native};
    const Options options;
    const std::vector<Engine> failed;
    schedule.stages =
        native_gpu_engine().lower({options, gpu, failed, Fusion::none, element, box.volume()}, stage, schedule);
    return schedule;
  }
};

}  // namespace dtfft::detail
