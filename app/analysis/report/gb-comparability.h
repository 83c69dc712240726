/* gb-comparability.h: what makes a difference of two traces mean less than it seems to. */
#pragma once

#include "analysis/pivot/gb-result.h"

/* A sentence for each reason to distrust @table of @trace minus @baseline. */
GStrv gb_baseline_list_warnings (const GbBaseline *baseline, GbTrace *trace, const GbTable *table);
