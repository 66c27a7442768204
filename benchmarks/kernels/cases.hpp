#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "geometry/copy.hpp"

namespace dtfft::detail {

/// A list of Copies as a transpose makes them, on a local Box whose fastest axis is x.
struct CopyCase {
  /// yzx, yxz, zxy: a permute to that memory order. pack: split x into dense blocks. unpack: the reverse.
  /// pack-yzx: pack into blocks of that order. unpack-yzx: blocks that split y go into a Box of that order.
  std::string operation;
  Point count{};
  int peers = 1;
  int element_bytes = 16;

  [[nodiscard]] Element element() const {
    return {element_bytes == 16 ? Precision::float64 : Precision::float32, element_bytes > 4};
  }

  [[nodiscard]] std::string name() const {
    return fmt::format("{} {} {} {} {} {}", operation, count[0], count[1], count[2], peers, element_bytes);
  }

  [[nodiscard]] std::vector<Copy> copies() const {
    Order order = natural_order;
    if (!operation.ends_with("pack")) {
      for (std::size_t i = 0; i < 3; ++i) {
        order[i] = operation[operation.size() - 3 + i] - 'x';
      }
    }
    const bool unpacks = operation.starts_with("unpack");
    const int split = unpacks ? order[0] : 0;
    const Point whole = dense_strides(count, unpacks ? order : natural_order);
    std::vector<Copy> list;
    Index packed = 0;
    for (int peer = 0; peer < peers; ++peer) {
      const Box block = Box{{}, count}.part(split, peer, peers);
      const Location in_box{unpacks ? 1 : 0, block.start[split] * whole[split], whole};
      const Location in_blocks{unpacks ? 0 : 1, packed, dense_strides(block.count, unpacks ? natural_order : order)};
      list.push_back({block.count, unpacks ? in_blocks : in_box, unpacks ? in_box : in_blocks});
      packed += block.volume();
    }
    return list;
  }
};

inline std::vector<CopyCase> with_each_element(const std::vector<CopyCase>& shapes) {
  std::vector<CopyCase> cases;
  for (CopyCase shape : shapes) {
    shape.count[batch_axis] = 1;
    for (const int bytes : {4, 8, 16}) {
      shape.element_bytes = bytes;
      cases.push_back(shape);
    }
  }
  return cases;
}

/// Every operation on one Box, with four peers.
inline std::vector<CopyCase> every_operation(const Point& count) {
  return with_each_element({{"yzx", count},
                            {"yxz", count},
                            {"zxy", count},
                            {"pack", count, 4},
                            {"unpack", count, 4},
                            {"pack-yzx", count, 4},
                            {"unpack-yzx", count, 4}});
}

/// The shapes of the sweep. The first of each line is fitted to, and the second is not.
inline std::vector<CopyCase> sweep_cases() {
  // clang-format off
  return with_each_element({
      // Cubes
      {"yzx", {512, 512, 512}},            {"yzx", {384, 384, 384}},
      {"yxz", {256, 256, 256}},            {"yxz", {512, 512, 512}},
      {"zxy", {320, 320, 320}},            {"zxy", {256, 256, 256}},
      {"yzx", {128, 128, 128}},            {"yxz", {160, 160, 160}},
      {"zxy", {96, 96, 96}},               {"yzx", {100, 100, 100}},
      {"pack", {512, 512, 512}, 4},        {"unpack", {512, 512, 512}, 8},
      {"unpack", {256, 256, 128}, 2},      {"pack", {384, 384, 192}, 2},
      {"pack", {128, 128, 64}, 2},         {"unpack", {128, 128, 128}, 4},
      // Odd sizes and half spectra
      {"yxz", {513, 511, 509}},            {"yzx", {513, 511, 509}},
      {"yzx", {257, 255, 253}},            {"zxy", {301, 299, 303}},
      {"zxy", {129, 243, 625}},            {"yxz", {193, 375, 343}},
      {"pack", {513, 511, 127}, 4},        {"pack", {257, 512, 171}, 3},
      {"unpack", {385, 384, 109}, 7},      {"unpack", {513, 511, 255}, 2},
      {"pack-yzx", {257, 256, 256}, 2},    {"pack-yzx", {513, 171, 255}, 6},
      {"unpack-yzx", {171, 511, 255}, 3},  {"unpack-yzx", {65, 509, 257}, 8},
      // Thin pencils of large grids
      {"yzx", {4096, 64, 64}},             {"yzx", {8192, 32, 48}},
      {"yxz", {2048, 16, 512}},            {"yxz", {4096, 8, 256}},
      {"yxz", {12, 3072, 384}},            {"zxy", {24, 96, 6144}},
      {"pack", {4096, 64, 64}, 64},        {"pack", {2048, 128, 128}, 32},
      {"unpack", {8192, 32, 64}, 256},     {"unpack", {12288, 48, 64}, 128},
      {"pack", {1024, 128, 128}, 256},     {"pack", {2049, 64, 128}, 256},
      {"pack-yzx", {2048, 128, 64}, 16},   {"pack-yzx", {4096, 64, 128}, 64},
      {"pack-yzx", {1024, 64, 256}, 128},  {"pack-yzx", {4097, 32, 128}, 256},
      {"unpack-yzx", {32, 4096, 64}, 128}, {"unpack-yzx", {16, 4096, 256}, 256},
      {"unpack-yzx", {64, 1024, 256}, 16}, {"unpack-yzx", {48, 1536, 128}, 32},
  });
  // clang-format on
}

}  // namespace dtfft::detail
