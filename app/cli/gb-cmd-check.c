/* gb-cmd-check.c: fails when a total is over its budget, and says which stacks to blame. */
#include "cli/gb-cli.h"

#include "analysis/pivot/gb-result.h"
#include "base/gb-units.h"
#include "export/gb-escape.h"

#define N_BLAMED 5
#define N_FRAMES 24

typedef struct
{
  GbField field;
  gint64 most;
} Budget;

typedef struct
{
  FILE *stream;
  GbTrace *trace;
  const GbView *view;
} Check;

static gboolean
parse_budget (Budget *self, const GbTable *table, gint64 time_scale, const char *text,
              GError **error)
{
  const char *value = strchr (text, '=');
  g_autofree char *name = value ? g_strndup (text, value - text) : NULL;
  GbType type;

  if (value == NULL)
    return gb_fail (error, GB_ERROR_USAGE,
                    _ ("--max takes COLUMN=SIZE, such as peak=512MB, not \"%s\""), text);
  if (!gb_field_parse (&self->field, table, name, error))
    return FALSE;

  value++;
  type = gb_field_get_type (&self->field);
  if (type != GB_TYPE_BYTES && type != GB_TYPE_COUNT && type != GB_TYPE_TIME)
    return gb_fail (error, GB_ERROR_USAGE, _ ("The column %s has no total to check"), name);
  if (self->field.aggregate == GB_AGGREGATE_DEFAULT
      && (type == GB_TYPE_TIME || (type == GB_TYPE_BYTES && table->shape == GB_SHAPE_COUNTERS)))
    return gb_fail (error, GB_ERROR_USAGE, _ ("These values have no total; give %s:max or %s:avg"),
                    name, name);
  if (type == GB_TYPE_BYTES ? gb_parse_size (value, &self->most)
      : type == GB_TYPE_TIME
          ? gb_parse_time (value, time_scale, &self->most)
          : g_ascii_string_to_signed (value, 10, G_MININT64, G_MAXINT64, &self->most, NULL))
    return TRUE;
  return gb_fail (error, GB_ERROR_USAGE, _ ("\"%s\" is not a value for the column %s"), value,
                  name);
}

static GArray *
parse_budgets (GStrv texts, const GbTable *table, gint64 time_scale, GError **error)
{
  g_autoptr (GArray) budgets = g_array_new (FALSE, TRUE, sizeof (Budget));

  if (texts == NULL)
    {
      gb_fail (error, GB_ERROR_USAGE, _ ("Give a budget, such as --max peak=512MB"));
      return NULL;
    }
  g_array_set_size (budgets, g_strv_length (texts));
  for (guint i = 0; i < budgets->len; i++)
    if (!parse_budget (&g_array_index (budgets, Budget, i), table, time_scale, texts[i], error))
      return NULL;
  return g_steal_pointer (&budgets);
}

/* The checked view with @id as its one data column, largest first. */
static GbView *
copy_with_column (const Check *self, const char *id)
{
  GbView *view = gb_view_copy (self->view);

  gb_view_remove_column (view, id);
  g_strfreev (view->columns);
  view->columns = g_strdupv ((char *[]){ (char *) id, NULL });
  g_free (view->sort);
  view->sort = g_strconcat ("-", id, NULL);
  return view;
}

/* A rounded size could look equal to the budget that it breaks, so the bytes follow. */
static char *
format_amount (const Check *self, GbType type, gint64 number)
{
  GbValue value = { .type = type, .number = number };
  g_autofree char *text = gb_value_format (&value, gb_trace_get_time_scale (self->trace), NULL);
  g_autofree char *bytes = gb_format_count (number);

  if (type != GB_TYPE_BYTES || ABS (number) < 1024)
    return g_steal_pointer (&text);
  return g_strdup_printf (_ ("%s (%s bytes)"), text, bytes);
}

static void
append_stack (GString *out, const GbValue *stack, gboolean is_reversed)
{
  for (guint i = 0; i < MIN (stack->n_frames, N_FRAMES); i++)
    {
      g_string_append (out, "\n      ");
      gb_escape_terminal (out, stack->frames[is_reversed ? i : stack->n_frames - 1 - i]);
    }
  if (stack->n_frames > N_FRAMES)
    g_string_append_printf (g_string_append (out, "\n      "), _ ("(%u more frames)"),
                            stack->n_frames - N_FRAMES);
}

static void
print_culprit (const Check *self, const GbValue *values, guint n_groups)
{
  gint64 scale = gb_trace_get_time_scale (self->trace);
  g_autofree char *amount = gb_value_format (&values[n_groups], scale, NULL);
  g_autoptr (GString) out = g_string_new (amount);

  for (guint i = 0; i < n_groups; i++)
    if (!values[i].absent && (values[i].type != GB_TYPE_STACK || values[i].n_frames == 0))
      {
        g_autofree char *text = gb_value_format (&values[i], scale, NULL);

        gb_escape_terminal (g_string_append (out, "  "), text);
      }
  for (guint i = 0; i < n_groups; i++)
    if (values[i].type == GB_TYPE_STACK)
      append_stack (out, &values[i], self->view->flip == GB_FLIP_CALLERS);
  fprintf (self->stream, "\n  %s\n", out->str);
}

static gboolean
print_blame (const Check *self, const char *id, GError **error)
{
  /* The stacks' own peaks fall at different times; what they held at the peak adds up to it. */
  const char *measure = g_str_equal (id, "peak") ? "at_peak" : id;
  g_autoptr (GbView) view = copy_with_column (self, measure);
  g_autoptr (GbResult) result = NULL;
  GError *failure = NULL;
  const GbValue *values;
  guint n_groups;

  if (!g_strv_contains ((const char **) view->group, "stack"))
    gb_view_place_column (view, "stack", TRUE, G_MAXUINT);
  if (view->table->shape == GB_SHAPE_SNAPSHOTS)
    gb_view_place_column (view, "snapshot", TRUE, 0);
  view->limit = view->limit ?: N_BLAMED;
  n_groups = g_strv_length (view->group);
  if ((result = gb_result_new (self->trace, view, NULL, NULL, error)) == NULL)
    return FALSE;

  fprintf (self->stream, _ ("\nThe largest by %s, innermost frame first:\n"), measure);
  while ((values = gb_result_next (result, &failure)) != NULL)
    if (!values[n_groups].absent && values[n_groups].number > 0)
      print_culprit (self, values, n_groups);
  if (failure != NULL)
    g_propagate_error (error, failure);
  return failure == NULL;
}

/* Snapshots must not be added up, so theirs is the total of the largest. */
static gboolean
find_total (const Check *self, const char *id, gint64 *total, GError **error)
{
  g_autoptr (GbView) view = copy_with_column (self, id);
  gboolean by_snapshot = view->table->shape == GB_SHAPE_SNAPSHOTS;
  g_autoptr (GbResult) result = NULL;
  GError *failure = NULL;
  const GbValue *values;

  view->limit = 0;
  g_strfreev (view->group);
  view->group = g_strdupv ((char *[]){ by_snapshot ? "snapshot" : NULL, NULL });
  result =
      (by_snapshot ? gb_result_new : gb_result_new_total) (self->trace, view, NULL, NULL, error);
  if (result == NULL)
    return FALSE;
  values = gb_result_next (result, &failure);
  *total = values != NULL && !values[by_snapshot].absent ? values[by_snapshot].number : 0;
  if (failure != NULL)
    g_propagate_error (error, failure);
  return failure == NULL;
}

/* Prints the verdict, and adds the column's id to @broken if it is over. */
static gboolean
check_budget (const Check *self, const Budget *budget, GPtrArray *broken, GError **error)
{
  g_autofree char *id = gb_field_dup_id (&budget->field);
  GbType type = gb_field_get_type (&budget->field);
  g_autofree char *most = format_amount (self, type, budget->most);
  g_autofree char *amount = NULL;
  gint64 total;

  if (!find_total (self, id, &total, error))
    return FALSE;
  amount = format_amount (self, type, total);
  fprintf (self->stream,
           total > budget->most ? _ ("OVER  %s %s is %s, over the budget of %s\n")
                                : _ ("ok    %s %s is %s, within the budget of %s\n"),
           self->view->table->id, id, amount, most);
  if (total > budget->most)
    g_ptr_array_add (broken, g_steal_pointer (&id));
  return TRUE;
}

static gboolean
check_all (GbCli *cli, GbTrace *trace, const GbView *view, GStrv texts, GError **error)
{
  g_autoptr (GArray) budgets =
      parse_budgets (texts, view->table, gb_trace_get_time_scale (trace), error);
  GbOutput *output = budgets ? gb_cli_open_output (cli, NULL, error) : NULL;
  g_autoptr (GPtrArray) broken = g_ptr_array_new_with_free_func (g_free);
  Check check = { output ? gb_output_get_stream (output) : NULL, trace, view };

  if (output == NULL)
    return FALSE;
  for (guint i = 0; i < budgets->len; i++)
    if (!check_budget (&check, &g_array_index (budgets, Budget, i), broken, error))
      return FALSE;
  cli->status = broken->len > 0 ? GB_EXIT_OVER_BUDGET : GB_EXIT_DONE;
  for (guint i = 0; i < broken->len; i++)
    if (!print_blame (&check, broken->pdata[i], error))
      return FALSE;
  return TRUE;
}

static gboolean
run (GbCli *cli, GError **error)
{
  g_auto (GStrv) texts = NULL;
  const GOptionEntry entries[] = {
    { "max", 0, 0, G_OPTION_ARG_STRING_ARRAY, &texts,
      N_ ("The most that the column's total may be; give it once for each column"),
      N_ ("COLUMN=SIZE") },
    { NULL },
  };
  g_autoptr (GbTrace) trace = NULL;
  g_autoptr (GbView) view = NULL;

  if (!gb_cli_parse (cli, entries, 2, 2, error)
      || !gb_cli_open_view (cli, cli->args[0], cli->args[1], &trace, &view, error))
    return FALSE;
  if (texts == NULL && view->budget > 0)
    {
      texts = g_new0 (char *, 2);
      texts[0] = g_strdup_printf ("peak=%" G_GINT64_FORMAT, view->budget);
    }
  return check_all (cli, trace, view, texts, error);
}

const GbCommand gb_command_check = {
  .name = "check",
  .usage = N_ ("TRACE TABLE --max COLUMN=SIZE [OPTION...]"),
  .summary = N_ ("Fail when a total is over budget"),
  .description =
      N_ ("Exits with status 3 and prints the stacks to blame if any total is above its\n"
          "--max. --limit says how many stacks. With no --max, the budget of the preset\n"
          "or of --budget applies to the peak."),
  .examples = "goldbar check game.goldbar heap --max peak=512MB --max leaked=0\n"
              "goldbar check game.goldbar heap --range menu:level1 --max impacting_size=1MB\n"
              "goldbar check game.etl commit --preset 'Title and Legacy Memory'",
  .flags = GB_COMMAND_VIEW,
  .run = run,
};
