/* gb-inquest-private.h: the questions that topics ask of a trace, and findings made of the answers.
 *
 * The first failure is kept, and every later question has an empty answer, so that a topic reads as
 * a plain list of questions.
 */
#pragma once

#include "analysis/pivot/gb-result.h"
#include "analysis/report/findings/gb-finding.h"

#define GB_SITE "blame,blame_line" /* the group columns that name a line of the user's code */
#define GB_MOST_CELLS 6

typedef struct
{
  GbTrace *trace;
  GbTrace *baseline;
  GCancellable *cancellable;
  GError *error;
  GPtrArray *findings;
  GbRange baseline_range;
} GbInquest;

/* A row of an answer: its group columns, then its data columns. */
typedef struct
{
  const char *texts[GB_MOST_CELLS]; /* the trace's own; NULL if absent */
  gint64 numbers[GB_MOST_CELLS];    /* GB_UNKNOWN if absent */
} GbSum;

#define gb_sum_at(sums, i) (&g_array_index (sums, GbSum, i))

/* Lists are parted by commas.  @filter may be NULL. */
GbView *gb_inquest_new_view (const GbTable *table, const char *group, const char *columns,
                             const char *filter);
GbView *gb_inquest_regroup (const GbView *view, const char *group);

/* Keeps the rows of @view whose @column is @text, or with NULL, is absent. */
void gb_inquest_narrow (GbView *view, const char *column, const char *text);

/* NULL unless the trace has rows in it. */
const GbTable *gb_inquest_find_table (GbInquest *self, const char *id);

/* The same, of the table that lists all of @layer. */
const GbTable *gb_inquest_find_layer (GbInquest *self, GbLayer layer);

/* The trace's tables of allocators, but for commit where it only holds the heap. */
GPtrArray *gb_inquest_list_tables (GbInquest *self);

/* The GbSums of @view in its order, at most @limit (0 for all); less the baseline if @compares. */
GArray *gb_inquest_ask (GbInquest *self, const GbView *view, guint limit, gboolean compares);

/* The total of @column over the rows of @view in @trace, or GB_UNKNOWN. */
gint64 gb_inquest_total (GbInquest *self, GbTrace *trace, const GbView *view, const char *column);

/* Takes @view, which may be NULL. */
GbFinding *gb_inquest_add (GbInquest *self, const char *id, const char *title, GbView *view);

/* A line that is about no code. */
GbCulprit *gb_finding_add_line (GbFinding *self, const char *name, gint64 bytes);

/* A line for a site, whose view is the finding's own, narrowed to it and grouped by stack. */
GbCulprit *gb_finding_add_site (GbFinding *self, const char *blame, const char *blame_line,
                                gint64 bytes);

/* Adds the sites of the finding's view, which has the groups GB_SITE and one data column, that have
 * a hundredth of @total or more.  @with_both gives them a count and bytes, which must then be
 * those of the very blocks. */
void gb_inquest_add_sites (GbInquest *self, GbFinding *finding, gint64 total, gboolean with_both);

/* "1.50 MB" and "1,024" for a format's arguments.  They last until the end of the block. */
#define gb_size_text(bytes) gb_inquest_spell ((char[32]){ 0 }, GB_TYPE_BYTES, bytes)
#define gb_count_text(count) gb_inquest_spell ((char[32]){ 0 }, GB_TYPE_COUNT, count)
const char *gb_inquest_spell (char room[32], GbType type, gint64 number);

/* "1.25 s", to three digits or so. */
char *gb_inquest_format_time (GbInquest *self, gint64 time);
char *gb_inquest_format_blocks (gint64 count);
