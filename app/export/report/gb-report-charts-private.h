/* gb-report-charts-private.h: the charts of the report's page, as markup that needs no script. */
#pragma once

#include "analysis/view/gb-view.h"

/* Both block, and take the view behind a finding of the peak. */
gboolean gb_report_append_timeline (GString *out, GbTrace *trace, const GbView *peak,
                                    GCancellable *cancellable, GError **error);
gboolean gb_report_append_flame (GString *out, GbTrace *trace, const GbView *peak,
                                 GCancellable *cancellable, GError **error);
