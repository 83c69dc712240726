/* gb-nodes.c: the groups of an answer as a tree that grows when asked.
 *
 * Stacks read from the outside in are sorted once: the frame tree is numbered in preorder, so the
 * stacks under a frame are a run.  Stacks read from the inside out keep a cursor for each item,
 * which moves up one frame at each split.
 */
#include "analysis/pivot/gb-nodes-internal.h"

#include "analysis/pivot/gb-flat-groups-private.h"
#include "analysis/view/gb-expr.h"
#include "analysis/view/gb-term-internal.h"
#include "base/containers/gb-memory.h"
#include "base/containers/gb-sort.h"

typedef struct
{
  GbSlice slice;
  gint64 value;
  GbRowKind kind;
  gboolean has_deeper;
} Part;

static const GbGetter *
get_getter (const GbNodes *self, guint side, guint column)
{
  return &self->answer->sides[side]->slots[column].getter;
}

static gpointer
allocate (GbNodes *self, gsize n, gsize size)
{
  gpointer memory = gb_advise_large (g_malloc0_n (n, size), n * size);

  g_ptr_array_add (self->memory, memory);
  return memory;
}

/* Under a function, the stack that matters is who called it. */
static void
turn_stacks (GbNodes *self)
{
  const GbAnswer *answer = self->answer;

  for (guint i = 1; i < answer->n_groups && !answer->view->flip && !answer->view->by_module; i++)
    if (gb_column_info (answer->fields[i].column)->role == GB_COLUMN_STACK
        && answer->fields[i - 1].column->names != GB_NAMES_OTHER)
      for (guint side = 0; side < answer->n_sides; side++)
        {
          GbGetter *getter = &answer->sides[side]->slots[i].getter;

          getter->stacks = self->bottom_up[side] = gb_stacks_new_bottom_up (
              getter->trace, g_str_has_prefix (answer->fields[i - 1].column->id, "blame"));
        }
}

static GbNodes *
nodes_new (GbAnswer *answer, gboolean for_reading, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbNodes) self = NULL;

  if (answer == NULL)
    return NULL;
  self = g_new0 (GbNodes, 1);
  self->answer = answer;
  self->nodes = g_ptr_array_new ();
  self->memory = g_ptr_array_new_with_free_func (g_free);
  self->folds = for_reading && !answer->view->full_names;
  if (for_reading)
    turn_stacks (self);
  if (!gb_answer_load (answer, cancellable, error)
      || (answer->omits_unchanged
          && !gb_flat_groups_mark_changes (answer, self->changed, cancellable, error)))
    return NULL;

  self->root = allocate (self, 1, sizeof (GbNode));
  self->root->column = -1;
  self->root->cells = allocate (self, gb_answer_n_cells (answer), sizeof (gint64));
  g_ptr_array_add (self->nodes, self->root);
  for (guint side = 0; side < answer->n_sides; side++)
    {
      self->values[side] = allocate (self, answer->sides[side]->n_items + 1, sizeof (gint64));
      self->root->slices[side] = (GbSlice){ 0, answer->sides[side]->n_items };
      gb_summary_aggregate (answer->sides[side], self->root->slices[side],
                            self->root->cells + side * answer->n_fields);
    }
  return g_steal_pointer (&self);
}

GbNodes *
gb_nodes_new (GbTrace *trace, const GbView *view, const GbBaseline *baseline,
              GCancellable *cancellable, GError **error)
{
  return nodes_new (gb_answer_new (trace, view, baseline, cancellable, error), FALSE, cancellable,
                    error);
}

GbNodes *
gb_nodes_new_for_reading (GbTrace *trace, const GbView *view, const GbBaseline *baseline,
                          GCancellable *cancellable, GError **error)
{
  return nodes_new (gb_answer_new (trace, view, baseline, cancellable, error), TRUE, cancellable,
                    error);
}

void
gb_nodes_free (GbNodes *self)
{
  for (guint i = 0; i < self->nodes->len; i++)
    {
      GbNode *node = self->nodes->pdata[i];

      g_clear_pointer (&node->leaves, gb_leaves_free);
      g_free (node->offsets);
    }
  g_ptr_array_unref (self->nodes);
  g_ptr_array_unref (self->memory);
  for (guint side = 0; side < 2; side++)
    {
      g_clear_pointer (&self->bottom_up[side], gb_stacks_free);
      g_free (self->changed[side]);
    }
  gb_answer_free (self->answer);
  g_free (self);
}

gboolean
gb_nodes_is_last (const GbNodes *self, const GbNode *node)
{
  return !node->has_deeper && node->column + 1 == (int) self->answer->n_groups;
}

/* ---- Labels */

char *
gb_value_dup_label (const GbValue *value, GbTrace *trace)
{
  /* Exact, because labels must tell groups apart. */
  return value->absent ? g_strdup ("n/a")
                       : gb_value_format (value, gb_trace_get_time_scale (trace),
                                          value->type == GB_TYPE_BYTES ? "B" : NULL);
}

static GbValue
get_value (const GbGetter *getter, GbRowKind kind, gint64 value)
{
  if (kind == GB_ROW_GROUP)
    return gb_getter_get_value (getter, value, NULL);
  return (GbValue){ .type = GB_TYPE_TEXT,
                    .absent = kind == GB_ROW_SELF,
                    .text =
                        kind == GB_ROW_FRAME ? gb_stacks_get_label (getter->stacks, value) : NULL };
}

GbValue
gb_nodes_get_value (const GbNodes *self, const GbNode *node)
{
  guint side = node->slices[0].n == 0;

  return get_value (get_getter (self, side, node->column), node->kind, node->values[side]);
}

char *
gb_nodes_dup_label (const GbNodes *self, const GbNode *node)
{
  GbValue value = gb_nodes_get_value (self, node);

  if (node->kind == GB_ROW_SELF && node->parent->column == node->column)
    return g_strdup ("[self]");
  return gb_value_dup_label (&value, self->answer->sides[0]->plan->trace);
}

/* A function that is only an address says little without its module.  Takes @shown. */
static char *
add_module (const GbNodes *nodes, const GbNode *node, char *shown)
{
  guint side = node->slices[0].n == 0;
  const GbSummary *summary = nodes->answer->sides[side];
  const GbSlice *slice = &node->slices[side];
  g_autofree char *address = shown;
  gint64 module = GB_ABSENT;
  GbGetter getter;

  if (node->kind != GB_ROW_GROUP
      || !g_str_equal (nodes->answer->fields[node->column].column->id, "function")
      || !g_str_has_prefix (address + (*address == '+'), "0x"))
    return g_steal_pointer (&address);
  getter = gb_getter_make (summary->plan->trace,
                           gb_column_find (nodes->answer->view->table, "module", NULL));
  for (guint i = 0; i < slice->n; i++)
    {
      gint64 next =
          gb_getter_at (&getter, gb_fact_key (summary->facts, summary->items[slice->first + i]), 0);

      if (next == GB_ABSENT || (i > 0 && next != module))
        return g_steal_pointer (&address);
      module = next;
    }
  return g_strconcat (gb_getter_get_value (&getter, module, NULL).text, "!", address, NULL);
}

char *
gb_nodes_dup_shown (const GbNodes *self, const GbNode *node)
{
  const GbAnswer *answer = self->answer;
  g_autofree char *label = gb_nodes_dup_label (self, node);

  if (answer->view->full_names || (node->kind == GB_ROW_FRAME && answer->view->by_module))
    return add_module (self, node, g_steal_pointer (&label));
  return add_module (self, node, gb_column_shorten (answer->fields[node->column].column, label));
}

GbOwner
gb_nodes_get_owner (const GbNodes *self, const GbNode *node)
{
  guint side = node->slices[0].n == 0;
  const GbStacks *stacks = get_getter (self, side, node->column)->stacks;

  if (node->kind != GB_ROW_FRAME || self->answer->view->by_module)
    return 0;
  return gb_trace_get_owner (stacks->trace, gb_stacks_get_label (stacks, node->values[side]));
}

const char *
gb_nodes_get_module (const GbNodes *self, const GbNode *node)
{
  guint side = node->slices[0].n == 0;
  const GbStacks *stacks = get_getter (self, side, node->column)->stacks;

  if (node->kind != GB_ROW_FRAME)
    return NULL;
  return gb_trace_string (
      stacks->trace,
      gb_frame_name (stacks->frames, stacks->tree->frames[node->values[side]])->module);
}

static char *
dup_condition (const GbNodes *self, const GbNode *node)
{
  const GbView *view = self->answer->view;
  const char *id = self->answer->fields[node->column].column->id;
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GPtrArray) frames = g_ptr_array_new ();
  g_autofree char *name = NULL;
  g_autofree char *quoted = NULL;
  GbValue value = gb_nodes_get_value (self, node);

  if (node->kind == GB_ROW_GROUP)
    {
      gb_value_append_plain (&value, gb_trace_get_time_scale (self->answer->sides[0]->plan->trace),
                             text);
      quoted = value.type == GB_TYPE_TEXT ? gb_expr_quote (text->str) : g_strdup (text->str);
      return g_strdup_printf ("[%s]:=%s", id, value.absent ? "null" : quoted);
    }

  for (const GbNode *at = node; at->column == node->column; at = at->parent)
    if (at->kind == GB_ROW_FRAME)
      g_ptr_array_add (frames, (gpointer) gb_nodes_get_value (self, at).text);
  for (guint i = frames->len; i > 0; i--)
    g_string_append_printf (text, "%s%s", (const char *) frames->pdata[i - 1], i > 1 ? ";" : "");
  if (frames->len > 0 && get_getter (self, 0, node->column)->stacks == self->bottom_up[0])
    name = gb_term_name_stack (id, GB_FLIP_CALLERS, frames->pdata[frames->len - 1], FALSE);
  else
    name = gb_term_name_stack (
        id, g_str_equal (id, gb_view_get_stack_column (view)) ? view->flip : GB_FLIP_NONE,
        view->flip_name, view->by_module);
  quoted = gb_expr_quote (text->str);
  return g_strdup_printf ("%s:%s%s", name, node->kind == GB_ROW_SELF ? "$" : "^", quoted);
}

char *
gb_nodes_dup_query (const GbNodes *self, const GbNode *node)
{
  GString *query = g_string_new (NULL);

  for (int done = G_MAXINT; node->column >= 0; node = node->parent)
    if (node->column < done)
      {
        g_autofree char *condition = dup_condition (self, node);

        g_string_prepend (g_string_prepend (query, query->len > 0 ? " AND " : ""), condition);
        done = node->column;
      }
  return g_string_free (query, FALSE);
}

/* ---- Splitting */

static void
add_part (GArray *parts, guint32 first, guint32 end, gint64 value, GbRowKind kind,
          gboolean has_deeper)
{
  g_array_append_vals (parts, &(Part){ { first, end - first }, value, kind, has_deeper }, 1);
}

static void
cut_by_value (const gint64 *values, GbSlice slice, GArray *parts)
{
  for (guint32 first = slice.first, end = first; first < slice.first + slice.n; first = end)
    {
      while (end < slice.first + slice.n && values[end] == values[first])
        end++;
      add_part (parts, first, end, values[first], GB_ROW_GROUP, FALSE);
    }
}

/* The first position from @first up to @end whose value is at least @wanted. */
static guint32
search (const gint64 *values, guint32 first, guint32 end, gint64 wanted)
{
  while (first < end)
    {
      guint32 middle = first + (end - first) / 2;

      if (values[middle] < wanted)
        first = middle + 1;
      else
        end = middle;
    }
  return first;
}

static void
cut_by_callee (const GbTree *tree, const gint64 *values, GbSlice slice, guint32 frame,
               GArray *parts)
{
  guint32 limit = slice.first + slice.n;
  guint32 first = search (values, slice.first, limit, frame + 1);
  guint32 child = frame + 1;

  if (first > slice.first)
    add_part (parts, slice.first, first, frame, GB_ROW_SELF, FALSE);
  for (guint32 end; first < limit; first = end)
    {
      while (tree->ends[child] <= values[first])
        child = tree->ends[child];
      end = search (values, first, limit, tree->ends[child]);
      add_part (parts, first, end, child, GB_ROW_FRAME, values[end - 1] != child);
    }
}

static void
cut_by_caller (const GbTree *tree, gint64 *cursors, guint32 *items, GbSlice slice, GArray *parts)
{
  g_autofree GbPair *pairs = gb_new_large (GbPair, slice.n);

  for (guint32 i = 0; i < slice.n; i++)
    pairs[i] = (GbPair){ tree->frames[cursors[slice.first + i]],
                         (guint64) cursors[slice.first + i] << 32 | items[slice.first + i] };
  gb_sort_pairs (pairs, slice.n);

  for (guint32 first = 0, end = 0; first < slice.n; first = end)
    {
      gboolean has_deeper = FALSE;

      for (; end < slice.n && pairs[end].key == pairs[first].key; end++)
        {
          items[slice.first + end] = (guint32) pairs[end].value;
          has_deeper |= (cursors[slice.first + end] = tree->parents[pairs[end].value >> 32]) != 0;
        }
      add_part (parts, slice.first + first, slice.first + end, pairs[first].value >> 32,
                pairs[first].key != 0 ? GB_ROW_FRAME : GB_ROW_SELF, has_deeper);
    }
}

static GArray *
cut (GbNodes *self, const GbNode *node, guint side, guint column)
{
  GbSummary *summary = self->answer->sides[side];
  const GbStacks *stacks = get_getter (self, side, column)->stacks;
  GArray *parts = g_array_new (FALSE, FALSE, sizeof (Part));
  GbSlice slice = node->slices[side];
  gint64 *values = self->values[side];

  if (!node->has_deeper && stacks != NULL && stacks->reversed)
    for (guint32 i = slice.first; i < slice.first + slice.n; i++)
      values[i] = gb_summary_get_value (summary, column, summary->items[i]);
  else if (!node->has_deeper)
    gb_summary_sort (summary, slice, column, values);

  if (stacks == NULL)
    cut_by_value (values, slice, parts);
  else if (stacks->reversed)
    cut_by_caller (stacks->tree, values, summary->items, slice, parts);
  else
    cut_by_callee (stacks->tree, values, slice, node->has_deeper ? node->values[side] : 0, parts);
  return parts;
}

/* Where every field adds up, the largest child is what the others leave of their parent. */
static void
fill_cells (GbNodes *self, GbNode *node, guint side)
{
  const GbAnswer *answer = self->answer;
  gsize offset = (gsize) side * answer->n_fields;
  GbNode *largest = node->children[0];
  gboolean subtracts = TRUE;

  for (guint i = 1; i < node->n_children; i++)
    if (node->children[i]->slices[side].n > largest->slices[side].n)
      largest = node->children[i];
  for (guint f = 0; f < answer->n_fields; f++)
    subtracts &= node->n_children == 1 || (int) f == answer->peak
                 || (gb_field_adds_up (gb_answer_field (answer, f))
                     && !gb_column_may_lack (gb_column_info (gb_answer_field (answer, f)->column)));

  memcpy (largest->cells + offset, node->cells + offset, answer->n_fields * sizeof (gint64));
  for (guint i = 0; i < node->n_children; i++)
    {
      GbNode *child = node->children[i];

      if (subtracts && child == largest)
        continue;
      gb_summary_aggregate (answer->sides[side], child->slices[side], child->cells + offset);
      for (guint f = 0; subtracts && f < answer->n_fields; f++)
        largest->cells[offset + f] -= child->cells[offset + f];
    }
}

/* Adds the parts of one side, each to the child of the same name if the first side made one. */
static void
add_children (GbNodes *self, GbNode *node, GbNode *room, guint side, const GArray *parts,
              GHashTable *by_label)
{
  for (guint i = 0; i < parts->len; i++)
    {
      const Part *part = &g_array_index (parts, Part, i);
      GbNode *child = NULL;

      if (by_label != NULL)
        {
          const GbGetter *getter = get_getter (self, side, room->column);
          GbValue value = get_value (getter, part->kind, part->value);
          char *label = value.absent ? g_strdup ("") : gb_value_dup_label (&value, getter->trace);

          child = side > 0 ? g_hash_table_lookup (by_label, label) : NULL;
          g_hash_table_insert (by_label, label, side == 0 ? &room[node->n_children] : NULL);
        }
      if (child == NULL)
        child = &room[node->n_children++];
      child->slices[side] = part->slice;
      child->values[side] = part->value;
      child->kind = part->kind;
      child->has_deeper |= part->has_deeper;
    }
}

void
gb_nodes_split (GbNodes *self, GbNode *node)
{
  const GbAnswer *answer = self->answer;
  guint column = node->column + !node->has_deeper;
  g_autoptr (GHashTable) by_label = NULL;
  g_autoptr (GArray) now = NULL;
  g_autoptr (GArray) before = NULL;
  GbNode *room;
  gint64 *cells;

  if (node->is_split || gb_nodes_is_last (self, node))
    return;
  node->is_split = TRUE;
  now = cut (self, node, 0, column);
  before = answer->n_sides > 1 ? cut (self, node, 1, column) : NULL;
  by_label = before ? g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) : NULL;

  room = allocate (self, MAX (1, now->len + (before ? before->len : 0)), sizeof (GbNode));
  room->column = column;
  add_children (self, node, room, 0, now, by_label);
  if (before != NULL)
    add_children (self, node, room, 1, before, by_label);

  cells = allocate (self, node->n_children, gb_answer_n_cells (answer) * sizeof (gint64));
  node->children = allocate (self, node->n_children, sizeof (GbNode *));
  for (guint i = 0; i < node->n_children; i++)
    {
      GbNode *child = node->children[i] = &room[i];

      child->parent = node;
      child->cells = cells + (gsize) i * gb_answer_n_cells (answer);
      child->index = i;
      child->depth = node->depth + 1;
      child->indent = node->has_deeper ? node->indent + (node->n_children > 1) : 0;
      child->column = column;
      g_ptr_array_add (self->nodes, child);
      if (self->folds)
        {
          GbOwner owner = gb_nodes_get_owner (self, child);

          child->under_mine = node->under_mine || owner == GB_OWNER_MINE;
          child->is_library = owner != 0 && gb_owner_folds (owner, child->under_mine);
        }
    }
  for (guint side = 0; node->n_children > 0 && side < answer->n_sides; side++)
    fill_cells (self, node, side);
}

GbNode *
gb_nodes_follow_run (GbNodes *self, GbNode *node)
{
  if (!node->is_library || !node->has_deeper)
    return NULL;
  gb_nodes_split (self, node);
  return node->n_children == 1 && node->children[0]->is_library ? node->children[0] : NULL;
}

guint
gb_nodes_count_shown (const GbNodes *self, const GbNode *node)
{
  guint64 limit = self->answer->view->limit;

  return MIN (limit ?: G_MAXUINT, node->n_children - node->n_unchanged);
}

gint64
gb_nodes_get_weight (const GbNodes *self, const GbNode *node)
{
  return gb_answer_get_value (self->answer, node->cells, node->slices, self->answer->weight, NULL)
      .number;
}

GbNode *
gb_nodes_find_child (GbNodes *self, GbNode *node, const char *label)
{
  gb_nodes_split (self, node);
  for (guint i = 0; i < node->n_children; i++)
    {
      g_autofree char *other = gb_nodes_dup_label (self, node->children[i]);

      if (g_str_equal (label, other))
        return node->children[i];
    }
  return NULL;
}
