/* gb-page.h: rows of a pivot as text that another thread can show. */
#pragma once

#include "analysis/pivot/gb-origin.h"
#include "analysis/trace/gb-owners.h"

typedef struct
{
  char *text;     /* for people, in the view's unit; "" if absent */
  char *plain;    /* for copying: exact */
  double share;   /* for a cost bar, -1 to 1 of the column's total; 0 if it has none */
  GbValue before; /* in a comparison, what an amount is the difference of */
  GbValue after;
} GbCell;

typedef struct
{
  GbRowKind kind;
  guint64 parent; /* a row, or GB_NO_ROW */
  guint depth;    /* how many rows are above it in the tree */
  guint column;   /* the group column that shows the label; for a leaf, the last one */
  guint indent;   /* within that column; an only child frame takes none */
  gboolean expandable;
  gboolean expanded;
  gboolean holds_leaves; /* opening it lists single blocks or events */
  char *label;           /* for a leaf, its address or time */
  char *shown;           /* the label for people: short, unless the view has full names */
  GbOwner owner;         /* of a frame, or 0 */
  char *module;          /* of a frame, or NULL */
  GbOrigin origin;       /* of a leaf */
  GbCell *cells;         /* one for each data column */
} GbRow;

typedef struct
{
  guint64 n_total; /* rows in the whole pivot when this was read */
  guint64 first;
  guint n_rows;
  guint n_cells;
  GbRow *rows;
  GbCell *totals; /* of the whole table */
} GbPage;

void gb_page_free (GbPage *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbPage, gb_page_free)
