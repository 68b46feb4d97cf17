#pragma once

#include <string>
#include <vector>

namespace ticktally::bench {

/// The command line's flags. main.cpp describes each.
struct Settings {
  int runs = 3;
  bool no_peers = false;
  std::string only;

  int burst = 200'000;
  int pending = 1'000'000;
  int rate = 1000;
  int seconds = 10;
  int mails = 20'000;
  int webhooks = 50'000;
  int single_timers = 100'000;
  int heavy_mails = 1000;
  int stored = 50'000;
  int likes = 300'000;
  int latency_likes = 100'000;
  int batched_likes = 10'000'000;
  int batch = 1000;
  int rows = 100'000;
  int reads = 500;
  int large_rows = 1'000'000;
  int idle_seconds = 20;
  std::vector<int> growth{100'000, 1'000'000};
  int growth_burst = 50'000;
  int due = 200;
  int plain_seconds = 30;
  int racing_likes = 10'000;
  int far_deliveries = 10'000;
  int letters = 50'000;
  int counter_letters = 200'000;
  int large_values = 5000;
  int refreshes = 20'000;
  int rules = 200;
  int writes = 200'000;
  int expiring = 300'000;
  int deleted = 2000;
  int flood = 500'000;
  int flood_rate = 20'000;

  int bullmq_workers = 1;
  int bullmq_mailers = 2;
  int bullmq_concurrency = 100;
  int beanstalkd_window = 256;
  int webdis_threads = 2;
  int webdis_pool = 2;
};

}  // namespace ticktally::bench
