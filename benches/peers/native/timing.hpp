// What the C libraries' timers share. Each is run as `PROGRAM SECONDS OP`.
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>

constexpr size_t STREAM_LEN = 16384;
constexpr size_t MESSAGE_LEN = 32;

inline void check(bool holds) {
  if (!holds) {
    std::fputs("a call failed\n", stderr);
    std::exit(1);
  }
}

struct Workload {
  int items;
  std::function<void()> call;
};

inline int time_workload(int count, char **arguments, const std::map<std::string, Workload> &workloads) {
  check(count == 3 && workloads.count(arguments[2]));
  const Workload &workload = workloads.at(arguments[2]);
  workload.call();
  const auto start = std::chrono::steady_clock::now();
  double wanted = std::atof(arguments[1]), elapsed = 0, items = 0;
  while (elapsed <= wanted) {
    for (int i = 0; i < 16; i++, items += workload.items)
      workload.call();
    elapsed = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::printf("{\"ops_per_sec\": %f}\n", items / elapsed);
  return 0;
}
