/* gb-etl-frames.c: chains share their outer frames in a tree.
 *
 * A chain that has been seen is found by a 128-bit digest, in one look-up whatever its depth.
 * Nodes and walks remember their last translation, with the epoch of the code that it used.
 * A chain also remembers its last walk, and a walk its last key: with many distinct stacks, each
 * look-up saved is a cache miss saved.
 */
#include "import/etl/stacks/gb-etl-frames.h"

#include "base/containers/gb-containers.h"
#include "base/containers/gb-intern.h"

#include <xxhash.h>

typedef struct
{
  guint64 address;
  guint32 parent;
  guint32 stack;
  guint64 epoch;
} Node;

typedef struct
{
  XXH128_hash_t digest;
  guint32 node;
  guint32 last_id;
  GbEtlWalk last;
} Chain;

typedef struct
{
  GbEtlWalk walk;
  guint32 stack;
  guint64 epoch;
  GbKey last;
  guint32 last_id;
} Walk;

typedef struct
{
  GArray *records;
  GbIntern *index;
} Set;

struct GbEtlFrames
{
  Set nodes;
  Set chains;
  Set walks;
  GArray *path; /* scratch: nodes, innermost first */
};

static Set
set_new (guint size, gsize key_size)
{
  GArray *records = gb_array_new_numbered (size);

  return (Set){ records, gb_intern_new (records, key_size) };
}

static void
set_clear (Set *self)
{
  gb_intern_free (self->index);
  g_array_unref (self->records);
}

GbEtlFrames *
gb_etl_frames_new (void)
{
  GbEtlFrames *self = g_new0 (GbEtlFrames, 1);

  self->nodes = set_new (sizeof (Node), offsetof (Node, stack));
  self->chains = set_new (sizeof (Chain), offsetof (Chain, node));
  self->walks = set_new (sizeof (Walk), offsetof (Walk, stack));
  self->path = g_array_new (FALSE, FALSE, sizeof (guint32));
  return self;
}

void
gb_etl_frames_free (GbEtlFrames *self)
{
  set_clear (&self->nodes);
  set_clear (&self->chains);
  set_clear (&self->walks);
  g_array_unref (self->path);
  g_free (self);
}

guint32
gb_etl_frames_add_chain (GbEtlFrames *self, const guint8 *addresses, gsize count, guint width)
{
  Chain *chain;
  guint32 id;

  if (count == 0)
    return 0;
  id = gb_intern_add (self->chains.index,
                      &(Chain){ XXH3_128bits_withSeed (addresses, count * width, width & 4) });
  chain = &g_array_index (self->chains.records, Chain, id);
  if (chain->node == 0)
    while (count-- > 0)
      {
        GbCursor address = gb_cursor_make (addresses + count * width, width);

        chain->node = gb_intern_add (self->nodes.index,
                                     &(Node){ gb_etl_pointer (&address, width), chain->node });
      }
  return id;
}

guint32
gb_etl_frames_add_walk (GbEtlFrames *self, const GbEtlWalk *walk)
{
  guint32 id = walk->user ? walk->user : walk->kernel;
  Chain *chain = &g_array_index (self->chains.records, Chain, id);

  if (id != 0 && memcmp (&chain->last, walk, sizeof *walk) != 0)
    {
      chain->last = *walk;
      chain->last_id = gb_intern_add (self->walks.index, &(Walk){ *walk });
    }
  return chain->last_id;
}

const GbEtlWalk *
gb_etl_frames_get_walk (GbEtlFrames *self, guint32 walk)
{
  return &g_array_index (self->walks.records, Walk, walk).walk;
}

void
gb_etl_frames_prefetch (GbEtlFrames *self, guint32 walk)
{
  const Walk *entry = &g_array_index (self->walks.records, Walk, walk);

  __builtin_prefetch (entry);
  __builtin_prefetch (&entry->last_id);
}

static guint32
push_frame (GbEtlMachine *machine, GbEtlSpace *space, guint32 stack, guint64 address,
            gboolean exact)
{
  return gb_writer_stack (machine->system->writer, stack,
                          gb_etl_machine_locate (machine, space, address, exact));
}

/* Adds @chain inside @stack.  Only what starts from nothing can be remembered in the nodes. */
static guint32
push_chain (GbEtlFrames *self, GbEtlMachine *machine, GbEtlSpace *space, guint32 stack,
            guint32 chain, gboolean exact)
{
  Node *nodes = (Node *) self->nodes.records->data;
  guint64 epoch = gb_etl_machine_get_epoch (machine, space);
  gboolean is_root = stack == 0;
  guint32 leaf = g_array_index (self->chains.records, Chain, chain).node;
  guint32 at = exact ? nodes[leaf].parent : leaf;

  g_array_set_size (self->path, 0);
  for (; at != 0 && !(is_root && nodes[at].epoch == epoch); at = nodes[at].parent)
    g_array_append_val (self->path, at);
  if (at != 0)
    stack = nodes[at].stack;
  for (guint i = self->path->len; i-- > 0;)
    {
      Node *node = &nodes[g_array_index (self->path, guint32, i)];

      stack = push_frame (machine, space, stack, node->address, FALSE);
      if (is_root)
        *node = (Node){ node->address, node->parent, stack, epoch };
    }
  return exact && chain ? push_frame (machine, space, stack, nodes[leaf].address, TRUE) : stack;
}

guint32
gb_etl_frames_resolve (GbEtlFrames *self, guint32 walk, GbEtlMachine *machine,
                       GbWinProcess *process)
{
  GbEtlSpace *space = gb_etl_machine_get_space (machine, process);
  Walk *entry = &g_array_index (self->walks.records, Walk, walk);
  const GbEtlWalk *halves = &entry->walk;
  guint64 epoch = gb_etl_machine_get_epoch (machine, space);

  if (entry->epoch != epoch)
    {
      guint32 outer =
          push_chain (self, machine, space, 0, halves->user, halves->exact && !halves->kernel);

      entry->stack = push_chain (self, machine, space, outer, halves->kernel, halves->exact);
      entry->epoch = epoch;
    }
  return entry->stack;
}

guint32
gb_etl_frames_make_key (GbEtlFrames *self, guint32 walk, GbWriter *writer, GbKey key)
{
  Walk *entry = &g_array_index (self->walks.records, Walk, walk);

  if (entry->last_id == 0 || memcmp (&entry->last, &key, sizeof key) != 0)
    {
      entry->last = key;
      entry->last_id = gb_writer_key (writer, key.process, key.thread, key.stack, key.traits);
    }
  return entry->last_id;
}
