/* gb-nesting.h: tells a call that an allocator makes from one that the program makes.
 *
 * The outer hook leaves a mark in its frame.  A counter would not do: longjmp() skips its undoing.
 */
#pragma once

#include "preload/base/gb-base.h"

#define GB_FARTHEST_NESTING 65536

typedef struct GbNestingMark
{
  const struct GbNestingMark *volatile self;
} GbNestingMark;

GB_INLINE void
gb_nesting_enter (const GbNestingMark **outer, GbNestingMark *mark)
{
  mark->self = mark;
  *outer = mark;
  gb_signal_fence ();
}

GB_INLINE void
gb_nesting_leave (const GbNestingMark **outer)
{
  gb_signal_fence ();
  *outer = NULL;
}

/* Whether the hook that set @outer is still waiting for the code that called this one. */
GB_INLINE bool
gb_nesting_is_inside (const GbNestingMark *outer)
{
  return GB_UNLIKELY (outer != NULL)
         && (uintptr_t) outer - (uintptr_t) __builtin_frame_address (0) < GB_FARTHEST_NESTING
         && outer->self == outer;
}
