#include "runtime/cli/local_api.hpp"

#include "actors/counters/count.hpp"
#include "core/async/scope.hpp"

namespace ticktally::cli {
namespace {

/// An outage is then reported once, by the command's error.
Config without_log(Config config) {
  config.engine.log_level = LogLevel::off;
  return config;
}

}  // namespace

LocalApi::LocalApi(Config config, config::VariableNotes notes)
    : notes_(std::move(notes)), services_(without_log(std::move(config))) {}

void LocalApi::require_counters(const std::string& name) const {
  if (name.empty() ? !jobs_->counters.empty() : jobs_->counters.contains(name)) {
    require(config::Secrets::database);
  }
}

http::Response LocalApi::send(http::Request request) {
  return async::block_on(api::route(*this, request));
}

async::Task<std::vector<FieldCount>> LocalApi::read(actors::CounterContext& counter,
                                                    std::vector<std::string> fields) {
  co_return co_await actors::read_counts(counter, fields);
}

async::Task<> LocalApi::add(actors::CounterContext& counter, redis::Addition addition) {
  std::vector<redis::Addition> additions;
  additions.push_back(std::move(addition));
  const auto refusals = co_await counter.store.add(additions);
  if (const auto& refusal = refusals.front()) {
    throw Error{*refusal};
  }
}

}  // namespace ticktally::cli
