/* gb-records.h: rows of ready-made text, for GbListRows.
 *
 * Build them on any thread: the columns first, then each row and all its cells.  Once shown they
 * never change, and are counted with g_atomic_rc_box_acquire().
 */
#pragma once

#include "ui/table/gb-row-source.h"

typedef struct
{
  gconstpointer subject; /* whatever the row stands for; borrowed */
  guint depth;           /* in a tree, whose first column is a key and whose parents come first */
  gboolean starts_open;
  float share;
} GbRecordRow;

typedef struct
{
  GArray *columns; /* GbHeading */
  GArray *rows;    /* GbRecordRow */
  GPtrArray *cells;
  GStringChunk *texts;
  gsize n_bytes; /* roughly what the rows take */
} GbRecords;

GbRecords *gb_records_new (void);
void gb_records_unref (GbRecords *self);

void gb_records_add_column (GbRecords *self, const char *title, GbHeadingKind kind);
void gb_records_add_row (GbRecords *self, GbRecordRow row);

/* @text may be NULL, and need not be UTF-8.  The second frees it. */
void gb_records_add_cell (GbRecords *self, const char *text);
void gb_records_take_cell (GbRecords *self, char *text);

#define gb_records_column(self, i) (&g_array_index ((self)->columns, GbHeading, i))
#define gb_records_row(self, i) (&g_array_index ((self)->rows, GbRecordRow, i))

const char *gb_records_get_cell (const GbRecords *self, guint row, guint column);

/* The titles and the rows of @chosen, between tabs, safe to paste into a spreadsheet. */
char *gb_records_format (const GbRecords *self, const GtkBitset *chosen);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbRecords, gb_records_unref)
