/* gb-cmd-check.c: fails when a total is over its budget, and says which stacks to blame. */
#include "cli/gb-cli.h"

#include "analysis/report/findings/gb-findings.h"
#include "analysis/report/gb-budget.h"
#include "analysis/report/gb-gaps.h"
#include "analysis/trace/gb-blame.h"
#include "analysis/trace/gb-estimates.h"
#include "analysis/view/gb-profile-view.h"
#include "base/gb-units.h"
#include "export/gb-escape.h"

#define N_REASONS 10
#define N_FRAMES 24

typedef struct
{
  FILE *stream;
  GbTrace *trace;
  const GbView *view;
  const GbBaseline *baseline; /* or NULL */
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

static const char *
choose_mark (const Check *self, const GbField *field)
{
  return gb_trace_find_sampling (self->trace, self->view->table) != NULL
                 && gb_field_is_scaled (field)
             ? GB_ESTIMATE_MARK
             : "";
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
append_stack (const Check *self, GString *out, const GbValue *stack)
{
  g_auto (GStrv) folded = self->view->full_names || self->view->by_module
                              ? NULL
                              : gb_trace_fold_stack (self->trace, stack->frames, stack->n_frames);
  const char *const *lines = folded != NULL ? (const char *const *) folded : stack->frames;
  guint n_lines = folded != NULL ? g_strv_length (folded) : stack->n_frames;

  for (guint i = 0; i < MIN (n_lines, N_FRAMES); i++)
    {
      g_string_append (out, "\n      ");
      gb_escape_terminal (out, lines[self->view->flip == GB_FLIP_CALLERS ? i : n_lines - 1 - i]);
    }
  if (n_lines > N_FRAMES)
    g_string_append_printf (g_string_append (out, "\n      "), _ ("(%u more frames)"),
                            n_lines - N_FRAMES);
}

static void
print_culprit (const Check *self, const GbField *fields, const GbValue *values, guint n_groups)
{
  g_autofree char *amount =
      gb_value_format (&values[n_groups], gb_trace_get_time_scale (self->trace), NULL);
  g_autoptr (GString) out = g_string_new (choose_mark (self, &fields[n_groups]));

  g_string_append (out, amount);
  for (guint i = 0; i < n_groups; i++)
    if (!values[i].absent && (values[i].type != GB_TYPE_STACK || values[i].n_frames == 0))
      {
        g_autofree char *text =
            gb_view_format (self->view, self->trace, fields[i].column, &values[i], NULL);

        gb_escape_terminal (g_string_append (out, "  "), text);
      }
  for (guint i = 0; i < n_groups; i++)
    if (values[i].type == GB_TYPE_STACK)
      append_stack (self, out, &values[i]);
  fprintf (self->stream, "\n  %s\n", out->str);
}

static gboolean
print_rises (const Check *self, const GbView *view, GError **error)
{
  g_autoptr (GbFinding) rise = gb_findings_explain_rise (self->trace, view, self->baseline, error);

  if (rise != NULL && rise->culprits->len > 0)
    fprintf (self->stream, _ ("\nWhat grew most, by %s:\n"), view->columns[0]);
  for (guint i = 0; rise != NULL && i < MIN (rise->culprits->len, view->limit); i++)
    {
      const GbCulprit *culprit = rise->culprits->pdata[i];
      gboolean is_full = view->full_names && culprit->blame != NULL;
      g_autofree char *site = g_strjoin ("  ", is_full ? culprit->blame : culprit->name,
                                         is_full ? culprit->blame_line : culprit->place, NULL);
      g_autoptr (GString) safe = g_string_new (NULL);

      gb_escape_terminal (safe, site);
      fprintf (self->stream, "%12s  %s\n", culprit->amount, safe->str);
    }
  return rise != NULL;
}

/* Of several snapshots each trace has its own largest, which cannot be set against each other. */
static gboolean
has_one_state (GbTrace *trace, const GbTable *table)
{
  return table->shape != GB_SHAPE_SNAPSHOTS || gb_trace_is_one_profile (trace);
}

static gboolean
print_blame (const Check *self, const GbBudget *budget, GError **error)
{
  g_autoptr (GbView) view = gb_budget_dup_blame_view (budget, self->view);
  guint n_groups = g_strv_length (view->group);
  g_autoptr (GbResult) result = NULL;
  GError *failure = NULL;
  const GbValue *values;

  /* Times have no sum to rise. */
  if (self->baseline != NULL && has_one_state (self->trace, view->table)
      && has_one_state (self->baseline->trace, view->table)
      && gb_field_get_type (&budget->field) != GB_TYPE_TIME)
    return print_rises (self, view, error);
  if ((result = gb_result_new (self->trace, view, NULL, NULL, error)) == NULL)
    return FALSE;

  fprintf (self->stream, _ ("\nThe largest by %s, innermost frame first:\n"), view->columns[0]);
  while ((values = gb_result_next (result, &failure)) != NULL)
    if (!values[n_groups].absent && values[n_groups].number > 0)
      print_culprit (self, gb_result_get_fields (result, NULL), values, n_groups);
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
  g_autofree char *total = format_amount (self, type, verdict->total);
  g_autofree char *amount = g_strconcat (choose_mark (self, &budget->field), total, NULL);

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

/* Makes a relative @budget a fixed one, and sets @total to the baseline's. */
static gboolean
measure_baseline (const Check *self, GbBudget *budget, gint64 *total, GError **error)
{
  g_autoptr (GbVerdict) verdict = NULL;
  g_autofree char *cause = NULL;
  GbView view = *self->view;

  if (self->baseline == NULL)
    return gb_fail (error, GB_ERROR_USAGE,
                    _ ("A budget that starts with + or ends with %% needs --baseline"));

  /* Nothing is within this budget, so even a gap that leaves an upper bound is listed. */
  view.range = self->baseline->range;
  verdict = gb_budget_judge (&(GbBudget){ budget->field, G_MININT64 }, self->baseline->trace, &view,
                             error);
  if (verdict == NULL)
    return FALSE;
  if (verdict->lacks_table)
    return gb_fail (error, GB_ERROR_FAILED, _ ("The baseline has no %s data"), view.table->id);
  if (verdict->lacks_scan)
    return gb_fail (error, GB_ERROR_FAILED, _ ("The baseline has no scan for lost blocks"));
  if (verdict->gaps->len > 0 && !self->accepts_gaps)
    {
      cause = gb_gap_describe (verdict->gaps->pdata[0], self->baseline->trace);
      return gb_fail (
          error, GB_ERROR_FAILED,
          _ ("The baseline misses part of what the budget covers; --partial accepts that. %s"),
          cause);
    }
  gb_budget_settle (budget, *total = verdict->total);
  return TRUE;
}

static gboolean
check_budget (const Check *self, GbBudget *budget, GError **error)
{
  g_autoptr (GbVerdict) verdict = NULL;
  gint64 before = 0;

  if ((budget->is_relative && !measure_baseline (self, budget, &before, error))
      || !(verdict = gb_budget_judge (budget, self->trace, self->view, error)))
    return FALSE;
  if (verdict->lacks_table)
    return gb_fail (error, GB_ERROR_FAILED,
                    _ ("The budget cannot be checked, because the trace has no %s data"),
                    self->view->table->id);
  if (verdict->lacks_scan)
    return fail_for_scan (self, verdict, error);
  print_verdict (self, budget, verdict);
  if (budget->is_relative)
    {
      g_autofree char *amount = format_amount (self, gb_field_get_type (&budget->field), before);

      fprintf (self->stream, _ ("      the baseline has %s\n"), amount);
    }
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
check_all (GbCli *cli, GbTrace *trace, const GbView *view, const GbBaseline *baseline, GStrv texts,
           gboolean accepts_gaps, GError **error)
{
  g_autoptr (GArray) budgets =
      parse_budgets (texts, view->table, gb_trace_get_time_scale (trace), error);
  GbOutput *output = budgets ? gb_cli_open_output (cli, NULL, error) : NULL;
  g_autoptr (GPtrArray) broken = g_ptr_array_new ();
  g_autoptr (GHashTable) gaps = g_hash_table_new (NULL, NULL);
  Check check = {
    output ? gb_output_get_stream (output) : NULL, trace, view, baseline, accepts_gaps, broken, gaps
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
  g_autofree char *baseline_path = NULL;
  gboolean partial = FALSE;
  const GOptionEntry entries[] = {
    { "max", 0, 0, G_OPTION_ARG_STRING_ARRAY, &texts,
      N_ ("The most that the column's total may be; give it once for each column"),
      N_ ("COLUMN=SIZE") },
    { "baseline", 0, 0, G_OPTION_ARG_FILENAME, &baseline_path,
      N_ ("The trace that a budget such as peak=+5% or peak=+1MB is relative to"), N_ ("OLD") },
    { "partial", 0, 0, G_OPTION_ARG_NONE, &partial,
      N_ ("Check what was seen, although the trace is known to miss something") },
    { NULL },
  };
  g_autoptr (GbTrace) trace = NULL, base = NULL;
  g_autoptr (GbView) view = NULL;
  GbBaseline baseline;

  if (!gb_cli_parse (cli, entries, 2, 2, error)
      || !gb_cli_open_view (cli, cli->args[0], cli->args[1], &trace, &view, error))
    return FALSE;
  if (baseline_path != NULL && (cli->options.alive_at != NULL || cli->options.live_at != NULL))
    return gb_fail (
        error, GB_ERROR_USAGE,
        _ ("--alive-at and --live-at name a moment of one trace, so they take no baseline"));
  if (baseline_path != NULL
      && !(base = gb_cli_open_baseline (cli, baseline_path, NULL, &baseline, error)))
    return FALSE;
  if (texts == NULL && view->budget > 0)
    {
      texts = g_new0 (char *, 2);
      texts[0] = g_strdup_printf ("peak=%" G_GINT64_FORMAT, view->budget);
    }
  return check_all (cli, trace, view, base != NULL ? &baseline : NULL, texts, partial, error);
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
  .examples = "goldbar check game.goldbar heap --max peak=512MB --max lost=0\n"
              "goldbar check game.goldbar heap --range menu:level1 --max impacting_size=1MB\n"
              "goldbar check new.goldbar heap --baseline old.goldbar --max peak=+5%\n"
              "goldbar check game.etl commit --preset 'Title and Legacy Memory'",
  .flags = GB_COMMAND_VIEW,
  .run = run,
};
