/* gb-findings.h: the report's findings, one topic at a time so that each can be shown as it comes.
 */
#pragma once

#include "analysis/report/findings/gb-finding.h"
#include "analysis/report/findings/gb-topic.h"

/* The GbFindings of @topic over the whole trace: none if there is nothing true to say.  Blocks.
 * @baseline may be NULL. */
GPtrArray *gb_findings_list (GbTrace *trace, GbTrace *baseline, GbTopic topic,
                             GCancellable *cancellable, GError **error);

/* Those of every topic, in order. */
GPtrArray *gb_findings_list_all (GbTrace *trace, GbTrace *baseline, GCancellable *cancellable,
                                 GError **error);

/* The functions in which the one data column of @view rose most, as a finding with no headline. */
GbFinding *gb_findings_explain_rise (GbTrace *trace, const GbView *view, const GbBaseline *baseline,
                                     GError **error);
