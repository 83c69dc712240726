/* gb-base.h: the ground rules of the library inside the recorded program.
 *
 * Hooks run inside malloc, the dynamic loader and signal handlers, and the library starts before
 * the C library does.  So this code takes no lock, never uses the program's heap, keeps no
 * descriptor open, reaches no cancellation point and leaves errno and the vector registers alone.
 *
 * It links to nothing.  The few functions that it takes from glibc are weak, so a program with
 * another C library loads it too, and there it does nothing.
 */
#pragma once

#include "capture/gb-capture-control.h"
#include "capture/gb-capture-records.h"

#include <stdbool.h>

#define GB_EXPORT __attribute__ ((visibility ("default")))
#define GB_HIDDEN __attribute__ ((visibility ("hidden")))
#define GB_INLINE static inline __attribute__ ((always_inline))
#define GB_SLOW __attribute__ ((noinline))
#define GB_LIKELY(condition) __builtin_expect (!!(condition), 1)
#define GB_UNLIKELY(condition) __builtin_expect (!!(condition), 0)
#define GB_COUNT(array) (sizeof (array) / sizeof (array)[0])
#define GB_LEAST(a, b) ((a) < (b) ? (a) : (b))
#define GB_MOST(a, b) ((a) > (b) ? (a) : (b))

/* Keeps stores on their side of a point at which a signal handler may look. */
#define gb_signal_fence() __atomic_signal_fence (__ATOMIC_SEQ_CST)
