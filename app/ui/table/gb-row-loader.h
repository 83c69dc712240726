/* gb-row-loader.h: the main thread's side of an outline.
 *
 * Requests return at once and are served in order by a worker; a new question cancels all that came
 * before it.  The last sight stays readable until the next arrives.
 *
 * Signals:
 *   "changed" ()             there is a new sight, or an error
 *   "picked" ()              the cursor or the selection stands for other data
 *   "busy-changed" ()
 *   "failed" (const char *)  a request could not be met, but the rows are still good
 */
#pragma once

#include "document/gb-worker.h"
#include "ui/table/gb-row-model.h"

#define GB_TYPE_ROW_LOADER (gb_row_loader_get_type ())
G_DECLARE_FINAL_TYPE (GbRowLoader, gb_row_loader, GB, ROW_LOADER, GObject)

/* End it with g_object_run_dispose(), after which no callback runs. */
GbRowLoader *gb_row_loader_new (void);

/* @expansion, from an earlier sight, may be NULL. */
void gb_row_loader_ask (GbRowLoader *self, GbQuestion *question, GVariant *expansion);

/* Copies @step, whose row is one of the current sight. */
void gb_row_loader_step (GbRowLoader *self, const GbRowStep *step);

/* Says which rows are wanted on screen, so that they and their neighbours are read. */
void gb_row_loader_set_window (GbRowLoader *self, guint64 top, guint n_rows);

/* NULL before the first answer and after an error.  Its page is never NULL. */
const GbVisibleRows *gb_row_loader_get_visible (GbRowLoader *self);

/* NULL if @index is not in the page at hand. */
const GbRow *gb_row_loader_get_row (GbRowLoader *self, guint64 index);
gboolean gb_row_loader_is_selected (GbRowLoader *self, guint64 index);

/* Why the last question has no answer, or NULL. */
const GError *gb_row_loader_get_error (GbRowLoader *self);
gboolean gb_row_loader_is_busy (GbRowLoader *self);

/* @done gets the GStrv of gb_row_model_list_queries(), or the text of
 * gb_row_model_format_selection(). */
void gb_row_loader_list_queries (GbRowLoader *self, gboolean cursor_only, GbJobDone done,
                                 gpointer user_data);
void gb_row_loader_format_selection (GbRowLoader *self, GbJobDone done, gpointer user_data);
