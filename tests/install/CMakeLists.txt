foreach(example IN ITEMS expiries likes reminders)
  add_executable(ticktally_example_${example} "${PROJECT_SOURCE_DIR}/docs/examples/${example}.cpp")
  ticktally_defaults(ticktally_example_${example})
  target_compile_options(ticktally_example_${example} PRIVATE -O0)
  target_link_libraries(ticktally_example_${example} PRIVATE ticktally::runtime)
endforeach()

# The tests' own CMake projects take this build's tools and flags, such as a sanitizer's.
find_program(TICKTALLY_CCACHE ccache REQUIRED)
file(CONFIGURE OUTPUT settings.cmake @ONLY CONTENT [[
set(CMAKE_CXX_COMPILER "@CMAKE_CXX_COMPILER@" CACHE STRING "")
set(CMAKE_CXX_COMPILER_LAUNCHER "@TICKTALLY_CCACHE@" CACHE STRING "")
set(CMAKE_CXX_FLAGS "@CMAKE_CXX_FLAGS@" CACHE STRING "")
set(CMAKE_EXE_LINKER_FLAGS "@CMAKE_EXE_LINKER_FLAGS@" CACHE STRING "")
set(CMAKE_SHARED_LINKER_FLAGS "@CMAKE_EXE_LINKER_FLAGS@" CACHE STRING "")
]])

ticktally_describe_caf(caf_version caf_prefix)
add_dependencies(install_tests
  ticktally ticktally_example_expiries ticktally_example_likes ticktally_example_reminders)
target_compile_definitions(install_tests PRIVATE
  TICKTALLY_CMAKE="${CMAKE_COMMAND}"
  TICKTALLY_CAF_PREFIX="${caf_prefix}"
  TICKTALLY_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  TICKTALLY_BUILD_DIR="${PROJECT_BINARY_DIR}"
  TICKTALLY_EXAMPLES_DIR="${CMAKE_CURRENT_BINARY_DIR}")
