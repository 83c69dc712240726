/* gb-row-source.h: what a GbGrid shows: rows that are read a page at a time, with a cursor.
 *
 * Signals:
 *   "changed" ()  there is a new sight, or an error
 *   "picked" ()   the cursor or the selection stands for other data
 */
#pragma once

#include "analysis/pivot/gb-pivot.h"
#include "workflow/gb-question.h"

#include <gtk/gtk.h>

typedef enum
{
  GB_HEADING_TEXT,
  GB_HEADING_WIDE, /* takes, or gives up, what the others leave */
  GB_HEADING_NUMBER,
  GB_HEADING_WEIGHT, /* a number with a bar for its share */
  GB_HEADING_CHANGE, /* the same, for growth and shrinkage */
  GB_HEADING_LINK,   /* a click on its text activates the row */
  GB_HEADING_KEY,    /* shows the labels of the tree; these come first */
  GB_HEADING_BAR,    /* the gold bar, after the keys */
} GbHeadingKind;

typedef struct
{
  const char *title;
  GbHeadingKind kind;
  const char *id;   /* of a pivot's field, or NULL */
  const char *help; /* or NULL */
  GbField field;    /* its column may be NULL */
  int sort;         /* 1 if the rows ascend by it, -1 if they descend */
} GbHeading;

typedef enum
{
  GB_ROWS_LOOK, /* changes nothing */
  GB_ROWS_ASK,  /* question, and perhaps expansion */
  GB_ROWS_PICK, /* row, how */
  GB_ROWS_MOVE, /* distance, how */
  GB_ROWS_SELECT_ALL,
  GB_ROWS_SELECT_NONE,
  GB_ROWS_TOGGLE,    /* row, or GB_NO_ROW for the cursor */
  GB_ROWS_DESCEND,   /* opens the cursor's row, or moves to its heaviest child */
  GB_ROWS_ASCEND,    /* closes it, or moves to its parent */
  GB_ROWS_PICK_CODE, /* the first row that names a function or a line */
  GB_ROWS_OPEN_ALL,
  GB_ROWS_CLOSE_ALL,
  GB_ROWS_REVEAL, /* path */
  GB_ROWS_FIND,   /* text; a distance below 0 looks backwards, and 0 accepts the cursor's row */
} GbRowStepKind;

typedef enum
{
  GB_PICK_ONLY,
  GB_PICK_EXTEND,
  GB_PICK_INVERT,
  GB_PICK_CURSOR, /* leaves the selection alone */
} GbPick;

typedef struct
{
  GbRowStepKind kind;
  guint epoch; /* of the sight that row was taken from; the step is ignored if that has passed */
  guint64 row;
  gint64 distance;
  GbPick how;
  char *text;
  GStrv path;
  GbQuestion *question;
  GVariant *expansion;
} GbRowStep;

/* Moves a cursor to @row, and with it the anchor and the selection as @how says. */
void gb_row_source_pick (GtkBitset *selection, guint64 *cursor, guint64 *anchor, guint64 row,
                         GbPick how);

/* A sight: what can be shown until the next one. */
typedef struct
{
  GArray *headings;      /* GbHeadings */
  GStringChunk *strings; /* theirs, or NULL */
  char *tree_id;         /* differs when the rows have nothing to do with the earlier ones */
  guint epoch;           /* changes whenever rows are renumbered */
  GbPage *page;          /* its totals may be NULL */
  GPtrArray *ancestors;  /* of the page's first row, each a GbPage; or NULL */
  GtkBitset *selection;
  guint64 cursor;     /* or GB_NO_ROW */
  GbPage *cursor_row; /* that row alone, or NULL */
  guint picks;        /* changes whenever the cursor or the selection may stand for other data */
  gboolean follow;    /* the cursor should be scrolled into view */

  /* Only of a pivot. */
  GbQuestion *question;
  GbField weight; /* its column is NULL if nothing adds up */
  GVariant *expansion;
  gboolean has_searched; /* the step was GB_ROWS_FIND */
  guint match;           /* which of them the cursor is on, or 0 */
  guint n_matches;       /* up to GB_ROWS_MAX_MATCHES */
} GbVisibleRows;

#define GB_ROWS_MAX_MATCHES 1000

/* The label of a pivot's @row, if that names a function; or NULL. */
const char *gb_visible_rows_get_function (const GbVisibleRows *self, const GbRow *row);
void gb_visible_rows_free (GbVisibleRows *self);

#define GB_TYPE_ROW_SOURCE (gb_row_source_get_type ())
G_DECLARE_INTERFACE (GbRowSource, gb_row_source, GB, ROW_SOURCE, GObject)

struct _GbRowSourceInterface
{
  GTypeInterface parent;

  const GbVisibleRows *(*get_visible) (GbRowSource *self);
  void (*step) (GbRowSource *self, const GbRowStep *step);
  void (*set_window) (GbRowSource *self, guint64 top, guint n_rows);
};

/* NULL before the first answer and after an error.  Its page is never NULL. */
const GbVisibleRows *gb_row_source_get_visible (gpointer self);

/* Copies @step, whose row is one of the current sight. */
void gb_row_source_step (gpointer self, const GbRowStep *step);

/* Says which rows are wanted on screen, so that they and their neighbours are read. */
void gb_row_source_set_window (gpointer self, guint64 top, guint n_rows);

/* NULL unless @index is in the page at hand, or is an ancestor of a row that is. */
const GbRow *gb_row_source_get_row (gpointer self, guint64 index);
gboolean gb_row_source_is_selected (gpointer self, guint64 index);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbVisibleRows, gb_visible_rows_free)
