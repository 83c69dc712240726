/* gb-document.h: an open trace file, of any format.
 *
 * A foreign trace is imported into the user's cache once.  What is learned later, symbols and view
 * state, goes to the cache too: the file itself never changes.  A document is reference-counted and
 * its calls are safe from any thread; those that take a cancellable block.
 */
#pragma once

#include "analysis/trace/gb-trace.h"
#include "base/gb-progress.h"
#include "document/live/gb-live-link.h"
#include "symbols/elf/gb-binaries.h"

typedef struct GbDocument GbDocument;

/* What can be opened: translated words to follow "Goldbar reads", and patterns for a file dialog.
 */
char *gb_document_describe_formats (void);
char *gb_document_dup_patterns (void);

/* @path may be the output of a recording that is in progress, or that was killed. */
GbDocument *gb_document_open (const char *path, GbProgress *progress, GCancellable *cancellable,
                              GError **error);

/* Takes @store, which was made from @path. */
GbDocument *gb_document_new_for_store (const char *path, GbStore *store);
/* Several files, for each of which gb_document_is_profile() holds, as one series.  Its path is that
 * of the first, and it is not cached. */
GbDocument *gb_document_open_series (const char *const *paths, GbProgress *progress,
                                     GCancellable *cancellable, GError **error);
gboolean gb_document_is_profile (const char *path);

GbDocument *gb_document_ref (GbDocument *self);
void gb_document_unref (GbDocument *self);

const char *gb_document_get_path (GbDocument *self);

/* A reference to the trace as it is now.  The setters below replace it. */
GbTrace *gb_document_dup_trace (GbDocument *self);

/* TRUE if the trace is the part so far of a recording. */
gboolean gb_document_is_growing (GbDocument *self);

/* Replaces such a trace by its newest state, which may be the finished one.  Blocks. */
gboolean gb_document_refresh (GbDocument *self, GCancellable *cancellable, GError **error);

/* Has its recorder take a mark, a snapshot or a scan called @name, now.  Blocks. */
gboolean gb_document_ask (GbDocument *self, GbAsk ask, const char *name, GError **error);

/* Each takes a reference; NULL removes.  Symbols are also kept for the next opening. */
void gb_document_set_symbols (GbDocument *self, GArray *late_symbols);
void gb_document_set_stack_tags (GbDocument *self, GbStackRules *tags);
void gb_document_set_suppressions (GbDocument *self, GbStackRules *suppressions);

/* Copies the patterns of --mine and --not-mine; either list may be NULL. */
void gb_document_set_owners (GbDocument *self, GStrv mine, GStrv not_mine);

/* A reference to the GbLateSymbols in use, or NULL. */
GArray *gb_document_dup_symbols (GbDocument *self);

/* The trace's warnings, and those of opening it. */
GStrv gb_document_list_warnings (GbDocument *self);

/* Writes a store that needs neither the original nor the cache, with the symbols in use. */
gboolean gb_document_save (GbDocument *self, const char *path, GCancellable *cancellable,
                           GError **error);

/* Imports @path straight into the store @output, naming ELF frames on the way, with no cache.
 * @binaries are those of the recording that made @path, or NULL.
 * It takes two steps, so that symbols can be added between them.  Call the second just once;
 * @output appears only then. */
GbDocument *gb_document_begin_convert (const char *path, const char *output, GbBinaries *binaries,
                                       GbProgress *progress, GCancellable *cancellable,
                                       GError **error);
gboolean gb_document_end_convert (GbDocument *self, GCancellable *cancellable, GError **error);

/* Call with the error of a failed query.  TRUE if the fault lay in the cached store, which is then
 * deleted: opening the path again imports it afresh.  Blocks. */
gboolean gb_document_discard_damaged (GbDocument *self, const GError *cause);

/* Where the user was in this trace: empty the first time.  Saving may silently do nothing. */
GKeyFile *gb_document_load_state (GbDocument *self);
void gb_document_save_state (GbDocument *self, GKeyFile *state);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbDocument, gb_document_unref)
