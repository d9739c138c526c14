#pragma once

// Cell death from over-activity. Windows end at the multiples of `window`. As one ends, a unit that
// fired n times in it dies with `probability` if
//
//   n / window > above
//
// A dead unit never fires again, and loses all its synapses.

#include "model/step.hpp"

namespace stdpnet::model {

struct Death {
  double above = 0;  // Spikes in a second.
  Step window = 1;
  double probability = 0;
  Step until = 0;  // The last step at which a unit may die.

  bool is_on() const { return probability > 0; }
  bool acts_at(Step step) const { return is_on() && step % window == 0; }

  bool is_over_active(std::int64_t spikes) const {
    return 1000 * static_cast<double>(spikes) > above * static_cast<double>(window);
  }

  // `drawn` is uniform from 0 to 1.
  bool strikes(Step step, double drawn) const { return step <= until && drawn < probability; }
};

}  // namespace stdpnet::model
