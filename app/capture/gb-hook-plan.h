/* gb-hook-plan.h: which functions of a module to hook, and how.
 *
 * The launcher reads the file and makes the plan, so the library inside the program needs neither
 * symbols nor a disassembler.  Plans are never stored.  Offsets are from the module's load bias.
 */
#pragma once

#include <stdint.h>

#define GB_JUMP_SIZE 5
#define GB_NO_ARGUMENT (-1)
#define GB_HOOK_NAME_SIZE 32

typedef enum
{
  /* The heap.  `number` is the GbOp to log. */
  GB_ROLE_ALLOCATE,      /* returns a block of size times count */
  GB_ROLE_ALLOCATE_INTO, /* stores it through the first argument, and returns 0 */
  GB_ROLE_DUPLICATE,     /* returns a string */
  GB_ROLE_REALLOCATE,
  GB_ROLE_REALLOCATE_OR_FREE, /* frees the block if it fails */
  GB_ROLE_EXPAND,             /* in place; returns the block, or NULL */
  GB_ROLE_RESIZE,             /* in place; returns the size that the block now has */
  GB_ROLE_FREE,
  GB_ROLE_DESTROY_HEAP, /* may free many blocks at once; `number` is a GbDestroyer */
  GB_ROLE_STRANGER,     /* its blocks cannot be recorded; `number` is the GbNotice */
  /* A program's own allocator.  `number` is its number. */
  GB_ROLE_CUSTOM_ALLOCATE,
  GB_ROLE_CUSTOM_FREE,
  GB_ROLE_CUSTOM_REALLOCATE,
  /* glibc. */
  GB_ROLE_SYSTEM_CALL,     /* a wrapper for call `number` */
  GB_ROLE_ANY_SYSTEM_CALL, /* syscall() */
  GB_ROLE_FEXECVE,
  GB_ROLE_FORK,
  GB_ROLE_EXIT,
  GB_ROLE_NAME_THREAD,
  GB_ROLE_DLCLOSE,
  GB_ROLE_START_MAIN,
  GB_ROLE_CLOCK, /* not hooked: clock_gettime(), behind whatever else has that name */
  /* The dynamic loader. */
  GB_ROLE_LOADER_NEWS,  /* it calls this when its lists of modules change */
  GB_ROLE_LOADER_TELLS, /* no function, but a call of that one, for when a debugger has it */
  GB_ROLE_LOADER_CALL,  /* no function, but the two instructions of system call `number` */
  GB_N_ROLES
} GbHookRole;

typedef enum
{
  GB_DESTROYER_MI_HEAP,     /* `helper` is mi_heap_visit_blocks() */
  GB_DESTROYER_MI_UNLISTED, /* the same, where the linker has dropped that function */
  GB_DESTROYER_MALLCTL,
  GB_DESTROYER_MALLCTL_BY_MIB, /* `helper` is mallctlnametomib() */
} GbDestroyer;

/* What a function does.  The three arguments count from 0, or are GB_NO_ARGUMENT. */
typedef struct
{
  uint8_t role;
  int8_t address;
  int8_t size;
  int8_t count;
  uint32_t number;
} GbSignature;

/* Of the heap's functions, only mi_heap_recalloc_aligned_at() has more than five arguments. */
static inline int
gb_signature_may_have_six (const GbSignature *self)
{
  return self->role == GB_ROLE_REALLOCATE && self->count == 2 && self->size == 3;
}

/* A jump takes the place of a function's first instructions, which run from elsewhere. */
typedef struct
{
  uint8_t n_replaced; /* 0 if the code cannot be patched */
  uint8_t n_code;
  uint8_t n_fixups;
  uint8_t clobbers_all; /* no caller can count on a scratch register surviving the function */
  uint8_t replaced[20];
  uint8_t code[64]; /* those instructions and a jump back, as if they stood at the function */
  uint8_t moved[GB_JUMP_SIZE]; /* where in it the instruction at each offset is; 0 if none starts */
  uint8_t fixups[8];           /* where it has 32-bit distances to the module */
} GbDetour;

typedef struct
{
  uint64_t offset;
  GbSignature signature;
  uint64_t helper;      /* for glibc's heap, the code from which it calls its own functions */
  uint64_t helper_size; /* in that case */
  char name[GB_HOOK_NAME_SIZE]; /* of a stranger */
  uint8_t is_innermost; /* it is like malloc(), and takes its block from no other hooked function */
  uint8_t n_links;      /* words at a new block's start that linked it while it was free */
  GbDetour detour;
} GbHookSite;

/* The sites follow, and then `remarks_size` bytes.  A remark is a GbNotice in one byte, and its
 * text with a NUL.  Each process that loads the module logs them. */
typedef struct
{
  uint32_t n_sites;
  uint32_t remarks_size;
  uint32_t n_symbols; /* in the dynamic symbol table */
  uint8_t is_sanitizer;
  uint8_t id_length; /* 0 if the launcher could not read the file */
  uint8_t id[66];    /* its build id, or else a fingerprint */
  GbHookSite sites[];
} GbHookPlan;
