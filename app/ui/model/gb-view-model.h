/* gb-view-model.h: one table's view, with its history and its presets.
 *
 * The view is the only truth: widgets ask for a new one and are then told of it.  Its range is the
 * tab's, and a change of that is a step of undo too.
 *
 * Properties: "view", read-only, which is also notified when the trace or the baseline is another;
 * "layout"; and "details" and "neighbours", which say whether those panels are open.
 */
#pragma once

#include "ui/model/gb-tab-model.h"
#include "workflow/gb-question.h"

#define GB_TYPE_VIEW_MODEL (gb_view_model_get_type ())
G_DECLARE_FINAL_TYPE (GbViewModel, gb_view_model, GB, VIEW_MODEL, GObject)

GbViewModel *gb_view_model_new (GbTabModel *tab, const GbView *view);
GbTabModel *gb_view_model_get_tab (GbViewModel *self);
GbSession *gb_view_model_get_session (GbViewModel *self);
GbTrace *gb_view_model_get_trace (GbViewModel *self);

/* Valid until the next change. */
const GbView *gb_view_model_get_view (GbViewModel *self);
GbView *gb_view_model_dup_view (GbViewModel *self);

/* About @view, or with NULL the model's own, with the tab's baseline. */
GbQuestion *gb_view_model_dup_question (GbViewModel *self, const GbView *view);

/* A step to the view @taken.  One that is not valid is reported and changes nothing. */
void gb_view_model_change (GbViewModel *self, GbView *taken);

/* Undoes a step, or with @forward redoes one. */
void gb_view_model_travel (GbViewModel *self, gboolean forward);
gboolean gb_view_model_can_travel (GbViewModel *self, gboolean forward);

/* "both", "graph" or "table". */
const char *gb_view_model_get_layout (GbViewModel *self);

/* Makes sure that the layout has the table. */
void gb_view_model_show_table (GbViewModel *self);

/* What the chip of a filter says. */
char *gb_view_model_describe_filter (GbViewModel *self, const char *query);
void gb_view_model_name_filter (GbViewModel *self, const char *query, const char *name);

/* Only of blocks, and not in a comparison. */
gboolean gb_view_model_can_ask_leaks (GbViewModel *self);

/* Each of these replaces the filter that the last one made. */
void gb_view_model_show_survivors (GbViewModel *self, gint64 from, gint64 to, gint64 alive_at);
void gb_view_model_show_live (GbViewModel *self, gint64 time);
void gb_view_model_show_peak (GbViewModel *self);

/* The table whose presets are offered; a preset may show another. */
const GbTable *gb_view_model_get_home (GbViewModel *self);

/* As one group.  Restore onto a model made from gb_view_load() of it; bad keys are skipped. */
void gb_view_model_save (GbViewModel *self, GKeyFile *file, const char *group);
void gb_view_model_restore (GbViewModel *self, GKeyFile *file, const char *group);

void gb_view_drop_filter (GbView *view, const char *query);
