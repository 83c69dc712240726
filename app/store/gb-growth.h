/* gb-growth.h: a store that is still being written, by a writer from gb_writer_new_growing().
 *
 * Its file holds only full chunks.  A head is the rest of a trace that ends now: the directory, the
 * catalog, the unfinished chunks and the live blocks.  A checkpoint is a head that is kept in the
 * file, with all else that it takes to go on from there after a crash.
 */
#pragma once

#include "base/gb-state.h"
#include "store/gb-writer.h"

/* A writer with no live blocks, which is good for warnings, names and gb_writer_extend().  It needs
 * nothing of @body but its strings, so it may be finished while that goes on in another thread. */
GbWriter *gb_writer_new_head (GbWriter *body, GError **error);

/* A new descriptor of the file, for reading a head that has just been made, or -1 with errno set.
 * Until it is closed the rows of that head stay in the file, even if they are forgotten. */
int gb_writer_lend_rows (GbWriter *body);

/* Returns what gb_store_open_head() takes. */
GBytes *gb_writer_finish_head (GbWriter *self, GError **error);

/* Forgets the blocks that ended, and the instants that were, before @time: as nearly as it can,
 * which is up to the time of one of the earlier calls. */
void gb_writer_forget (GbWriter *self, gint64 time);

/* @thread makes no more calls.  Once all that it did is forgotten, a new thread of its process may
 * get its number. */
void gb_writer_end_thread (GbWriter *self, guint32 thread);

/* Does a short part of what gb_writer_finish() would have to. */
void gb_writer_work_ahead (GbWriter *self);

/* FALSE between the scan of a process and its end, since no checkpoint holds verdicts. */
gboolean gb_writer_can_save (GbWriter *self);

/* The live blocks, stack nodes and keys, all of which each checkpoint copies. */
guint64 gb_writer_count_unsaved (GbWriter *self);

/* Replaces the checkpoint in one step.  @state is the importer's, and may refer to the catalog and
 * its strings by index.  Then frees the room of forgotten rows that are not lent. */
gboolean gb_writer_save_checkpoint (GbWriter *self, const GByteArray *state, GError **error);

/* Brings @self, a new writer, to the checkpoint in the file @fd and returns that @state.  If
 * @journal is not -1, a write that was cut short is undone first, in the file. */
GBytes *gb_writer_resume (GbWriter *self, int fd, int journal, GCancellable *cancellable,
                          GError **error);
