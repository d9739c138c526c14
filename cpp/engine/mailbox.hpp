#pragma once

#include <algorithm>
#include <span>

#include "engine/spikes.hpp"
#include "model/step.hpp"
#include "support/buffer.hpp"
#include "support/rows.hpp"

namespace stdpnet {

// Where a block posts each step's spikes and deaths for the other threads. Moving a cache line
// between cores is slow, so a step's number, counts and spikes lie together and are fetched ahead
// of their use.
class alignas(128) Mailbox {
 public:
  explicit Mailbox(Unit units)
      : stride_((2 * units + kHeader) / 32 * 32 + 32), words_(kSlots * stride_) {}

  // Gives each slot a step number that cannot be its own.
  void clear() {
    for (int slot = 0; slot < kSlots; ++slot) this->slot(slot)[0] = slot + 1;
  }

  void post(Step step, const Spikes& spikes, std::span<const Unit> dying) {
    Unit* const words = slot(step);
    Unit *count = words + 1, *end = words + kHeader;
    for (const std::span<const Unit> units : {spikes.excitatory, spikes.inhibitory, dying}) {
      *count++ = static_cast<Unit>(units.size());
      end = std::ranges::copy(units, end).out;
    }
    __atomic_store_n(words, static_cast<Unit>(step), __ATOMIC_RELEASE);
  }

  bool holds(Step step) {
    return __atomic_load_n(slot(step), __ATOMIC_ACQUIRE) == static_cast<Unit>(step);
  }

  Spikes spikes(Step step) {
    const Unit* const words = slot(step);
    return {{words + kHeader, words[1]}, {words + kHeader + words[1], words[2]}};
  }

  // The units that die as the step ends.
  std::span<const Unit> dying(Step step) {
    const Unit* const words = slot(step);
    return {words + kHeader + words[1] + words[2], words[3]};
  }

  void prefetch(Step step) {
    for (int line = 0; line < 4; ++line) __builtin_prefetch(slot(step) + 16 * line);
  }

 private:
  // A thread posts step t + 1 only after seeing everyone's t - 1, and so they are done with t - 3.
  static constexpr int kSlots = 4;
  static constexpr int kHeader = 4;

  Unit* slot(Step step) { return &words_[(step % kSlots) * stride_]; }

  std::size_t stride_;
  Buffer<Unit> words_;
};

}  // namespace stdpnet
