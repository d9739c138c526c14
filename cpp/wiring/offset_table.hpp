#pragma once

#include <algorithm>
#include <vector>

#include "support/rows.hpp"

namespace stdpnet {

// The cells of a torus as offsets from one of them: rows down * side + columns right. They lie end
// to end on a line, each as long as its weight.
class OffsetTable {
 public:
  OffsetTable(Unit side, const std::vector<double>& weights) : side_(side) {
    require(side > 0 && weights.size() == std::size_t{side} * side,
            "a kernel needs one probability for each cell");
    double total = 0;
    for (const double weight : weights) ends_.push_back(total += weight);
    shares_per_length_ = static_cast<double>(ends_.size()) / std::max(total, 1e-200);
    for (Unit offset = 0; offset < ends_.size(); ++offset) {
      guide_.resize(static_cast<std::size_t>(ends_[offset] * shares_per_length_) + 1, offset);
    }
    guide_.push_back(static_cast<Unit>(ends_.size() - 1));
  }

  Unit side() const { return side_; }
  double length() const { return ends_.back(); }
  double end_of(Unit offset) const { return ends_[offset]; }

  // For a point short of the line's length.
  Unit offset_at(double point) const {
    const auto share = static_cast<std::size_t>(point * shares_per_length_);
    const auto begin = ends_.begin();
    return static_cast<Unit>(
        std::upper_bound(begin + guide_[share], begin + guide_[share + 1], point) - begin);
  }

  Unit cell_at(Unit origin, Unit offset) const {
    const auto wrap = [this](Unit position) {
      return position < side_ ? position : position - side_;
    };
    return wrap(origin / side_ + offset / side_) * side_ + wrap(origin % side_ + offset % side_);
  }

 private:
  Unit side_;
  std::vector<double> ends_;
  std::vector<Unit> guide_;  // The first offset in each equal share of the line.
  double shares_per_length_;
};

}  // namespace stdpnet
