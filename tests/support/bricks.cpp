#include "support/bricks.hpp"

#include <algorithm>

namespace dtfft::test {
namespace {

void bisect(Layout box, Index parts, const std::vector<int>& axes, Random& random, std::vector<Layout>& boxes) {
  if (parts == 1) {
    boxes.push_back(box);
    return;
  }
  const int axis = random.pick(axes);
  const Index length = box.count[axis];
  const Index cut = length < 2 || random.one_in(10) ? random.between(0, length) : random.between(1, length - 1);
  const Index lower_parts = random.between(1, parts - 1);
  box.count[axis] = cut;
  bisect(box, lower_parts, axes, random, boxes);
  box.start[axis] += cut;
  box.count[axis] = length - cut;
  bisect(box, parts - lower_parts, axes, random, boxes);
}

Layout random_box(const Problem& problem, Space space, Random& random, int rank, int ranks) {
  std::vector<int> axes{0, 1, 2};
  axes.resize(problem.dims.size());
  if (space >= Space::x_pencil) {
    std::erase(axes, (static_cast<int>(space) - static_cast<int>(Space::x_pencil)) % 3);
  }
  // Pencils and slabs take other paths than bricks do.
  while (axes.size() > 1 && random.one_in(3)) {
    std::erase(axes, random.pick(axes));
  }
  std::vector<Layout> boxes;
  const Layout whole = dense_layout({}, problem.extents(space));
  if (axes.size() == 2 && ranks % 2 == 0 && random.one_in(2)) {  // A grid of pencils, with cuts of its own.
    std::vector<Layout> rows;
    bisect(whole, 2, {axes[0]}, random, rows);
    const std::uint64_t same_cuts = random.next();
    for (const Layout& row : rows) {
      Random cuts(same_cuts);
      bisect(row, ranks / 2, {axes[1]}, cuts, boxes);
    }
  } else {
    bisect(whole, ranks, axes, random, boxes);
  }
  random.shuffle(boxes);
  return boxes[rank];
}

void place_in_memory(Layout& layout, const std::array<Ghost, 3>& ghosts, Random random) {
  std::array order{0, 1, 2};
  if (random.one_in(2)) {
    random.shuffle(order);
  }
  const bool gaps = random.one_in(2);
  const bool mirrored = random.one_in(4);
  const Index lead = gaps ? random.between(0, 3) : 0;
  Index step = gaps && random.one_in(4) ? 2 : 1;
  layout.offset = lead;
  for (const int axis : order) {
    const bool backwards = mirrored && random.one_in(2);
    const Index count = std::max<Index>(layout.count[axis], 1);
    layout.stride[axis] = backwards ? -step : step;
    layout.offset += step * (backwards ? count - 1 + ghosts[axis].high : ghosts[axis].low);
    step = step * (ghosts[axis].low + count + ghosts[axis].high) + (gaps ? random.between(0, 2) : 0);
  }
  layout.size = lead + step;
}

}  // namespace

void add_random_layouts(Problem& problem, const std::vector<Space>& spaces, std::uint64_t seed, int rank, int ranks) {
  Random random(seed);
  for (const Space space : spaces) {
    Layout layout = random_box(problem, space, random, rank, ranks);
    const bool alike_on_all_ranks = random.one_in(2);
    place_in_memory(layout, problem.ghosts(space), Random(random.next() + (alike_on_all_ranks ? 0 : rank)));
    problem.options.layouts[space] = layout;
  }
}

void add_ordered_layouts(Problem& problem, const std::array<std::string, 2>& orders, int rank, int ranks) {
  const Grid grid = problem.options.grid.value_or(Grid{1, ranks});
  for (const Space space : {Space::physical, Space::spectral}) {
    const std::string& order = orders[space == Space::physical ? 0 : 1];
    if (order.empty()) {
      continue;
    }
    const Triple n = problem.extents(space);
    Layout layout{.count = {n[0], n[1], n[2]}, .size = 1};
    const auto cut = [&](int axis, Index part, Index parts) {
      layout.start[axis] = n[axis] * part / parts;
      layout.count[axis] = n[axis] * (part + 1) / parts - layout.start[axis];
    };
    const int first_cut = space == Space::physical ? 1 : 0;
    cut(first_cut, rank % grid.p, grid.p);
    cut(first_cut + 1, rank / grid.p, grid.q);
    for (int place = 0; place < 3; ++place) {
      const int axis = order[place] - 'x';
      layout.stride[axis] = layout.size;
      layout.size *= layout.count[axis] + (place == 0 ? std::ranges::count(order, '+') : 0);
    }
    problem.options.layouts[space] = layout;
    problem.options.grow_layouts = problem.options.in_place;
  }
}

Layout dense_layout(const Triple& start, const Triple& count) {
  return {.start = {start[0], start[1], start[2]},
          .count = {count[0], count[1], count[2]},
          .stride = {1, count[0], count[0] * count[1]},
          .size = count[0] * count[1] * count[2]};
}

}  // namespace dtfft::test
