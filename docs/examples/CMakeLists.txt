cmake_minimum_required(VERSION 3.25)
project(ticktally_examples LANGUAGES CXX)

find_package(ticktally 0.1 REQUIRED)

add_executable(expiries expiries.cpp)
target_link_libraries(expiries PRIVATE ticktally::runtime)

add_executable(likes likes.cpp)
target_link_libraries(likes PRIVATE ticktally::runtime)

add_executable(reminders reminders.cpp)
target_link_libraries(reminders PRIVATE ticktally::runtime)
