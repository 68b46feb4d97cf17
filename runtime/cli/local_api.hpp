#pragma once

#include <string>

#include "config/variables.hpp"
#include "runtime/api/router.hpp"
#include "runtime/cli/command_api.hpp"
#include "runtime/services.hpp"

namespace ticktally::cli {

/// Runs the HTTP routes in this process, so that a command works whether or not an engine runs.
class LocalApi : public CommandApi, private api::Backend {
 public:
  LocalApi(Config config, config::VariableNotes notes);

  LocalApi* local() override { return this; }

  /// Call it before using the database or the mail server.
  /// @throws Error if the file lacks one of that part's secrets.
  void require(config::Secrets part) const { notes_.require(part); }
  void require_counters(const std::string& name) const override;

  Services& services() override { return services_; }
  [[nodiscard]] const Jobs& jobs() const { return *jobs_; }

 private:
  http::Response send(http::Request request) override;
  [[nodiscard]] bool asks_for_token() const override { return false; }
  async::Task<> add(actors::CounterContext& counter, redis::Addition addition) override;
  async::Task<std::vector<FieldCount>> read(actors::CounterContext& counter,
                                            std::vector<std::string> fields) override;

  config::VariableNotes notes_;
  Services services_;
  std::shared_ptr<const Jobs> jobs_ = services_.jobs();
};

}  // namespace ticktally::cli
