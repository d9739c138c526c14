#pragma once

#include <memory>
#include <string>

#include "wiring/delay_rule.hpp"
#include "wiring/offset_table.hpp"

namespace stdpnet {

// Where new synapses go, and the delays that they get.
struct GrowthRule {
  OffsetTable kernel;  // By p(r).
  DelayRule delays;
};

// model/regrowth.hpp has the rule.
struct Regrowth {
  std::string group;
  double rate = 0;  // For each unit and step.
  std::shared_ptr<const GrowthRule> rule;
};

}  // namespace stdpnet
