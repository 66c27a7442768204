#pragma once

#include <cstring>
#include <dtfft/buffer.hpp>
#include <vector>

namespace dtfft::test {

/// Memory on either device, between guard words, with a host image of what it ought to hold. All of it starts as
/// NaNs that differ from other buffers', so that a stray read spoils the result and a stray copy shows.
class Guarded {
 public:
  using Bytes = std::vector<std::byte>;

  /// data() lies `shift` bytes past an aligned address.
  Guarded(Device device, Index bytes, Index shift = 0)
      : front_(guard_bytes + shift), image_(front_ + bytes + guard_bytes), memory_(device, image_.size()) {
    thread_local std::uint16_t serial = 0;
    const std::uint32_t nan = 0xfff90000U | ++serial;
    for (std::size_t at = 0; at + sizeof nan <= image_.size(); at += sizeof nan) {
      std::memcpy(&image_[at], &nan, sizeof nan);
    }
    upload();
  }

  [[nodiscard]] std::byte* data() { return memory_.data() + front_; }
  [[nodiscard]] Index bytes() const { return std::ssize(image_) - front_ - guard_bytes; }

  /// Where data() lies in the image and in a download.
  [[nodiscard]] Index front() const { return front_; }
  [[nodiscard]] Bytes& image() { return image_; }
  [[nodiscard]] const Bytes& image() const { return image_; }

  void upload() { memory_.from_host(image_); }
  [[nodiscard]] Bytes download() const { return memory_.to_host(); }

  [[nodiscard]] bool unchanged() const { return download() == image_; }

  [[nodiscard]] bool guards_intact() const {
    const Bytes now = download();
    const Index back = front_ + bytes();
    return std::memcmp(now.data(), image_.data(), front_) == 0 &&
           std::memcmp(&now[back], &image_[back], guard_bytes) == 0;
  }

 private:
  static constexpr Index guard_bytes = 512;

  Index front_;
  Bytes image_;
  Buffer<std::byte> memory_;
};

}  // namespace dtfft::test
