#pragma once

#include <string_view>

#include <ticktally/status.hpp>

namespace ticktally {

inline std::string_view level_name(StatusFinding::Level level) {
  return level == StatusFinding::Level::failure ? "failure" : "attention";
}

}  // namespace ticktally
