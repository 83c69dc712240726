/* gb-tab-model.h: what the graphs and tables of one tab share: a range, a selection and a baseline.
 *
 * Setting what is already there notifies nobody, so observers may write back.  Properties, all
 * read-only:
 *   "range"
 *   "shown"              differs from the range while the user zooms or pans
 *   "selection"
 *   "baseline"
 *   "baseline-progress"  the GbProgress of opening another trace, or NULL
 */
#pragma once

#include "ui/model/gb-session.h"

#define GB_TYPE_TAB_MODEL (gb_tab_model_get_type ())
G_DECLARE_FINAL_TYPE (GbTabModel, gb_tab_model, GB, TAB_MODEL, GObject)

GbTabModel *gb_tab_model_new (GbSession *session);
GbSession *gb_tab_model_get_session (GbTabModel *self);
GbTrace *gb_tab_model_get_trace (GbTabModel *self);

GbRange gb_tab_model_get_range (GbTabModel *self);
void gb_tab_model_set_range (GbTabModel *self, GbRange range);

/* What timelines draw, with GB_TIME_END replaced. */
GbRange gb_tab_model_get_shown (GbTabModel *self);

/* Shows @range at once.  If it @settles, it becomes the range unless another follows soon, so
 * that a run of them is one step of undo. */
void gb_tab_model_preview (GbTabModel *self, GbRange range, gboolean settles);

/* Sets the range to one that timelines drew, naming the end of the trace as such. */
void gb_tab_model_zoom_to (GbTabModel *self, GbRange range);
void gb_tab_model_zoom_by (GbTabModel *self, double factor);
void gb_tab_model_zoom_to_selection (GbTabModel *self);

/* NULL if there is none.  A click selects an instant, whose from and to are equal. */
const GbRange *gb_tab_model_get_selection (GbTabModel *self);
void gb_tab_model_select (GbTabModel *self, const GbRange *selection);

/* The selection, unless it is an instant. */
const GbRange *gb_tab_model_get_span (GbTabModel *self);

/* A NULL @path is the session's own trace.  Another is opened in the background. */
void gb_tab_model_compare (GbTabModel *self, const char *path, GbRange range);
void gb_tab_model_set_baseline_range (GbTabModel *self, GbRange range);
void gb_tab_model_stop_comparing (GbTabModel *self);

/* TRUE also while the baseline is still being opened. */
gboolean gb_tab_model_is_comparing (GbTabModel *self);

/* NULL while there is none. */
const GbBaseline *gb_tab_model_get_baseline (GbTabModel *self);
const char *gb_tab_model_get_baseline_path (GbTabModel *self);

void gb_tab_model_save (GbTabModel *self, GKeyFile *state);
void gb_tab_model_restore (GbTabModel *self, GKeyFile *state);
