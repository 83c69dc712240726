/* gb-report-html.c: findings as one page, to attach to a bug or a CI run. */
#include "export/gb-html.h"
#include "export/report/gb-report-charts-private.h"
#include "export/report/gb-report.h"

static const char style[] =
    "body { max-width: 72rem }\n"
    "h2 { font-size: 1rem; margin: 1.6rem 0 .3rem }\n"
    "h2 span { font-weight: normal; margin-left: .8rem }\n"
    ".warning h2 b { color: #d9480f }\n"
    "table { border-collapse: collapse; width: 100%; table-layout: fixed }\n"
    "td { padding: .1rem .5rem; border-bottom: 1px solid #8883; overflow-wrap: anywhere }\n"
    "td.amount { width: 7rem; text-align: right; font-variant-numeric: tabular-nums }\n"
    "td.aside { width: 24%; opacity: .8 }\n"
    "code { display: block; margin-top: .3rem; font-size: .8rem; opacity: .7; user-select: all }\n"
    ".plot { display: grid; grid-template-columns: auto 1fr; gap: 0 .5rem; font-size: .8rem }\n"
    ".plot svg { width: 100%; height: 15rem; border: solid #888; border-width: 0 0 1px 1px }\n"
    ".plot path { fill: var(--c) }\n"
    ".sizes, .times { display: flex; justify-content: space-between }\n"
    ".sizes { flex-direction: column; text-align: right }\n"
    ".times { grid-column: 2 }\n"
    ".legend { display: flex; flex-wrap: wrap; gap: 0 1.2rem; padding: 0; list-style: none }\n"
    ".legend li { overflow-wrap: anywhere }\n"
    ".legend li::before { content: '\\25a0\\a0'; color: var(--c) }\n"
    ".c0 { --c: #3b7dd8 } .c1 { --c: #e8a33d } .c2 { --c: #3fa66a } .c3 { --c: #d1574f }\n"
    ".c4 { --c: #8d6bc9 } .c5 { --c: #3aafb9 } .c6 { --c: #d77bb0 } .c7 { --c: #999 }\n"
    ".flame { position: relative; font-size: 12px; line-height: 19px }\n"
    ".flame div { position: absolute; box-sizing: border-box; height: 19px; text-indent: 3px;\n"
    "  border-right: 1px solid Canvas; overflow: hidden; white-space: nowrap;\n"
    "  text-overflow: ellipsis; background: #ccd3db; color: #111 }\n"
    ".flame .mine { background: #f3c969 }\n"
    ".flame div:hover { filter: brightness(.88) }\n";

static void
append_culprit (GString *out, const GbCulprit *culprit)
{
  gb_html_append (out, "<tr><td class=\"amount\">", culprit->amount, "</td>");
  gb_html_append (out, "<td title=\"", culprit->blame ?: "", "\">");
  gb_html_append (out, "", culprit->name, "</td>");
  gb_html_append (out, "<td class=\"aside\" title=\"", culprit->blame_line ?: "", "\">");
  gb_html_append (out, "", culprit->place ?: "", "</td>");
  gb_html_append (out, "<td class=\"aside\">", culprit->remark ?: "", "</td></tr>\n");
}

static void
append_finding (GString *out, const GbReport *self, const GbFinding *finding)
{
  g_autofree char *command =
      finding->view ? self->format_command (self, finding->view, finding->compares) : NULL;

  g_string_append (out, finding->is_warning ? "<section class=\"warning\">" : "<section>");
  gb_html_append (out, "<h2><b>", finding->title, "</b> ");
  gb_html_append (out, "<span>", finding->headline, "</span></h2>\n<table>\n");
  for (guint i = 0; i < finding->culprits->len; i++)
    {
      const GbCulprit *culprit = finding->culprits->pdata[i];

      if (g_str_equal (finding->id, GB_FINDING_GAPS))
        gb_html_append (out, "<tr><td>", culprit->name, "</td></tr>\n");
      else
        append_culprit (out, culprit);
    }
  g_string_append (out, "</table>\n");
  if (command != NULL)
    gb_html_append (out, "<code>", command, "</code>\n");
  g_string_append (out, "</section>\n");
}

static const GbView *
find_peak_view (const GbReport *self)
{
  for (guint i = 0; i < self->findings->len; i++)
    if (g_str_equal (((GbFinding *) self->findings->pdata[i])->id, "peak"))
      return ((GbFinding *) self->findings->pdata[i])->view;
  return NULL;
}

char *
gb_report_render_html (const GbReport *self, GCancellable *cancellable, GError **error)
{
  g_autofree char *title =
      self->baseline != NULL
          ? g_strdup_printf (_ ("Memory report on %s, against %s"), self->name, self->baseline_name)
          : g_strdup_printf (_ ("Memory report on %s"), self->name);
  const GbView *peak = find_peak_view (self);
  g_autoptr (GString) out = g_string_new (NULL);

  gb_html_begin (out, title, style);
  if (peak != NULL)
    {
      gb_html_append (out, "<h2>", _ (peak->table->title), "</h2>\n");
      if (!gb_report_append_timeline (out, self->trace, peak, cancellable, error))
        return NULL;
    }
  for (guint i = 0; i < self->findings->len; i++)
    append_finding (out, self, self->findings->pdata[i]);
  if (peak != NULL)
    {
      gb_html_append (out, "<h2>", _ ("Stacks at the peak"), "</h2>\n");
      if (!gb_report_append_flame (out, self->trace, peak, cancellable, error))
        return NULL;
    }
  gb_html_end (out);
  return g_string_free (g_steal_pointer (&out), FALSE);
}
