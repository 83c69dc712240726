/* gb-gaps.h: which answers are touched by what a trace is known to miss. */
#pragma once

#include "analysis/view/gb-view.h"

typedef enum
{
  GB_DOUBT_NONE,
  GB_DOUBT_UPPER_BOUND, /* the true total is no higher than the trace's */
  GB_DOUBT_UNKNOWN,
} GbDoubt;

/* What @gap leaves in doubt about the total of @field over the rows that @view lists. */
GbDoubt gb_gap_assess (const GbGap *gap, GbTrace *trace, const GbView *view, const GbField *field);

/* The ids of the tables that it touches, NULL-terminated; free the array with g_free(). */
const char **gb_gap_list_tables (const GbGap *gap);

/* For scripts: "either way", "too low" or "too high". */
const char *gb_gap_get_effect_id (const GbGap *gap);

/* Its cause, with its count and the process or tag that it is confined to. */
char *gb_gap_describe (const GbGap *gap, GbTrace *trace);

/* Whether @field, over the rows of @view, depends on the verdicts of scans. */
gboolean gb_view_needs_scan (const GbView *view, const GbField *field);
