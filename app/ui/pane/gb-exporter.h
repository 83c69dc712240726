/* gb-exporter.h: writes what a pane shows to a file of the user's choice. */
#pragma once

#include "ui/graph/gb-graph.h"

typedef struct GbExporter GbExporter;

/* Adds its actions to @actions.  All are borrowed. */
GbExporter *gb_exporter_new (GbViewModel *model, GbGraph *graph, GActionMap *actions);
void gb_exporter_free (GbExporter *self);
