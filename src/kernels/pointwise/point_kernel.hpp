#pragma once

#include "kernels/compile/compiler.hpp"
#include "kernels/pointwise/point_list.hpp"

namespace dtfft::detail {

/// The points of one list, on the current GPU. It allocates and compiles nothing once made.
class PointKernel {
 public:
  PointKernel(const PointList& list, const Compiler& compiler)
      : kernel_(without_contraction(compiler), list.source(), "points", list.shared_bytes()),
        points_(list.points()),
        program_(list.placed, list.box),
        blocks_(list.blocks()) {}

  void run(Addresses areas, const CallValues& call, Stream stream) {
    std::array<void*, 2> arguments{&points_, program_.arguments(areas, call)};
    kernel_.launch(blocks_, point_threads, arguments.data(), stream);
  }

 private:
  Kernel kernel_;
  Points points_;
  ProgramLaunch program_;
  Index blocks_;
};

}  // namespace dtfft::detail
