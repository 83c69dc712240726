/* gb-prompt-bar.h: the bar that takes a typed filter, budget or preset name. */
#pragma once

#include "ui/model/gb-view-model.h"

#define GB_TYPE_PROMPT_BAR (gb_prompt_bar_get_type ())
G_DECLARE_FINAL_TYPE (GbPromptBar, gb_prompt_bar, GB, PROMPT_BAR, GtkGrid)

/* Borrows @model, and adds its actions to @actions. */
void gb_prompt_bar_bind (GbPromptBar *self, GbViewModel *model, GActionMap *actions);
