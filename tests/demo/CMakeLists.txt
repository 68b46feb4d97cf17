add_executable(ticktally_demo demo.cpp traffic.cpp)
ticktally_defaults(ticktally_demo)
target_compile_options(ticktally_demo PRIVATE -O0)
target_compile_definitions(ticktally_demo PRIVATE
  TICKTALLY_DEMO_PAGE="${CMAKE_CURRENT_SOURCE_DIR}/likes.html")
target_link_libraries(ticktally_demo PRIVATE ticktally_support nlohmann_json::nlohmann_json)
add_dependencies(ticktally_demo ticktally)

add_test(NAME demo COMMAND ticktally_demo)
set_tests_properties(demo PROPERTIES TIMEOUT 600)

add_executable(demo_tests traffic.cpp traffic_test.cpp)
ticktally_defaults(demo_tests)
target_compile_options(demo_tests PRIVATE -O0)
target_link_libraries(demo_tests PRIVATE
  ticktally_test_main ticktally_support Boost::unit_test_framework nlohmann_json::nlohmann_json)
add_test(NAME demo/traffic_test COMMAND demo_tests)
