/* gb-scan-format.h: the side records of a scan, since version 2 of the capture.
 *
 * They hold verdicts and the names of roots, and nothing of what the memory contained.  Each starts
 * with the process's number in 32 bits, so that scans of different processes may interleave.
 */
#pragma once

#include "capture/gb-capture.h"

typedef enum
{
  /* GbScanFlags in 32 bits, its name and a NUL, then in 64 bits the time that it was asked for. */
  GB_SIDE_SCAN_BEGIN = GB_SIDE_SCAN,
  GB_SIDE_SCAN_ROOTS, /* names with a NUL after each, numbered on from 0 */
  /* Blocks in order of address.  Each is a varint: the step from the block before, shifted left by
   * two, and its GbReach.  Without GB_SCAN_HOLDERS, reachable blocks are left out.  With it, a
   * second varint is twice the zigzag step to the number of the nearest block that dominates this
   * one, or 1 more than twice the number of its root. */
  GB_SIDE_SCAN_BLOCKS,
  GB_SIDE_SCAN_END,
  GB_SIDE_SCAN_FAILED, /* in place of all these: as the first, with a sentence for the name */
} GbScanSideKind;

typedef enum
{
  GB_SCAN_FINAL = 1 << 0, /* the process is ending */
  GB_SCAN_HOLDERS = 1 << 1,
  GB_SCAN_LENIENT = 1 << 2, /* not all blocks are known, so the rest of the heap was a root */
} GbScanFlags;

typedef enum
{
  GB_BLOCK_REACHABLE,
  GB_BLOCK_POSSIBLY_LOST,
  GB_BLOCK_LOST,
  GB_BLOCK_INDIRECTLY_LOST,
  GB_N_REACHES
} GbReach;

/* Who mapped a range: the first value of its span.  The second is the code that did, or 0. */
typedef enum
{
  GB_AREA_PLAIN,
  GB_AREA_ALLOCATOR, /* while it served a call */
  GB_AREA_STACK,
  GB_AREA_RECORDER,
} GbAreaKind;
