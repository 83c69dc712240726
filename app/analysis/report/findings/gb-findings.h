/* gb-findings.h: the report's findings, one topic at a time so that each can be shown as it comes.
 */
#pragma once

#include "analysis/report/findings/gb-finding.h"

/* The most important first. */
typedef enum
{
  GB_TOPIC_PROBLEMS, /* mistakes of the program, and what the trace misses */
  GB_TOPIC_CHANGE,   /* against the baseline */
  GB_TOPIC_PEAK,
  GB_TOPIC_LOST, /* and what is merely never freed, and who holds that */
  GB_TOPIC_GROWTH,
  GB_TOPIC_CHURN,
  GB_TOPIC_RESIDENT,
  GB_N_TOPICS
} GbTopic;

/* The GbFindings of @topic over the whole trace: none if there is nothing true to say.  Blocks.
 * @baseline may be NULL. */
GPtrArray *gb_findings_list (GbTrace *trace, GbTrace *baseline, GbTopic topic,
                             GCancellable *cancellable, GError **error);

/* The functions in which the one data column of @view rose most, as a finding with no headline. */
GbFinding *gb_findings_explain_rise (GbTrace *trace, const GbView *view, const GbBaseline *baseline,
                                     GError **error);
