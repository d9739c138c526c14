#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

namespace stdpnet {

// Threads that live for one job, so that a forked process inherits none.
class Team {
 public:
  explicit Team(int size) : size_(size) {}

  // Calls job(0) ... job(size - 1) at once, rethrows the first failure, and returns the processor
  // seconds that the members were given.
  double run(const std::function<void(int member)>& job);

  // Waits for something that another member does.
  template <class Condition>
  void wait_until(Condition done) const {
    for (std::uint64_t tries = 0; !done(); ++tries) pause(tries);
  }

  // Waits until every member has come here.
  void meet() {
    const std::int64_t everyone = (arrivals_.fetch_add(1) / size_ + 1) * size_;
    wait_until([&] { return arrivals_ >= everyone; });
  }

 private:
  void pause(std::uint64_t tries) const;

  const int size_;
  std::atomic<bool> failed_{false};
  std::atomic<std::int64_t> arrivals_{0};
};

// Sizes a team whose members meet every few microseconds. One descheduled member stalls them all,
// so on shared cores a smaller team is faster.
class TeamSizer {
 public:
  explicit TeamSizer(int most) : most_(most), size_(most) {}

  int size() const { return size_; }

  void observe(double wall_seconds, double processor_seconds);

 private:
  static constexpr double kWindow = 0.03;
  static constexpr double kShortestRetreat = 0.06;
  static constexpr double kLongestRetreat = 2.0;

  int most_;
  int size_;
  double wall_ = 0;
  double processor_ = 0;
  double retreat_ = kShortestRetreat;
  double until_retry_ = 0;
};

}  // namespace stdpnet
