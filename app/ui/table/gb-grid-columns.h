/* gb-grid-columns.h: a table's columns, and where each is on screen.
 *
 * Slots run left to right: the key columns, perhaps the gold bar, the data columns.  Pixels count
 * from the table's left edge, after scrolling.
 */
#pragma once

#include "ui/table/gb-row-source.h"

#define GB_BAR_WIDTH 8
#define GB_MIN_COLUMN_WIDTH 36
#define GB_NO_SLOT G_MAXUINT

typedef struct
{
  char *id; /* NULL for the bar; in a list, the title */
  char *title;
  GbHeadingKind kind;
  const char *help;
  GbField field;
  int sort;
  int title_width;
  int content_width; /* of the cells seen so far */
  gsize longest;     /* the guessed width of the widest cell measured */
  int x;
  int width;
} GbSlot;

typedef struct
{
  GbSlot *slots;
  guint n_slots;
  guint n_keys;
  guint bar; /* or GB_NO_SLOT */
  guint first_datum;
  GHashTable *widths; /* by id: those that the user chose */
  int frozen;         /* the slots left of this do not scroll; 0 if all do */
  int total;
} GbColumns;

void gb_columns_init (GbColumns *self);
void gb_columns_clear (GbColumns *self);

/* Returns FALSE if the columns were those GbHeadings already, but perhaps for the sort. */
gboolean gb_columns_set (GbColumns *self, const GArray *headings);

gboolean gb_slot_is_number (const GbSlot *self);

/* Names take what the numbers leave of @width. */
void gb_columns_place (GbColumns *self, int width, int scroll);

/* A row has one label, which therefore reaches from its own key column to the end of the last. */
int gb_columns_get_label_width (const GbColumns *self, guint key);

guint gb_columns_get_slot_at (const GbColumns *self, double x);

/* The slot whose right edge can be dragged at @x. */
guint gb_columns_get_edge_at (const GbColumns *self, double x);

/* The position that the slot @from would take if dropped at @x. */
guint gb_columns_get_drop_at (const GbColumns *self, guint from, double x);

/* The GbSlots in their order after moving @from to the position @to.  NULL, with a reason for the
 * user, if that would group by a column that cannot be. */
GPtrArray *gb_columns_move (const GbColumns *self, guint from, guint to, GError **error);
