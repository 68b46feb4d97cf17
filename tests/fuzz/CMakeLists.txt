# Every build compiles the targets. Only one with TICKTALLY_FUZZ, which needs clang, links them.
option(TICKTALLY_FUZZ "Link the libFuzzer targets" OFF)

add_library(ticktally_fuzz_targets OBJECT parsers.cpp)
ticktally_defaults(ticktally_fuzz_targets)
target_link_libraries(ticktally_fuzz_targets PRIVATE ticktally::config nlohmann_json::nlohmann_json)

if(TICKTALLY_FUZZ)
  # Only the adapters that parse, since the others take minutes to instrument.
  set(parsers mail/smtp_refusal.cpp redis/records.cpp sql/query_text.cpp tables/cell.cpp
    tables/clock_text.cpp tables/dates.cpp)
  list(TRANSFORM parsers PREPEND "${PROJECT_SOURCE_DIR}/adapters/")
  add_executable(ticktally_fuzz ${parsers})
  ticktally_defaults(ticktally_fuzz)
  target_link_options(ticktally_fuzz PRIVATE -fsanitize=fuzzer)
  target_link_libraries(ticktally_fuzz PRIVATE
    ticktally_fuzz_targets ticktally::config PkgConfig::ticktally_glib cctz::cctz)
endif()
