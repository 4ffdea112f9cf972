#!/bin/sh
# Runs a program on the virtual GPUs. The build copies this script to virtual_gpus/run, beside their library.
folder=$(cd "$(dirname "$0")" && pwd)
LD_LIBRARY_PATH=$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} LD_PRELOAD=libcuda.so.1 exec "$@"
