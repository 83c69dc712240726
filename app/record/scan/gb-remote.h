/* gb-remote.h: reads another process's memory, without bringing in a page that it never used. */
#pragma once

#include "base/gb-error.h"

typedef struct GbRemote GbRemote;

/* @folder is that of one of its threads in /proc. */
GbRemote *gb_remote_new (const char *folder, GCancellable *cancellable, GError **error);
void gb_remote_free (GbRemote *self);

typedef void (*GbWordsFunc) (guint64 address, const guint64 *words, gsize n_words,
                             gpointer user_data);

/* Gives @func the aligned words from @begin to @end that are in memory or swap, in order.  With
 * @only_written, it leaves out the pages that are still a file's.  FALSE if the process has gone,
 * or on cancellation. */
gboolean gb_remote_walk (GbRemote *self, guint64 begin, guint64 end, gboolean only_written,
                         GbWordsFunc func, gpointer user_data, GError **error);

/* For memory that is known to be in use. */
gboolean gb_remote_peek (GbRemote *self, guint64 address, guint64 *words, gsize n_words);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbRemote, gb_remote_free)
