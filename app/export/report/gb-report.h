/* gb-report.h: all of a trace's findings, as text, JSON or a page. */
#pragma once

#include "analysis/report/findings/gb-findings.h"

typedef struct GbReport GbReport;

/* The caller fills in all but the findings.  Everything but those is borrowed. */
struct GbReport
{
  GbTrace *trace;
  const char *name;
  GbTrace *baseline; /* or NULL */
  const char *baseline_name;

  /* The command line that prints @view, less the baseline if @compares. */
  char *(*format_command) (const GbReport *self, const GbView *view, gboolean compares);
  gconstpointer user_data;

  GPtrArray *findings;
};

/* Blocks. */
gboolean gb_report_find (GbReport *self, GCancellable *cancellable, GError **error);
void gb_report_clear (GbReport *self);

typedef struct
{
  guint n_rows;        /* sites are left out to fit, but never a finding's first */
  gboolean omits_gaps; /* their sentences have just been shown as warnings */
} GbScreen;

char *gb_report_render_text (const GbReport *self, const GbScreen *screen);
char *gb_report_render_json (const GbReport *self);

/* One page that loads nothing and runs nothing.  Blocks, for its charts. */
char *gb_report_render_html (const GbReport *self, GCancellable *cancellable, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GbReport, gb_report_clear)
