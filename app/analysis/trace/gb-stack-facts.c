/* gb-stack-facts.c: what follows from the frames of a stack: its class, driver, tag or suppression.
 *
 * Each frame is judged once, and one pass from parents to children carries the verdicts down.
 */
#include "analysis/trace/gb-stack-facts-internal.h"

#include "analysis/trace/gb-frames-internal.h"
#include "base/containers/gb-containers.h"

typedef guint32 (*Judge) (GbTrace *trace, const GbFrameInfo *frame);

static guint32
judge_title (GbTrace *trace, const GbFrameInfo *frame)
{
  /* XMemAllocDefault is what XMemAlloc becomes when a title has not replaced it. */
  static const char *const names[] = { "XMemAlloc", "XMemAllocDefault", "_XMemAlloc@12", NULL };

  return g_strv_contains (names, frame->function)
         || g_str_has_prefix (frame->function, "XMemAlloc(");
}

static guint32
judge_suppressed (GbTrace *trace, const GbFrameInfo *frame)
{
  const GbStackRules *rules = gb_trace_get_options (trace)->suppressions;

  return rules->match (rules, frame) != 0;
}

/* tcmalloc drops an object as it starts, and tells only its own leak checker to ignore that. */
static guint32
judge_excused (GbTrace *trace, const GbFrameInfo *frame)
{
  return g_str_has_prefix (frame->function, "MallocExtension::Register(")
         || (gb_trace_get_options (trace)->suppressions != NULL && judge_suppressed (trace, frame));
}

static guint32
judge_driver (GbTrace *trace, const GbFrameInfo *frame)
{
  const char *suffix = strrchr (frame->module, '.');

  if (suffix == NULL || (g_ascii_strcasecmp (suffix, ".sys") != 0 && !g_str_equal (suffix, ".ko")))
    return 0;
  return gb_trace_intern (trace, frame->module);
}

/* For each stack, the innermost verdict that is not 0. */
static guint32 *
find_innermost (GbTrace *self, Judge judge)
{
  const guint32 *of_location = gb_trace_get_frames (self)->of_location;
  const GbStackNode *stacks = gb_catalog_stack (gb_trace_get_catalog (self), 0);
  g_autofree guint32 *verdicts = g_new0 (guint32, gb_trace_get_catalog (self)->locations->len);
  guint32 *facts = g_new0 (guint32, gb_trace_get_catalog (self)->stacks->len);

  for (guint i = 0; i < gb_trace_get_catalog (self)->locations->len; i++)
    for (guint j = of_location[i + 1] - of_location[i]; j > 0 && verdicts[i] == 0; j--)
      {
        GbFrameInfo frame = gb_trace_describe_frame (self, i, j - 1);

        verdicts[i] = judge (self, &frame);
      }
  for (guint i = 1; i < gb_trace_get_catalog (self)->stacks->len; i++)
    facts[i] =
        verdicts[stacks[i].location] ? verdicts[stacks[i].location] : facts[stacks[i].parent];
  return facts;
}

/* The frame that decides a tag, with its neighbours. */
typedef struct
{
  guint32 frame;
  guint32 caller;
  guint32 callee;
  guint32 tag;
} Choice;

static const GbFrameInfo *
describe (GbTrace *self, guint32 frame, GbFrameInfo *room)
{
  const GbFrameName *name = gb_frame_name (gb_trace_get_frames (self), frame);

  *room = (GbFrameInfo){ .label = gb_trace_string (self, name->label),
                         .module = gb_trace_string (self, name->module),
                         .function = gb_trace_string (self, name->function) };
  return name->function ? room : NULL;
}

/* For each node of @tree, the index of its Choice in @choices, or 0. */
static guint32 *
choose_frames (const GbTree *tree, const GbStackRules *rules, const guint *matches, GArray *choices)
{
  g_autoptr (GbIntern) index = gb_intern_new (choices, offsetof (Choice, tag));
  guint32 *chosen = g_new0 (guint32, tree->n_nodes);

  for (guint32 node = 1; node < tree->n_nodes; node++)
    {
      guint32 parent = tree->parents[node];
      guint32 frame = tree->frames[node];
      Choice above = g_array_index (choices, Choice, chosen[parent]);

      if (matches[frame] != 0
          && (above.frame == 0
              || rules->rank (rules, matches[frame]) >= rules->rank (rules, matches[above.frame])))
        chosen[node] = gb_intern_add (index, &(Choice){ frame, tree->frames[parent] });
      else if (above.frame != 0 && above.callee == 0)
        chosen[node] = gb_intern_add (index, &(Choice){ above.frame, above.caller, frame });
      else
        chosen[node] = chosen[parent];
    }
  return chosen;
}

static gpointer
find_tags (GbTrace *self)
{
  const GbStackRules *rules = gb_trace_get_options (self)->stack_tags;
  const GbTree *tree = gb_trace_get_tree (self, FALSE);
  guint n_frames = gb_trace_get_frames (self)->names->len;
  g_autofree guint *matches = g_new0 (guint, n_frames);
  g_autoptr (GArray) choices = gb_array_new_numbered (sizeof (Choice));
  g_autofree guint32 *chosen = NULL;
  guint32 *tags = g_new (guint32, gb_trace_get_catalog (self)->stacks->len);
  GbFrameInfo caller, callee;

  for (guint frame = 1; frame < n_frames; frame++)
    if (describe (self, frame, &callee) != NULL)
      matches[frame] = rules->match (rules, &callee);
  chosen = choose_frames (tree, rules, matches, choices);

  g_array_index (choices, Choice, 0).tag = gb_trace_intern (self, "Other");
  for (guint i = 1; i < choices->len; i++)
    {
      Choice *choice = &g_array_index (choices, Choice, i);
      g_autofree char *tag =
          rules->name (rules, matches[choice->frame], describe (self, choice->caller, &caller),
                       describe (self, choice->callee, &callee));

      choice->tag = gb_trace_intern (self, tag);
    }
  for (guint i = 0; i < gb_trace_get_catalog (self)->stacks->len; i++)
    tags[i] = g_array_index (choices, Choice, chosen[tree->of_stack[i]]).tag;
  return tags;
}

static gpointer
find_title (GbTrace *trace)
{
  return find_innermost (trace, judge_title);
}

const guint32 *
gb_trace_get_title_stacks (GbTrace *trace)
{
  static const GbDerivation facts = { find_title, g_free };

  return gb_trace_derive (trace, &facts);
}

static gpointer
find_drivers (GbTrace *trace)
{
  return find_innermost (trace, judge_driver);
}

const guint32 *
gb_trace_get_stack_drivers (GbTrace *trace)
{
  static const GbDerivation facts = { find_drivers, g_free };

  return gb_trace_derive (trace, &facts);
}

static gpointer
find_suppressed (GbTrace *trace)
{
  return find_innermost (trace, judge_suppressed);
}

const guint32 *
gb_trace_get_suppressed_stacks (GbTrace *trace)
{
  static const GbDerivation facts = { find_suppressed, g_free };

  return gb_trace_get_options (trace)->suppressions ? gb_trace_derive (trace, &facts) : NULL;
}

static gpointer
find_excused (GbTrace *trace)
{
  return find_innermost (trace, judge_excused);
}

const guint32 *
gb_trace_get_excused_stacks (GbTrace *trace)
{
  static const GbDerivation facts = { find_excused, g_free };

  return gb_trace_derive (trace, &facts);
}

const guint32 *
gb_trace_get_stack_tags (GbTrace *trace)
{
  static const GbDerivation facts = { find_tags, g_free };

  return gb_trace_get_options (trace)->stack_tags ? gb_trace_derive (trace, &facts) : NULL;
}
