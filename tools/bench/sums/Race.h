// Times rivals in turns, so that a change in the machine's load hits all alike.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

namespace mpilint::bench {

/// The median seconds per call of each. Ranks that race together pass an `agree` that gives them
/// all the same number of repeats.
inline std::vector<double> race(const std::vector<std::function<void()>> &rivals,
                                const std::function<int(int)> &agree = std::identity()) {
  // Many short turns, so that most escape the scheduler.
  constexpr int fewestRounds = 7;
  constexpr double turnSeconds = 1e-4;
  constexpr std::chrono::milliseconds budget(100);
  const auto time = [](const std::function<void()> &rival, int repeats) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; ++i)
      rival();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };

  std::vector<int> repeats;
  for (const auto &rival : rivals) {
    rival();
    int count = 1;
    while (agree(std::min(time(rival, count), time(rival, count)) < turnSeconds) != 0)
      count *= 2;
    repeats.push_back(count);
  }
  std::vector<std::vector<double>> samples(rivals.size());
  const auto end = std::chrono::steady_clock::now() + budget;
  for (int round = 0; agree(round < fewestRounds || std::chrono::steady_clock::now() < end) != 0;
       ++round)
    for (std::size_t i = 0; i < rivals.size(); ++i)
      samples[i].push_back(time(rivals[i], repeats[i]) / repeats[i]);

  std::vector<double> medians;
  for (std::vector<double> &times : samples) {
    std::ranges::sort(times);
    medians.push_back(times[times.size() / 2]);
  }
  return medians;
}

} // namespace mpilint::bench
