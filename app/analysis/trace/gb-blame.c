/* gb-blame.c: the frame that each stack is blamed on.
 *
 * Each place is judged once, and one pass from parents to children carries the best one down.
 */
#include "analysis/trace/gb-blame-internal.h"

#include "analysis/schema/gb-names.h"
#include "base/containers/gb-memory.h"

typedef struct
{
  guint8 *of_place;     /* GbOwner */
  GHashTable *of_label; /* the highest of its places */
} Standings;

static guint
count_places (GbTrace *trace)
{
  return gb_trace_get_frames (trace)->of_location[gb_trace_get_catalog (trace)->locations->len];
}

/* Calls @visit for every place but the empty stack's. */
static void
visit_places (GbTrace *trace,
              void (*visit) (GbTrace *, guint32 place, const GbFrameInfo *, gpointer),
              gpointer data)
{
  const guint32 *of_location = gb_trace_get_frames (trace)->of_location;

  for (guint i = 1; i < gb_trace_get_catalog (trace)->locations->len; i++)
    for (guint32 place = of_location[i]; place < of_location[i + 1]; place++)
      {
        GbFrameInfo frame = gb_trace_describe_frame (trace, i, place - of_location[i]);

        visit (trace, place, &frame, data);
      }
}

static GbOwners *
new_owners (GbTrace *trace)
{
  const GbTraceOptions *options = gb_trace_get_options (trace);

  return gb_owners_new ((const char *const *) options->mine,
                        (const char *const *) options->not_mine);
}

typedef struct
{
  Standings *standings;
  GbOwners *owners;
} Judging;

static void
judge_place (GbTrace *trace, guint32 place, const GbFrameInfo *frame, gpointer data)
{
  Judging *judging = data;
  GHashTable *of_label = judging->standings->of_label;
  GbOwner owner = gb_owners_judge (judging->owners, frame);

  judging->standings->of_place[place] = owner;
  if (owner > GPOINTER_TO_UINT (g_hash_table_lookup (of_label, frame->label)))
    g_hash_table_insert (of_label, (gpointer) frame->label, GUINT_TO_POINTER (owner));
}

static gpointer
standings_new (GbTrace *trace)
{
  g_autoptr (GbOwners) owners = new_owners (trace);
  Standings *self = g_new (Standings, 1);

  self->of_place = g_new0 (guint8, count_places (trace));
  self->of_label = g_hash_table_new (g_str_hash, g_str_equal);
  visit_places (trace, judge_place, &(Judging){ self, owners });
  return self;
}

static void
standings_free (gpointer data)
{
  Standings *self = data;

  g_free (self->of_place);
  g_hash_table_unref (self->of_label);
  g_free (self);
}

static const Standings *
get_standings (GbTrace *trace)
{
  static const GbDerivation standings = { standings_new, standings_free };

  return gb_trace_derive (trace, &standings);
}

GbOwner
gb_trace_get_owner (GbTrace *trace, const char *label)
{
  GbOwner owner = GPOINTER_TO_UINT (g_hash_table_lookup (get_standings (trace)->of_label, label));
  g_autoptr (GbOwners) owners = NULL;
  g_autofree char *module = NULL;
  const char *mark = strchr (label, '!');

  if (owner != 0)
    return owner;
  owners = new_owners (trace);
  module = mark != NULL ? g_strndup (label, mark - label) : NULL;
  return gb_owners_judge (owners, &(GbFrameInfo){ label, module, module, mark ? mark + 1 : label });
}

static void
name_place (GbTrace *trace, guint32 place, const GbFrameInfo *frame, gpointer data)
{
  const GbFrameTable *table = gb_trace_get_frames (trace);
  const GbFrameName *name = gb_frame_name (table, table->frames[place]);

  ((guint32 *) data)[place] = gb_frame_has_name (frame) ? name->function : name->label;
}

static gpointer
blame_new (GbTrace *trace)
{
  const GbFrameTable *table = gb_trace_get_frames (trace);
  const GArray *stacks = gb_trace_get_catalog (trace)->stacks;
  const guint8 *owners = get_standings (trace)->of_place;
  g_autofree guint8 *in_wrapper = g_new0 (guint8, stacks->len);
  GbBlame *self = g_new (GbBlame, 1);

  self->functions = g_new0 (guint32, count_places (trace));
  visit_places (trace, name_place, self->functions);
  self->of_stack = gb_new_large (guint32, stacks->len);
  self->of_stack[0] = 0;
  for (guint i = 1; i < stacks->len; i++)
    {
      const GbStackNode *node = &g_array_index (stacks, GbStackNode, i);
      guint32 best = self->of_stack[node->parent];

      in_wrapper[i] = in_wrapper[node->parent];
      for (guint32 place = table->of_location[node->location];
           place < table->of_location[node->location + 1]; place++)
        {
          /* What a wrapper calls, and has no name to be known by, is part of the wrapper. */
          if (in_wrapper[i]
              && self->functions[place] == gb_frame_name (table, table->frames[place])->label)
            continue;
          in_wrapper[i] = owners[place] == GB_OWNER_WRAPPER;
          if (owners[place] >= owners[best])
            best = place;
        }
      self->of_stack[i] = best;
    }
  return self;
}

static void
blame_free (gpointer data)
{
  GbBlame *self = data;

  g_free (self->of_stack);
  g_free (self->functions);
  g_free (self);
}

const GbBlame *
gb_trace_get_blame (GbTrace *trace)
{
  static const GbDerivation blame = { blame_new, blame_free };

  return gb_trace_derive (trace, &blame);
}

guint32 *
gb_blame_stacks (const GbCatalog *catalog)
{
  g_autoptr (GbStore) store = gb_store_new_empty (catalog);
  g_autoptr (GbTrace) trace = gb_trace_new (store, NULL);

  return g_memdup2 (gb_trace_get_blame (trace)->of_stack, catalog->stacks->len * sizeof (guint32));
}

static void
locate_place (GbTrace *trace, guint32 place, const GbFrameInfo *frame, gpointer data)
{
  g_autofree char *text =
      frame->file && frame->line ? g_strdup_printf ("%s:%u", frame->file, frame->line) : NULL;

  /* A script is its own module.  Python's perf map gives no lines. */
  gboolean is_script = frame->file != NULL && g_strcmp0 (frame->file, frame->module_path) == 0;

  ((guint32 *) data)[place] = gb_trace_intern (trace, text ?: is_script ? frame->file : NULL);
}

static gpointer
lines_new (GbTrace *trace)
{
  guint32 *lines = g_new0 (guint32, count_places (trace));

  visit_places (trace, locate_place, lines);
  return lines;
}

const guint32 *
gb_trace_get_lines (GbTrace *trace)
{
  static const GbDerivation lines = { lines_new, g_free };

  return gb_trace_derive (trace, &lines);
}

char *
gb_format_folded_run (const char *label, guint n_frames)
{
  g_autofree char *name = gb_shorten_function (label);

  if (n_frames <= 1)
    return g_steal_pointer (&name);
  return g_strdup_printf (g_dngettext (NULL, "%s (+%u frame)", "%s (+%u frames)", n_frames - 1),
                          name, n_frames - 1);
}

GStrv
gb_trace_fold_stack (GbTrace *trace, const char *const *labels, guint n_labels)
{
  GStrv lines = g_new0 (char *, n_labels + 1);
  gboolean under_mine = FALSE;

  for (guint first = 0, n_lines = 0, end; first < n_labels; first = end)
    {
      end = first;
      while (end < n_labels && gb_owner_folds (gb_trace_get_owner (trace, labels[end]), under_mine))
        end++;
      if (end == first)
        under_mine |= gb_trace_get_owner (trace, labels[end++]) == GB_OWNER_MINE;
      lines[n_lines++] = gb_format_folded_run (labels[first], end - first);
    }
  return lines;
}

typedef struct
{
  const char *pattern;
  gboolean is_found;
} Hunt;

static void
try_place (GbTrace *trace, guint32 place, const GbFrameInfo *frame, gpointer data)
{
  Hunt *hunt = data;

  hunt->is_found = hunt->is_found || gb_owners_pattern_matches (hunt->pattern, frame);
}

gboolean
gb_trace_has_match (GbTrace *trace, const char *pattern)
{
  Hunt hunt = { pattern };

  visit_places (trace, try_place, &hunt);
  return hunt.is_found;
}
