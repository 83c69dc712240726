/* gb-filter-internal.h: queries, ready to test the rows of one trace.
 *
 * Testing changes nothing in a filter, so threads can share one.
 */
#pragma once

#include "analysis/columns/gb-column-internal.h"
#include "analysis/view/gb-term-internal.h"
#include "analysis/view/gb-view.h"

typedef struct GbFilter GbFilter;

/* Borrows @trace. */
GbFilter *gb_filter_new (GbTrace *trace, const GbTable *table, const char *const *queries,
                         GError **error);
void gb_filter_free (GbFilter *self);

/* The conditions that depend on the key alone, as 1 or 0 for each key; NULL if there are none. */
const guint8 *gb_filter_get_keys (const GbFilter *self);

/* Whether there are other conditions, and what they need of a row.  If that is nothing, they can
 * test stored totals too. */
gboolean gb_filter_tests_rows (const GbFilter *self);
guint gb_filter_get_needs (const GbFilter *self);

/* Whether those can test the kinds of a tape, which have only a size and a key for all its @kin. */
gboolean gb_filter_can_test_kinds (const GbFilter *self, const guint32 *kin);

/* Drops the rows that fail those other conditions. */
void gb_filter_apply (const GbFilter *self, GbRows *rows);

/* Whether a comparison with a text, not with null, holds for @text. */
gboolean gb_filter_passes_text (const GbTerm *term, const char *text);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbFilter, gb_filter_free)
