/* gb-reach.h: which blocks are lost, and what holds each of them. */
#pragma once

#include "capture/gb-scan-format.h"
#include "record/scan/gb-heap-graph.h"

/* A GbReach for each block.  Of lost blocks that point to each other, the first is the lost one. */
guint8 *gb_heap_graph_find_reach (const GbHeapGraph *self);

/* Nodes after the roots, which stand for what their names say. */
#define GB_NODE_SEVERAL(graph) ((graph)->n_blocks + (graph)->n_roots)
#define GB_NODE_NONE(graph) (GB_NODE_SEVERAL (graph) + 1)

/* For each block, the nearest node through which every path to it runs.  Paths from passing roots
 * count only where there is no other, and then so do those through a pointer into a middle. */
guint32 *gb_heap_graph_find_holders (const GbHeapGraph *self, const guint8 *reach);
