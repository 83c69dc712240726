/* gb-column-internal.h: finding a row of the table of columns. */
#pragma once

#include "analysis/columns/gb-column.h"
#include "analysis/columns/gb-getter-internal.h"

#define gb_column_info(column) ((const GbColumnInfo *) (column))

/* The one column with @role, which is not GB_COLUMN_ORDINARY. */
const GbColumnInfo *gb_column_get (GbColumnRole role);

const GbColumnInfo *gb_column_find (const GbTable *table, const char *name, GError **error);
