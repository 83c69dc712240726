/* gb-row-actions.h: what can be done with the rows picked in a summary table. */
#pragma once

#include "ui/model/gb-view-model.h"
#include "ui/table/gb-pivot-rows.h"

typedef struct GbRowActions GbRowActions;

/* Adds its actions to @actions.  All are borrowed; dispose of @rows before freeing this. */
GbRowActions *gb_row_actions_new (GbViewModel *model, GbPivotRows *rows, GActionMap *actions);
void gb_row_actions_free (GbRowActions *self);

/* Sets what View Callers, Copy Name and the like act on.  @row is of the current sight, or NULL. */
void gb_row_actions_target_row (GbRowActions *self, const GbRow *row);
void gb_row_actions_target_box (GbRowActions *self, const GbFlameBox *box);
