/* gb-mappings.c: the mappings that no call tells of: those of a new process, and the main stack. */
#include "preload/log/gb-mappings.h"

#include "preload/base/gb-maps-file.h"
#include "preload/base/gb-own-memory.h"
#include "preload/base/gb-startup.h"
#include "preload/base/gb-system.h"
#include "preload/log/gb-sampler.h"

#include <limits.h>

uintptr_t gb_mappings_stack_low;
bool gb_mappings_whole;

static uintptr_t stack_high;

void
gb_mappings_put (const GbMapLog *log, uint64_t stamp, GbMapRecord record, uintptr_t address,
                 size_t size, size_t path_length)
{
  memcpy (log->scratch, &record, sizeof record);
  gb_stream_put_long (log->stream, GB_OP_MAP, stamp, address, size, log->stack, log->scratch,
                      sizeof record + path_length);
}

static bool
log_listed (const GbMapsLine *line, void *data)
{
  const GbMapLog *log = data;
  size_t length = strnlen (line->path, PATH_MAX);

  if (line->flags & GB_MAP_GROWS)
    {
      gb_mappings_stack_low = line->start;
      stack_high = line->end;
    }
  memcpy (GB_MAP_PATH (log->scratch), line->path, length);
  gb_mappings_put (log, gb_stream_stamp (log->stream),
                   (GbMapRecord){ 0, GB_MAP_LISTED, line->flags }, line->start,
                   line->end - line->start, length);
  return true;
}

void
gb_mappings_list (const GbMapLog *log, char *text)
{
  if (!gb_maps_file_read (text, log_listed, (void *) log))
    gb_stream_put_long (log->stream, GB_OP_NOTICE, log->stream->stamp, 0, GB_NOTICE_NO_MAPS, 0,
                        NULL, 0);
}

void
gb_mappings_grow_stack (const GbMapLog *log, uintptr_t address)
{
  GbMapRecord record = { 0, GB_MAP_LISTED,
                         GB_MAP_READ | GB_MAP_WRITE | GB_MAP_STACK | GB_MAP_GROWS };
  uintptr_t low = address & -gb_startup.page_size, old = gb_load (&gb_mappings_stack_low);

  if (low < old && gb_swap_if (&gb_mappings_stack_low, old, low))
    gb_mappings_put (log, gb_stream_stamp (log->stream), record, low, old - low, 0);
}

static uint64_t
find_size (const char *status, const char *name)
{
  const char *at = strstr (status, name);

  if (at == NULL)
    return 0;
  at += strcspn (at, "0123456789");
  return gb_take_number (&at, 10) * 1024;
}

uint64_t
gb_mappings_finish (const GbMapLog *log, char *text)
{
  uintptr_t low;
  size_t reserved, sampled;
  uint64_t data;

  gb_read_file ("/proc/self/status", text, GB_MAPS_SCRATCH);
  low = stack_high - find_size (text, "\nVmStk:");
  if (low >= gb_startup.stack_floor)
    gb_mappings_grow_stack (log, low);
  gb_own_memory_get_reserve (&reserved);
  gb_sampler_get_memory (&sampled);
  reserved += sampled;
  data = find_size (text, "\nVmData:");

  /* Another thread could be changing it. */
  return gb_mappings_whole && data > reserved && strstr (text, "\nThreads:\t1\n") != NULL
             ? data - reserved
             : 0;
}
