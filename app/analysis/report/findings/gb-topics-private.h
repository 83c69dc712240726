/* gb-topics-private.h: each of these adds the findings of one GbTopic. */
#pragma once

#include "analysis/report/findings/gb-inquest-private.h"
#include "analysis/report/findings/gb-topic.h"

void gb_find_problems (GbInquest *inquest);
void gb_find_change (GbInquest *inquest);
void gb_find_peak (GbInquest *inquest);
void gb_find_lost (GbInquest *inquest);
void gb_find_growth (GbInquest *inquest);
void gb_find_churn (GbInquest *inquest);
void gb_find_resident (GbInquest *inquest);

/* Part of what the trace misses. */
void gb_find_runtimes (GbInquest *inquest);

/* TRUE if the program is in a language whose runtime has a heap of its own. */
gboolean gb_inquest_has_runtime (GbInquest *inquest);

/* For any topic. */
void gb_find_in_profiles (GbInquest *inquest, GbTopic topic);

/* Gives @finding, whose view is by blame or by site, those that rose most or that fell most. */
void gb_add_changed_sites (GbInquest *inquest, GbFinding *finding, gboolean rose);
