/* gb-win-memory.h: allocations and frees.  Each call writes its event too.
 *
 * An event makes no block while the trace is not whole, and ends none while its process is exiting.
 */
#pragma once

#include "import/windows/gb-win-system.h"

/* VirtualAlloc, VirtualFree or their rundown, for a call that has a process.  Returns the whole
 * pages that it covers. */
GbSpan gb_win_virtual (GbWinSystem *system, const GbWinCall *call, GbWinPhase phase, guint64 base,
                       guint64 size, guint32 flags);

/* An @address of 0 is a call that failed. */
void gb_win_heap_alloc (GbWinSystem *system, const GbWinCall *call, guint64 address, guint64 size);
void gb_win_heap_realloc (GbWinSystem *system, const GbWinCall *call, guint64 old_address,
                          guint64 address, guint64 size);
void gb_win_heap_free (GbWinSystem *system, const GbWinCall *call, guint64 address);
void gb_win_heap_destroy (GbWinSystem *system, const GbWinCall *call);

/* For GB_LAYER_POOL and GB_LAYER_CONTIGUOUS, whose blocks outlive their process.  With an @address
 * of 0 no free can match. */
void gb_win_kernel_alloc (GbWinSystem *system, const GbWinCall *call, GbLayer layer,
                          guint64 address, guint64 size);
void gb_win_kernel_free (GbWinSystem *system, const GbWinCall *call, GbLayer layer,
                         guint64 address);

/* A custom allocator's call, reported through PIX. */
void gb_win_custom (GbWinSystem *system, const GbWinCall *call, GbWinPhase phase, guint64 address,
                    guint64 size, guint64 metadata);

/* For a trace with the records of WPR's heap snapshots. */
void gb_win_report_heap_snapshots (GbWriter *writer, gboolean has_heap_events);
