#pragma once

#include <string>

#include "core/keys/reconcile.hpp"

namespace ticktally {

/// For the log: what a round knows of a key, and what it makes of that. Neither has the key's
/// value.
std::string explain(const StoredTimer& stored, const Evidence& evidence);
std::string explain(const TimerUpdate& update);

}  // namespace ticktally
