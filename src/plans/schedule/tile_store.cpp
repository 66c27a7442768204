#include "plans/schedule/tile_store.hpp"

#include <utility>

#include "plans/schedule/placement.hpp"

namespace dtfft::detail {

ByteRange TileStore::bytes_in_output(const Tile& tile) const {
  const Area& area = schedule_.areas[tile.area];
  return area.home == Area::Home::output ? ByteRange{area.offset, area.offset + area.bytes()} : ByteRange{};
}

std::optional<Index> TileStore::free_offset(Index bytes, ByteRange avoided) const {
  std::vector<ByteRange> taken = being_vacated_;
  taken.insert(taken.end(), {unread_input_, avoided});
  for (const Tile& tile : tiles_) {
    taken.push_back(bytes_in_output(tile));
  }
  std::ranges::sort(taken, {}, &ByteRange::first);
  Index offset = spare_.first;
  for (const ByteRange& range : taken) {
    if (range.overlaps({offset, offset + bytes})) {
      offset = round_up(range.end, area_alignment);
    }
  }
  return offset + bytes <= spare_.end ? std::optional(offset) : std::nullopt;
}

int TileStore::add_area(Element element, Index elements, std::optional<Index> offset_in_output) {
  return schedule_.add_area({.home = offset_in_output ? Area::Home::output : Area::Home::workspace,
                             .element = element,
                             .elements = elements,
                             .offset = offset_in_output.value_or(0)});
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
    const std::optional<Index> for_good = free_offset(elements * element.bytes(), overwritten);
    add_area(element, elements, for_good ? for_good : free_offset(elements * element.bytes(), {}));
    tiles_.push_back({reader, area, views});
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
  std::erase_if(tiles_, [&](const Tile& tile) { return tile.reader == reader; });
}

/// Each tile goes where no result reaches it before it is read, so none moves twice. All move at once, so none may go
/// where another comes from.
Stage TileStore::make_room(const std::vector<ByteRange>& results, int slice) {
  Views from;
  Views to;
  Box all{{}, {0, 0, 1, 1}};  // A row for each tile.
  for (Tile& tile : tiles_) {
    if (!bytes_in_output(tile).overlaps(results[slice])) {
      continue;
    }
    const Area old = schedule_.areas[tile.area];
    const int area = add_area(old.element, old.elements, free_offset(old.bytes(), results[tile.reader.slice]));
    const Box row{{0, all.count[1]++, 0, 0}, {old.elements, 1, 1, 1}};
    all.count[0] = std::max(all.count[0], old.elements);
    from.push_back(dense_view(row, natural_order, tile.area));
    to.push_back(dense_view(row, natural_order, area));
    being_vacated_.push_back(bytes_in_output(tile));
    tile.area = area;
    for (View& view : tile.views) {
      view.location.area = area;
    }
  }
  being_vacated_.clear();
  const Element element = from.empty() ? Element{} : schedule_.areas[from[0].location.area].element;
  return copy_stage("make room", all, element, std::move(from), std::move(to));
}

}  // namespace dtfft::detail
