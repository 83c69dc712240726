/* gb-capture.h: the raw file that a recording writes, before it becomes a store.
 *
 * The file is a GbCaptureHeader, then chunks from header.first_chunk on, each aligned to 8 bytes.
 * It is complete at every instant: threads write records straight into buffers that are mapped
 * from it, and the launcher appends a packed copy of a full buffer before it frees that buffer.
 * Numbers are little-endian.  "Time" is CLOCK_MONOTONIC in nanoseconds; "stamps" are a cheaper
 * clock, which GB_CHUNK_CLOCK relates to it.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define GB_CAPTURE_MAGIC "GOLDBARCAPTURE\r\n"
#define GB_CAPTURE_VERSION 2
#define GB_CHUNK_MAGIC 0xb4c7d19eu

#define GB_BUFFER_SIZE 65536 /* with its header; a multiple of every page size */
#define GB_EXTENT_BUFFERS                                                                          \
  64 /* the first is not a buffer: it starts with the states of the others */
#define GB_EXTENT_SIZE ((size_t) GB_EXTENT_BUFFERS * GB_BUFFER_SIZE)
#define GB_SIDE_RECORD_LIMIT (16 << 20) /* bytes in one side record */
#define GB_SIDE_CHUNK_LIMIT (32 << 20)  /* unpacked bytes in one chunk of them */
#define GB_LARGEST_SAMPLE_INTERVAL ((uint64_t) 1 << 30)

/* What was asked for. */
typedef enum
{
  GB_CAPTURE_HEAP = 1 << 0,
  GB_CAPTURE_COMMIT = 1 << 1,
  GB_CAPTURE_CUSTOM = 1 << 2,
  GB_CAPTURE_FREE_STACKS = 1 << 3,
  GB_CAPTURE_SNAPSHOTS = 1 << 4,      /* someone answers goldbar_snapshot() */
  GB_CAPTURE_EXIT_SNAPSHOTS = 1 << 5, /* and wants to be asked as each process exits */
  GB_CAPTURE_TSC = 1 << 6,            /* stamps come from the processor's counter */
  GB_CAPTURE_LIBUNWIND = 1 << 7,      /* do not use the cached unwinder */
  GB_CAPTURE_CHECK_STACKS = 1 << 8,   /* use both unwinders, and count their differences */
  GB_CAPTURE_NO_PATCHES = 1 << 9,     /* leave all code as it is, and bind by name */
  GB_CAPTURE_ARGUMENTS = 1 << 10,     /* of children too */
  GB_CAPTURE_ATTACHED = 1 << 14,      /* the first process was running already */
  GB_CAPTURE_SCAN = 1 << 15,          /* each process is to be scanned as it ends */
  GB_CAPTURE_SAMPLED = 1 << 20, /* since version 2: only some of the heap's blocks are logged */
} GbCaptureFlags;

typedef enum
{
  GB_CAPTURE_OPEN, /* still being written, or the launcher was killed and nobody noticed */
  GB_CAPTURE_COMPLETE,
  GB_CAPTURE_WRITE_FAILED, /* header.error_number says why */
  GB_CAPTURE_ORPHANED,     /* the launcher was killed */
} GbCaptureEnding;

typedef struct
{
  char magic[16];
  uint32_t version;
  uint32_t first_chunk; /* an offset; what lies before it matters only during the recording */
  uint32_t flags;       /* GbCaptureFlags */
  uint32_t page_size;
  uint32_t ending; /* a GbCaptureEnding */
  uint32_t error_number;
  uint64_t start_time;     /* time 0 of the trace; 0 if recording was paused throughout */
  uint64_t stop_time;      /* nothing later counts; 0 while recording */
  uint64_t lost_events;    /* calls that could not be logged */
  uint64_t checked_stacks; /* under GB_CAPTURE_CHECK_STACKS */
  uint64_t differing_stacks;
  uint64_t final_size;      /* of the file, once it is finished */
  uint64_t sample_interval; /* with GB_CAPTURE_SAMPLED: the mean bytes between logged blocks */
} GbCaptureHeader;

/* Since version 2 this follows the header, if there is room before the first chunk.  With the
 * magic set, the capture has holes: what they held is in the named file of the same folder, a
 * growing store, whose checkpoint tells where to read on. */
typedef struct
{
  uint64_t magic;
  char name[248];
} GbCaptureDebt;

#define GB_DEBT_MAGIC 0x73776f722e626721u

typedef enum
{
  GB_CHUNK_EXTENT = 1, /* padding to a multiple of GB_BUFFER_SIZE in the file, then an extent */
  GB_CHUNK_BUFFER,     /* a GbBufferHeader, then its records as a zstd frame */
  GB_CHUNK_SIDE,       /* a GbSideChunk, then side records in time order as a zstd frame */
  GB_CHUNK_CLOCK,      /* a GbClockReading */
} GbChunkKind;

typedef struct
{
  uint32_t magic;
  uint32_t kind;
  uint32_t length; /* of what follows, without padding */
  uint32_t check;  /* gb_chunk_check() */
} GbChunkHeader;

/* A stream is the records of one thread at a time, in order, over a series of buffers. */
typedef struct
{
  uint16_t length;   /* of the records; stored after each one is whole */
  uint16_t count;    /* of the records, for showing progress; with GB_COUNT_WRITING */
  uint32_t process;  /* counts from 1; fork and exec each start a new one */
  uint32_t stream;   /* counts from 1 across the capture */
  uint32_t sequence; /* counts from 0 within the stream */
  uint64_t stamp;    /* what the first record's stamp is relative to */
  uint32_t pid;
  uint32_t tid : 31;
  uint32_t is_holding : 1; /* the stamp is for a release, which may happen before its record */
} GbBufferHeader;

#define GB_COUNT_WRITING 0x8000 /* the thread has taken a stamp that no record shows yet */

typedef struct
{
  uint64_t first_time;
  uint64_t length; /* unpacked */
} GbSideChunk;

typedef struct
{
  uint64_t stamp;
  uint64_t time;
} GbClockReading;

/* Side records are written by the launcher, not by the program.  The bytes follow, unpadded. */
typedef struct
{
  uint64_t time;
  uint32_t kind;
  uint32_t length;
} GbSideHeader;

typedef enum
{
  GB_SIDE_WARNING = 1, /* text for the user */
  GB_SIDE_PROPERTY,    /* a name, a NUL and a value */
  GB_SIDE_PAUSE,
  GB_SIDE_RESUME,
  GB_SIDE_EXIT,          /* a GbSideProcess */
  GB_SIDE_RESIDENT_SIZE, /* a GbSideProcess, with the size in bytes */
  GB_SIDE_GAP,           /* since version 2: a GbSideGap, then a sentence for the user */
  GB_SIDE_EXEC,          /* since version 2: a GbSideExec, then the typed program */
  GB_SIDE_MARK,          /* since version 2: its name */
  GB_SIDE_CODE, /* since version 2: a process's number in 64 bits, then whole lines of its perf map
                 */
  /* Each of these starts 256 kinds, whose contents their writers define. */
  GB_SIDE_SNAPSHOT = 0x100,
  GB_SIDE_KERNEL = 0x200,
  GB_SIDE_SCAN = 0x300,
} GbSideKind;

typedef struct
{
  uint64_t process;
  uint64_t value;
} GbSideProcess;

/* Something that was asked for is missing from the capture. */
typedef struct
{
  uint32_t process; /* its number, or 0 for all */
  uint32_t missed;  /* some of GB_CAPTURE_HEAP, GB_CAPTURE_COMMIT and GB_CAPTURE_CUSTOM */
} GbSideGap;

/* As GB_OP_EXEC. */
typedef struct
{
  uint32_t pid;
  uint32_t obstacle;
} GbSideExec;

/* Covers the kind, the length and the @size bytes at @fixed: the struct that starts the chunk. */
static inline uint32_t
gb_chunk_check (const GbChunkHeader *chunk, const void *fixed, size_t size)
{
  uint32_t check = (chunk->kind * 0x9e3779b1u) ^ chunk->length;

  for (size_t i = 0; i < size; i++)
    {
      uint8_t byte;

      memcpy (&byte, (const uint8_t *) fixed + i, 1);
      check = (check ^ byte) * 16777619u;
    }
  return check;
}
