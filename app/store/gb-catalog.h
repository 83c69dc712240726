/* gb-catalog.h: everything in a trace except its rows.
 *
 * The writer fills a catalog and the store loads one.  Records refer to each other and to strings
 * by index, and index 0 always means "none": every array starts with a zeroed record.  In a loaded
 * catalog every index has been checked, and a stack's parent precedes it.
 */
#pragma once

#include "base/containers/gb-strings.h"
#include "store/gb-layer.h"

/* Rows are placed by tick, the ordinal of a change, so that equal times keep their order.
 * Tick 0 is time 0. */
typedef guint64 GbTick;
#define GB_TICK_NEVER ((GbTick) G_MAXINT64)

typedef enum
{
  GB_ENDED_FREE,
  GB_ENDED_OVERWRITTEN,
  GB_ENDED_EXIT,
  GB_ENDED_NEVER,
} GbEndedBy;

/* Windows' MEM_* bits, for GbTraits.flags. */
#define GB_MEM_COMMIT 0x1000u
#define GB_MEM_RESERVE 0x2000u
#define GB_MEM_DECOMMIT 0x4000u
#define GB_MEM_RELEASE 0x8000u
#define GB_MEM_GRAPHICS 0x10000000u
#define GB_MEM_TITLE 0x40000000u

/* GbTraits.category in GB_LAYER_BUDGET. */
#define GB_USAGE_IMAGES "Executable Images"
#define GB_USAGE_THREAD_STACKS "Thread Stacks"
#define GB_USAGE_COMMITS "Commits"

#define GB_STACK_DEPTH_LIMIT 65536 /* importers and readers refuse deeper stacks */
#define GB_INLINE_LIMIT 4096 /* symbols at one location; the innermost beyond it are dropped */
#define GB_NO_ID G_MAXUINT32 /* a pid or tid that the trace does not give */

/* GbTraits.reach. */
#define GB_REACH_REACHABLE "reachable"
#define GB_REACH_POSSIBLY_LOST "possibly lost"
#define GB_REACH_LOST "lost"
#define GB_REACH_INDIRECTLY_LOST "indirectly lost"

/* Whether a process's lost blocks are known.  The numbers are part of the file format. */
typedef enum
{
  GB_SCAN_NONE,
  GB_SCAN_DONE,     /* or it left no blocks */
  GB_SCAN_REPLACED, /* it did not exit, but became another program */
} GbScanState;

typedef struct
{
  guint32 pid;
  guint32 name;
  guint32 command;
  guint32 parent;
  guint32 scan; /* a GbScanState */
} GbProcess;

typedef struct
{
  guint32 tid;
  guint32 process;
  guint32 name;
} GbThread;

typedef struct
{
  guint32 process;
  guint32 number;
  guint32 name;
} GbAllocator;

typedef enum
{
  GB_MODULE_NAMED, /* its frames came with their names */
  GB_MODULE_PE,
  GB_MODULE_ELF,
} GbModuleKind;

typedef struct
{
  guint32 kind;       /* a GbModuleKind */
  guint32 path;       /* frames show what follows its last / or \ */
  guint32 debug_name; /* PE: the PDB's name or path */
  guint32 debug_id;   /* PE: the symbol store's key (GUID, then age).  ELF: the build id, in hex */

  /* ELF, as a profile knows it: the part of the file that was mapped as code, or else 0 bytes.
   * With one, the offsets of locations are places in the file. */
  guint64 mapped_from;
  guint64 mapped_size;
  guint64 seen; /* real time in microseconds by which the file was in use, or 0 */
} GbModule;

typedef struct
{
  guint32 function;
  guint32 file;
  guint32 line;
} GbSymbol;

/* A code address.  Its symbols run from the physical function to the innermost inlined one. */
typedef struct
{
  guint64 offset; /* PE: the RVA.  ELF: less the load bias.  Otherwise the address itself */
  guint32 module;
  guint32 first_symbol;
  guint32 n_symbols;
  guint32 exact; /* 1 for an instruction pointer, 0 for a return address */
} GbLocation;

/* A stack is the index of its innermost node. */
typedef struct
{
  guint32 parent;
  guint32 location;
} GbStackNode;

/* The last step of a path from a root to the blocks that it keeps alive.  Its parent precedes it.
 */
typedef struct
{
  guint32 parent;
  guint32 root;  /* of a first step: its name */
  guint32 stack; /* of any other: where the block on the path was allocated */
} GbHold;

/* What a profile may give for each of its samples.  The numbers are part of the file format. */
typedef enum
{
  GB_MEASURE_SIZE,
  GB_MEASURE_COUNT,
  GB_MEASURE_ALLOCATED,
  GB_MEASURE_ALLOCATIONS,
  GB_MEASURE_AT_PEAK,
  GB_MEASURE_READ,
  GB_MEASURE_WRITTEN,
  GB_MEASURE_RESIDENT,
  GB_MEASURE_IMPACTING_SIZE,
  GB_MEASURE_LEAKED,
  GB_MEASURE_LOST,
  GB_MEASURE_TEMPORARY,
  GB_N_MEASURES
} GbMeasure;

#define GB_MEASURE_BIT(measure) (1u << (measure))

/* One snapshot of a series of profiles.  Their times rise. */
typedef struct
{
  guint64 time;
  guint32 name;
  guint32 measures; /* the GB_MEASURE_BITs of those that it has */
} GbProfileFile;

/* A sample of a profile is one row with a key of its own.  This is one of its figures that is not
 * 0, in halves, since records of this kind are stored as columns of 32 bits. */
typedef struct
{
  guint32 key;
  guint32 measure;
  guint32 low;
  gint32 high;
} GbAmount;

#define gb_amount_get(self) ((gint64) (self)->high * ((gint64) 1 << 32) + (self)->low)

/* A label of a sample, after the one that precedes it. */
typedef struct
{
  guint32 previous;
  guint32 name;
  guint32 value;
} GbLabel;

#define GB_LABEL_LIMIT 64 /* names in a trace, and so labels on a sample */

/* What many rows have in common.  Fields are strings unless noted; leave the unused ones 0. */
typedef struct
{
  guint64 heap;        /* a heap's handle */
  guint32 event;       /* "HeapAlloc", "malloc", ...; 0 for what was no event of its own */
  guint32 flags;       /* GB_MEM_* bits */
  guint32 flag_names;  /* shown instead of flags: "PRIVATE ANONYMOUS" */
  guint32 allocator;   /* index of a GbAllocator */
  guint32 tag;         /* pool tag or slab cache */
  guint32 paged;       /* "Paged" or "NonPaged" */
  guint32 driver;      /* if 0, the innermost .sys or .ko module of the stack is shown */
  guint32 path;        /* images, mappings, faults and their events */
  guint32 kind;        /* problems and snapshots; counters: what is counted */
  guint32 detail;      /* snapshots: "empty", "detailed" or "peak".  Faults: the type */
  guint32 other_stack; /* problems: a stack */
  guint32 snapshot;    /* a snapshot's name or number */
  guint32 mm_list;
  guint32 category;
  guint32 description; /* resident pages, problems, the text of a mark */
  guint32 reach;       /* a GB_REACH_* */
  guint32 root;        /* holders */
  guint32 hold;        /* holders: index of a GbHold */
  guint32 profile;     /* index of a GbProfileFile */
  guint32 label;       /* index of the last GbLabel of a sample */
  guint32 sample;      /* heap: 0, or a mark as in gb-sample.h */
  guint32 reserved;
} GbTraits;

/* Who did it, from where, and how.  Every row has one key. */
typedef struct
{
  guint32 process;
  guint32 thread;
  guint32 stack;
  guint32 traits;
} GbKey;

typedef struct
{
  guint64 time;
  guint32 name;
  guint32 process;
} GbMark;

typedef struct
{
  guint64 count; /* shown after the text, unless 0 */
  guint32 text;
  guint32 reserved;
} GbWarning;

/* What a gap does to the totals that it touches.  The numbers are part of the file format. */
typedef enum
{
  GB_GAP_EITHER_WAY, /* allocations and frees are missing */
  GB_GAP_TOO_LOW,    /* whole blocks or rows are missing */
  GB_GAP_TOO_HIGH,   /* only frees are missing, so what is outstanding is an upper bound */
  GB_N_GAP_EFFECTS
} GbGapEffect;

/* Something that the trace is known to miss.  A field left 0 does not narrow it. */
typedef struct
{
  guint32 layers;     /* GB_LAYER_BITs */
  guint32 process;    /* only this process's rows */
  guint32 tag;        /* only the rows with this GbTraits.tag */
  guint32 effect;     /* a GbGapEffect */
  guint32 text;       /* a sentence with the cause */
  guint32 after_end;  /* 1: only what is still to come after the trace's end is missing */
  guint64 whole_from; /* only events before this time are missing */
  guint64 count;      /* shown after the text, unless 0 */
} GbGap;

/* The figures of some layers are estimates, scaled up from a random sample of the blocks. */
typedef struct
{
  guint64 interval; /* the mean bytes allocated between samples, or 0 if that is not known */
  guint32 layers;   /* GB_LAYER_BITs */
  guint32 text;     /* the warning that says so */
} GbSampling;

typedef struct
{
  guint32 name;
  guint32 value;
} GbProperty;

/* The marks round a pause in recording. */
#define GB_MARK_PAUSED "Recording paused"
#define GB_MARK_RESUMED "Recording resumed"

/* Properties that Goldbar itself reads.  Importers may add others, which `info` lists. */
#define GB_PROPERTY_FORMAT "format"
#define GB_PROPERTY_COMMAND "command"
#define GB_PROPERTY_EXPORTED_BY "exported_by" /* the measures mean what they did in its table */
#define GB_PROPERTY_LAST_SCAN "last_scan" /* "A:B": the last process to exit stood still for it */
#define GB_PROPERTY_TIME_UNIT "time_unit" /* set when times are not nanoseconds: "i", "ms", "B" */
#define GB_PROPERTY_SUPPRESSIONS "suppressions" /* the program's own rules, a line each */
#define GB_COUNTER_RESIDENT "Resident"          /* the kind of a process's resident size */

typedef struct
{
  GbStrings *strings;
  GArray *processes;  /* GbProcess */
  GArray *threads;    /* GbThread */
  GArray *allocators; /* GbAllocator */
  GArray *modules;    /* GbModule */
  GArray *symbols;    /* GbSymbol */
  GArray *locations;  /* GbLocation */
  GArray *stacks;     /* GbStackNode */
  GArray *holds;      /* GbHold */
  GArray *profiles;   /* GbProfileFile */
  GArray *amounts;    /* GbAmount */
  GArray *labels;     /* GbLabel */
  GArray *traits;     /* GbTraits */
  GArray *keys;       /* GbKey */
  GArray *marks;      /* GbMark, in time order */
  GArray *warnings;   /* GbWarning */
  GArray *gaps;       /* GbGap */
  GArray *samplings;  /* GbSampling */
  GArray *properties; /* GbProperty */
} GbCatalog;

#define gb_catalog_process(self, id) (&g_array_index ((self)->processes, GbProcess, id))
#define gb_catalog_thread(self, id) (&g_array_index ((self)->threads, GbThread, id))
#define gb_catalog_allocator(self, id) (&g_array_index ((self)->allocators, GbAllocator, id))
#define gb_catalog_module(self, id) (&g_array_index ((self)->modules, GbModule, id))
#define gb_catalog_symbol(self, id) (&g_array_index ((self)->symbols, GbSymbol, id))
#define gb_catalog_location(self, id) (&g_array_index ((self)->locations, GbLocation, id))
#define gb_catalog_stack(self, id) (&g_array_index ((self)->stacks, GbStackNode, id))
#define gb_catalog_hold(self, id) (&g_array_index ((self)->holds, GbHold, id))
#define gb_catalog_profile(self, id) (&g_array_index ((self)->profiles, GbProfileFile, id))
#define gb_catalog_label(self, id) (&g_array_index ((self)->labels, GbLabel, id))
#define gb_catalog_traits(self, id) (&g_array_index ((self)->traits, GbTraits, id))
#define gb_catalog_key(self, id) (&g_array_index ((self)->keys, GbKey, id))
#define gb_catalog_mark(self, id) (&g_array_index ((self)->marks, GbMark, id))
#define gb_catalog_gap(self, id) (&g_array_index ((self)->gaps, GbGap, id))
#define gb_catalog_string(self, id) gb_strings_get ((self)->strings, id)

GbCatalog *gb_catalog_new (void);
void gb_catalog_free (GbCatalog *self);

/* Replaces all but the strings. */
void gb_catalog_copy_records (GbCatalog *self, const GbCatalog *other);

/* NULL if it is not set. */
const char *gb_catalog_get_property (const GbCatalog *self, const char *name);

/* Each warning as a sentence, with its count. */
GStrv gb_catalog_list_warnings (const GbCatalog *self);

/* The time before which events of any of @layers are known to be incomplete, or 0. */
gint64 gb_catalog_get_whole_from (const GbCatalog *self, guint32 layers);

/* The coarsest sampling of any of @layers, or NULL if they are exact. */
const GbSampling *gb_catalog_find_sampling (const GbCatalog *self, guint32 layers);

/* Gives @location its names, replacing any it had.  Only for a catalog that is being written. */
void gb_catalog_name_location (GbCatalog *self, guint32 location, const GbSymbol *symbols, guint n);

/* Names learned after a store was written.  Their strings are in the catalog's pool. */
typedef struct
{
  guint32 location;
  GbSymbol symbol;
} GbLateSymbol;

/* Applies GbLateSymbols, those of one location together, to a catalog whose locations and symbols
 * are the caller's own.  @late_symbols may be NULL. */
void gb_catalog_apply_symbols (GbCatalog *self, const GArray *late_symbols);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbCatalog, gb_catalog_free)
