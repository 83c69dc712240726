/* gb-planner.h: answers the recorded processes' petitions for plans. */
#pragma once

#include "capture/gb-capture-control.h"
#include "record/gb-record-options.h"

typedef struct GbPlanner GbPlanner;

/* Fails if one of the options' allocators is not well described. */
GbPlanner *gb_planner_new (const GbRecordOptions *options, GError **error);
void gb_planner_free (GbPlanner *self);

/* Writes the answer to @petition, and keeps a copy in @control for later processes. */
void gb_planner_answer (GbPlanner *self, GbControl *control, GbPetition *petition);

/* Plans the modules among the GbMappings of a running process, so that it need not wait to ask. */
void gb_planner_prepare (GbPlanner *self, GbControl *control, GPid pid, const GArray *mappings);

/* The functions of the options' allocators that no module has had. */
GStrv gb_planner_dup_missing (GbPlanner *self);
