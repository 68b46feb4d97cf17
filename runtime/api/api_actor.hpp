#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "actors/address.hpp"
#include "actors/protocols.hpp"
#include "adapters/http_server/server.hpp"
#include "runtime/api/write_loop.hpp"
#include "runtime/services.hpp"

namespace ticktally::api {

/// Answer these requests.
struct Serve {
  /// Shared, since CAF wants a message that can be copied.
  std::shared_ptr<std::vector<http::Exchange>> exchanges;
};

/// A `WriteLoop` has failed.
struct LoopFailed {
  std::string reason;
};

/// Runs the HTTP routes, each request as a task, but for those that its `WriteLoop`s take.
using Api = actors::Protocol<compat::Takes<Serve>, compat::Takes<LoopFailed>>;

struct ApiContext {
  void serve(std::vector<http::Exchange> exchanges) const {
    if (!exchanges.empty()) {
      address.tell(Serve{std::make_shared<decltype(exchanges)>(std::move(exchanges))});
    }
  }

  Services& services;
  actors::Address<Api> address;
  std::function<async::Future<ConfigChanges>()> reload;
  std::deque<WriteLoop> loops;
};

Api spawn_api(caf::actor_system& system, ApiContext& context);

void register_messages();

}  // namespace ticktally::api

TICKTALLY_BEGIN_MESSAGES(ticktally_api, 50)
TICKTALLY_MESSAGE(ticktally_api, ticktally::api::Serve)
TICKTALLY_MESSAGE(ticktally_api, ticktally::api::LoopFailed)
TICKTALLY_END_MESSAGES(ticktally_api)
