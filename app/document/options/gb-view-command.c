/* gb-view-command.c: writes a view as the command line that prints it, for Copy as Command. */
#include "document/options/gb-view-options.h"

#include "base/gb-shell.h"
#include "settings/gb-wpa-profile.h"

static void
append_word (GString *line, const char *word)
{
  g_autofree char *quoted = gb_shell_quote (word);

  g_string_append_printf (line, " %s", quoted);
}

static void
append_option (GString *line, const char *name, const char *value)
{
  if (value == NULL)
    return;
  g_string_append_printf (line, " --%s", name);
  append_word (line, value);
}

static void
append_each (GString *line, const char *name, GStrv values)
{
  for (guint i = 0; values != NULL && values[i] != NULL; i++)
    append_option (line, name, values[i]);
}

static void
append_list (GString *line, const char *name, GStrv values)
{
  g_autofree char *joined = g_strjoinv (",", values);

  append_option (line, name, joined);
}

static void
append_path (GString *line, const char *path)
{
  g_autofree char *safe = g_strconcat (*path == '-' ? "./" : "", path, NULL);

  append_word (line, safe);
}

static gboolean
is_whole (const GbRange *range)
{
  return range->from == 0 && range->to == GB_TIME_END;
}

static void
append_range (GString *line, const char *name, const GbRange *range, GbTrace *trace)
{
  g_autofree char *text = gb_range_format (range, trace);

  append_option (line, name, text);
}

/* --profile would bring its view too, so its tag files are named instead.  If it can no longer be
 * read it is named after all, so that the command says so rather than print other rows. */
static void
append_stack_tags (GString *line, const GbViewOptions *options)
{
  g_autoptr (GbWpaProfile) profile = NULL;

  if (options->stack_tags != NULL || options->profile == NULL)
    append_each (line, "stack-tags", options->stack_tags);
  else if ((profile = gb_wpa_profile_load (options->profile, NULL)) != NULL)
    append_each (line, "stack-tags", profile->tag_files);
  else
    append_option (line, "profile", options->profile);
}

char *
gb_view_options_format_command (const GbViewOptions *self, const GbView *view, GbTrace *trace,
                                const char *path, const char *baseline_path,
                                const GbRange *baseline_range)
{
  GString *line = g_string_new (baseline_path ? "goldbar diff" : "goldbar table");

  if (baseline_path != NULL)
    append_path (line, baseline_path);
  append_path (line, path);
  append_word (line, view->table->id);
  if (view->group[0] != NULL)
    append_list (line, "group", view->group);
  append_list (line, "columns", view->columns);
  if (!is_whole (&view->range))
    append_range (line, "range", &view->range, trace);
  if (baseline_path && baseline_range && !(is_whole (baseline_range) && is_whole (&view->range)))
    append_range (line, "base-range", baseline_range, trace);
  append_each (line, "filter", view->filters);
  if (view->flip != GB_FLIP_NONE)
    append_option (line, view->flip == GB_FLIP_CALLERS ? "callers" : "callees", view->flip_name);
  append_option (line, "by", view->by_module ? "module" : NULL);
  append_option (line, "sort", view->sort);
  if (view->limit > 0)
    g_string_append_printf (line, " --limit %" G_GUINT64_FORMAT, view->limit);
  if (view->units[0] != NULL)
    append_list (line, "units", view->units);
  if (view->full_names)
    g_string_append (line, " --full-names");
  if (self != NULL)
    {
      append_stack_tags (line, self);
      append_each (line, "suppressions", self->suppressions);
      append_each (line, "mine", self->mine);
      append_each (line, "not-mine", self->not_mine);
      append_each (line, "symbols", self->symbols);
    }
  return g_string_free (line, FALSE);
}
