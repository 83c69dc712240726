/* gb-view.h: a question about one table.
 *
 * A view is plain data that owns its strings and refers to no trace, so that it serves as a
 * preset, a step of undo and a command line alike.  Lists are never NULL.
 */
#pragma once

#include "analysis/columns/gb-field.h"
#include "analysis/trace/gb-frames.h"

typedef struct
{
  gint64 from;
  gint64 to;
} GbRange;

#define GB_RANGE_WHOLE ((GbRange){ 0, GB_TIME_END })

/* What a comparison subtracts.  Groups are matched by name, with pids left out. */
typedef struct
{
  GbTrace *trace;
  GbRange range;
  gboolean omits_unchanged; /* groups in and under which no amount differs are not listed */

  /* The one snapshot to take of each side, or NULL for all.  Read only as an answer is begun. */
  const char *snapshot;
  const char *new_snapshot;
} GbBaseline;

static inline gboolean
gb_range_equal (GbRange a, GbRange b)
{
  return a.from == b.from && a.to == b.to;
}

typedef enum
{
  GB_CHART_LINES,
  GB_CHART_STACKED,
  GB_CHART_BARS, /* a bar for each top-level group, with no time axis */
  GB_CHART_FLAME,
} GbChart;

typedef struct
{
  char *name; /* of the preset that it came from, or NULL */
  const GbTable *table;
  GStrv group;   /* column ids left of the gold bar */
  GStrv columns; /* field ids right of it */
  GbRange range;
  GStrv filters; /* queries that must all hold */
  GbFlip flip;
  char *flip_name;
  gboolean by_module;
  char *sort;    /* a field id, after "-" for descending; NULL for the largest or earliest first */
  guint64 limit; /* the most rows (in a tree, under each parent), or 0 */

  gboolean
      lists_all_profiles; /* see gb-profile-view.h; for the engine's own views, and not saved */

  /* These change no number. */
  GbChart chart;
  gboolean full_names; /* neither shorten names nor fold library frames */
  gint64 budget;       /* a line on the graph, in bytes, or 0 */
  GStrv units;         /* "size=MB" */
  GStrv hidden_series; /* names switched off in the legend */
} GbView;

/* No columns, over the whole trace. */
GbView *gb_view_new (const GbTable *table);
GbView *gb_view_copy (const GbView *self);
void gb_view_free (GbView *self);
gboolean gb_view_equal (const GbView *a, const GbView *b);

/* Checks columns, sort and filters against the table, and rewrites titles as ids. */
gboolean gb_view_normalize (GbView *self, GError **error);

/* Moves the field @id to @position in the list of group columns (@grouped) or of data columns,
 * adding it if it is in neither.  A position past the end appends.  FALSE, with nothing changed,
 * if it cannot be grouped by. */
gboolean gb_view_place_column (GbView *self, const char *id, gboolean grouped, guint position);
void gb_view_remove_column (GbView *self, const char *id);
void gb_view_add_filter (GbView *self, const char *query);
void gb_view_remove_filter (GbView *self, guint index);

/* Also groups by stack, if the view does not yet. */
void gb_view_set_flip (GbView *self, GbFlip flip, const char *name, gboolean by_module);

/* NULL for the automatic unit. */
const char *gb_view_get_unit (const GbView *self, const char *id);
void gb_view_set_unit (GbView *self, const char *id, const char *unit);

/* A value of @column for people, with names as short as the view wants them. */
char *gb_view_format (const GbView *self, GbTrace *trace, const GbColumn *column,
                      const GbValue *value, const char *unit);

/* As one group of a key file: the format of presets and of saved sessions. */
void gb_view_save (const GbView *self, GKeyFile *file, const char *group);
GbView *gb_view_load (GKeyFile *file, const char *group, GError **error);

/* Reads one instant, a time or the name of a mark, or "A:B" with either side empty. */
gboolean gb_instant_parse (gint64 *time, GbTrace *trace, const char *text, GError **error);
gboolean gb_range_parse (GbRange *self, GbTrace *trace, const char *text, GError **error);

/* The range of that length that ends where the trace does. */
gboolean gb_range_parse_last (GbRange *self, GbTrace *trace, const char *text, GError **error);
char *gb_range_format (const GbRange *self, GbTrace *trace);

/* The column that a flip turns round, and that a profile takes for its stacks: "held_by" if the
 * view groups by that before any "stack", and otherwise "stack". */
const char *gb_view_get_stack_column (const GbView *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbView, gb_view_free)
