#include "threads.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>

namespace mnemoface {
namespace {

// Waking a thread costs tens of microseconds, so each gets at least this much to do.
constexpr double kNanosecondsPerThread = 100e3;
constexpr int kRangesPerThread = 4;

std::atomic<int> thread_limit{0};

int AllowedThreads() {
  int cpus = std::thread::hardware_concurrency();
#if defined(__linux__)
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof(set), &set) == 0) cpus = CPU_COUNT(&set);
#endif
  static const int from_environment = [] {
    const char* text = std::getenv("TF_NUM_INTRAOP_THREADS");
    return text ? std::atoi(text) : 0;
  }();
  const int limit = thread_limit > 0 ? thread_limit.load() : from_environment;
  return std::max(1, limit > 0 ? std::min(limit, cpus) : cpus);
}

class Pool {
 public:
  // Runs `job` here and on up to `helpers` other threads. The job must share out its own work,
  // and finish it whoever takes part: while the pool serves another caller, nobody helps.
  void Run(int helpers, const std::function<void()>& job) {
    std::unique_lock<std::mutex> owner(owner_, std::try_to_lock);
    if (!owner) return job();
    std::unique_lock<std::mutex> lock(state_);
    for (; started_ < helpers; ++started_) std::thread([this] { Serve(); }).detach();
    job_ = &job;
    seats_ = helpers;
    lock.unlock();
    wake_.notify_all();
    job();
    lock.lock();
    seats_ = 0;
    done_.wait(lock, [this] { return running_ == 0; });
  }

 private:
  void Serve() {
#if defined(__linux__)
    pthread_setname_np(pthread_self(), "mnemoface_ops");
#endif
    std::unique_lock<std::mutex> lock(state_);
    for (;;) {
      wake_.wait(lock, [this] { return seats_ > 0; });
      --seats_;
      ++running_;
      lock.unlock();
      (*job_)();
      lock.lock();
      if (--running_ == 0) done_.notify_one();
    }
  }

  std::mutex owner_, state_;
  std::condition_variable wake_, done_;
  const std::function<void()>* job_ = nullptr;
  int started_ = 0, seats_ = 0, running_ = 0;
};

}  // namespace

void ParallelFor(int64_t count, double nanoseconds,
                 const std::function<void(int64_t, int64_t)>& work) {
  if (count <= 0) return;
  const double useful = std::min<double>(count, count * nanoseconds / kNanosecondsPerThread);
  const int threads = useful < 2 ? 1 : std::min<double>(useful, AllowedThreads());
  if (threads == 1) return work(0, count);

  static Pool* const pool = new Pool;  // Never destroyed: its threads outlive static destructors.
  const int64_t range = std::max<int64_t>(1, count / (threads * kRangesPerThread));
  std::atomic<int64_t> next{0};
  pool->Run(threads - 1, [&] {
    for (int64_t begin; (begin = next.fetch_add(range)) < count;) {
      work(begin, std::min(count, begin + range));
    }
  });
}

}  // namespace mnemoface

void MnemofaceSetThreadLimit(int limit) { mnemoface::thread_limit = limit; }
