#include "plans/schedule/route/split_nyquist.hpp"

#include <algorithm>
#include <utility>

#include "support/names.hpp"

namespace dtfft::detail {
namespace {

Views from_index(const Views& views, const Box& box, int axis, Index first, Index end) {
  return clipped(views, box.with(axis, first, end - first));
}

void append_views(Views& views, const Views& more) { views.insert(views.end(), more.begin(), more.end()); }

/// The real or the imaginary parts.
Views parts_of_numbers(Views views, Index part) {
  for (View& view : views) {
    view.location.offset = 2 * view.location.offset + part;
    for (Index& stride : view.location.stride) {
      stride *= 2;
    }
  }
  return views;
}

/// Views that have at each wavenumber of an axis what the given ones have at the opposite one.
Views with_opposite_wavenumbers(const Views& views, const Box& box, int axis) {
  const Index length = box.count[axis];
  Views opposite = from_index(views, box, axis, 0, 1);
  for (const View& view : from_index(views, box, axis, 1, length)) {
    const Index last = view.box.end(axis) - 1;
    View& turned = opposite.emplace_back(view.part(view.box.with(axis, last, 1)));
    turned.box = view.box.with(axis, length - last, view.box.count[axis]);
    turned.location.stride[axis] = -view.location.stride[axis];
  }
  return opposite;
}

/// Rewrites the spectral side of a Stage, one axis after another. Each one's Copies see the earlier axes with both
/// wavenumbers, and so run nearer to the transform.
class NyquistPlanes {
 public:
  NyquistPlanes(Stage stage, Schedule& schedule)
      : schedule_(schedule),
        ffts_(stage.ffts()),
        is_forward_(ffts_.front().forward()),
        stages_{{}, std::move(stage), {}},
        side_(is_forward_ ? stages_.transform.output : stages_.transform.input) {}

  UnsplitStages stages() && {
    for (const bool halves : {false, true}) {  // A halved axis mirrors the others, so they must be symmetric by then.
      for (AxisFft& fft : ffts_) {
        if (fft.splits_nyquist && fft.halves == halves) {
          unsplit(fft);
        }
      }
    }
    stages_.transform.steps = {};
    for (const AxisFft& fft : ffts_) {
      stages_.transform.steps.append(fft);
    }
    return std::move(stages_);
  }

 private:
  /// A new plane at one wavenumber of an axis, as Views of the modes that the other transforms keep.
  Views new_plane(const Box& box, int axis) {
    const Views& views = side_.views;
    const Order order = order_of(std::ranges::max(views, {}, [](const View& view) { return view.box.volume(); }));
    Views plane{schedule_.add_temporary(box, order, side_.stored())};
    for (const AxisFft& fft : ffts_) {
      if (fft.axis != axis && fft.drops()) {
        const Views high = from_index(plane, box, fft.axis, fft.full() - fft.high, fft.full());
        plane = from_index(plane, box, fft.axis, 0, fft.low);
        append_views(plane, high);
      }
    }
    return plane;
  }

  Stage& add_copy(Views from, Views to, double scale = 1) {
    copies_.push_back(copy_stage(name_, box_, side_.stored(), std::move(from), std::move(to)));
    copies_.back().scale = scale;
    return copies_.back();
  }

  /// Real data has only one of the two wavenumbers, whose conjugate is the other.
  void add_conjugate_to(const Views& plane, int axis) {
    Views opposite = plane;
    for (const AxisFft& fft : ffts_) {
      if (fft.axis != axis && fft.is_fourier()) {
        opposite = with_opposite_wavenumbers(opposite, box_, fft.axis);
      }
    }
    const Views conjugate = new_plane(box_, axis);
    for (const Index part : {0, 1}) {
      Stage& copy = add_copy(parts_of_numbers(opposite, part), parts_of_numbers(conjugate, part), part == 0 ? 1 : -1);
      copy.input.element.complex = false;
      copy.output.element.complex = false;
    }
    add_copy(conjugate, plane).write = Write::add;
  }

  void unsplit(AxisFft& fft) {
    const int axis = fft.axis;
    const Index nyquist = fft.low - 1;
    const bool has_opposite = fft.is_fourier() && !fft.halves;
    name_ = fmt::format("nyquist {}", axis_names[axis]);
    box_ = side_.box.with(axis, nyquist, 1);
    const Views slot = clipped(side_.views, box_);
    const Views plane = new_plane(box_, axis);
    const Views opposite = has_opposite && is_forward_ ? new_plane(box_, axis) : plane;

    if (!is_forward_) {
      add_copy(slot, plane, fft.halves ? 0.25 : 0.5);
    }
    if (fft.halves) {
      add_conjugate_to(plane, axis);
    } else if (has_opposite && is_forward_) {
      add_copy(opposite, plane).write = Write::add;
    }
    if (is_forward_) {
      add_copy(plane, slot, fft.is_fourier() ? 1 : 2);  // The two add up to twice the cosine's part.
    }
    std::vector<Stage>& copies = is_forward_ ? stages_.after : stages_.before;
    copies.insert(is_forward_ ? copies.begin() : copies.end(), copies_.begin(), copies_.end());
    copies_.clear();

    Views views = from_index(side_.views, side_.box, axis, 0, nyquist);
    append_views(views, plane);
    if (has_opposite) {
      for (const View& view : opposite) {
        views.push_back(view);
        views.back().box.start[axis] = fft.length - nyquist;
      }
      ++fft.high;
      ++fft.slots;
    }
    append_views(views, from_index(side_.views, side_.box, axis, nyquist + 1, fft.full()));
    side_.views = std::move(views);
    fft.splits_nyquist = false;
  }

  Schedule& schedule_;
  AxisFfts ffts_;
  bool is_forward_;
  UnsplitStages stages_;
  Operand& side_;

  // Of the present axis.
  std::string name_;
  Box box_;
  std::vector<Stage> copies_;
};

}  // namespace

bool splits_nyquist(const Stage& stage) { return std::ranges::any_of(stage.ffts(), &AxisFft::splits_nyquist); }

UnsplitStages without_split_nyquist(Stage stage, Schedule& schedule) {
  return NyquistPlanes(std::move(stage), schedule).stages();
}

}  // namespace dtfft::detail
