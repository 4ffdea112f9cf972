// Moving a test's numbers into fields and out of them, on any device.
#pragma once

#include "tests/c/reference.h"

/// A context with two parts on each rank.
typedef struct {
  hyfft_context* context;
  hyfft_device device;
  int rank;
  int ranks;
} Team;
enum { parts = 2 };

/// CUDA's stream 0, for each part.
extern const hyfft_stream streams[parts];

hyfft_arrays all_of(const hyfft_field* field);
/// The same as plain pointers, which go into `list`.
hyfft_arrays pointers_of(const hyfft_field* field, void* list[most_parts]);

/// Collective. These write the whole grid of `count` points, or fill it with NaN.
void scatter(hyfft_field* field, hyfft_type type, hyfft_index count, const Number* grid);
void poison(hyfft_field* field, hyfft_type type);
/// Collective. Returns false on the last rank unless the field holds that grid.
bool holds(const Team* team, const hyfft_field* field, hyfft_type type, hyfft_index count,
           const Number* expected);

/// Collective. Allocates an array of that many doubles on each part.
hyfft_field* allocate(const Team* team, hyfft_index doubles);

void test_transforms(const Team* team);
void test_plans(const Team* team);
void test_movement(const Team* team);
void test_pme(const Team* team);
void test_atoms(const Team* team);
void test_errors_before_mpi(void);
void test_errors(const Team* team);
