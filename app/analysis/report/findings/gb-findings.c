/* gb-findings.c: the list of topics. */
#include "analysis/report/findings/gb-findings.h"

#include "analysis/report/findings/gb-topics-private.h"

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
  GbInquest inquest = { trace, baseline, cancellable, .findings = findings };

  if (!g_cancellable_set_error_if_cancelled (cancellable, &inquest.error))
    finders[topic](&inquest);
  if (inquest.error == NULL)
    return g_steal_pointer (&findings);
  g_propagate_error (error, inquest.error);
  return NULL;
}
