/* gb-capture-stacks.c: from a capture's addresses to the catalog's stacks and keys. */
#include "import/capture/gb-capture-stacks.h"

#include "base/containers/gb-memory.h"

#define KNOWN_ADDRESSES 32768
#define FRAMES_IN_VERSION_1 256

typedef struct
{
  guint64 address;
  guint32 epoch;
  guint32 location; /* 0 for a frame of the recorder's */
} KnownAddress;

/* Most nodes of a large stack tree have one child and one key.  Keeping the first of each here
 * keeps them out of the writer's hash tables, where every look-up misses the cache. */
typedef struct
{
  guint32 child_location;
  guint32 child;
  guint32 use;
  guint32 key;
} NodeMemo;

struct GbCaptureStacks
{
  GbWriter *writer;
  guint32 version;
  guint32 cut_location;
  guint32 traits[GB_OP_STACK];
  GArray *memos; /* NodeMemo, by stack */
  KnownAddress addresses[KNOWN_ADDRESSES];
};

static const char *const event_names[GB_OP_STACK] = {
  [GB_OP_MALLOC] = "malloc",
  [GB_OP_CALLOC] = "calloc",
  [GB_OP_REALLOC] = "realloc",
  [GB_OP_MEMALIGN] = "memalign",
  [GB_OP_POSIX_MEMALIGN] = "posix_memalign",
  [GB_OP_ALIGNED_ALLOC] = "aligned_alloc",
  [GB_OP_VALLOC] = "valloc",
  [GB_OP_PVALLOC] = "pvalloc",
  [GB_OP_NEW] = "new",
  [GB_OP_NEW_ARRAY] = "new[]",
  [GB_OP_FREE] = "free",
  [GB_OP_DELETE] = "delete",
  [GB_OP_DELETE_ARRAY] = "delete[]",
  [GB_OP_REALLOC_TO_ZERO] = "realloc",
};

GbCaptureStacks *
gb_capture_stacks_new (GbWriter *writer, guint32 version)
{
  GbCaptureStacks *self = g_new0 (GbCaptureStacks, 1);

  self->writer = writer;
  self->version = version;
  self->memos = g_array_new (FALSE, TRUE, sizeof (NodeMemo));
  return self;
}

void
gb_capture_stacks_free (GbCaptureStacks *self)
{
  g_array_unref (self->memos);
  g_free (self);
}

static guint32
find_location (GbCaptureStacks *self, const GbCaptureMaps *maps, guint64 address)
{
  GbSymbol symbol = { 0 };

  if (address != GB_FRAME_CUT)
    return gb_capture_maps_locate (maps, address);
  symbol.function = gb_writer_string (self->writer, self->version < 2 ? "[stack cut at 256 frames]"
                                                                      : "[frames left out]");
  if (self->cut_location == 0)
    self->cut_location = gb_writer_add_location (self->writer, 0, 0, &symbol, 1);
  return self->cut_location;
}

static inline NodeMemo *
get_memo (GbCaptureStacks *self, guint32 stack)
{
  if (G_UNLIKELY (stack >= self->memos->len))
    gb_array_extend (self->memos, stack + 4096);
  return &g_array_index (self->memos, NodeMemo, stack);
}

static inline guint32
push_location (GbCaptureStacks *self, guint32 parent, guint32 location)
{
  NodeMemo *memo = get_memo (self, parent);

  if (memo->child == 0)
    {
      memo->child_location = location;
      memo->child = gb_writer_add_stack (self->writer, parent, location);
    }
  return memo->child_location == location ? memo->child
                                          : gb_writer_stack (self->writer, parent, location);
}

guint32
gb_capture_stacks_push (GbCaptureStacks *self, const GbCaptureMaps *maps, guint32 parent,
                        guint64 address)
{
  KnownAddress *known = &self->addresses[((address >> 2) ^ (address >> 17)) % KNOWN_ADDRESSES];

  if (known->address != address || known->epoch != maps->epoch)
    *known = (KnownAddress){ address, maps->epoch, find_location (self, maps, address) };
  return known->location != 0 ? push_location (self, parent, known->location) : parent;
}

guint32
gb_capture_stacks_renew (GbCaptureStacks *self, const GbCaptureMaps *maps, guint32 stack,
                         GHashTable *done)
{
  const GbCatalog *catalog = gb_writer_get_catalog (self->writer);
  g_autoptr (GArray) path = g_array_new (FALSE, FALSE, sizeof (guint32));
  guint32 renewed = 0;

  for (;
       stack != 0
       && (renewed = GPOINTER_TO_UINT (g_hash_table_lookup (done, GUINT_TO_POINTER (stack)))) == 0;
       stack = gb_catalog_stack (catalog, stack)->parent)
    g_array_append_val (path, stack);
  for (guint i = path->len; i > 0; i--)
    {
      guint32 old = g_array_index (path, guint32, i - 1);
      GbStackNode node = *gb_catalog_stack (catalog, old);
      guint32 location = gb_capture_code_renew (maps->timeline->code, maps->number, node.location);

      renewed = renewed == node.parent && location == node.location
                    ? old
                    : push_location (self, renewed, location);
      g_hash_table_insert (done, GUINT_TO_POINTER (old), GUINT_TO_POINTER (renewed));
    }
  return renewed;
}

guint32
gb_capture_stacks_key (GbCaptureStacks *self, guint32 process, guint32 thread, guint32 stack,
                       GbOp op)
{
  NodeMemo *memo = get_memo (self, stack);

  if (self->traits[op] == 0 && event_names[op] != NULL)
    self->traits[op] = gb_writer_traits (
        self->writer, &(GbTraits){ .event = gb_writer_string (self->writer, event_names[op]) });
  if (memo->key == 0 && thread != 0)
    {
      memo->use = GB_CAPTURE_USE (thread, op);
      memo->key =
          gb_writer_add_key (self->writer, &(GbKey){ process, thread, stack, self->traits[op] });
    }
  return memo->use == GB_CAPTURE_USE (thread, op)
             ? memo->key
             : gb_writer_key (self->writer, process, thread, stack, self->traits[op]);
}

void
gb_capture_stacks_finish (GbCaptureStacks *self, GbWriter *writer)
{
  if (self->cut_location != 0 && self->version < 2)
    gb_writer_warn (writer, 0,
                    _ ("Stacks deeper than %d frames were cut, and lack their outer part"),
                    FRAMES_IN_VERSION_1);
  else if (self->cut_location != 0)
    gb_writer_warn (writer, 0,
                    _ ("Some stacks are too deep to keep whole, and have frames left out"));
}

void
gb_capture_stacks_pass_state (GbCaptureStacks *self, GbState *state)
{
  GB_STATE_INDEX (state, self->cut_location, gb_writer_get_catalog (self->writer)->locations->len);
}
