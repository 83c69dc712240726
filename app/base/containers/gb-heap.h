/* gb-heap.h: binary heaps in plain arrays, for the merges in the importers' hot loops.
 *
 * GB_DEFINE_HEAP (name, Type, precedes) defines two inline functions.  Each moves the item at @at
 * to its place, so that heap[0] precedes all the others:
 *
 *   name_sift_up (Type *heap, guint at)             for an item that has been appended
 *   name_sift_down (Type *heap, guint n, guint at)  for one that has been replaced by a later one
 *
 * precedes (const Type *a, const Type *b) is a strict order.
 */
#pragma once

#include <glib.h>

#define GB_DEFINE_HEAP(name, Type, precedes)                                                       \
  G_GNUC_UNUSED static inline void name##_sift_up (Type heap[], guint at)                          \
  {                                                                                                \
    Type moved = heap[at];                                                                         \
                                                                                                   \
    for (; at > 0 && precedes (&moved, &heap[(at - 1) / 2]); at = (at - 1) / 2)                    \
      heap[at] = heap[(at - 1) / 2];                                                               \
    heap[at] = moved;                                                                              \
  }                                                                                                \
                                                                                                   \
  static inline void name##_sift_down (Type heap[], guint n, guint at)                             \
  {                                                                                                \
    Type moved = heap[at];                                                                         \
                                                                                                   \
    for (guint child; (child = 2 * at + 1) < n; at = child)                                        \
      {                                                                                            \
        child += child + 1 < n && precedes (&heap[child + 1], &heap[child]);                       \
        if (!precedes (&heap[child], &moved))                                                      \
          break;                                                                                   \
        heap[at] = heap[child];                                                                    \
      }                                                                                            \
    heap[at] = moved;                                                                              \
  }
