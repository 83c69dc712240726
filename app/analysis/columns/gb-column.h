/* gb-column.h: the columns that users can ask for.
 *
 * Ids are a promise to scripts: add freely, rename none.  Titles and help texts are marked with
 * N_() and must go through _().
 */
#pragma once

#include "analysis/schema/gb-table.h"

/* The table's columns, NULL-terminated; free the array with g_free(). */
const GbColumn **gb_table_list_columns (const GbTable *self);

/* FALSE for columns that exist only for a group, such as peak. */
gboolean gb_column_can_group (const GbColumn *self);
