/* gb-comparison-bar.h: says what a tab is compared with, and changes that.  Hidden otherwise. */
#pragma once

#include "ui/model/gb-tab-model.h"

#define GB_TYPE_COMPARISON_BAR (gb_comparison_bar_get_type ())
G_DECLARE_FINAL_TYPE (GbComparisonBar, gb_comparison_bar, GB, COMPARISON_BAR, GtkBox)

/* Borrows @tab. */
void gb_comparison_bar_bind (GbComparisonBar *self, GbTabModel *tab);
