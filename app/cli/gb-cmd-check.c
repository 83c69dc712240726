/* gb-cmd-check.c: fails when a total is over its budget, and says which stacks to blame. */
#include "cli/gb-cli.h"

#include "analysis/report/gb-budget.h"
#include "analysis/report/gb-gaps.h"
#include "base/gb-units.h"
#include "export/gb-escape.h"

#define N_REASONS 10
#define N_FRAMES 24

typedef struct
{
  FILE *stream;
  GbTrace *trace;
  const GbView *view;
  gboolean accepts_gaps;
  GPtrArray *broken; /* GbBudgets */
  GHashTable *gaps;  /* the set of those that stand in the way */
} Check;

static GArray *
parse_budgets (GStrv texts, const GbTable *table, gint64 time_scale, GError **error)
{
  g_autoptr (GArray) budgets = g_array_new (FALSE, TRUE, sizeof (GbBudget));

  if (texts == NULL)
    {
      gb_fail (error, GB_ERROR_USAGE, _ ("Give a budget, such as --max peak=512MB"));
      return NULL;
    }
  g_array_set_size (budgets, g_strv_length (texts));
  for (guint i = 0; i < budgets->len; i++)
    if (!gb_budget_parse (&g_array_index (budgets, GbBudget, i), table, time_scale, texts[i],
                          error))
      return NULL;
  return g_steal_pointer (&budgets);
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
print_blame (const Check *self, const GbBudget *budget, GError **error)
{
  g_autoptr (GbView) view = gb_budget_dup_blame_view (budget, self->view);
  guint n_groups = g_strv_length (view->group);
  g_autoptr (GbResult) result = NULL;
  GError *failure = NULL;
  const GbValue *values;

  if ((result = gb_result_new (self->trace, view, NULL, NULL, error)) == NULL)
    return FALSE;

  fprintf (self->stream, _ ("\nThe largest by %s, innermost frame first:\n"), view->columns[0]);
  while ((values = gb_result_next (result, &failure)) != NULL)
    if (!values[n_groups].absent && values[n_groups].number > 0)
      print_culprit (self, values, n_groups);
  if (failure != NULL)
    g_propagate_error (error, failure);
  return failure == NULL;
}

static void
print_verdict (const Check *self, const GbBudget *budget, const GbVerdict *verdict)
{
  g_autofree char *id = gb_field_dup_id (&budget->field);
  GbType type = gb_field_get_type (&budget->field);
  g_autofree char *most = format_amount (self, type, budget->most);
  g_autofree char *amount = format_amount (self, type, verdict->total);

  fprintf (self->stream,
           verdict->gaps->len > 0 && !self->accepts_gaps
               ? _ ("BLIND %s %s is %s in what was seen, against a budget of %s\n")
           : verdict->is_over        ? _ ("OVER  %s %s is %s, over the budget of %s\n")
           : verdict->is_upper_bound ? _ ("ok    %s %s is at most %s, within the budget of %s\n")
                                     : _ ("ok    %s %s is %s, within the budget of %s\n"),
           self->view->table->id, id, amount, most);
}

static gboolean
fail_for_scan (const Check *self, const GbVerdict *verdict, GError **error)
{
  g_autofree char *cause =
      verdict->gaps->len > 0 ? gb_gap_describe (verdict->gaps->pdata[0], self->trace) : NULL;

  return gb_fail (
      error, GB_ERROR_FAILED, _ ("The budget cannot be checked without a scan for lost blocks. %s"),
      cause ?: _ ("goldbar record scans each process as it exits, unless it is given --no-scan"));
}

static gboolean
check_budget (const Check *self, GbBudget *budget, GError **error)
{
  g_autoptr (GbVerdict) verdict = gb_budget_judge (budget, self->trace, self->view, error);

  if (verdict == NULL)
    return FALSE;
  if (verdict->lacks_table)
    return gb_fail (error, GB_ERROR_FAILED,
                    _ ("The budget cannot be checked, because the trace has no %s data"),
                    self->view->table->id);
  if (verdict->lacks_scan)
    return fail_for_scan (self, verdict, error);
  print_verdict (self, budget, verdict);
  if (verdict->n_replaced > 0)
    fprintf (self->stream,
             ngettext ("      %u process called exec, and so was not scanned\n",
                       "      %u processes called exec, and so were not scanned\n",
                       verdict->n_replaced),
             verdict->n_replaced);
  if (verdict->is_over)
    g_ptr_array_add (self->broken, budget);
  for (guint i = 0; i < verdict->gaps->len && !self->accepts_gaps; i++)
    g_hash_table_add (self->gaps, verdict->gaps->pdata[i]);
  return TRUE;
}

static void
print_gaps (const Check *self)
{
  const GbCatalog *catalog = gb_trace_get_catalog (self->trace);
  g_autoptr (GString) out = g_string_new (NULL);
  guint n_gaps = g_hash_table_size (self->gaps);

  g_string_append (out, _ ("\nThe trace misses part of what the budget covers:\n"));
  for (guint i = 1, n = 0; i < catalog->gaps->len && n < N_REASONS; i++)
    if (g_hash_table_contains (self->gaps, gb_catalog_gap (catalog, i)))
      {
        g_autofree char *text = gb_gap_describe (gb_catalog_gap (catalog, i), self->trace);

        gb_escape_terminal (g_string_append (out, "  "), text);
        g_string_append_c (out, '\n');
        n++;
      }
  if (n_gaps > N_REASONS)
    g_string_append_printf (out, _ ("  (%u more, which goldbar info lists)\n"), n_gaps - N_REASONS);
  fputs (out->str, self->stream);
}

static gboolean
check_all (GbCli *cli, GbTrace *trace, const GbView *view, GStrv texts, gboolean accepts_gaps,
           GError **error)
{
  g_autoptr (GArray) budgets =
      parse_budgets (texts, view->table, gb_trace_get_time_scale (trace), error);
  GbOutput *output = budgets ? gb_cli_open_output (cli, NULL, error) : NULL;
  g_autoptr (GPtrArray) broken = g_ptr_array_new ();
  g_autoptr (GHashTable) gaps = g_hash_table_new (NULL, NULL);
  Check check = {
    output ? gb_output_get_stream (output) : NULL, trace, view, accepts_gaps, broken, gaps
  };

  if (output == NULL)
    return FALSE;
  for (guint i = 0; i < budgets->len; i++)
    if (!check_budget (&check, &g_array_index (budgets, GbBudget, i), error))
      return FALSE;
  cli->status = broken->len > 0 ? GB_EXIT_OVER_BUDGET : GB_EXIT_DONE;
  if (g_hash_table_size (gaps) > 0)
    {
      cli->status = GB_EXIT_UNUSABLE;
      print_gaps (&check);
      gb_cli_note ("%s", _ ("The budget cannot be checked on an incomplete trace. To check what "
                            "was seen, give --partial"));
    }
  for (guint i = 0; i < broken->len; i++)
    if (!print_blame (&check, broken->pdata[i], error))
      return FALSE;
  return TRUE;
}

static gboolean
run (GbCli *cli, GError **error)
{
  g_auto (GStrv) texts = NULL;
  gboolean partial = FALSE;
  const GOptionEntry entries[] = {
    { "max", 0, 0, G_OPTION_ARG_STRING_ARRAY, &texts,
      N_ ("The most that the column's total may be; give it once for each column"),
      N_ ("COLUMN=SIZE") },
    { "partial", 0, 0, G_OPTION_ARG_NONE, &partial,
      N_ ("Check what was seen, although the trace is known to miss something") },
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
  return check_all (cli, trace, view, texts, partial, error);
}

const GbCommand gb_command_check = {
  .name = "check",
  .usage = N_ ("TRACE TABLE --max COLUMN=SIZE [OPTION...]"),
  .summary = N_ ("Fail when a total is over budget"),
  .description =
      N_ ("Exits with status 3 and prints the stacks to blame if any total is above its\n"
          "--max. --limit says how many stacks. With no --max, the budget of the preset\n"
          "or of --budget applies to the peak.\n"
          "\n"
          "Exits with status 1 if the trace is known to miss part of what the budget\n"
          "covers, or has no data for the table."),
  .examples = "goldbar check game.goldbar heap --max peak=512MB --max leaked=0\n"
              "goldbar check game.goldbar heap --range menu:level1 --max impacting_size=1MB\n"
              "goldbar check game.etl commit --preset 'Title and Legacy Memory'",
  .flags = GB_COMMAND_VIEW,
  .run = run,
};
