/* gb-filter-words.c: a filter in plain words.  What is not understood stays as it was typed. */
#include "ui/model/gb-filter-words.h"

#include "draw/gb-axis.h"

static const char *const phrases[][2] = {
  { "[ended_by]:=\"exit\" OR [ended_by]:=\"never\"", N_ ("Never freed") },
  { "[reach]:=\"lost\" OR [reach]:=\"indirectly lost\"", N_ ("Lost") },
  { "NOT ([reach]:=lost OR [reach]:=\"indirectly lost\")", N_ ("Not lost") },
  { "[reach]:=lost OR [reach]:=\"indirectly lost\"", N_ ("Lost") },
  { "[impact]:=\"Impacting\"", N_ ("Changes what is held across the range") },
  { "NOT ([mm_list]:=\"Free\" OR [mm_list]:=\"Zeroed\" OR [mm_list]:=\"Unaccounted\")",
    N_ ("Pages with known content") },
  { "[category]:=\"Image\" OR [category]:=\"MapFile\" OR [category]:=\"CopyOnWriteImage\" OR "
    "[category]:=\"Driver\" OR [category]:=\"DriverFile\" OR [category]:=\"MetaFile\"",
    N_ ("Pages of files") },
  { "[category]:=\"NonPagedPool\" OR [category]:=\"PagedPool\"", N_ ("Pages of the pools") },
};

static const char *const words[][2] = {
  { "AND", N_ ("and") },
  { "OR", N_ ("or") },
  { "NOT", N_ ("not") },
  { "=", N_ ("is") },
  { "<>", N_ ("is not") },
  { "<=", "≤" },
  { ">=", "≥" },
  { "~=", N_ ("contains") },
  { "~<", N_ ("starts with") },
  { "~>", N_ ("ends with") },
  { "^", N_ ("starts with") },
  { "$", N_ ("is") },
  { "null", N_ ("absent") },
};

static const char *
translate (const char *word)
{
  for (guint i = 0; i < G_N_ELEMENTS (words); i++)
    if (g_str_equal (words[i][0], word))
      return _ (words[i][1]);
  return word;
}

static gboolean
reword (const GMatchInfo *match, GString *out, gpointer table)
{
  g_auto (GStrv) parts = g_match_info_fetch_all (match);
  g_autofree char *title = NULL, *value = NULL;
  GbField field;

  if (g_strv_length (parts) < 4 || !gb_field_parse (&field, table, parts[1], NULL))
    {
      g_string_append (out, translate (parts[0]));
      return FALSE;
    }
  title = gb_field_dup_title (&field, table);
  if (parts[3][0] == '"')
    {
      parts[3][strlen (parts[3]) - 1] = '\0';
      value = gb_column_shorten (field.column, parts[3] + 1);
    }
  g_string_append_printf (out, "%s %s %s", title, translate (parts[2]),
                          value ?: translate (parts[3]));
  return FALSE;
}

char *
gb_filter_describe (const GbTable *table, const char *query)
{
  static GRegex *term;
  g_autofree char *valid = g_utf8_make_valid (query, -1);

  for (guint i = 0; i < G_N_ELEMENTS (phrases); i++)
    if (g_str_equal (phrases[i][0], query))
      return g_strdup (_ (phrases[i][1]));
  if (g_regex_match_simple ("^\\[start\\]:<#(\\d+) AND NOT \\[end\\]:<#\\1$", valid, 0, 0))
    return g_strdup (_ ("Live at the peak"));
  if (term == NULL)
    term = g_regex_new ("\\[([^]]+)\\]:([~<>=^$]{1,2})(\"(?:[^\"\\\\]|\\\\.)*+\"|[^\\s()\"]+)|\"[^"
                        "\"]*\"|\\b(?:AND|OR|NOT)\\b",
                        0, 0, NULL);
  return g_regex_replace_eval (term, valid, -1, 0, 0, reword, (gpointer) table, NULL)
             ?: g_steal_pointer (&valid);
}

/* NULL if no mark is at @time. */
static const char *
find_mark (GbTrace *trace, gint64 time)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);

  for (guint i = 1; i < catalog->marks->len; i++)
    if ((gint64) gb_catalog_mark (catalog, i)->time == time
        && gb_catalog_mark (catalog, i)->name != 0)
      return gb_catalog_string (catalog, gb_catalog_mark (catalog, i)->name);
  return NULL;
}

char *
gb_format_moment (GbTrace *trace, gint64 time)
{
  const char *mark = find_mark (trace, time);

  if (mark != NULL)
    return g_strdup_printf ("“%s”", mark);
  return time == GB_TIME_END ? g_strdup (_ ("the end")) : gb_axis_format_instant (trace, time);
}

char *
gb_format_range_to_edit (GbTrace *trace, GbRange range)
{
  g_autofree char *times = gb_range_format (&range, trace), *named = NULL;
  g_auto (GStrv) ends = g_strsplit (times, ":", 2);
  GbRange parsed;

  if (gb_range_equal (range, GB_RANGE_WHOLE))
    return g_strdup ("");
  named = g_strconcat (find_mark (trace, range.from) ?: ends[0], ":",
                       find_mark (trace, range.to) ?: ends[1], NULL);
  /* A name may stand for several marks, or look like a time. */
  if (g_utf8_validate (named, -1, NULL) && gb_range_parse (&parsed, trace, named, NULL)
      && gb_range_equal (parsed, range))
    return g_steal_pointer (&named);
  return g_steal_pointer (&times);
}
