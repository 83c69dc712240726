/* gb-view-options.c: a view as a command line gives it.
 *
 * Options are G_OPTION_ARG_FILENAME so that GLib hands over their bytes unconverted: a function's
 * name is UTF-8 even when a script runs under LC_ALL=C.
 */
#include "document/options/gb-view-options.h"

#include "analysis/series/gb-series.h"
#include "analysis/trace/gb-blame.h"
#include "analysis/view/gb-expr.h"
#include "analysis/view/gb-profile-view.h"
#include "base/gb-units.h"
#include "document/options/gb-presets.h"
#include "document/symbolize/gb-symbolize.h"
#include "settings/gb-stack-tags.h"
#include "settings/gb-suppressions.h"
#include "settings/gb-wpa-profile.h"

typedef struct
{
  const char *name;
  gsize offset;
  gboolean repeats;
  const char *argument;
  const char *help;
} Option;

#define ONCE(field) G_STRUCT_OFFSET (GbViewOptions, field), FALSE
#define REPEATS(field) G_STRUCT_OFFSET (GbViewOptions, field), TRUE
#define N_TRACE_OPTIONS 5 /* the last ones */

static const Option options[] = {
  { "group", ONCE (group), "A,B", N_ ("Columns left of the gold bar") },
  { "columns", ONCE (columns), "X,Y", N_ ("Columns right of it, such as size or size:max") },
  { "range", ONCE (range), "A:B", N_ ("Seconds or marks; either side may be empty") },
  { "snapshot", ONCE (snapshot), N_ ("NAME"),
    N_ ("Take only this snapshot; of profiles, also by number from 1") },
  { "last", ONCE (last), N_ ("SECONDS"), N_ ("The range that ends with the trace, or now") },
  { "filter", REPEATS (filters), N_ ("QUERY"), N_ ("Keep the rows that meet a WPA query") },
  { "alive-at", ONCE (alive_at), N_ ("TIME"),
    N_ ("Keep blocks made in the range and still alive at TIME or \"end\"") },
  { "live-at", ONCE (live_at), N_ ("TIME"),
    N_ ("Keep the blocks that are live at TIME, \"peak\" or \"end\"") },
  { "callers", ONCE (callers), N_ ("NAME"), N_ ("Root stacks at NAME and show who calls it") },
  { "callees", ONCE (callees), N_ ("NAME"), N_ ("Root stacks at NAME and show what it calls") },
  { "by", ONCE (by), "function|module", N_ ("What the frames of a stack are") },
  { "sort", ONCE (sort), N_ ("[-]COLUMN"), N_ ("Order by COLUMN; with -, largest first") },
  { "limit", ONCE (limit), "N", N_ ("At most N rows; in a tree, under each parent") },
  { "units", ONCE (units), N_ ("COLUMN=UNIT,..."),
    N_ ("Units for people: B, KB, MB, GB, s, ms, us or ns") },
  { "preset", ONCE (preset), N_ ("NAME"), N_ ("Start from a preset") },
  { "profile", ONCE (profile), N_ ("FILE"), N_ ("Start from a WPA .wpaProfile") },
  { "chart", ONCE (chart), N_ ("KIND"), N_ ("The graph: lines, stacked, bars or flame") },
  { "budget", ONCE (budget), N_ ("SIZE"), N_ ("A budget line on the graph") },
  { "stack-tags", REPEATS (stack_tags), N_ ("FILE"),
    N_ ("Fill stack_tag from a WPA .stacktags file") },
  { "suppressions", REPEATS (suppressions), N_ ("FILE"),
    N_ ("Excuse leaks by a LeakSanitizer or heaptrack file, or \"builtin\"") },
  { "mine", REPEATS (mine), N_ ("PATTERN"),
    N_ ("Blame these functions, files, folders or modules as your own") },
  { "not-mine", REPEATS (not_mine), N_ ("PATTERN"), N_ ("Blame their callers instead") },
  { "symbols", REPEATS (symbols), N_ ("PATH"),
    N_ ("Where PDBs and debug files are, in the syntax of _NT_SYMBOL_PATH") },
};

#define N_VIEW_OPTIONS (G_N_ELEMENTS (options) - N_TRACE_OPTIONS)

void
gb_view_options_clear (GbViewOptions *self)
{
  for (guint i = 0; i < G_N_ELEMENTS (options); i++)
    if (options[i].repeats)
      g_strfreev (G_STRUCT_MEMBER (GStrv, self, options[i].offset));
    else
      g_free (G_STRUCT_MEMBER (char *, self, options[i].offset));
  *self = (GbViewOptions){ 0 };
}

GOptionEntry *
gb_view_options_list_entries (GbViewOptions *self, gboolean for_view)
{
  GOptionEntry *entries = g_new0 (GOptionEntry, G_N_ELEMENTS (options) + 2);
  guint n = 0;

  if (for_view)
    entries[n++] = (GOptionEntry){ "full-names",
                                   0,
                                   0,
                                   G_OPTION_ARG_NONE,
                                   &self->full_names,
                                   N_ ("Show whole names, and every library frame") };
  for (guint i = for_view ? 0 : N_VIEW_OPTIONS; i < G_N_ELEMENTS (options); i++)
    entries[n++] = (GOptionEntry){
      .long_name = options[i].name,
      .arg = options[i].repeats ? G_OPTION_ARG_FILENAME_ARRAY : G_OPTION_ARG_FILENAME,
      .arg_data = G_STRUCT_MEMBER_P (self, options[i].offset),
      .description = options[i].help,
      .arg_description = options[i].argument,
    };
  return entries;
}

gboolean
gb_view_options_has_view (const GbViewOptions *self)
{
  for (guint i = 0; i < N_VIEW_OPTIONS; i++)
    if (G_STRUCT_MEMBER (gpointer, self, options[i].offset) != NULL)
      return TRUE;
  return self->full_names;
}

gboolean
gb_view_options_has_rules (const GbViewOptions *self)
{
  return self->stack_tags != NULL || self->suppressions != NULL || self->profile != NULL
         || self->mine != NULL || self->not_mine != NULL;
}

gboolean
gb_view_options_apply_rules (const GbViewOptions *self, GbDocument *document, GPtrArray *notes,
                             GError **error)
{
  g_autoptr (GbTrace) trace = gb_document_dup_trace (document);
  g_autoptr (GbStackRules) tags = NULL, suppressions = NULL;
  g_autoptr (GbWpaProfile) profile = NULL;

  if (self->stack_tags != NULL
      && (tags = gb_stack_tags_load ((const char *const *) self->stack_tags, notes, error)) == NULL)
    return FALSE;
  if (tags == NULL && self->profile != NULL
      && (profile = gb_wpa_profile_load (self->profile, error)) == NULL)
    return FALSE;
  if (self->suppressions != NULL
      && (suppressions =
              gb_suppressions_load ((const char *const *) self->suppressions, trace, notes, error))
             == NULL)
    return FALSE;
  gb_document_set_stack_tags (document, profile != NULL ? profile->stack_tags : tags);
  gb_document_set_suppressions (document, suppressions);
  gb_document_set_owners (document, self->mine, self->not_mine);
  return TRUE;
}

static void
warn_of_idle_patterns (GbDocument *document, const char *option, GStrv patterns,
                       GPtrArray *warnings)
{
  g_autoptr (GbTrace) trace = gb_document_dup_trace (document);

  for (; warnings != NULL && patterns != NULL && *patterns != NULL; patterns++)
    if (!gb_trace_has_match (trace, *patterns))
      g_ptr_array_add (warnings, g_strdup_printf (_ ("%s “%s” matches no function, file or module"),
                                                  option, *patterns));
}

gboolean
gb_view_options_apply (const GbViewOptions *self, GbDocument *document, GPtrArray *warnings,
                       GbProgress *progress, GCancellable *cancellable, GError **error)
{
  g_autofree char *given = self->symbols ? g_strjoinv (";", self->symbols) : NULL;
  g_autofree char *symbol_path = gb_symbolize_dup_path (given);
  g_autoptr (GPtrArray) statuses = NULL;
  g_auto (GStrv) sentences = NULL;

  if (gb_view_options_has_rules (self)
      && !gb_view_options_apply_rules (self, document, warnings, error))
    return FALSE;

  statuses = gb_symbolize_load (document, symbol_path, progress, cancellable, error);
  if (statuses == NULL)
    return FALSE;
  sentences = gb_symbolize_list_warnings (statuses, given != NULL);
  for (guint i = 0; warnings != NULL && sentences[i] != NULL; i++)
    g_ptr_array_add (warnings, g_strdup (sentences[i]));
  warn_of_idle_patterns (document, "--mine", self->mine, warnings);
  warn_of_idle_patterns (document, "--not-mine", self->not_mine, warnings);
  return TRUE;
}

static gboolean
check_encoding (const GbViewOptions *self, GError **error)
{
  for (guint i = 0; i < N_VIEW_OPTIONS; i++)
    {
      gpointer value = G_STRUCT_MEMBER (gpointer, self, options[i].offset);
      g_autofree char *text = value && options[i].repeats ? g_strjoinv (" ", value) : NULL;

      if (value != NULL && value != self->profile && !g_utf8_validate (text ?: value, -1, NULL))
        return gb_fail (error, GB_ERROR_USAGE, _ ("The value of --%s is not UTF-8"),
                        options[i].name);
    }
  return TRUE;
}

static GbView *
start_view (const GbViewOptions *self, const GbTable *table, GPtrArray *notes, GError **error)
{
  g_autoptr (GbWpaProfile) profile = NULL;

  if (self->profile == NULL)
    return self->preset || !self->columns ? gb_presets_find (table, self->preset, error)
                                          : gb_view_new (table);
  if ((profile = gb_wpa_profile_load (self->profile, error)) == NULL)
    return NULL;
  for (guint i = 0; notes != NULL && i < profile->notes->len; i++)
    g_ptr_array_add (notes, g_strdup (profile->notes->pdata[i]));
  return gb_wpa_profile_dup_view (profile, table, self->preset, error);
}

/* Replaces @ids with the fields that @text lists. */
static gboolean
parse_fields (GStrv *ids, const GbTable *table, const char *text, GError **error)
{
  g_auto (GStrv) names = g_strsplit (text, ",", -1);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  for (guint i = 0; names[i] != NULL; i++)
    {
      g_autofree char *id = NULL;
      GbField field;

      if (*g_strstrip (names[i]) == '\0')
        continue;
      if (!gb_field_parse (&field, table, names[i], error))
        return FALSE;
      id = gb_field_dup_id (&field);
      g_strv_builder_add (builder, id);
    }
  g_strfreev (*ids);
  *ids = g_strv_builder_end (builder);
  return TRUE;
}

static void
remove_ids (GStrv ids, GStrv unwanted)
{
  guint n = 0;

  for (guint i = 0; ids[i] != NULL; i++)
    if (g_strv_contains ((const char **) unwanted, ids[i]))
      g_free (ids[i]);
    else
      ids[n++] = ids[i];
  ids[n] = NULL;
}

static gboolean
set_columns (const GbViewOptions *self, GbView *view, GError **error)
{
  const char *sorted = view->sort ? view->sort + (*view->sort == '-') : NULL;

  if ((self->group && !parse_fields (&view->group, view->table, self->group, error))
      || (self->columns && !parse_fields (&view->columns, view->table, self->columns, error)))
    return FALSE;
  if (view->group[0] == NULL && view->columns[0] == NULL)
    return gb_fail (error, GB_ERROR_USAGE, _ ("--columns needs at least one column"));

  /* What the preset said gives way to what the user says. */
  if (self->columns == NULL)
    remove_ids (view->columns, view->group);
  else if (self->group == NULL)
    remove_ids (view->group, view->columns);
  if (self->sort != NULL
      || (sorted && !g_strv_contains ((const char **) view->group, sorted)
          && !g_strv_contains ((const char **) view->columns, sorted)))
    {
      g_free (view->sort);
      view->sort = g_strdup (self->sort);
    }
  return TRUE;
}

static gboolean
set_flip (const GbViewOptions *self, GbView *view, GError **error)
{
  g_autofree char *name = g_strdup (self->callers ?: self->callees ?: view->flip_name);
  GbFlip flip = self->callers ? GB_FLIP_CALLERS : self->callees ? GB_FLIP_CALLEES : view->flip;
  gboolean by_module = self->by ? g_str_equal (self->by, "module") : view->by_module;

  if (self->callers != NULL && self->callees != NULL)
    return gb_fail (error, GB_ERROR_USAGE, _ ("Give --callers or --callees, not both"));
  if (self->by != NULL && !by_module && !g_str_equal (self->by, "function"))
    return gb_fail (error, GB_ERROR_USAGE, _ ("--by takes function or module, not \"%s\""),
                    self->by);
  if (name != NULL && *name == '\0')
    return gb_fail (error, GB_ERROR_USAGE, _ ("--callers and --callees need a name"));

  if (self->group == NULL && self->columns == NULL && (self->callers || self->callees))
    {
      gb_view_set_flip (view, flip, name, by_module);
      return TRUE;
    }

  /* Columns that were spelled out stay as they are, with or without a stack. */
  g_free (view->flip_name);
  view->flip_name = g_steal_pointer (&name);
  view->flip = flip;
  view->by_module = by_module;
  return TRUE;
}

static gboolean
set_unit (GbView *view, char *text, GError **error)
{
  static const char *const sizes[] = { "B", "KB", "MB", "GB", NULL };
  static const char *const times[] = { "s", "ms", "us", "ns", NULL };
  char *unit = strchr (text, '=');
  g_autofree char *id = NULL;
  GbField field;
  GbType type;

  if (unit == NULL)
    return gb_fail (error, GB_ERROR_USAGE, _ ("--units takes COLUMN=UNIT, such as size=MB"));
  *unit++ = '\0';
  if (!gb_field_parse (&field, view->table, g_strstrip (text), error))
    return FALSE;
  id = gb_field_dup_id (&field);
  type = gb_field_get_type (&field);
  for (guint i = 0; sizes[i] != NULL && (type == GB_TYPE_BYTES || type == GB_TYPE_TIME); i++)
    {
      const char *known = type == GB_TYPE_BYTES ? sizes[i] : times[i];

      if (g_ascii_strcasecmp (unit, known) == 0)
        {
          gb_view_set_unit (view, id, known);
          return TRUE;
        }
    }
  return gb_fail (error, GB_ERROR_USAGE, _ ("\"%s\" is not a unit of the column %s"), unit, id);
}

static gboolean
set_looks (const GbViewOptions *self, GbView *view, GError **error)
{
  static const char *const charts[] = {
    [GB_CHART_LINES] = "lines",
    [GB_CHART_STACKED] = "stacked",
    [GB_CHART_BARS] = "bars",
    [GB_CHART_FLAME] = "flame",
  };
  g_auto (GStrv) units = g_strsplit (self->units ?: "", ",", -1);
  guint chart = 0;

  view->full_names |= self->full_names;
  for (guint i = 0; units[i] != NULL; i++)
    if (!set_unit (view, units[i], error))
      return FALSE;
  if (self->limit != NULL
      && !g_ascii_string_to_unsigned (self->limit, 10, 0, G_MAXINT64, &view->limit, NULL))
    return gb_fail (error, GB_ERROR_USAGE, _ ("--limit takes a number of rows, not \"%s\""),
                    self->limit);
  if (self->budget != NULL && (!gb_parse_size (self->budget, &view->budget) || view->budget < 0))
    return gb_fail (error, GB_ERROR_USAGE, _ ("--budget takes a size such as 5GB, not \"%s\""),
                    self->budget);
  if (self->chart == NULL)
    return TRUE;
  while (chart < G_N_ELEMENTS (charts) && !g_str_equal (self->chart, charts[chart]))
    chart++;
  if (chart == G_N_ELEMENTS (charts))
    return gb_fail (error, GB_ERROR_USAGE,
                    _ ("--chart takes lines, stacked, bars or flame, not \"%s\""), self->chart);
  view->chart = chart;
  return TRUE;
}

/* A mark that is called "end" or "peak" wins over the word. */
static gboolean
parse_moment (gint64 *time, GbTrace *trace, const GbView *view, const char *text, GPtrArray *notes,
              GError **error)
{
  g_autofree char *when = NULL;
  g_autofree char *size = NULL;
  GbView whole = *view;
  gint64 bytes;

  if (!g_str_equal (text, "end") && !g_str_equal (text, "peak"))
    return gb_instant_parse (time, trace, text, error);
  if (gb_instant_parse (time, trace, text, NULL))
    return TRUE;
  if (g_str_equal (text, "end"))
    {
      *time = GB_TIME_END;
      return TRUE;
    }

  /* As for at_peak, a flip does not move the peak. */
  whole.flip = GB_FLIP_NONE;
  if (!gb_series_find_peak (trace, &whole, time, &bytes, NULL, error))
    return FALSE;
  when = gb_format_time (*time, gb_trace_get_time_scale (trace));
  size = gb_format_size (bytes, NULL);
  if (notes != NULL)
    g_ptr_array_add (notes, g_strdup_printf (_ ("The peak of %s is at %s %s"), size, when,
                                             gb_trace_get_time_unit (trace)));
  return TRUE;
}

gboolean
gb_view_options_parse_range (const char *text, const char *last, GbTrace *trace, GbRange *range,
                             GError **error)
{
  if (text != NULL && last != NULL)
    return gb_fail (error, GB_ERROR_USAGE, _ ("Give --range or --last, not both"));
  return last != NULL ? gb_range_parse_last (range, trace, last, error)
                      : text == NULL || gb_range_parse (range, trace, text, error);
}

static gboolean
set_times (const GbViewOptions *self, GbTrace *trace, GbView *view, GPtrArray *notes,
           GError **error)
{
  g_autofree char *survivors = NULL;
  g_autofree char *live = NULL;
  gint64 time;

  if (self->snapshot != NULL && view->table->has_sums
      && !gb_range_find_profile (&view->range, trace, self->snapshot, error))
    return FALSE;
  if (!gb_view_options_parse_range (self->range, self->last, trace, &view->range, error))
    return FALSE;
  if (self->alive_at != NULL)
    {
      if (!parse_moment (&time, trace, view, self->alive_at, notes, error))
        return FALSE;
      survivors = gb_expr_survivors (trace, view->range.from, view->range.to, time);
      gb_view_add_filter (view, survivors);
    }
  if (self->live_at != NULL)
    {
      if (!parse_moment (&time, trace, view, self->live_at, notes, error))
        return FALSE;
      if (g_str_equal (self->live_at, "peak") && !gb_instant_parse (&time, trace, "peak", NULL))
        live = gb_series_dup_peak_query (trace, view, NULL, error);
      else
        live = gb_expr_live_at (trace, time);
      if (live == NULL)
        return FALSE;
      gb_view_add_filter (view, live);
    }
  return TRUE;
}

static gboolean
add_filters (const GbViewOptions *self, GbView *view, GError **error)
{
  if ((self->alive_at || self->live_at) && view->table->shape != GB_SHAPE_BLOCKS)
    return gb_fail (error, GB_ERROR_USAGE,
                    _ ("--alive-at and --live-at need a table of blocks, which %s is not"),
                    view->table->id);
  if (self->snapshot != NULL && view->table->shape < GB_SHAPE_SNAPSHOTS)
    return gb_fail (error, GB_ERROR_USAGE, _ ("The table %s has no snapshots"), view->table->id);
  if (self->snapshot != NULL && view->table->has_sums && self->range != NULL)
    return gb_fail (error, GB_ERROR_USAGE, _ ("Give --range or --snapshot, not both"));
  if (self->snapshot != NULL && !view->table->has_sums)
    {
      g_autofree char *name = gb_expr_quote (self->snapshot);
      g_autofree char *query = g_strconcat ("[snapshot]:=", name, NULL);

      gb_view_add_filter (view, query);
    }
  for (guint i = 0; self->filters != NULL && self->filters[i] != NULL; i++)
    {
      g_autoptr (GError) mistake = NULL;
      guint position = 0;

      if (!gb_expr_check (view->table, self->filters[i], &position, &mistake))
        return gb_fail (error, GB_ERROR_USAGE, "%s\n  %s\n  %*s", mistake->message,
                        self->filters[i], (int) position + 1, "^");
      gb_view_add_filter (view, self->filters[i]);
    }
  return TRUE;
}

GbView *
gb_view_options_build (const GbViewOptions *self, GbTrace *trace, const GbTable *table,
                       GPtrArray *notes, GError **error)
{
  g_autoptr (GbView) view = NULL;

  if (!check_encoding (self, error) || (view = start_view (self, table, notes, error)) == NULL
      || !set_columns (self, view, error) || !set_flip (self, view, error)
      || !set_looks (self, view, error) || !add_filters (self, view, error)
      || !gb_view_normalize (view, error)
      || (trace != NULL
          && (!gb_view_check_labels (view, trace, error)
              || !set_times (self, trace, view, notes, error))))
    return NULL;
  if (trace != NULL && self->columns == NULL)
    gb_view_fit (view, trace);
  return g_steal_pointer (&view);
}
