/* gb-comparison.h: the bar that holds a tab's baseline: a range of this trace, or of another.
 *
 * It is visible only while comparing.  Signal: "changed" (), when the baseline is different.
 */
#pragma once

#include "analysis/pivot/gb-result.h"
#include "ui/window/gb-window.h"

#define GB_TYPE_COMPARISON (gb_comparison_get_type ())
G_DECLARE_FINAL_TYPE (GbComparison, gb_comparison, GB, COMPARISON, GtkBox)

GtkWidget *gb_comparison_new (GbWindow *window);

/* A NULL @path is the window's own trace.  Another is opened in the background. */
void gb_comparison_start (GbComparison *self, const char *path, GbRange range);
void gb_comparison_stop (GbComparison *self);

/* Takes up the window's new trace and rules. */
void gb_comparison_refresh (GbComparison *self);

/* NULL while there is none.  @path is set to its file. */
const GbBaseline *gb_comparison_get_baseline (GbComparison *self, const char **path);

void gb_comparison_save (GbComparison *self, GKeyFile *state);
void gb_comparison_restore (GbComparison *self, GKeyFile *state);
