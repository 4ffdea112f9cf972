// The reference results and the assertions of the tests in C. Grids are dense, in C order and the same on all
// ranks.
#pragma once

#include <complex.h>
#include <hyfft/hyfft.h>

typedef double complex Number;

/// No grid of these tests has more points, its batch included. So they fit on the stack.
enum { most_points = 1024, most_parts = 4 };

#define PI 3.14159265358979323846

/// Each ends the program unless the condition holds, the call succeeds, or it fails with those words.
#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
#define SUCCEEDS(call) check((call) == HYFFT_SUCCESS, #call, __FILE__, __LINE__)
#define FAILS(call, words) check((call) == HYFFT_FAILURE && error_says(words), #call, __FILE__, __LINE__)
void check(bool holds, const char* what, const char* file, int line);
bool error_says(const char* words);

/// The device that a program's arguments name: `host` or `gpu`. With no GPU, it ends the program as skipped.
hyfft_device choose_device(int argc, char** argv);

hyfft_index volume(const hyfft_index size[3]);
hyfft_index box_volume(const hyfft_box* box);
/// The point at an index of a dense box, and the index of a point in a periodic grid.
void find_point(const hyfft_box* box, hyfft_index index, hyfft_index point[3]);
hyfft_index find_index(const hyfft_index size[3], const hyfft_index point[3]);

/// Numbers of about 1 that are the same on all ranks, and real if `type` is.
void randomise(hyfft_type type, hyfft_index count, Number* numbers);

/// One mode of the transform, by its definition. Kinds are Fourier, DCT-II or none; null is all Fourier.
Number direct_sum(const hyfft_index size[3], const hyfft_kind* kinds, const Number* grid,
                  const hyfft_index mode[3]);
/// All modes of the Fourier transform with exp(sign i...).
void direct_transform(const hyfft_index size[3], int sign, const Number* grid, Number* modes);

/// Whether they agree to the precision of `type`. NaN agrees with nothing.
bool are_close(hyfft_type type, hyfft_index count, const Number* found, const Number* expected);
