#include "plans/schedule/memory/tile_store.hpp"

#include <utility>

#include "plans/schedule/memory/placement.hpp"

namespace dtfft::detail {

ByteRange TileStore::bytes_in_output(const Tile& tile) const {
  const Area& area = schedule_.areas[tile.area];
  return area.home == Area::Home::caller ? ByteRange{area.offset, area.offset + area.bytes()} : ByteRange{};
}

/// The highest one, since the low ones are the only ones that suit the tiles which are read last.
std::optional<Index> TileStore::free_offset(Index bytes, ByteRange avoided) const {
  const auto below = [&](Index end) { return end < bytes ? -1 : (end - bytes) / area_alignment * area_alignment; };
  Index offset = below(spare_.end);
  const auto keep_clear_of = [&](ByteRange taken) {
    if (taken.overlaps({offset, offset + bytes})) {
      offset = below(taken.first);
    }
  };
  auto tile = occupied_.rbegin();
  for (Index tried = spare_.end; offset != tried && offset >= spare_.first;) {
    tried = offset;
    keep_clear_of(unread_input_);
    keep_clear_of(avoided);
    for (; tile != occupied_.rend() && tile->end > offset; ++tile) {
      keep_clear_of(*tile);
    }
  }
  return offset >= spare_.first ? std::optional(offset) : std::nullopt;
}

int TileStore::add_area(Element element, Index elements, std::optional<Index> offset_in_output) {
  if (!offset_in_output) {
    return schedule_.add_area({.element = element, .elements = elements});
  }
  const Index first = *offset_in_output;
  occupied_.insert(std::ranges::lower_bound(occupied_, first, {}, &ByteRange::first),
                   {first, first + elements * element.bytes()});
  return schedule_.add_area(
      {.home = Area::Home::caller, .element = element, .elements = elements, .offset = first, .array = output_array_});
}

/// Gives a tile a new Area. If it can, that is clear of the results that are written `until_read`, and otherwise of
/// those that are written `for_now`. A tile that goes to the workspace leaves a hole in the output, which serves one
/// later tile after another. So the workspace is best spent as early as possible.
void TileStore::place(Tile& tile, Element element, Index elements, ByteRange until_read, ByteRange for_now) {
  if (tile.reader == in_workspace_) {
    tile.area = add_area(element, elements, std::nullopt);
    return;
  }
  const Index bytes = elements * element.bytes();
  std::optional<Index> offset = free_offset(bytes, until_read);
  if (!offset && round_up(bytes, area_alignment) <= spare_workspace_) {
    tile.spare_bytes = round_up(bytes, area_alignment);
    spare_workspace_ -= tile.spare_bytes;
  } else if (!offset) {
    offset = free_offset(bytes, for_now);
  }
  tile.area = add_area(element, elements, offset);
}

void TileStore::reserve_for(Reader reader, Index bytes) {
  if (bytes <= spare_workspace_) {
    spare_workspace_ -= bytes;
    in_workspace_ = reader;
  }
}

void TileStore::vacate(ByteRange bytes) {
  if (bytes.bytes() > 0) {
    occupied_.erase(std::ranges::lower_bound(occupied_, bytes.first, {}, &ByteRange::first));
  }
}

Views TileStore::add(Reader reader, const std::vector<Box>& boxes, const Order& order, Element element,
                     ByteRange overwritten) {
  const auto area = static_cast<int>(schedule_.areas.size());
  Views views;
  Index elements = 0;
  for (const Box& box : boxes) {
    views.push_back(dense_view(box, order, area, elements));
    elements += box.volume();
  }
  if (elements > 0) {
    place(tiles_.emplace_back(Tile{reader, area, views}), element, elements, overwritten, {});
  }
  return views;
}

Views TileStore::views_for(Reader reader) const {
  Views views;
  for (const Tile& tile : tiles_) {
    if (tile.reader == reader) {
      views.insert(views.end(), tile.views.begin(), tile.views.end());
    }
  }
  return views;
}

void TileStore::release(Reader reader) {
  for (const Tile& tile : tiles_) {
    if (tile.reader == reader) {
      vacate(bytes_in_output(tile));
      spare_workspace_ += tile.spare_bytes;
    }
  }
  std::erase_if(tiles_, [&](const Tile& tile) { return tile.reader == reader; });
}

/// If it can, a tile goes where no result reaches it before it is read. All move at once, so none may go where another
/// comes from.
Stage TileStore::make_room(const std::vector<ByteRange>& results, int slice) {
  Views from;
  Views to;
  std::vector<ByteRange> left;
  Box all{{}, {0, 0, 1, 1}};  // A row for each tile.
  for (Tile& tile : tiles_) {
    if (!bytes_in_output(tile).overlaps(results[slice])) {
      continue;
    }
    const Area old = schedule_.areas[tile.area];
    const Box row{{0, all.count[1]++, 0, 0}, {old.elements, 1, 1, 1}};
    all.count[0] = std::max(all.count[0], old.elements);
    from.push_back(dense_view(row, natural_order, tile.area));
    left.push_back(bytes_in_output(tile));
    place(tile, old.element, old.elements, results[tile.reader.slice], results[slice]);
    to.push_back(dense_view(row, natural_order, tile.area));
    for (View& view : tile.views) {
      view.location.area = tile.area;
    }
  }
  for (const ByteRange& bytes : left) {
    vacate(bytes);
  }
  const Element element = from.empty() ? Element{} : schedule_.areas[from[0].location.area].element;
  return copy_stage("make room", all, element, std::move(from), std::move(to));
}

}  // namespace dtfft::detail
