target_sources(hyfft_objects PRIVATE
  disk_cache.cpp
  files.cpp
  fork.cpp
  host_memory.cpp
  log.cpp
  record.cpp
  temporary_name.cpp
  threads.cpp)
