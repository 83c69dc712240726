/* gb-row-model.h: a pivot together with its cursor and selection.
 *
 * Opening a row renumbers those below it, so everything that names a row lives beside the pivot,
 * on its worker, and changes in the order that the user asked.  The main thread sees only
 * GbVisibleRows, which are copies.  Calls block.
 */
#pragma once

#include "analysis/pivot/gb-pivot.h"
#include "workflow/gb-question.h"

#include <gtk/gtk.h>

typedef struct GbRowModel GbRowModel;

typedef enum
{
  GB_ROWS_LOOK, /* changes nothing */
  GB_ROWS_ASK,  /* question, and perhaps expansion */
  GB_ROWS_PICK, /* row, how */
  GB_ROWS_MOVE, /* distance, how */
  GB_ROWS_SELECT_ALL,
  GB_ROWS_SELECT_NONE,
  GB_ROWS_TOGGLE,  /* row, or GB_NO_ROW for the cursor */
  GB_ROWS_DESCEND, /* opens the cursor's row, or moves to its heaviest child */
  GB_ROWS_ASCEND,  /* closes it, or moves to its parent */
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

typedef struct
{
  GbQuestion *question;
  GbField weight; /* its column is NULL if nothing adds up */
  guint epoch;    /* changes whenever rows are renumbered */
  GbPage *page;   /* NULL if the caller's is still good */
  GVariant *expansion;
  GtkBitset *selection;
  guint64 cursor;     /* or GB_NO_ROW */
  GbPage *cursor_row; /* that row alone, or NULL */
  guint picks;        /* changes whenever the cursor or the selection may stand for other data */
  gboolean follow;    /* the cursor should be scrolled into view */
  gboolean missed;    /* the text to find is nowhere */
} GbVisibleRows;

GbRowModel *gb_row_model_new (void);
void gb_row_model_free (GbRowModel *self);

/* Takes @step and looks at the result.  The caller shows @n_shown rows from @top on, out of a page
 * of @known_epoch. */
GbVisibleRows *gb_row_model_step (GbRowModel *self, const GbRowStep *step, guint64 top,
                                  guint n_shown, guint known_epoch, GCancellable *cancellable,
                                  GError **error);
void gb_visible_rows_free (GbVisibleRows *self);

/* A query for each selected row, or with @cursor_only for the cursor's. */
GStrv gb_row_model_list_queries (GbRowModel *self, gboolean cursor_only, GCancellable *cancellable,
                                 GError **error);

/* The selected rows under their titles, as exact values between tabs. */
char *gb_row_model_format_selection (GbRowModel *self, GCancellable *cancellable, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbVisibleRows, gb_visible_rows_free)
