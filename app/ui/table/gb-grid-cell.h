/* gb-grid-cell.h: one visible cell of a table.
 *
 * It is a widget so that screen readers can find it, and its accessible name is its text, which is
 * never read as markup.
 */
#pragma once

#include <gtk/gtk.h>

#define GB_TYPE_GRID_CELL (gb_grid_cell_get_type ())
G_DECLARE_FINAL_TYPE (GbGridCell, gb_grid_cell, GB, GRID_CELL, GtkWidget)

#define GB_CELL_PADDING 8
#define GB_ARROW_WIDTH 16

typedef enum
{
  GB_ARROW_NONE,
  GB_ARROW_BLANK, /* an expander's space */
  GB_ARROW_CLOSED,
  GB_ARROW_OPEN,
  GB_ARROW_RUN,       /* an open frame that only continues its parent */
  GB_ARROW_ASCENDING, /* these two follow the text */
  GB_ARROW_DESCENDING,
} GbArrow;

typedef struct
{
  GbArrow arrow;
  int indent; /* pixels */
  gboolean right_aligned;
  gboolean is_number; /* shown whole or not at all */
  gboolean is_change; /* its bar tells growth from shrinkage */
  gboolean is_link;
  gboolean mute;   /* the text is only a name, and is not drawn */
  guint dim_bytes; /* at the start of the text */
  double share;    /* of the cost bar, -1 to 1 */
} GbCellLook;

GtkWidget *gb_grid_cell_new (GtkAccessibleRole role);

/* Marks where @found, which may be NULL, occurs in @text. */
void gb_grid_cell_set (GbGridCell *self, const char *text, const char *found,
                       const GbCellLook *look);
/* The part of the cell, in its own coordinates, that nothing covers. */
void gb_grid_cell_set_span (GbGridCell *self, int left, int right);

const char *gb_grid_cell_get_text (GbGridCell *self);
gboolean gb_grid_cell_is_cut_off (GbGridCell *self);

/* @x is in the cell's own coordinates. */
gboolean gb_grid_cell_has_expander_at (GbGridCell *self, double x);

/* The pixels that @text would take in @widget's font. */
int gb_measure_text (GtkWidget *widget, const char *text);
