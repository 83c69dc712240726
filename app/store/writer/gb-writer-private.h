/* gb-writer-private.h: what the writer's files share. */
#pragma once

#include "base/containers/gb-intern.h"
#include "base/containers/gb-range-map.h"
#include "store/writer/gb-epochs-private.h"
#include "store/writer/gb-ledger-private.h"
#include "store/writer/gb-lineage-private.h"
#include "store/writer/live/gb-live-set-internal.h"

/* The live blocks that can pair with each other: one heap, one allocator, one process's commit. */
typedef struct
{
  GbLayer layer;
  guint32 process;
  GbLiveSet blocks;      /* layers paired by address */
  guint64 newest;        /* the address just allocated, until the next free */
  GbRangeMap *spans;     /* layers paired by range */
  GbRangeMap *runs;      /* commit: the same pages as its spans, with neighbours merged */
  GbRangeMap *empty;     /* a custom allocator's blocks of size 0, kept as one byte wide */
  guint64 n_overwritten; /* the heap's blocks whose address was handed out again */
  guint64 n_unknown;     /* the heap's frees that match no block */
  guint32 counter;       /* a counter's key, while its reading is not 0 */

  /* Once it has inherited blocks: its process, and a tick before which a key may be another's. */
  guint32 heir;
  GbTick inherited_before;

  /* The heap of a process that has relatives: see gb-writer-scans.c. */
  GbTick shared_before; /* a relative may have a copy of a block that began before this */
  GArray *departed;     /* such blocks that it has freed, or NULL */
  guint n_pruned;       /* how many of them were last found to be of use */
  GbLiveSet copies;     /* blocks that it still has, although they have ended, as has their owner */

  /* The heap of a process that was scanned as it exited. */
  GArray *verdicts; /* as gb_writer_set_verdicts() takes them, or NULL */
  guint last_verdict;
  GbTick judged_before;
  guint32 reachable;
} GbSpace;

/* The values of a span. */
enum
{
  GB_SPAN_START,
  GB_SPAN_KEY,
  GB_SPAN_METADATA,
};

/* What has been worked out for a key, so that an event costs no look-up. */
typedef struct
{
  GbSpace *heap;
  guint32 silent;    /* the same key without its event, or 0 if not yet known */
  guint32 inherited; /* what gb_writer_inherit_key() made of it last, or 0 */
  guint32 judged;    /* the same for gb_writer_judge_key() */
} GbKeyCache;

/* The block that a thread's realloc has just let go of. */
typedef struct
{
  guint64 address;
  guint64 size;
} GbReleased;

typedef struct
{
  guint64 offset;
  guint32 module;
  guint32 exact;
  guint32 id;
} GbLocationRecord;

typedef struct
{
  guint64 which;
  guint32 layer;
  guint32 process;
  GbSpace *space;
} GbSpaceRecord;

struct GbWriter
{
  GbLedger ledger;
  GbCatalog *catalog;
  GbIntern *allocators;
  GbIntern *modules;
  GbIntern *stacks;
  GbIntern *holds;
  GbIntern *traits;
  GbIntern *keys;
  GbIntern *locations;
  GArray *location_ids; /* the records of that index */
  GHashTable *warnings; /* text to index */
  GbIntern *gaps;

  GbIntern *spaces;
  GArray *space_records;
  GPtrArray *spaces_by_process; /* a GSList of GbSpaces each; process 0 has the system's */
  GArray *key_cache;
  GArray *released;   /* a GbReleased for each thread */
  guint64 freed_size; /* of the last free, or 0 if it matched no block */
  GbLineage *lineage;
  GbEpochs *epochs;
  GbStrings *own_strings; /* of a head, whose catalog borrows those of its body */

  gboolean track_budget;
  guint64 n_steps_back;
  guint64 n_unmatched;
};

/* How a set of blocks ends.  They share one tick, which is taken when the first of them ends. */
typedef struct
{
  GbWriter *writer;
  GbLayer layer;
  GbEndedBy ended_by;
  guint32 free_key;
  GbTick tick;
  guint64 bytes;
} GbEnding;

/* The caller sets up its ledger. */
GbWriter *gb_writer_new_bare (void);

/* Replaces the records of a new writer by those of @other, whose strings have the same ids.  Its
 * stacks and keys are not looked up again, so later ones may repeat them. */
void gb_writer_adopt_catalog (GbWriter *self, const GbCatalog *other);

/* @which tells apart the spaces of one layer and process. */
GbSpace *gb_writer_get_space (GbWriter *self, GbLayer layer, guint32 process, guint64 which);

/* Ends one block, or one piece of a block. */
void gb_ending_add (GbEnding *self, const GbBlock *block, guint64 metadata);

/* End every block of @space. */
void gb_writer_end_blocks (GbSpace *space, GbEnding *ending);
void gb_writer_end_spans (GbSpace *space, GbEnding *ending);

/* Append the GbBlocks of @space, by address. */
void gb_writer_list_blocks (const GbSpace *space, GArray *list);
void gb_writer_list_spans (const GbSpace *space, GArray *list);

/* For either half of a realloc, once it has taken effect. */
void gb_writer_note_realloc (GbWriter *self, const GbHeapCall *call);

/* Moves the blocks of @process, which is ending, to the forked processes that still have them. */
void gb_writer_bequeath (GbWriter *self, guint32 process);

/* The key of a block that has passed to the process @heir. */
guint32 gb_writer_inherit_key (GbWriter *self, guint32 key, guint32 heir);

/* @process is forking, and @block, which a relative may have, is being freed. */
void gb_writer_share_heap (GbWriter *self, guint32 process);
void gb_writer_note_departed (GbWriter *self, GbSpace *space, GbBlock block, gboolean was_copy);

/* Tells @heirs of the ended blocks that they have, and that only the heap @space knows of. */
void gb_writer_bequeath_copies (GbWriter *self, const GbSpace *space, GPtrArray *heirs);
void gb_writer_forget_scans (GbSpace *space);

/* Calls @func for each ended block that a scan of a relative may still list. */
void gb_writer_list_copies (const GbSpace *space, GbBlockFunc func, gpointer user_data);

/* The key of @block, with its verdict. */
guint32 gb_writer_judge_key (GbWriter *self, GbSpace *space, const GbBlock *block);

static inline int
gb_block_compare_addresses (gconstpointer a, gconstpointer b)
{
  const GbBlock *left = a;
  const GbBlock *right = b;

  return (left->address > right->address) - (left->address < right->address);
}

static inline GbKeyCache *
gb_writer_get_key_cache (GbWriter *self, guint32 key)
{
  if (G_UNLIKELY (key >= self->key_cache->len))
    g_array_set_size (self->key_cache, self->catalog->keys->len + 256);
  return &g_array_index (self->key_cache, GbKeyCache, key);
}

static inline const GbTraits *
gb_writer_get_traits (GbWriter *self, guint32 key)
{
  return gb_catalog_traits (self->catalog, gb_catalog_key (self->catalog, key)->traits);
}

static inline void
gb_writer_move_time (GbWriter *self, gint64 time)
{
  if (G_LIKELY (time >= self->ledger.time && time < GB_TIME_LIMIT))
    self->ledger.time = time;
  else
    self->n_steps_back++;
}

/* The key that differs from @key only in its traits. */
guint32 gb_writer_vary_key (GbWriter *self, guint32 key, const GbTraits *traits);
