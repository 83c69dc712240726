/* gb-column-internal.h: finding a row of the table of columns. */
#pragma once

#include "analysis/columns/gb-column.h"
#include "analysis/columns/gb-getter-internal.h"

#define gb_column_info(column) ((const GbColumnInfo *) (column))

/* The one column with @role, which is not GB_COLUMN_ORDINARY. */
const GbColumnInfo *gb_column_get (GbColumnRole role);

const GbColumnInfo *gb_column_find (const GbTable *table, const char *name, GError **error);

/* Any name that is no other column's is found as a label.  This fails unless @trace has it. */
gboolean gb_column_check_label (const GbColumnInfo *info, GbTrace *trace, const GbTable *table,
                                GError **error);
