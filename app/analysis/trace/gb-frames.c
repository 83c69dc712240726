/* gb-frames.c: from code addresses to named frames, and from stacks to trees of them.
 *
 * The store keeps stacks by address, so that symbols can come later.  People read them by name, so
 * here calls from different lines of one function merge, and inlined functions get frames.
 */
#include "analysis/trace/gb-frames-internal.h"

#include "base/containers/gb-containers.h"
#include "base/containers/gb-memory.h"
#include "base/gb-effort.h"
#include "base/gb-path.h"

#define LOOK_AHEAD 16
#define STACKS_FOR_A_REPORT 65536

typedef struct
{
  guint32 module;
  guint32 function;
  guint32 frame;
} Pairing;

typedef struct
{
  GbTrace *trace;
  GArray *names;
  GbIntern *by_label;
  GArray *pairings; /* saves building a label for each call site of a function */
  GbIntern *by_pairing;
  GString *text;
} Namer;

static guint32
name_module (GbTrace *self, guint32 module)
{
  const char *path =
      gb_trace_string (self, gb_catalog_module (gb_trace_get_catalog (self), module)->path);
  const char *name = path != NULL ? gb_base_name (path) : "?";

  return gb_trace_intern (self, *name != '\0' ? name : path);
}

static guint32
name_frame (Namer *self, guint32 module, guint32 function)
{
  guint32 at = gb_intern_add (self->by_pairing, &(Pairing){ module, function, 0 });
  Pairing *pairing = &g_array_index (self->pairings, Pairing, at);
  GbFrameName name = { .module = module, .function = function };

  if (pairing->frame != 0)
    return pairing->frame;
  g_string_assign (self->text, gb_trace_string (self->trace, module));
  g_string_append (g_string_append_c (self->text, '!'), gb_trace_string (self->trace, function));
  name.label = gb_trace_intern (self->trace, self->text->str);
  name.module_frame = gb_intern_add (self->by_label, &(GbFrameName){ module, module });
  return pairing->frame = gb_intern_add (self->by_label, &name);
}

static guint32
name_address (Namer *self, const GbLocation *location)
{
  g_string_printf (self->text, "%s0x%" G_GINT64_MODIFIER "x", location->module ? "+" : "",
                   location->offset);
  return gb_trace_intern (self->trace, self->text->str);
}

/* A global is named like a function.  Any other root is like a module. */
static guint32
name_root (Namer *self, guint32 root)
{
  const char *label = gb_trace_string (self->trace, root);
  const char *mark = label != NULL ? strchr (label, '!') : NULL;
  g_autofree char *module = NULL;
  guint32 frame;

  if (label == NULL)
    return 0;
  if (mark != NULL && mark > label && mark[1] != '\0')
    {
      module = g_strndup (label, mark - label);
      return name_frame (self, gb_trace_intern (self->trace, module),
                         gb_trace_intern (self->trace, mark + 1));
    }
  frame = gb_intern_add (self->by_label, &(GbFrameName){ root, root });
  return g_array_index (self->names, GbFrameName, frame).module_frame = frame;
}

static gpointer
build_frames (GbTrace *trace)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  g_autofree guint32 *modules = g_new (guint32, catalog->modules->len);
  g_autoptr (GArray) pairings = gb_array_new_numbered (sizeof (Pairing));
  g_autoptr (GbIntern) by_pairing = gb_intern_new (pairings, offsetof (Pairing, frame));
  GArray *names = gb_array_new_numbered (sizeof (GbFrameName));
  g_autoptr (GbIntern) by_label = gb_intern_new (names, sizeof (guint32));
  g_autoptr (GString) text = g_string_new (NULL);
  Namer namer = { trace, names, by_label, pairings, by_pairing, text };
  GArray *frames = g_array_new (FALSE, FALSE, sizeof (guint32));
  GbFrameTable *table = g_new (GbFrameTable, 1);

  for (guint i = 0; i < catalog->modules->len; i++)
    modules[i] = name_module (trace, i);

  table->of_location = g_new (guint32, catalog->locations->len + 1);
  for (guint i = 0; i < catalog->locations->len; i++)
    {
      const GbLocation *location = gb_catalog_location (catalog, i);

      table->of_location[i] = frames->len;
      for (guint j = 0; j < MAX (location->n_symbols, 1); j++)
        {
          guint32 function = location->n_symbols > 0
                                 ? gb_catalog_symbol (catalog, location->first_symbol + j)->function
                                 : 0;
          guint32 frame = name_frame (&namer, modules[location->module],
                                      function ? function : name_address (&namer, location));

          g_array_append_val (frames, frame);
        }
    }
  table->of_location[catalog->locations->len] = frames->len;
  table->frames = (guint32 *) g_array_free (frames, FALSE);
  table->of_root = g_new (guint32, catalog->holds->len);
  for (guint i = 0; i < catalog->holds->len; i++)
    table->of_root[i] = name_root (&namer, gb_catalog_hold (catalog, i)->root);
  table->names = names;
  return table;
}

static void
free_frames (gpointer data)
{
  GbFrameTable *self = data;

  g_array_unref (self->names);
  g_free (self->of_location);
  g_free (self->of_root);
  g_free (self->frames);
  g_free (self);
}

const GbFrameTable *
gb_trace_get_frames (GbTrace *self)
{
  static const GbDerivation frames = { build_frames, free_frames };

  return gb_trace_derive (self, &frames);
}

static GbTree *
build_tree (GbTrace *self, gboolean by_module)
{
  const GbFrameTable *table = gb_trace_get_frames (self);
  const GbStackNode *stacks = gb_catalog_stack (gb_trace_get_catalog (self), 0);
  guint n_stacks = gb_trace_get_catalog (self)->stacks->len;
  guint32 *of_stack = gb_new_large (guint32, n_stacks);
  g_auto (GbEffort) effort = gb_effort_begin (n_stacks);
  GbTreeBuilder builder;

  gb_tree_builder_init (&builder, by_module ? 0 : n_stacks);
  of_stack[0] = 0;
  for (guint i = 1; i < n_stacks; i++)
    {
      const guint32 *frame = table->frames + table->of_location[stacks[i].location];
      const guint32 *end = table->frames + table->of_location[stacks[i].location + 1];
      guint32 node = of_stack[stacks[i].parent];

      /* A stack that branches off an old one would wait twice for memory. */
      if (i + 2 * LOOK_AHEAD < n_stacks)
        {
          __builtin_prefetch (&of_stack[stacks[i + 2 * LOOK_AHEAD].parent]);
          gb_tree_builder_prefetch (&builder, of_stack[MIN (stacks[i + LOOK_AHEAD].parent, i - 1)]);
        }
      if (by_module)
        {
          guint32 module = gb_frame_name (table, *frame)->module_frame;
          guint32 above = table->frames[table->of_location[stacks[stacks[i].parent].location]];

          if (node == 0 || gb_frame_name (table, above)->module_frame != module)
            node = gb_tree_builder_descend (&builder, node, module);
        }
      else
        for (; frame < end; frame++)
          node = gb_tree_builder_descend (&builder, node, *frame);
      of_stack[i] = node;
      if (i % STACKS_FOR_A_REPORT == 0)
        gb_effort_reach (&effort, i);
    }
  return gb_tree_builder_end (&builder, of_stack, n_stacks);
}

static gpointer
build_function_tree (GbTrace *trace)
{
  return build_tree (trace, FALSE);
}

static gpointer
build_module_tree (GbTrace *trace)
{
  return build_tree (trace, TRUE);
}

static const GbDerivation function_tree = { build_function_tree, (GDestroyNotify) gb_tree_free };
static const GbDerivation module_tree = { build_module_tree, (GDestroyNotify) gb_tree_free };

const GbTree *
gb_trace_get_tree (GbTrace *self, gboolean by_module)
{
  return gb_trace_derive (self, by_module ? &module_tree : &function_tree);
}

gboolean
gb_trace_has_tree (GbTrace *self, gboolean by_module)
{
  return gb_trace_has_derived (self, by_module ? &module_tree : &function_tree);
}

GbFrameInfo
gb_trace_describe_frame (GbTrace *self, guint32 location, guint index)
{
  const GbFrameTable *table = gb_trace_get_frames (self);
  const GbFrameName *name =
      gb_frame_name (table, table->frames[table->of_location[location] + index]);
  const GbLocation *record = gb_catalog_location (gb_trace_get_catalog (self), location);
  const GbSymbol *symbol = gb_catalog_symbol (gb_trace_get_catalog (self),
                                              record->n_symbols ? record->first_symbol + index : 0);

  return (GbFrameInfo){
    .label = gb_trace_string (self, name->label),
    .module = gb_trace_string (self, name->module),
    .module_path = gb_trace_string (
        self, gb_catalog_module (gb_trace_get_catalog (self), record->module)->path),
    .function = gb_trace_string (self, name->function),
    .file = gb_trace_string (self, symbol->file),
    .line = symbol->line,
  };
}

GArray *
gb_trace_list_frames (GbTrace *self, guint32 stack)
{
  const guint32 *of_location = gb_trace_get_frames (self)->of_location;
  const GbStackNode *stacks = gb_catalog_stack (gb_trace_get_catalog (self), 0);
  GArray *frames = g_array_new (FALSE, FALSE, sizeof (GbFrameInfo));
  guint n = 0;

  for (guint32 at = stack; at != 0; at = stacks[at].parent)
    n += of_location[stacks[at].location + 1] - of_location[stacks[at].location];
  g_array_set_size (frames, n);
  for (guint32 at = stack; at != 0; at = stacks[at].parent)
    for (guint i = of_location[stacks[at].location + 1] - of_location[stacks[at].location]; i > 0;)
      g_array_index (frames, GbFrameInfo, --n) =
          gb_trace_describe_frame (self, stacks[at].location, --i);
  return frames;
}

/* ntdll exports each system call twice, as NtX and ZwX, at one address. */
static gboolean
is_twin (const char *module, const char *function, const char *name)
{
  return ((g_str_has_prefix (function, "Nt") && g_str_has_prefix (name, "Zw"))
          || (g_str_has_prefix (function, "Zw") && g_str_has_prefix (name, "Nt")))
         && g_str_equal (function + 2, name + 2) && g_ascii_strcasecmp (module, "ntdll.dll") == 0;
}

/* TRUE if @function is @name with C++'s parameters, and for a template its return type. */
static gboolean
is_declaration_of (const char *function, const char *name)
{
  const char *at = *name != '\0' ? strstr (function, name) : NULL;
  const char *close = strrchr (function, ')');
  int depth = 0;

  if (at == NULL || close == NULL || (at > function && at[-1] != ' ')
      || strcspn (function, "(") < (gsize) (at - function) || *(at += strlen (name)) != '(')
    return FALSE;
  /* A lambda's name goes on after the parameters of the function that holds it. */
  for (; at < close; at++)
    if ((depth += (*at == '(') - (*at == ')')) == 0)
      return FALSE;
  return strstr (close, "::") == NULL;
}

gboolean
gb_frame_is_named (GbTrace *trace, const GbFrameName *frame, gconstpointer name)
{
  const char *module = gb_trace_string (trace, frame->module);
  const char *function = gb_trace_string (trace, frame->function);
  const char *text = name;
  const char *rest = strncmp (text, module, strlen (module)) == 0 ? text + strlen (module) : NULL;

  if (function == NULL)
    return rest != NULL && (*rest == '\0' || *rest == '!');
  if (rest != NULL && *rest == '!')
    text = rest + 1;
  else if (is_declaration_of (function, text))
    return TRUE;
  return g_str_equal (function, text) || is_twin (module, function, text);
}

gboolean
gb_trace_has_frame (GbTrace *self, const char *name, gboolean by_module)
{
  const GbFrameTable *frames = gb_trace_get_frames (self);

  for (guint i = 1; i < frames->names->len; i++)
    if ((gb_frame_name (frames, i)->function == 0) == !!by_module
        && gb_frame_is_named (self, gb_frame_name (frames, i), name))
      return TRUE;
  return FALSE;
}
