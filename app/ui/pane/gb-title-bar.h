/* gb-title-bar.h: a pane's title, presets, chart and tools. */
#pragma once

#include "ui/model/gb-view-model.h"

#define GB_TYPE_TITLE_BAR (gb_title_bar_get_type ())
G_DECLARE_FINAL_TYPE (GbTitleBar, gb_title_bar, GB, TITLE_BAR, GtkBox)

/* Borrows both, and adds its actions to @actions. */
void gb_title_bar_bind (GbTitleBar *self, GbViewModel *model, GActionMap *actions);

/* The kinds of chart, and the budget. */
GMenuModel *gb_title_bar_get_chart_menu (GbTitleBar *self);

/* A narrow bar leaves out the title, and the tools that More has too. */
void gb_title_bar_set_narrow (GbTitleBar *self, gboolean is_narrow);
