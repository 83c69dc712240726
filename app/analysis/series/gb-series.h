/* gb-series.h: the numbers behind a timeline.
 *
 * Time is cut into equal bins, and each bin keeps the highest level reached in it, so that a spike
 * of any length survives.  A result is a self-contained copy: ask for many more bins than pixels,
 * and zooming and panning can redraw from it while a finer one is computed.
 */
#pragma once

#include "analysis/series/gb-line.h"
#include "analysis/view/gb-view.h"

/* A line for each of the heaviest @max_lines values of the view's first group column (one line if
 * it has none), over its range and with its filters.  There are from @n_bins to twice as many bins,
 * or fewer if the range is that short.  With @max_lines 0 there is only the total, which is fast
 * for an unfiltered view: use that for thumbnails. */
GbSeries *gb_series_new (GbTrace *trace, const GbView *view, guint n_bins, guint max_lines,
                         GCancellable *cancellable, GError **error);

/* FALSE if @view draws a whole stack of lines, which then come without their own highs. */
gboolean gb_series_needs_highs (const GbView *view);

/* Heap, custom, commit and resident size as lines of one graph, as far as the trace has them.
 * They are layers over the same memory, so they are not additive. */
GbSeries *gb_series_new_layers (GbTrace *trace, const GbRange *range, guint n_bins,
                                GCancellable *cancellable, GError **error);
void gb_series_free (GbSeries *self);

/* When the view's whole table first reached its peak, and the bytes then.  Not for events. */
gboolean gb_series_find_peak (GbTrace *trace, const GbView *view, gint64 *time, gint64 *bytes,
                              GCancellable *cancellable, GError **error);

/* A query for the blocks that make up that peak.  A time would not do: many events may share it. */
char *gb_series_dup_peak_query (GbTrace *trace, const GbView *view, GCancellable *cancellable,
                                GError **error);

/* TRUE if the trace has more than one table of those layers. */
gboolean gb_series_has_layers (GbTrace *trace);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbSeries, gb_series_free)
