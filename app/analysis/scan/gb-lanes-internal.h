/* gb-lanes-internal.h: what a run of steps does to a few groups at once, in the lanes of a vector.
 */
#pragma once

#include "analysis/scan/gb-passage-internal.h"

#define GB_STEPS_IN_LANES 1024

/* The lanes of groups begin with 1, or with 2 where lane 1 has their total. */
enum
{
  GB_LANE_OF_TICKS, /* only of a passage */
  GB_LANE_OF_GROUP,
  GB_LANE_OF_TOTAL = GB_LANE_OF_GROUP,
  GB_LANE_OF_LINE,
  GB_N_LANES = 16,
  GB_GROUPS_IN_LANES = GB_N_LANES - GB_LANE_OF_GROUP,
  GB_LINES_IN_LANES = GB_N_LANES - GB_LANE_OF_LINE
};

typedef struct
{
  gint32 changes[GB_N_LANES];
  gint32 rises[GB_N_LANES]; /* the highest change on the way, or 0 */
} GbLaneSums;

/* A vector for each move of the passages of one sweep. */
typedef struct
{
  guint16 masks[GB_GROUPS_IN_LANES]; /* for each group, a bit for each lane that its steps change */
  guint n_lanes;
  guint edition;
  gpointer vectors;
} GbLanes;

/* For lines and their total, or for a tree of groups as in gb_peak_find_for_groups(). */
void gb_lanes_init_lines (GbLanes *self, guint n_lines);
void gb_lanes_init_tree (GbLanes *self, guint n_groups, const guint32 *parents);
void gb_lanes_clear (GbLanes *self);

/* Both take up to GB_STEPS_IN_LANES steps, and return FALSE if one is too large. */
gboolean gb_lanes_add_passage (GbLanes *self, const GbPassage *passage, GbLaneSums *sums);
gboolean gb_lanes_add_to_lines (const GbLevelStep *steps, gsize n, GbLaneSums *sums);
