/* gb-pivot-rows.h: a pivot as rows, seen from the main thread.
 *
 * Requests return at once and are served in order by a worker; a new question cancels all that came
 * before it.  The last sight stays readable until the next arrives.
 *
 * End it with g_object_run_dispose(), after which no callback runs.
 *
 * Property: "busy".  Signal: "failed" (const char *), when a request could not be met but the rows
 * are still good.
 */
#pragma once

#include "document/gb-worker.h"
#include "ui/table/gb-row-source.h"

#define GB_TYPE_PIVOT_ROWS (gb_pivot_rows_get_type ())
G_DECLARE_FINAL_TYPE (GbPivotRows, gb_pivot_rows, GB, PIVOT_ROWS, GObject)

/* @expansion, from an earlier sight, may be NULL. */
void gb_pivot_rows_ask (GbPivotRows *self, GbQuestion *question, GVariant *expansion);

/* Why the last question has no answer, or NULL. */
const GError *gb_pivot_rows_get_error (GbPivotRows *self);
gboolean gb_pivot_rows_is_busy (GbPivotRows *self);

/* @done gets the GStrv of gb_row_model_list_queries(), or the text of
 * gb_row_model_format_selection(). */
void gb_pivot_rows_list_queries (GbPivotRows *self, gboolean cursor_only, GbJobDone done,
                                 gpointer user_data);
void gb_pivot_rows_format_selection (GbPivotRows *self, GbJobDone done, gpointer user_data);
