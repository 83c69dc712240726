/* gb-view-options.h: a view as a command line gives it, and back.
 *
 * goldbar and goldbar-gui take the same options.  They are kept as typed, because marks and the
 * unit of time are known only once the trace is open.  Start from a zeroed struct.
 */
#pragma once

#include "analysis/view/gb-view.h"
#include "document/gb-document.h"

/* A field is NULL if its option was not given. */
typedef struct
{
  /* These change the trace. */
  GStrv symbols;
  GStrv stack_tags;
  GStrv suppressions;
  GStrv mine;
  GStrv not_mine;

  /* These make the view. */
  char *group;
  char *columns;
  char *range;
  char *snapshot;
  char *last;
  GStrv filters;
  char *alive_at;
  char *live_at;
  char *callers;
  char *callees;
  char *by;
  char *sort;
  char *limit;
  char *units;
  char *preset;
  char *profile;
  char *chart;
  char *budget;
  gboolean full_names;
} GbViewOptions;

void gb_view_options_clear (GbViewOptions *self);

/* The GOptionEntries that fill @self, ending with an empty one; free the array with g_free(). Their
 * texts are untranslated.  Without @for_view, only those that change the trace. */
GOptionEntry *gb_view_options_list_entries (GbViewOptions *self, gboolean for_view);

/* TRUE if any option that makes the view was given. */
gboolean gb_view_options_has_view (const GbViewOptions *self);

/* TRUE if they name stack tags, suppressions, owners or a profile. */
gboolean gb_view_options_has_rules (const GbViewOptions *self);

/* Gives @document just those rules, or fails and changes nothing.  Blocks.  @notes may be NULL. */
gboolean gb_view_options_apply_rules (const GbViewOptions *self, GbDocument *document,
                                      GPtrArray *notes, GError **error);

/* Loads the stack tags, suppressions and symbols into @document; blocks.  Adds sentences to
 * @warnings, which may be NULL. */
gboolean gb_view_options_apply (const GbViewOptions *self, GbDocument *document,
                                GPtrArray *warnings, GbProgress *progress,
                                GCancellable *cancellable, GError **error);

/* Sets @range from the @text of --range or from that of --last, unless both are NULL. */
gboolean gb_view_options_parse_range (const char *text, const char *last, GbTrace *trace,
                                      GbRange *range, GError **error);

/* The normalized view of @table.  It starts from --preset or --profile, or from the default preset
 * unless --columns is given; the other options then change it.  A mistake is a GB_ERROR_USAGE.
 * With a NULL @trace, times are left out, so that other mistakes can be found before an import.
 * Adds sentences to @notes, which may be NULL. */
GbView *gb_view_options_build (const GbViewOptions *self, GbTrace *trace, const GbTable *table,
                               GPtrArray *notes, GError **error);

/* The `goldbar table` line that prints @view of the trace at @path, quoted for a POSIX shell.  With
 * a @baseline_path it is the `goldbar diff` line, and @baseline_range may be given too.  Of @self,
 * which may be NULL, only the options that change the trace are used. */
char *gb_view_options_format_command (const GbViewOptions *self, const GbView *view, GbTrace *trace,
                                      const char *path, const char *baseline_path,
                                      const GbRange *baseline_range);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GbViewOptions, gb_view_options_clear)
