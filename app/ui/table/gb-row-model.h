/* gb-row-model.h: a pivot together with its cursor and selection.
 *
 * Opening a row renumbers those below it, so everything that names a row lives beside the pivot,
 * on its worker, and changes in the order that the user asked.  The main thread sees only
 * GbVisibleRows, which are copies.  Calls block.
 */
#pragma once

#include "ui/table/gb-row-source.h"

typedef struct GbRowModel GbRowModel;

GbRowModel *gb_row_model_new (void);
void gb_row_model_free (GbRowModel *self);

/* Takes @step and looks at the result.  The caller shows @n_shown rows from @top on, out of a page
 * of @known_epoch; the sight has no page if that one is still good. */
GbVisibleRows *gb_row_model_step (GbRowModel *self, const GbRowStep *step, guint64 top,
                                  guint n_shown, guint known_epoch, GCancellable *cancellable,
                                  GError **error);

/* A query for each selected row, or with @cursor_only for the cursor's. */
GStrv gb_row_model_list_queries (GbRowModel *self, gboolean cursor_only, GCancellable *cancellable,
                                 GError **error);

/* The selected rows under their titles, as exact values between tabs. */
char *gb_row_model_format_selection (GbRowModel *self, GCancellable *cancellable, GError **error);
