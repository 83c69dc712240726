/* gb-grid-columns.h: the summary table's columns, and where each is on screen.
 *
 * Slots run left to right: the key columns, the gold bar, the data columns.  Pixels count from the
 * table's left edge, after scrolling.
 */
#pragma once

#include "analysis/view/gb-view.h"

#define GB_BAR_WIDTH 8
#define GB_MIN_COLUMN_WIDTH 36
#define GB_NO_SLOT G_MAXUINT

typedef struct
{
  char *id; /* NULL for the bar */
  char *title;
  GbField field;
  gboolean right_aligned;
  int natural;   /* the width that its title and the cells seen so far ask for */
  gsize longest; /* the guessed width of the widest cell measured */
  int x;
  int width;
} GbSlot;

typedef struct
{
  GbSlot *slots;
  guint n_slots;
  guint bar;
  GHashTable *widths; /* by id: those that the user chose */
  int frozen;         /* the slots left of this do not scroll; 0 if all do */
  int total;
} GbColumns;

void gb_columns_init (GbColumns *self);
void gb_columns_clear (GbColumns *self);

/* Returns FALSE if the columns were those of @view already. */
gboolean gb_columns_set_view (GbColumns *self, const GbView *view);

/* A stack column takes what the others leave of @width. */
void gb_columns_place (GbColumns *self, int width, int scroll);

guint gb_columns_get_slot_at (const GbColumns *self, double x);

/* The slot whose right edge can be dragged at @x. */
guint gb_columns_get_edge_at (const GbColumns *self, double x);

/* The position that the slot @from would take if dropped at @x. */
guint gb_columns_get_drop_at (const GbColumns *self, guint from, double x);

/* @view with the slot @from moved to the position @to.  NULL, with a reason for the user, if that
 * would group by a column that cannot be. */
GbView *gb_columns_move (const GbColumns *self, const GbView *view, guint from, guint to,
                         GError **error);
