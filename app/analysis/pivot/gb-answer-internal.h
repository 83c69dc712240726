/* gb-answer-internal.h: what flat results and pivots have in common.
 *
 * An answer has one side, or two in a comparison: the new, then the baseline.  A group has a cell
 * for each field on each side, side after side.  After the view's own fields come hidden ones, if
 * its order and its weight need them.
 */
#pragma once

#include "analysis/pivot/gb-origin.h"
#include "analysis/scan/gb-summary-internal.h"

typedef struct
{
  GbView *view;
  GbSummary *sides[2];
  guint n_sides;
  gboolean omits_unchanged;

  GbField *fields; /* the group columns, then the fields */
  guint n_groups;
  guint n_fields;
  guint n_shown; /* of the fields */

  guint weight; /* a field */
  int peak;     /* a field, or -1 */
  guint sort;   /* an index into fields, so perhaps a group column */
  gboolean descending;
} GbAnswer;

/* Has not read the facts yet: see gb_summary_load(). */
GbAnswer *gb_answer_new (GbTrace *trace, const GbView *view, const GbBaseline *baseline,
                         GCancellable *cancellable, GError **error);
gboolean gb_answer_load (GbAnswer *self, GCancellable *cancellable, GError **error);
void gb_answer_free (GbAnswer *self);

#define gb_answer_n_cells(self) ((self)->n_sides * (self)->n_fields)
#define gb_answer_field(self, field) (&(self)->fields[(self)->n_groups + (field)])

/* A group's value for @field.  In a comparison amounts are differences.  A stack goes in @frames.
 */
GbValue gb_answer_get_value (const GbAnswer *self, const gint64 *cells, const GbSlice *slices,
                             guint field, GPtrArray *frames);

/* In a comparison, one of the two amounts that such a difference is made of: side 1 is before. */
GbValue gb_answer_get_side_value (const GbAnswer *self, const gint64 *cells, guint field,
                                  guint side);

/* In a comparison, whether any amount of a group differs. */
gboolean gb_answer_differs (const GbAnswer *self, const gint64 *cells);

/* The value of slot @slot for one row, from what gb_getter_fill() gave. */
GbValue gb_answer_get_row_value (const GbAnswer *self, guint slot, gint64 value, GPtrArray *frames);

/* The order of @n things by the value that @get gives for each: a permutation to free. */
typedef GbValue (*GbValueFunc) (guint index, GPtrArray *frames, gpointer user_data);
guint32 *gb_order_by_value (guint n, GbValueFunc get, gboolean descending, gpointer user_data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbAnswer, gb_answer_free)
