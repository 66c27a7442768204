#pragma once

#include <optional>
#include <vector>

#include "geometry/schedule.hpp"

namespace dtfft::detail {

/// Keeps a field between its Stages, in tiles. A tile is what one round makes for one Slice of the next Stage. It lies
/// in a part of the caller's output that holds neither input nor results at the time, or else in the workspace.
class TileStore {
 public:
  /// Tiles that would be in the way of results go to the workspace, as long as they fit `spare_workspace` bytes.
  TileStore(Schedule& schedule, int output_array, ByteRange spare_output, Index spare_workspace)
      : schedule_(schedule), output_array_(output_array), spare_(spare_output), spare_workspace_(spare_workspace) {}

  /// The Stages that will read a tile: which run of them, and which Slice.
  struct Reader {
    std::size_t run;
    int slice;

    friend bool operator==(const Reader&, const Reader&) = default;
  };

  /// Gives all tiles of a Reader a place in the spare workspace, if that has their `bytes`.
  void reserve_for(Reader reader, Index bytes);

  /// Says which bytes of the output may still hold input.
  void set_unread_input(ByteRange bytes) { unread_input_ = bytes; }

  /// Makes a tile for some Boxes, and returns their Views. If it can, it keeps clear of `overwritten`: the results that
  /// are written by the time that it is read.
  Views add(Reader reader, const std::vector<Box>& boxes, const Order& order, Element element, ByteRange overwritten);

  [[nodiscard]] Views views_for(Reader reader) const;
  void release(Reader reader);

  /// The Stage that moves all tiles out of the way of the results of a Slice. `results` has, for each Slice, all bytes
  /// that are written up to and with it.
  Stage make_room(const std::vector<ByteRange>& results, int slice);

 private:
  struct Tile {
    Reader reader;
    int area;
    Views views;
    Index spare_bytes = 0;  ///< What it takes of the spare workspace.
  };

  [[nodiscard]] ByteRange bytes_in_output(const Tile& tile) const;
  [[nodiscard]] std::optional<Index> free_offset(Index bytes, ByteRange avoided) const;
  int add_area(Element element, Index elements, std::optional<Index> offset_in_output);
  void place(Tile& tile, Element element, Index elements, ByteRange until_read, ByteRange for_now);
  void vacate(ByteRange bytes);

  Schedule& schedule_;
  int output_array_;
  ByteRange spare_;
  Index spare_workspace_;
  std::optional<Reader> in_workspace_;
  ByteRange unread_input_;
  std::vector<ByteRange> occupied_;  ///< The bytes of the output that hold tiles, in their order.
  std::vector<Tile> tiles_;
};

}  // namespace dtfft::detail
