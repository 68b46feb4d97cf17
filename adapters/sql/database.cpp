#include "adapters/sql/database.hpp"

#include <deque>
#include <mutex>

#include <fmt/core.h>

#include "adapters/sql/flush.hpp"
#include "adapters/sql/ledger.hpp"
#include "adapters/sql/letters.hpp"
#include "adapters/sql/outbox.hpp"
#include "adapters/sql/read.hpp"
#include "adapters/sql/user_query.hpp"
#include "config/stored_name.hpp"
#include "core/async/thread_pool.hpp"

namespace ticktally::sql {

struct Database::Pool {
  template <class Result>
  using Job = std::function<Result(Connection&, const CounterName&, const Counter&)>;

  /// A read goes ahead of the next job that any thread takes, so it waits for one job at most.
  struct Read {
    std::string counter;
    Job<Reading> job;
    async::Promise<Reading> promise;
    /// An empty job, so that there is a next one.
    async::Future<async::Done> turn;
  };

  explicit Pool(const Config& config)
      : name_space(config.redis.name_space),
        threads(config.database.connections,
                [&driver = driver_for(config.database.url), url = config.database.url](
                    std::stop_token stop) { return driver.make(url, std::move(stop)); }) {}

  /// Null if no counter has that name.
  std::shared_ptr<const Counter> settings_of(const std::string& name) {
    const std::scoped_lock lock{mutex};
    const auto found = counters.find(name);
    return found == counters.end() ? nullptr : found->second;
  }

  template <class Result>
  async::Future<Result> run(const std::string& name, Job<Result> job) {
    if (!settings_of(name)) {
      return unknown<Result>(name);
    }
    return threads.run([this, name, job = std::move(job)](Connection& connection) {
      serve_reads(connection);
      return call(connection, name, job);
    });
  }

  async::Future<Reading> run_first(const std::string& name, Job<Reading> job) {
    if (!settings_of(name)) {
      return unknown<Reading>(name);
    }
    const async::Promise<Reading> promise;
    auto future = promise.future();
    const std::scoped_lock lock{mutex};
    auto turn = threads.run([this](Connection& connection) {
      serve_reads(connection);
      return async::Done{};
    });
    reads.push_back({name, std::move(job), promise, std::move(turn)});
    return future;
  }

  template <class Result>
  static async::Future<Result> unknown(const std::string& name) {
    const async::Promise<Result> promise;
    promise.fail(Error{Fault::not_found, fmt::format("no counter is named {}", name)});
    return promise.future();
  }

  template <class Result>
  Result call(Connection& connection, const std::string& name, const Job<Result>& job) {
    // InnoDB locks more than the rows that a statement names, so a flush and a retry that merge the
    // same letters can deadlock. Every job is safe to repeat.
    constexpr int most_tries = 5;
    for (int tries = 1;; ++tries) {
      try {
        connection.open();
        return job(connection, {name_space, name}, *settings_of(name));
      } catch (const Deadlock&) {
        if (tries == most_tries) {
          throw;
        }
      }
    }
  }

  /// No more than are waiting now, so that a stream of reads cannot hold a flush back.
  void serve_reads(Connection& connection) {
    std::unique_lock lock{mutex};
    for (auto left = reads.size(); left > 0 && !reads.empty(); --left) {
      const auto read = std::move(reads.front());
      reads.pop_front();
      lock.unlock();
      try {
        if (!read.promise.abandoned()) {
          read.promise.set(call(connection, read.counter, read.job));
        }
      } catch (...) {
        read.promise.fail(std::current_exception());
      }
      lock.lock();
    }
  }

  std::string name_space;
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<const Counter>> counters;
  std::deque<Read> reads;
  // Last, so that its threads end before what they read.
  async::ThreadPool<Connection> threads;
};

Database::Database(const Config& config) : pool_(std::make_unique<Pool>(config)) {
  set_counters(config.counters);
}

void Database::set_counters(const decltype(Config::counters)& counters) {
  const std::scoped_lock lock{pool_->mutex};
  for (const auto& [name, counter] : counters) {
    pool_->counters[stored_name_of(name, counter)] = std::make_shared<const Counter>(counter);
  }
}

Database::~Database() = default;

async::Future<async::Done> Database::prepare(const std::string& counter) {
  return pool_->run<async::Done>(counter, [](auto& connection, auto&, auto& settings) {
    prepare_tables(connection, settings);
    return async::Done{};
  });
}

async::Future<Applied> Database::apply(Part part) {
  const auto name = part.counter;
  return pool_->run<Applied>(
      name, [part = std::move(part)](auto& connection, auto& counter_name, auto& settings) {
        return flush(connection, counter_name, settings, part);
      });
}

async::Future<Resumed> Database::resume(const std::string& counter, std::string after) {
  return pool_->run<Resumed>(
      counter, [after = std::move(after)](auto& connection, auto& counter_name, auto& settings) {
        return flush_waiting(connection, counter_name, settings, after);
      });
}

async::Future<Top> Database::top(const std::string& counter, TopQuery query) {
  return pool_->run<Top>(counter,
                         [query = std::move(query)](auto& connection, auto&, auto& settings) {
                           return read_top(connection, settings, query);
                         });
}

async::Future<Reading> Database::read(const std::string& counter, std::vector<std::string> fields,
                                      std::vector<std::string> batches) {
  return pool_->run_first(counter, [fields = std::move(fields), batches = std::move(batches)](
                                       auto& connection, auto& counter_name, auto& settings) {
    return read_counts(connection, counter_name, settings, fields, batches);
  });
}

async::Future<std::vector<Parked>> Database::letters(const std::string& counter,
                                                     LetterQuery query) {
  return pool_->run<std::vector<Parked>>(
      counter, [query = std::move(query)](auto& connection, auto& counter_name, auto&) {
        return list_letters(connection, counter_name, query);
      });
}

async::Future<LetterTotals> Database::letter_totals(const std::string& counter) {
  return pool_->run<LetterTotals>(counter, [](auto& connection, auto& counter_name, auto&) {
    return count_letters(connection, counter_name);
  });
}

async::Future<bool> Database::retry(const std::string& counter, std::string letter) {
  return pool_->run<bool>(
      counter, [letter = std::move(letter)](auto& connection, auto& counter_name, auto& settings) {
        return retry_letter(connection, counter_name, settings, letter);
      });
}

async::Future<bool> Database::drop(const std::string& counter, std::string letter) {
  return pool_->run<bool>(
      counter, [letter = std::move(letter)](auto& connection, auto& counter_name, auto&) {
        return drop_letter(connection, counter_name, letter);
      });
}

async::Future<Remedied> Database::retry_some(const std::string& counter, LetterQuery query) {
  return pool_->run<Remedied>(
      counter, [query = std::move(query)](auto& connection, auto& counter_name, auto& settings) {
        return retry_letters(connection, counter_name, settings, query);
      });
}

async::Future<Remedied> Database::drop_some(const std::string& counter, LetterQuery query) {
  return pool_->run<Remedied>(
      counter, [query = std::move(query)](auto& connection, auto& counter_name, auto&) {
        return drop_letters(connection, counter_name, query);
      });
}

async::Future<Remedied> Database::retry_listed(const std::string& counter,
                                               std::set<std::string> letters) {
  return pool_->run<Remedied>(counter, [letters = std::move(letters)](
                                           auto& connection, auto& counter_name, auto& settings) {
    return retry_listed_letters(connection, counter_name, settings, letters);
  });
}

async::Future<Remedied> Database::drop_listed(const std::string& counter,
                                              std::set<std::string> letters) {
  return pool_->run<Remedied>(
      counter, [letters = std::move(letters)](auto& connection, auto& counter_name, auto&) {
        return drop_listed_letters(connection, counter_name, letters);
      });
}

async::Future<std::vector<Firing>> Database::firings(const std::string& counter, Firing after,
                                                     std::size_t most) {
  return pool_->run<std::vector<Firing>>(
      counter, [after = std::move(after), most](auto& connection, auto& counter_name, auto&) {
        return list_firings(connection, counter_name, after, most);
      });
}

async::Future<async::Done> Database::forget_firings(const std::string& counter,
                                                    std::vector<std::string> names) {
  return pool_->run<async::Done>(counter,
                                 [names = std::move(names)](auto& connection, auto&, auto&) {
                                   delete_firings(connection, names);
                                   return async::Done{};
                                 });
}

async::Future<bool> Database::prune(const std::string& counter, std::vector<std::string> kept) {
  return pool_->run<bool>(counter,
                          [kept = std::move(kept)](auto& connection, auto& counter_name, auto&) {
                            return prune_ledger(connection, counter_name, kept);
                          });
}

std::string schema(const std::string& url, bool with_triggers) {
  const auto& driver = driver_for(url);
  return fmt::format("{};\n\n{};\n\n{};\n", driver.ledger, driver.dead, driver.format) +
         (with_triggers ? fmt::format("\n{};\n\n{};\n", driver.outbox, driver.reached) : "");
}

void query(const std::string& url, const std::string& text,
           const std::function<void(std::vector<Cell>)>& row) {
  const auto connection = driver_for(url).make(url, {});
  run_query(*connection, {text}, [&](QueryRow next) { row(std::move(next.cells)); });
}

}  // namespace ticktally::sql
