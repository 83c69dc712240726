/* gb-summary-page.c: the report's findings, under a graph of who held the memory.
 *
 * Each topic is a job of its own, the peak first, and takes its place as it arrives.
 */
#include "analysis/report/gb-overview.h"
#include "analysis/view/gb-profile-view.h"
#include "base/io/gb-output.h"
#include "document/options/gb-presets.h"
#include "export/report/gb-report.h"
#include "ui/graph/gb-graph.h"
#include "ui/pages/gb-finding-card.h"
#include "ui/pages/gb-tab-page.h"
#include "ui/widgets/gb-dialogs.h"

#define TOPIC_KEY "gb-topic"
#define RANK_KEY "gb-rank"

#define GB_TYPE_SUMMARY_PAGE (gb_summary_page_get_type ())
G_DECLARE_FINAL_TYPE (GbSummaryPage, gb_summary_page, GB, SUMMARY_PAGE, GbTabPage)

struct _GbSummaryPage
{
  GbTabPage page;

  GtkWidget *graph_title;
  GbGraph *graph;
  GtkFlowBox *cards;
  GtkWidget *working;
  GbViewModel *model;
  guint n_awaited;
  gboolean is_stale; /* the trace was replaced while topics were awaited */
};

G_DEFINE_FINAL_TYPE (GbSummaryPage, gb_summary_page, GB_TYPE_TAB_PAGE)

typedef struct
{
  GbTrace *trace;
  GbTopic topic;
  GPtrArray *findings;
  GError *error;

  /* For saving. */
  GbViewOptions rules;
  char *path;
  char *output;
} Job;

static void
job_clear (gpointer data)
{
  Job *job = data;

  gb_trace_unref (job->trace);
  g_clear_pointer (&job->findings, g_ptr_array_unref);
  g_clear_error (&job->error);
  gb_view_options_clear (&job->rules);
  g_free (job->path);
  g_free (job->output);
}

static void
job_unref (gpointer job)
{
  g_atomic_rc_box_release_full (job, job_clear);
}

static gpointer
find_topic (gpointer data, GCancellable *cancellable, GError **error)
{
  Job *job = data;

  job->findings = gb_findings_list (job->trace, NULL, job->topic, cancellable, &job->error);
  return g_atomic_rc_box_acquire (job);
}

static int
get_number (gpointer child, const char *key)
{
  return GPOINTER_TO_INT (g_object_get_data (child, key));
}

static int
compare_cards (GtkFlowBoxChild *first, GtkFlowBoxChild *second, gpointer unused)
{
  return get_number (first, RANK_KEY) - get_number (second, RANK_KEY);
}

/* The peak leads, whatever the report's order, and mere remarks come last. */
static int
rank_finding (const GbFinding *finding, GbTopic topic, int index)
{
  gboolean is_remark = finding->culprits->len == 0 && finding->view == NULL && !finding->is_warning;
  int place = is_remark ? GB_N_TOPICS + 1 : topic == GB_TOPIC_PEAK ? 0 : (int) topic + 1;

  return place * 1000 + index;
}

/* Replaces the cards of the job's topic. */
static void
place_cards (GbSummaryPage *self, Job *job)
{
  GtkFlowBoxChild *child;

  for (int i = 0; (child = gtk_flow_box_get_child_at_index (self->cards, i)) != NULL;)
    if (get_number (child, TOPIC_KEY) != (int) job->topic)
      i++;
    else
      {
        gb_widget_release_focus (GTK_WIDGET (child));
        gtk_flow_box_remove (self->cards, GTK_WIDGET (child));
      }
  for (int i = 0; job->findings->len > 0; i++)
    {
      GbFinding *finding = g_ptr_array_steal_index (job->findings, 0);

      child = g_object_new (GTK_TYPE_FLOW_BOX_CHILD, "focusable", FALSE, "accessible-role",
                            GTK_ACCESSIBLE_ROLE_GROUP, "child",
                            gb_finding_card_new (self->page.session, finding), NULL);
      g_object_set_data (G_OBJECT (child), TOPIC_KEY, GINT_TO_POINTER (job->topic));
      g_object_set_data (G_OBJECT (child), RANK_KEY,
                         GINT_TO_POINTER (rank_finding (finding, job->topic, i)));
      gtk_flow_box_append (self->cards, GTK_WIDGET (child));
    }
}

/* A recording does not take a card from under a click or the keyboard. */
static gboolean
is_in_use (GbSummaryPage *self)
{
  return gb_session_is_growing (self->page.session)
         && gtk_widget_get_state_flags (GTK_WIDGET (self->cards))
                & (GTK_STATE_FLAG_ACTIVE | GTK_STATE_FLAG_FOCUS_WITHIN);
}

static void refresh (gpointer data);

static void
on_topic (gpointer result, const GError *error, gpointer data)
{
  GbSummaryPage *self = data;
  Job *job = result;

  gb_session_check_error (self->page.session, job->error);
  if (job->findings != NULL && !is_in_use (self))
    place_cards (self, job);
  else if (job->findings == NULL && !g_error_matches (job->error, GB_ERROR, GB_ERROR_DAMAGED))
    gb_session_fail (self->page.session, job->error->message);
  job_unref (job);
  if (--self->n_awaited > 0)
    return;
  gtk_widget_set_visible (self->working, FALSE);
  if (self->is_stale)
    refresh (self);
}

static Job *
new_job (GbSummaryPage *self, GbTopic topic)
{
  Job *job = g_atomic_rc_box_new (Job);

  *job = (Job){ gb_trace_ref (self->page.trace), topic };
  return job;
}

static void
refresh (gpointer data)
{
  GbSummaryPage *self = data;

  if ((self->is_stale = self->n_awaited > 0))
    return;
  self->n_awaited = GB_N_TOPICS;
  for (guint i = 0; i < GB_N_TOPICS; i++)
    gb_worker_run (self->page.worker, 0, find_topic,
                   new_job (self, i == 0               ? GB_TOPIC_PEAK
                                  : i <= GB_TOPIC_PEAK ? i - 1
                                                       : i),
                   job_unref, job_unref, on_topic, self);
}

static GbView *
new_view (GbTrace *trace)
{
  static const char *const measures[] = { "at_peak", "size", "count" };
  GbView *view = gb_view_new (gb_presets_choose_table (trace));

  gb_view_place_column (view, "blame", TRUE, 0);
  gb_view_place_column (view, "stack", TRUE, 1);
  for (guint i = 0; i < G_N_ELEMENTS (measures); i++)
    gb_view_place_column (view, measures[i], FALSE, i);
  gb_view_fit (view, trace);
  view->chart = gb_trace_is_one_profile (trace) ? GB_CHART_FLAME : GB_CHART_STACKED;
  return view;
}

static gboolean
is_available (GbTrace *trace)
{
  return gb_overview_is_available (trace) || gb_presets_choose_table (trace)->has_sums;
}

static void
start (gpointer data)
{
  GbSummaryPage *self = data;
  g_autoptr (GbTabModel) tab = gb_tab_model_new (self->page.session);
  g_autoptr (GbView) view = new_view (self->page.trace);
  g_autofree char *title =
      g_strdup_printf (_ ("%s by Blame"), gb_session_get_title (self->page.session, view->table));

  self->model = gb_view_model_new (tab, view);
  gb_widget_set_text (self->graph_title, title);
  gb_graph_bind (self->graph, tab);
  gb_graph_set_model (self->graph, self->model);
}

static void
open_graph (GbSummaryPage *self)
{
  const GbRange *span = gb_tab_model_get_span (gb_view_model_get_tab (self->model));
  g_autoptr (GbView) view = gb_view_model_dup_view (self->model);

  if (span != NULL)
    view->range = *span;
  gb_session_open_view (
      self->page.session,
      &(GbViewRequest){ view, gtk_label_get_text (GTK_LABEL (self->graph_title)) });
}

static char *
format_command (const GbReport *report, const GbView *view, gboolean compares)
{
  const Job *job = report->user_data;

  return gb_view_options_format_command (&job->rules, view, job->trace, job->path, NULL, NULL);
}

static gpointer
write_report (gpointer data, GCancellable *cancellable, GError **error)
{
  Job *job = data;
  g_autofree char *name = g_filename_display_basename (job->path), *text = NULL;
  g_auto (GbReport) report = {
    .trace = job->trace, .name = name, .format_command = format_command, .user_data = job
  };
  g_autoptr (GbOutput) output =
      gb_output_new (job->output, (const char *[]){ job->path, NULL }, error);

  if (output == NULL || !gb_report_find (&report, cancellable, error)
      || (text = gb_report_render_html (&report, cancellable, error)) == NULL)
    return NULL;
  fputs (text, gb_output_get_stream (output));
  return gb_output_commit (output, error) ? g_filename_display_basename (job->output) : NULL;
}

static void
on_target_chosen (gpointer data, const char *path)
{
  GbSummaryPage *self = data;
  Job *job = new_job (self, 0);

  gb_rules_copy (&job->rules, gb_session_get_rules (self->page.session));
  job->path = g_strdup (gb_session_get_path (self->page.session));
  job->output = g_strdup (path);
  gb_worker_run (self->page.worker, 0, write_report, job, job_unref, g_free,
                 gb_session_report_saved, self->page.session);
}

static void
save_report (GbSummaryPage *self)
{
  gb_dialog_save_file (GTK_WIDGET (self), _ ("Save the Report"), "report.html", on_target_chosen,
                       self);
}

static void
clear (gpointer self)
{
  g_clear_object (&GB_SUMMARY_PAGE (self)->model);
}

static void
gb_summary_page_class_init (GbSummaryPageClass *klass)
{
  klass->parent_class.start = start;
  klass->parent_class.refresh = refresh;
  klass->parent_class.clear = clear;
  g_type_ensure (GB_TYPE_GRAPH);
  gb_template_use (klass, "pages/gb-summary-page.ui");
  gb_template_bind (klass, GbSummaryPage, graph_title);
  gb_template_bind (klass, GbSummaryPage, graph);
  gb_template_bind (klass, GbSummaryPage, cards);
  gb_template_bind (klass, GbSummaryPage, working);
  gtk_widget_class_bind_template_callback (klass, open_graph);
  gtk_widget_class_bind_template_callback (klass, save_report);
}

static void
gb_summary_page_init (GbSummaryPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_flow_box_set_sort_func (self->cards, compare_cards, NULL, NULL);
  self->page.focus = GTK_WIDGET (self->graph);
}

const GbPageType gb_summary_page = {
  "summary",
  N_ ("Summary"),
  "goldbar-summary-symbolic",
  N_ ("Who held the peak, what was lost, what grows and what churns"),
  is_available,
  gb_summary_page_get_type,
};
