target_sources(hyfft_objects PRIVATE
  agreement.cpp
  communicator.cpp
  messenger.cpp
  route.cpp
  topology.cpp)
