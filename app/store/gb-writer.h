/* gb-writer.h: what an importer calls to turn a trace into a store.
 *
 * The importer names things, sets the time and reports what happened, in time order.  The writer
 * pairs allocations with frees, keeps only live blocks in memory, and encodes on its own thread.
 * Calls do not fail: a failed write is remembered for gb_writer_check() and gb_writer_finish(), and
 * a size that no machine could hold is skipped with a warning.  Use a writer from one thread.
 */
#pragma once

#include "base/containers/gb-sort.h"
#include "base/gb-error.h"
#include "base/gb-progress.h"
#include "store/gb-catalog.h"

typedef struct GbWriter GbWriter;

/* Writes into @path, which must be new or empty.  It is a store only after gb_writer_finish(). */
GbWriter *gb_writer_new (const char *path, GError **error);

/* Writes into @fd, an empty file, and can be read meanwhile: see gb-growth.h.  @journal is another
 * empty file, and both are borrowed.  With an @fd of -1 it keeps no rows and cannot be finished. */
GbWriter *gb_writer_new_growing (int fd, int journal, GError **error);
void gb_writer_free (GbWriter *self);

/* FALSE once a write has failed.  Cheap: call it now and then to stop early. */
gboolean gb_writer_check (GbWriter *self, GError **error);

typedef struct
{
  /* For each stack, a number for the frame that it is blamed on. */
  guint32 *(*blame) (const GbCatalog *catalog);
  GbProgress *progress;
  GCancellable *cancellable;
} GbBlamer;

/* Has gb_writer_finish() add leaps to the tapes of a long trace, unless that is cancelled. */
void gb_writer_set_blamer (GbWriter *self, const GbBlamer *blamer);

/* Ends the remaining blocks as "never" and completes the file. */
gboolean gb_writer_finish (GbWriter *self, GError **error);

/* Until the end, names may be changed here: those of processes, threads and allocators, commands,
 * and the symbols of locations. */
GbCatalog *gb_writer_get_catalog (GbWriter *self);

/* ---- Naming.  Each call returns an index into the catalog. */

guint32 gb_writer_string (GbWriter *self, const char *text);
void gb_writer_set_property (GbWriter *self, const char *name, const char *value);

/* Tells the user.  Equal texts merge and their counts add up; @count may be 0. */
void gb_writer_warn (GbWriter *self, guint64 count, const char *format, ...) G_GNUC_PRINTF (3, 4);

/* Warns, and stores that the trace misses what @gap describes, so that no budget on it passes.  The
 * sentence gives the cause, and becomes the gap's text.  A zeroed @gap stands for any row of any
 * layer, in either direction.  Equal gaps merge and their counts add up. */
void gb_writer_note_gap (GbWriter *self, const GbGap *gap, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

/* The same with no warning, for a standing limit of the source rather than a fault of this trace.
 */
void gb_writer_add_gap (GbWriter *self, const GbGap *gap, const char *text);

/* Warns, and stores that the figures of @layers (GB_LAYER_BITs) are estimates from one block for
 * each @interval bytes allocated, on average.  0 stands for an interval that is not known. */
void gb_writer_note_sampling (GbWriter *self, guint32 layers, guint64 interval);

/* Warns with a sentence that a recorder stored, and notes the gap if it is known to tell of one. */
void gb_writer_relay_warning (GbWriter *self, const char *text);

/* These two always make a new one: the importer knows when an id is reused.  @name may be NULL. */
guint32 gb_writer_add_process (GbWriter *self, guint32 pid, const char *name);
guint32 gb_writer_add_thread (GbWriter *self, guint32 process, guint32 tid);

/* These return the same index for the same arguments. */
guint32 gb_writer_allocator (GbWriter *self, guint32 process, guint32 number);
guint32 gb_writer_module (GbWriter *self, const GbModule *module);
guint32 gb_writer_location (GbWriter *self, guint32 module, guint64 offset, gboolean exact);
guint32 gb_writer_stack (GbWriter *self, guint32 parent, guint32 location);
guint32 gb_writer_traits (GbWriter *self, const GbTraits *traits);
guint32 gb_writer_key (GbWriter *self, guint32 process, guint32 thread, guint32 stack,
                       guint32 traits);

/* These skip the look-up, for formats that list each thing once.  @n_symbols may be 0. */
guint32 gb_writer_add_location (GbWriter *self, guint32 module, guint64 offset,
                                const GbSymbol *symbols, guint n_symbols);
guint32 gb_writer_add_stack (GbWriter *self, guint32 parent, guint32 location);
guint32 gb_writer_add_key (GbWriter *self, const GbKey *key);

/* ---- Time and instants. */

/* Nanoseconds since the start of the trace.  A step backwards is ignored and counted. */
void gb_writer_set_time (GbWriter *self, gint64 time);

/* Makes the trace last until now, although nothing happened. */
void gb_writer_extend (GbWriter *self);

/* One row of the events table, named by the key's traits.  HardFault and PageFault events are also
 * the faults table.  An address of 0 is shown as absent. */
void gb_writer_event (GbWriter *self, guint32 key, guint64 address, guint64 size, guint64 metadata);

/* A named moment, and its Mark event.  @thread may be 0. */
void gb_writer_mark (GbWriter *self, guint32 process, guint32 thread, const char *name);

/* A reading of the counter that the key's process and traits.kind name, in bytes. */
void gb_writer_counter (GbWriter *self, guint32 key, guint64 value);

/* A row of GB_LAYER_RESIDENT, GB_LAYER_SNAPSHOTS or GB_LAYER_PROBLEMS that stands for @count things
 * (pages, for resident memory) of @size bytes in all.  The graph draws the rows of one time and
 * one traits.snapshot as one snapshot.  A row of GB_LAYER_HOLDERS is one block. */
void gb_writer_row (GbWriter *self, GbLayer layer, guint32 key, guint64 address, guint64 size,
                    guint64 count);

/* The key's process ended or called exec: its counters fall to 0 and its blocks end, except pool
 * and contiguous ones.  Also an event if the key names one, but not one that lengthens the trace.
 */
void gb_writer_exit (GbWriter *self, guint32 key);

/* @child has a copy of @parent's memory as of now.  Heap blocks, which must have no heap handle,
 * and custom blocks count once: they stay the parent's, and when it ends they go on in its eldest
 * child that has not freed them.  No free of the child's counts as unmatched.  @parent must not
 * have ended.  This takes no time, however many they are. */
void gb_writer_fork (GbWriter *self, guint32 parent, guint32 child);

/* @process holds blocks that the trace did not see begin, so no free of its counts as unmatched. */
void gb_writer_expect_unseen_blocks (GbWriter *self, guint32 process);

/* ---- Blocks paired by address: GB_LAYER_HEAP (within the key's process and traits.heap), and
 * GB_LAYER_POOL and GB_LAYER_CONTIGUOUS (across the system).  Each call is also the event that its
 * key names, so do not report that separately. */

/* Ends a live block at @address as "overwritten".  With an @address of 0 no free can match. */
void gb_writer_alloc (GbWriter *self, GbLayer layer, guint32 key, guint64 address, guint64 size);

/* A free that matches nothing is still an event, and is counted, if its key names one. */
void gb_writer_free_block (GbWriter *self, GbLayer layer, guint32 key, guint64 address);

/* Frees the heap block at @old_address if there is one, then allocates: one event.  To report the
 * two halves at different times, call gb_writer_free_block() with a key that names no event. */
void gb_writer_realloc (GbWriter *self, guint32 key, guint64 old_address, guint64 address,
                        guint64 size);
void gb_writer_destroy_heap (GbWriter *self, guint32 key);

/* For a block of the key's heap.  The free is no event, and does nothing unless the block is live.
 */
gboolean gb_writer_is_live (GbWriter *self, guint32 key, guint64 address);
void gb_writer_free_quietly (GbWriter *self, guint32 key, guint64 address);

typedef struct
{
  gint64 time;
  guint64 address;
  guint64 size;
  guint32 key;     /* which has no heap handle */
  guint32 process; /* the key's */
  gboolean is_free;
  gboolean is_realloc; /* either half: the two make a row of GB_LAYER_COPIES if the block moves */
} GbHeapCall;

/* For each call, sets the time and allocates or frees in GB_LAYER_HEAP.  With many live blocks this
 * is much faster than one call at a time, because it can fetch memory ahead. */
void gb_writer_heap_calls (GbWriter *self, const GbHeapCall *calls, guint n);

/* The same for blocks that were sampled at the @interval given to gb_writer_note_sampling().  A
 * free that matches nothing is passed over.  Since most calls are unseen, that of a temporary block
 * must say so with a size of 1. */
void gb_writer_sampled_calls (GbWriter *self, guint64 interval, const GbHeapCall *calls, guint n);

/* ---- Blocks paired by range within the key's process: GB_LAYER_COMMIT, GB_LAYER_IMAGES,
 * GB_LAYER_MAPPINGS and GB_LAYER_THREAD_STACKS.  These are not events: call gb_writer_event() too.
 * The importer rounds commit to pages. */

/* Commit starts a block for each run that is not yet committed.  The other layers end what was
 * there as "overwritten". */
void gb_writer_claim (GbWriter *self, GbLayer layer, guint32 key, guint64 address, guint64 size);

/* For rundown: unless part of the range is live already, it has been there since time 0. */
void gb_writer_claim_from_start (GbWriter *self, GbLayer layer, guint32 key, guint64 address,
                                 guint64 size);

/* Ends the bytes covered, splitting blocks, and returns how many there were. */
guint64 gb_writer_release (GbWriter *self, GbLayer layer, guint32 key, guint64 address,
                           guint64 size);

/* Also derives GB_LAYER_BUDGET, for Title and Legacy memory.  Call before the first block. */
void gb_writer_track_budget (GbWriter *self);

/* ---- Custom allocators, within the key's traits.allocator.  Each call is also its event, and a
 * double allocation also becomes a problem. */

void gb_writer_custom_alloc (GbWriter *self, guint32 key, guint64 address, guint64 size,
                             guint64 metadata);
void gb_writer_custom_free (GbWriter *self, guint32 key, guint64 address, guint64 size,
                            guint64 metadata);

/* ---- Live blocks. */

typedef struct
{
  guint64 address;
  guint64 size;
  GbTick start;
  guint32 key;
} GbBlock;

/* The GbBlocks of @process that are live now in @layer, by address.  Not for pool or contiguous. */
GArray *gb_writer_list_live (GbWriter *self, GbLayer layer, guint32 process);

/* The other heap blocks that @process has, by address: its copies of those from before a fork,
 * whether or not their owner has freed them since.  Their keys may name any relative. */
GArray *gb_writer_list_inherited (GbWriter *self, guint32 process);

/* How many heap blocks with no heap handle are its own. */
gsize gb_writer_count_heap (GbWriter *self, guint32 process);

typedef struct
{
  void (*begin) (gsize n_blocks, gpointer data);
  void (*add) (guint64 address, guint64 size, gpointer data);
  gpointer data;
} GbHeapVisitor;

/* Hands @visitor those and the inherited ones, in order of address.  This is quick. */
void gb_writer_visit_heap (GbWriter *self, guint32 process, const GbHeapVisitor *visitor);

/* No process has had more blocks than this. */
guint64 gb_writer_count_ticks (GbWriter *self);

/* Whether gb_writer_expect_unseen_blocks() was called for it, or for a process that it is a copy
 * of. */
gboolean gb_writer_has_unseen_blocks (GbWriter *self, guint32 process);

/* @process has been scanned, and the heap blocks that it has now get their reach if they end with
 * it.  @verdicts has a GbPair of address and string for each that is not reachable, by address. */
void gb_writer_set_verdicts (GbWriter *self, guint32 process, GArray *verdicts);

/* For GbTraits.hold.  The same index for the same @hold; 0 if it is new, unless @adds. */
guint32 gb_writer_hold (GbWriter *self, const GbHold *hold, gboolean adds);

/* For an importer that pairs heap blocks itself.  Opening sets the start of @block, or returns
 * FALSE if its size is refused.  Every opened block must be closed, those that are never freed
 * last and in order of their start.  @free_key is 0 if there was no free. */
gboolean gb_writer_open_block (GbWriter *self, GbBlock *block);
void gb_writer_close_block (GbWriter *self, const GbBlock *block, GbEndedBy ended_by,
                            guint32 free_key, gboolean temporary);

/* The same in bulk, for blocks with no address.  Each call takes the next tick, which is an
 * allocation's start, unless its size is refused: GB_SIZE_LIMIT or more, or more than the bytes
 * that are left. */
typedef struct
{
  guint64 size;
  GbTick start; /* of the block that is freed; 0 for an allocation */
  guint32 key;
  gboolean is_temporary;
} GbPairedCall;

void gb_writer_paired_calls (GbWriter *self, const GbPairedCall *calls, guint n, guint32 free_key);
guint64 gb_writer_count_bytes_left (GbWriter *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbWriter, gb_writer_free)
