/* gb-kernel-pairing.h: turns the kernel's allocation tracepoints into blocks.
 *
 * Slab objects become pool blocks, and runs of more than one page become contiguous blocks.  The
 * two overlap, since slabs are made of pages.  Every tracepoint hit is also exactly one event.
 */
#pragma once

#include "capture/gb-kernel-format.h"
#include "store/gb-writer.h"

#define GB_KERNEL_MODULE "kernel" /* the module of code that is built in */
#define GB_KERNEL_LAYERS (GB_LAYER_BIT (GB_LAYER_POOL) | GB_LAYER_BIT (GB_LAYER_CONTIGUOUS))

typedef struct
{
  GbTracepoint tracepoint;
  guint32 process; /* these four are the catalog's */
  guint32 thread;
  guint32 stack;
  guint32 cache; /* the name of the slab cache or CMA area, if the kernel gives it */
  gboolean reclaimable;
  guint64 address; /* a slab pointer or a page frame number; 0 for a failure */
  guint64 amount;  /* the bytes of a slab object, or a number of pages */
} GbKernelEvent;

typedef struct GbKernelPairing GbKernelPairing;

/* Borrows @writer. */
GbKernelPairing *gb_kernel_pairing_new (GbWriter *writer, guint32 page_size);

/* Also warns of the frees that were missed, so call it before the writer is finished. */
void gb_kernel_pairing_free (GbKernelPairing *self);

/* Writes @event at the writer's time.  FALSE, with nothing written, if its numbers are absurd. */
gboolean gb_kernel_pairing_add (GbKernelPairing *self, const GbKernelEvent *event);

/* TRUE if @event is the second report of the large kmalloc @first, given that its thread allocated
 * nothing in between.  The first of the two becomes the block. */
gboolean gb_kernel_pairing_is_repeat (GbKernelPairing *self, const GbKernelEvent *first,
                                      const GbKernelEvent *event);

void gb_kernel_warn_lost (GbWriter *writer, guint64 count);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbKernelPairing, gb_kernel_pairing_free)
