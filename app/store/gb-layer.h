/* gb-layer.h: the layers in which rows are kept, and what each is like. */
#pragma once

#include <glib.h>

/* The numbers are part of the file format, and their order means nothing: a new layer goes last,
 * with its row in gb-layer.c. */
typedef enum
{
  GB_LAYER_HEAP,
  GB_LAYER_POOL,
  GB_LAYER_CONTIGUOUS,
  GB_LAYER_COMMIT,
  GB_LAYER_CUSTOM,
  GB_LAYER_IMAGES,
  GB_LAYER_MAPPINGS,
  GB_LAYER_THREAD_STACKS,
  GB_LAYER_BUDGET, /* images, thread stacks and the commit outside both; derived by the writer */
  GB_LAYER_EVENTS,
  GB_LAYER_PROBLEMS,
  GB_LAYER_RESIDENT,
  GB_LAYER_SNAPSHOTS,
  GB_LAYER_COUNTERS,
  GB_LAYER_HOLDERS, /* its gaps are also those of the verdicts in GB_LAYER_HEAP */
  GB_LAYER_COPIES,
  GB_LAYER_PROFILE, /* its figures are the catalog's amounts */
  GB_N_LAYERS
} GbLayer;

typedef enum
{
  GB_PAIRING_NONE,    /* its rows are instants */
  GB_PAIRING_ADDRESS, /* blocks, each of which is also its own allocation and free event */
  GB_PAIRING_RANGE,   /* blocks that a free can split */
} GbPairing;

typedef struct
{
  guint since; /* the format version that added it */
  GbPairing pairing;
  gboolean is_weighted;    /* a row stands for a number of things */
  gboolean is_system_wide; /* its blocks pair across processes, and outlive them */
  guint32 sources;         /* the other layers that its rows are made from */
} GbLayerInfo;

extern const GbLayerInfo gb_layers[GB_N_LAYERS];

#define GB_LAYER_HAS_BLOCKS(layer) (gb_layers[layer].pairing != GB_PAIRING_NONE)
#define GB_LAYER_HAS_BLOCK_EVENTS(layer) (gb_layers[layer].pairing == GB_PAIRING_ADDRESS)
#define GB_LAYER_IS_WEIGHTED(layer) (gb_layers[layer].is_weighted)

/* Sets of layers. */
#define GB_LAYER_BIT(layer) (1u << (layer))
#define GB_ALL_LAYERS G_MAXUINT32
G_STATIC_ASSERT (GB_N_LAYERS <= 32);
