// A coroutine's frame is on the stack of whoever resumes it.
// RUN: %clangxx -std=c++20 -fplugin=%plugin -O0 %s %probe -o %t && %t | FileCheck %s
// RUN: %clangxx -std=c++20 -fplugin=%plugin -O2 %s %probe -o %t && %t | FileCheck %s
#include <coroutine>

extern "C" void MPIX_Show_path(const char *label);

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

[[gnu::noinline]] Task work() {
  // CHECK: first: work:[[@LINE+1]] < {{(\.\.\. < )?}}main:
  MPIX_Show_path("first");
  co_await std::suspend_always();
  // CHECK: between: main:{{[0-9]+}}.
  // CHECK: second: work:[[@LINE+1]] < {{(\.\.\. < )?}}later:{{[0-9]+}} < main:
  MPIX_Show_path("second");
}

[[gnu::noinline]] void later(Task task) { task.handle.resume(); }

int main() {
  const Task task = work();
  task.handle.resume();
  MPIX_Show_path("between");
  later(task);
}
