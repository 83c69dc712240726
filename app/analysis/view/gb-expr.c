/* gb-expr.c: checking and writing filters. */
#include "analysis/view/gb-expr.h"

#include "analysis/view/gb-term-internal.h"
#include "base/gb-units.h"

gboolean
gb_expr_check (const GbTable *table, const char *query, guint *position, GError **error)
{
  g_autoptr (GbTerm) term = gb_term_parse (table, query, position, error);

  return term != NULL;
}

char *
gb_expr_quote (const char *text)
{
  return gb_term_enclose ('"', text, '"');
}

char *
gb_expr_any (const char *const *queries, gboolean exclude)
{
  /* AND binds more tightly than OR, so the parts need no parentheses. */
  g_autofree char *any = g_strjoinv (" OR ", (char **) queries);

  return g_strdup_printf (exclude ? "NOT (%s)" : "%s", any);
}

static char *
format_instant (GbTrace *trace, gint64 time)
{
  return gb_format_time (time == GB_TIME_END ? gb_trace_get_duration (trace) : time,
                         gb_trace_get_time_scale (trace));
}

char *
gb_expr_survivors (GbTrace *trace, gint64 from, gint64 to, gint64 alive_at)
{
  g_autofree char *a = format_instant (trace, from);
  g_autofree char *b = format_instant (trace, to);
  g_autofree char *c = format_instant (trace, alive_at);

  return g_strdup_printf ("[start]:>=%s AND [start]:<%s AND NOT [end]:<%s", a, b, c);
}

char *
gb_expr_live_at (GbTrace *trace, gint64 time)
{
  g_autofree char *t = format_instant (
      trace, time == GB_TIME_END ? MAX (gb_trace_get_duration (trace) - 1, 0) : time);
  const GbCatalog *catalog = gb_trace_get_catalog (trace);

  /* What follows a mark may share its time, so it is left out, as from a range that ends there. */
  for (guint i = 1; time != GB_TIME_END && i < catalog->marks->len; i++)
    if ((gint64) gb_catalog_mark (catalog, i)->time == time)
      return g_strdup_printf ("[start]:<%s AND NOT [end]:<%s", t, t);
  return g_strdup_printf ("[start]:<=%s AND NOT [end]:<=%s", t, t);
}
