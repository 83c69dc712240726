/* gb-lineage-private.h: who was forked from whom, and so who has a copy of which block.
 *
 * A fork copies nothing.  A process has every block that began before its line parted from the
 * owner's, except those that it has freed, or that an ancestor freed before passing them down.
 */
#pragma once

#include "base/gb-state.h"
#include "store/gb-writer.h"

/* Blocks pair within a pool: the heap, or one custom allocator. */
#define GB_POOL_HEAP 0
#define GB_POOL_CUSTOM(number) ((guint64) (number) + 1)

typedef struct GbLineage GbLineage;
typedef struct GbHeir GbHeir;

GbLineage *gb_lineage_new (void);
void gb_lineage_free (GbLineage *self);

void gb_lineage_pass_state (GbLineage *self, guint n_processes, GbState *state);

/* @child has the blocks that @parent, which runs, had before @tick. */
void gb_lineage_fork (GbLineage *self, guint32 parent, guint32 child, GbTick tick);

/* @process has blocks from before it was watched. */
void gb_lineage_expect_unseen (GbLineage *self, guint32 process);
gboolean gb_lineage_has_unseen (GbLineage *self, guint32 process);

/* @process freed bytes that are not its own, or with a @size of 0 the block at @address.  TRUE if
 * it may have had them, from a fork or unseen. */
gboolean gb_lineage_note_free (GbLineage *self, guint32 process, guint64 pool, guint64 address,
                               guint64 size);

/* The running GbHeirs of @process, or NULL: its children by age, then their descendants, then, if
 * @has_inherited, the rest of its family.  Valid until the lineage changes. */
GPtrArray *gb_lineage_list_heirs (GbLineage *self, guint32 process, gboolean has_inherited);
void gb_lineage_end (GbLineage *self, guint32 process);

/* Whether @process has no relative that runs. */
gboolean gb_lineage_is_alone (GbLineage *self, guint32 process);

/* Of two running processes. */
gboolean gb_lineage_descends (GbLineage *self, guint32 process, guint32 ancestor);

guint32 gb_heir_get_process (const GbHeir *self);

/* From the process whose heirs were listed. */
gboolean gb_heir_descends (const GbHeir *self);

/* It shares the blocks that were live on entering this tick. */
GbTick gb_heir_get_parting (const GbHeir *self);

/* Whether it has the byte of @block at @address.  Lowers *@until to where that may change. */
gboolean gb_heir_has (const GbHeir *self, guint64 pool, const GbBlock *block, guint64 address,
                      guint64 *until);
