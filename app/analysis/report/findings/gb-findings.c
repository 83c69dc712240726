/* gb-findings.c: the list of topics. */
#include "analysis/report/findings/gb-findings.h"

#include "analysis/report/findings/gb-topics-private.h"
#include "analysis/trace/gb-estimates.h"
#include "base/gb-parallel.h"

/* A finder sets the error itself if its bytes are a difference. */
static void
set_error (gint64 *error, const GbSampling *sampling, gint64 bytes, gboolean is_difference)
{
  if (*error == GB_UNKNOWN && bytes != GB_UNKNOWN && !is_difference)
    *error = gb_sampling_bound_error (sampling, bytes);
  if (*error < 0)
    *error = GB_UNKNOWN;
}

static void
mark_as_estimate (GbFinding *finding, const GbSampling *sampling)
{
  gboolean is_difference = finding->compares || finding->is_difference;
  g_autofree char *headline = finding->headline;

  set_error (&finding->standard_error, sampling, finding->bytes, is_difference);
  finding->headline =
      finding->standard_error >= 0
          ? g_strdup_printf (_ ("%s (estimated, with a standard error of at most %s)"), headline,
                             gb_size_text (finding->standard_error))
          : g_strdup_printf (_ ("%s (estimated)"), headline);
  for (guint i = 0; i < finding->culprits->len; i++)
    {
      GbCulprit *culprit = finding->culprits->pdata[i];
      g_autofree char *amount = culprit->amount;

      set_error (&culprit->standard_error, sampling, culprit->bytes, is_difference);
      culprit->amount = g_strconcat (*amount != '\0' ? GB_ESTIMATE_MARK : "", amount, NULL);
    }
}

GPtrArray *
gb_findings_list (GbTrace *trace, GbTrace *baseline, GbTopic topic, GCancellable *cancellable,
                  GError **error)
{
  static void (*const finders[GB_N_TOPICS]) (GbInquest *) = {
    [GB_TOPIC_PROBLEMS] = gb_find_problems, [GB_TOPIC_CHANGE] = gb_find_change,
    [GB_TOPIC_PEAK] = gb_find_peak,         [GB_TOPIC_LOST] = gb_find_lost,
    [GB_TOPIC_GROWTH] = gb_find_growth,     [GB_TOPIC_CHURN] = gb_find_churn,
    [GB_TOPIC_RESIDENT] = gb_find_resident,
  };
  g_autoptr (GPtrArray) findings =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gb_finding_free);
  GbInquest inquest = { trace, baseline, cancellable, .findings = findings, GB_RANGE_WHOLE };

  if (!g_cancellable_set_error_if_cancelled (cancellable, &inquest.error))
    {
      finders[topic](&inquest);
      gb_find_in_profiles (&inquest, topic);
      if (topic == GB_TOPIC_PROBLEMS)
        gb_find_runtimes (&inquest);
    }
  for (guint i = 0; inquest.error == NULL && i < findings->len; i++)
    {
      GbFinding *finding = findings->pdata[i];
      const GbSampling *sampling =
          finding->view ? gb_trace_find_sampling (trace, finding->view->table) : NULL;

      if (sampling != NULL)
        mark_as_estimate (finding, sampling);
    }
  if (inquest.error == NULL)
    return g_steal_pointer (&findings);
  g_propagate_error (error, inquest.error);
  return NULL;
}

typedef struct
{
  GbTrace *trace;
  GbTrace *baseline;
  GCancellable *cancellable;
  int next;
  GPtrArray *found[GB_N_TOPICS];
} Search;

static gboolean
list_topics (guint worker, gpointer data, GError **error)
{
  Search *self = data;

  for (int topic; (topic = g_atomic_int_add (&self->next, 1)) < GB_N_TOPICS;)
    if (!(self->found[topic] =
              gb_findings_list (self->trace, self->baseline, topic, self->cancellable, error)))
      return FALSE;
  return TRUE;
}

/* Grouping many stacks keeps only one core busy, so two topics are worked on at once. */
GPtrArray *
gb_findings_list_all (GbTrace *trace, GbTrace *baseline, GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) all = g_ptr_array_new_with_free_func ((GDestroyNotify) gb_finding_free);
  Search search = { trace, baseline, cancellable };
  gboolean done = gb_run_workers (2, list_topics, &search, error);

  for (guint topic = 0; topic < GB_N_TOPICS; topic++)
    if (search.found[topic] != NULL)
      g_ptr_array_extend_and_steal (all, search.found[topic]);
  return done ? g_steal_pointer (&all) : NULL;
}

GbFinding *
gb_findings_explain_rise (GbTrace *trace, const GbView *view, const GbBaseline *baseline,
                          GError **error)
{
  g_autoptr (GPtrArray) findings =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gb_finding_free);
  GbInquest inquest = { trace, baseline->trace, .findings = findings, baseline->range };

  gb_add_changed_sites (
      &inquest, gb_inquest_add (&inquest, "rise", _ ("Change"), gb_inquest_regroup (view, "blame")),
      TRUE);
  if (inquest.error == NULL)
    return g_ptr_array_steal_index (findings, 0);
  g_propagate_error (error, inquest.error);
  return NULL;
}
