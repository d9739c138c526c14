#include "support/team.hpp"

#include <time.h>

#include <algorithm>
#include <exception>
#include <numeric>
#include <thread>
#include <vector>

namespace stdpnet {
namespace {

struct TeammateFailed {};

double thread_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

}  // namespace

double Team::run(const std::function<void(int)>& job) {
  std::exception_ptr failure;
  const auto note_failure = [&] {
    if (!failed_.exchange(true)) failure = std::current_exception();
  };
  std::vector<double> seconds(size_);
  const auto work = [&](int member) {
    const double start = thread_seconds();
    try {
      job(member);
    } catch (...) {
      note_failure();
    }
    seconds[member] = thread_seconds() - start;
  };

  std::vector<std::thread> helpers;
  try {
    for (int member = 1; member < size_; ++member) helpers.emplace_back(work, member);
    work(0);
  } catch (...) {
    note_failure();
  }
  for (std::thread& helper : helpers) helper.join();
  if (failure) std::rethrow_exception(failure);
  return std::accumulate(seconds.begin(), seconds.end(), 0.0);
}

void Team::pause(std::uint64_t tries) const {
  constexpr std::uint64_t kSpinsBeforeYielding = 2000;
  if (tries < kSpinsBeforeYielding) return relax();
  if (failed_) throw TeammateFailed{};
  std::this_thread::yield();
}

void TeamSizer::observe(double wall_seconds, double processor_seconds) {
  wall_ += wall_seconds;
  processor_ += processor_seconds;
  if (wall_ < kWindow) return;

  const double cores = processor_ / wall_;
  until_retry_ -= wall_;
  wall_ = processor_ = 0;
  if (size_ > 1 && cores < 0.8 * size_) {
    size_ = std::max(1, std::min(size_ / 2, static_cast<int>(cores)));
    until_retry_ = retreat_;
    retreat_ = std::min(2 * retreat_, kLongestRetreat);
  } else if (size_ == most_) {
    retreat_ = std::max(0.8 * retreat_, kShortestRetreat);
  } else if (until_retry_ <= 0) {
    size_ = std::min(2 * size_, most_);
  }
}

}  // namespace stdpnet
