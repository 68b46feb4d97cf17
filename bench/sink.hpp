#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "bench/meter.hpp"
#include "bench/timers.hpp"
#include "tests/support/free_port.hpp"
#include "tests/support/socket.hpp"

namespace ticktally::bench {

/// One request of a client, and the sink's answer to it.
struct Exchange {
  std::size_t length = 0;
  std::string_view reply;
  /// The timer that the request delivers, if any.
  std::string id;
  bool ends_connection = false;
};

/// Reads the first request of a connection's input, unless that is incomplete. Each connection has
/// its own copy, which may hold state.
using Protocol = std::function<std::optional<Exchange>(std::string_view input)>;

/// A server on one thread, which accepts every delivery and keeps only its timer's id and its time.
class Sink {
 public:
  /// With `commit`, it reads all the requests that have arrived, calls that, and only then answers.
  Sink(Protocol protocol, std::string greeting, std::function<void()> commit = {});
  ~Sink();
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;

  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] CpuClock cpu();

  [[nodiscard]] int count() const;
  [[nodiscard]] std::vector<Arrival> arrivals() const;

  /// The most connections that were open at once, and the mean size of a delivery.
  [[nodiscard]] Readings traffic() const;

  /// Of all deliveries together.
  [[nodiscard]] std::size_t bytes() const;

 private:
  struct Session;

  void serve();

  /// Reads what has come, and leaves the replies in the session.
  void read(Session& session);
  void record(const Exchange& delivery);

  Protocol protocol_;
  std::string greeting_;
  std::function<void()> commit_;
  int port_ = test::free_port();
  test::Socket listener_ = test::Socket::listen(port_);
  mutable std::mutex mutex_;
  std::vector<Arrival> arrivals_;
  std::size_t bytes_ = 0;
  std::atomic<std::size_t> most_connections_ = 0;
  std::jthread thread_;
};

}  // namespace ticktally::bench
