/* gb-list-rows.h: GbRecords as rows.  Every step is taken at once. */
#pragma once

#include "ui/table/gb-records.h"

#define GB_TYPE_LIST_ROWS (gb_list_rows_get_type ())
G_DECLARE_FINAL_TYPE (GbListRows, gb_list_rows, GB, LIST_ROWS, GObject)

#define GB_LIST_MAX_COLUMNS 100 /* further ones are not shown */

/* Takes a reference to @records, which may be NULL.  Without @keep_place it starts at the top,
 * with no cursor.  Rows stay open by their labels. */
void gb_list_rows_set_records (GbListRows *self, GbRecords *records, gboolean keep_place);
GbRecords *gb_list_rows_get_records (GbListRows *self);

/* The subject of the row at the cursor, or NULL. */
gconstpointer gb_list_rows_get_subject (GbListRows *self);
