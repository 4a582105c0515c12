#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#ifdef __linux__
#include <pthread.h>
#include <sched.h>
#endif

namespace tfa {
namespace {

// Linux often queues a new thread behind its parent, and takes milliseconds to balance them:
// longer than many of our jobs. Barring the parent's core for a moment moves it at once.
void move_to_another_core([[maybe_unused]] std::thread& thread) {
#if defined(__linux__) && !defined(__ANDROID__)
  cpu_set_t allowed;
  const int here = sched_getcpu();
  if (here < 0 || sched_getaffinity(0, sizeof(allowed), &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(here, &others);
  pthread_setaffinity_np(thread.native_handle(), sizeof(others), &others);
  pthread_setaffinity_np(thread.native_handle(), sizeof(allowed), &allowed);
#endif
}

// Hands out task numbers and remembers the earliest failure.
class Tasks {
 public:
  explicit Tasks(size_t count) : count_(count) {}

  template <typename Task>
  void work(const Task& task) {
    while (!failed()) {
      const size_t index = next_++;
      if (index >= count_) return;
      try {
        task(index);
      } catch (...) {
        fail(index);
      }
    }
  }

  template <typename Worker>
  void run(size_t threads, const Worker& worker) {
    const auto guarded = [&] {
      try {
        worker();
      } catch (...) {
        fail(0);
      }
    };
    std::vector<std::thread> helpers;
    helpers.reserve(threads);
    // A thread that has ended cannot be moved, so each waits for this before it does.
    std::atomic<bool> all_moved = false;
    try {
      while (helpers.size() + 1 < std::min(threads, count_)) {
        move_to_another_core(helpers.emplace_back([&] {
          guarded();
          while (!all_moved) std::this_thread::yield();
        }));
      }
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do
    }
    all_moved = true;
    guarded();
    for (std::thread& helper : helpers) helper.join();
    if (error_) std::rethrow_exception(error_);
  }

  [[nodiscard]] bool failed() const { return failed_.load(std::memory_order_relaxed); }

 private:
  void fail(size_t index) {
    const std::scoped_lock lock(mutex_);
    if (!error_ || index < error_index_) {
      error_ = std::current_exception();
      error_index_ = index;
    }
    failed_ = true;
  }

  size_t count_;
  std::atomic<size_t> next_ = 0;
  std::atomic<bool> failed_ = false;
  std::mutex mutex_;
  std::exception_ptr error_;
  size_t error_index_ = 0;
};

// Holds a task's text back until all earlier tasks have written theirs.
class TurnSink final : public Sink {
 public:
  TurnSink(Sink& next, const Tasks& tasks, std::atomic<size_t>& turn)
      : next_(next), tasks_(tasks), turn_(turn) {}

  void begin(size_t index) { index_ = index; }

  void write(std::string_view text) override {
    next_.expect(text.size());
    if (wait()) next_.write(text);
  }

  void end() {
    if (wait()) turn_.store(index_ + 1, std::memory_order_release);
  }

 private:
  // The usual wait is shorter than waking a thread takes; a long one means a slow reader.
  [[nodiscard]] bool wait() const {
    constexpr int kYieldsBeforeSleeping = 4000;
    for (int yields = 0; turn_.load(std::memory_order_acquire) != index_;) {
      if (tasks_.failed()) return false;
      if (yields < kYieldsBeforeSleeping) {
        ++yields;
        std::this_thread::yield();
      } else {
        std::this_thread::sleep_for(std::chrono::microseconds(500));
      }
    }
    return true;
  }

  Sink& next_;
  const Tasks& tasks_;
  std::atomic<size_t>& turn_;
  size_t index_ = 0;
};

}  // namespace

size_t core_count() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) {
    return static_cast<size_t>(CPU_COUNT(&allowed));
  }
#endif
  return std::max(1U, std::thread::hardware_concurrency());
}

size_t threads_for(size_t items) {
  constexpr size_t kItemsPerThread = 2048;
  constexpr size_t kMostUseful = 8;  // beyond this, memory is the bottleneck
  if (items < 2 * kItemsPerThread) return 1;
  return std::min({items / kItemsPerThread, core_count(), kMostUseful});
}

void parallel_for(size_t count, size_t threads, const std::function<void(size_t)>& task) {
  Tasks tasks(count);
  tasks.run(threads, [&] { tasks.work(task); });
}

void write_in_order(Sink& sink, size_t count, size_t threads,
                    const std::function<void(size_t, Text&)>& task) {
  Tasks tasks(count);
  std::atomic<size_t> turn = 0;
  tasks.run(threads, [&] {
    TurnSink in_turn(sink, tasks, turn);
    Text out(in_turn, size_t{1} << 20);
    tasks.work([&](size_t index) {
      in_turn.begin(index);
      task(index, out);
      out.flush();
      in_turn.end();
    });
  });
}

}  // namespace tfa
