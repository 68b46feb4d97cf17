file(GLOB scenarios CONFIGURE_DEPENDS scenarios/*.cpp)
add_executable(ticktally_bench
  bullmq.cpp distant_redis.cpp engine.cpp likes.cpp mail_sink.cpp main.cpp meter.cpp
  plain_subscriber.cpp report.cpp result.cpp scenario.cpp sink.cpp sink_job.cpp stream_job.cpp
  timers.cpp webhook_sink.cpp
  beanstalkd.cpp graphile.cpp http_connection.cpp http_message.cpp http_peers.cpp node_peer.cpp
  stream_consumer.cpp wrk.cpp
  bare/http_programs.cpp bare/redis_programs.cpp
  embedded/batched_likes.cpp ${scenarios})
ticktally_defaults(ticktally_bench)
target_compile_options(ticktally_bench PRIVATE $<$<CONFIG:Release>:-O1>)
target_compile_definitions(ticktally_bench PRIVATE
  TICKTALLY_PEERS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/peers")
target_link_libraries(ticktally_bench PRIVATE
  ticktally::runtime ticktally_support CLI11::CLI11 CURL::libcurl nlohmann_json::nlohmann_json)
add_dependencies(ticktally_bench ticktally)
add_subdirectory(load)
