/* gb-commit.c: makes a call that maps, unmaps or protects, and logs what it did. */
#include "preload/hooks/gb-commit.h"

#include "preload/base/gb-maps-file.h"
#include "preload/base/gb-startup.h"
#include "preload/base/gb-system.h"
#include "preload/hooks/gb-heap.h"
#include "preload/log/gb-process.h"
#include "preload/unwind/gb-libunwind.h"

#include <limits.h>
#include <sys/mman.h>

#define PROTECTION (GB_MAP_READ | GB_MAP_WRITE | GB_MAP_EXECUTE)

/* One call, on its way into the log. */
typedef struct
{
  GbMapLog log;
  uint64_t before; /* a stamp */
  long number;
  const uintptr_t *arguments;
  bool by_loader;
  bool by_allocator;
  uintptr_t caller;
  uintptr_t at; /* how far its range has been looked at, if that needs the kernel's list */
  uintptr_t end;
} Change;

static uintptr_t program_break;

void
gb_commit_start (void)
{
  program_break = gb_syscall (SYS_brk, 0);
}

static size_t
round_to_page (size_t size)
{
  return (size + gb_startup.page_size - 1) & -gb_startup.page_size;
}

static uint32_t
get_protection (long protection)
{
  return (protection & PROT_READ ? GB_MAP_READ : 0) | (protection & PROT_WRITE ? GB_MAP_WRITE : 0)
         | (protection & PROT_EXEC ? GB_MAP_EXECUTE : 0);
}

static void
log_gain (const Change *self, GbMapRecord record, uintptr_t address, size_t size, size_t length)
{
  record.flags |= self->by_allocator ? GB_MAP_ALLOCATOR : 0;
  gb_mappings_put (&self->log, gb_stream_stamp (self->log.stream), record, address, size, length);
}

static void
log_loss (const Change *self, GbMapRecord record, uintptr_t address, size_t size)
{
  gb_mappings_put (&self->log, self->before, record, address, size, 0);
}

static void
log_mmap (const Change *self, uintptr_t result)
{
  int flags = self->arguments[3], type = flags & MAP_TYPE;
  GbMapRecord record = { self->caller, GB_MAP_MMAP, get_protection (self->arguments[2]) };
  size_t length = 0;
  char link[48];

  record.flags |= (type == MAP_SHARED || type == MAP_SHARED_VALIDATE ? GB_MAP_SHARED : 0)
                  | (flags & MAP_STACK ? GB_MAP_STACK : 0)
                  | (flags & MAP_GROWSDOWN ? GB_MAP_GROWS : 0)
                  | (self->by_loader && (flags & MAP_DENYWRITE) ? GB_MAP_IMAGE : 0);
  if (!(flags & MAP_ANONYMOUS))
    {
      record.flags |= GB_MAP_FILE;
      gb_put_number (stpcpy (link, "/proc/thread-self/fd/"), (unsigned) self->arguments[4], 10);
      length = gb_read_link (link, GB_MAP_PATH (self->log.scratch), PATH_MAX);
    }
  log_gain (self, record, result, self->arguments[1], length);
}

static void
log_mremap (const Change *self, uintptr_t result)
{
  uintptr_t old = self->arguments[0];
  size_t old_size = round_to_page (self->arguments[1]), size = round_to_page (self->arguments[2]);
  size_t kept = result != old ? 0 : GB_LEAST (old_size, size);

  log_loss (self, (GbMapRecord){ old, GB_MAP_MREMAP_FROM }, old + kept,
            self->arguments[3] & MREMAP_DONTUNMAP ? 0 : old_size - kept);
  log_gain (self, (GbMapRecord){ old, GB_MAP_MREMAP_TO }, result + kept, size - kept, 0);
}

static void
log_brk (const Change *self)
{
  long result = gb_syscall (SYS_brk, 0);
  uintptr_t old = round_to_page (program_break), new;

  program_break = gb_failed (result) ? self->arguments[0] : (uintptr_t) result;
  new = round_to_page (program_break);
  if (new > old)
    log_gain (self, (GbMapRecord){ 0, GB_MAP_BRK_GROW, GB_MAP_READ | GB_MAP_WRITE }, old, new - old,
              0);
  else if (new < old)
    log_loss (self, (GbMapRecord){ 0, GB_MAP_BRK_SHRINK }, new, old - new);
}

static void
log_protection (const Change *self, uintptr_t address, size_t size)
{
  log_gain (self, (GbMapRecord){ 0, GB_MAP_MPROTECT, get_protection (self->arguments[2]) }, address,
            size, 0);
}

/* Passes the mappings that have the new protection. */
static bool
pass_protected (const GbMapsLine *line, void *data)
{
  Change *self = data;

  if (line->end <= self->at)
    return true;
  if (line->start > self->at || (line->flags & PROTECTION) != get_protection (self->arguments[2]))
    return false;
  self->at = GB_LEAST (line->end, self->end);
  return self->at < self->end;
}

static bool
log_holes (const GbMapsLine *line, void *data)
{
  Change *self = data;

  if (line->start > self->at)
    log_loss (self, (GbMapRecord){ 0, GB_MAP_MUNMAP }, self->at,
              GB_LEAST (line->start, self->end) - self->at);
  self->at = GB_MOST (self->at, line->end);
  return self->at < self->end;
}

/* Only the kernel's list tells a System V segment's size. */
static bool
log_segment (const GbMapsLine *line, void *data)
{
  Change *self = data;
  size_t length = strnlen (line->path, PATH_MAX);

  if (line->end <= self->at)
    return true;
  memcpy (GB_MAP_PATH (self->log.scratch), line->path, length);
  if (line->start == self->at)
    log_gain (self, (GbMapRecord){ self->caller, GB_MAP_MMAP, line->flags }, line->start,
              line->end - line->start, length);
  return false;
}

static bool
pass_segments (const GbMapsLine *line, void *data)
{
  Change *self = data;

  if (line->start == self->end && strncmp (line->path, "/SYSV", 5) == 0)
    self->end = line->end;
  return line->end <= self->end;
}

static void
log_success (Change *self, uintptr_t result, GbThreadLog *log)
{
  if (self->number == SYS_mmap)
    log_mmap (self, result);
  else if (self->number == SYS_shmat)
    {
      self->at = result;
      gb_maps_file_read (gb_thread_log_borrow (log), log_segment, self);
    }
  else if (self->number == SYS_shmdt)
    gb_maps_file_read (gb_thread_log_borrow (log), log_holes, self);
  else if (self->number == SYS_munmap)
    log_loss (self, (GbMapRecord){ 0, GB_MAP_MUNMAP }, self->arguments[0], self->arguments[1]);
  else if (self->number == SYS_mremap)
    log_mremap (self, result);
  else if (self->number == SYS_brk)
    log_brk (self);
  else
    log_protection (self, self->arguments[0], self->arguments[1]);
}

/* A call that fails may have done part of its work.  mprotect() changes the mappings before the one
 * that it cannot, and a call with a fixed address may have cleared the way. */
static void
log_failure (Change *self, char *text)
{
  const uintptr_t *arguments = self->arguments;
  bool protects = self->number == SYS_mprotect || self->number == SYS_pkey_mprotect;
  bool moves = self->number == SYS_mremap && (arguments[3] & MREMAP_FIXED);

  self->at = arguments[moves ? 4 : 0];
  self->end = self->at + round_to_page (arguments[moves ? 2 : 1]);
  if (self->at % gb_startup.page_size != 0 || self->end <= self->at)
    return;
  if (moves || (self->number == SYS_mmap && (arguments[3] & MAP_FIXED)))
    gb_maps_file_read (text, log_holes, self);
  else if (protects && self->end - self->at > gb_startup.page_size
           && gb_maps_file_read (text, pass_protected, self) && self->at > arguments[0])
    log_protection (self, arguments[0], self->at - arguments[0]);
}

/* False if the call failed. */
static bool
run (GbHookedCall *call, const Change *self)
{
  const uintptr_t *arguments = self->arguments;

  if (self->number == SYS_brk && arguments[0] != 0 && arguments[0] < program_break)
    gb_readable_forget (arguments[0], program_break - arguments[0]);
  else if (self->number == SYS_shmdt)
    gb_readable_forget (self->at, self->end - self->at);
  else if (self->number != SYS_brk && self->number != SYS_shmat && arguments[0] != 0)
    gb_readable_forget (arguments[0], arguments[1]);
  if (self->by_loader)
    call->result = gb_arch_system_call (self->number, (const long *) arguments);
  else
    gb_call_original (call, call->hook->signature.role == GB_ROLE_ANY_SYSTEM_CALL);
  if (self->number == SYS_mmap || self->number == SYS_mremap || self->number == SYS_shmat)
    return !gb_failed (call->result);
  return self->number == SYS_brk || (int) call->result == 0;
}

static GB_SLOW void
log_libunwinds (uintptr_t start, size_t size)
{
  GbThreadLog *log;

  gb_in_libunwind = false;
  if ((log = gb_thread_log_enter ()) != NULL)
    {
      gb_stream_put_own (&log->stream, (void *) start, size);
      gb_thread_log_leave (log);
    }
  gb_in_libunwind = true;
}

bool
gb_commit_handle (GbHookedCall *call, long number, const uintptr_t *arguments)
{
  Change self = { .number = number,
                  .arguments = arguments,
                  .by_loader = call->hook->signature.role == GB_ROLE_LOADER_CALL,
                  .caller = call->caller.ip };

  /* The loader's calls are always wanted, for the images. */
  bool is_wanted = gb_wanted () & (self.by_loader ? GB_WANT_PROCESSES : GB_WANT_COMMIT);
  GbThreadLog *log = is_wanted ? gb_thread_log_enter () : NULL;

  if (log == NULL)
    {
      if (run (call, &self) && gb_in_libunwind && number == SYS_mmap)
        log_libunwinds (call->result, arguments[1]);
      if (number == SYS_brk)
        gb_commit_start ();
      return true;
    }
  self.log =
      (GbMapLog){ &log->stream, log->scratch, gb_thread_log_stack (log, &call->caller, true) };
  self.by_allocator = !self.by_loader && gb_heap_is_serving ();
  if (number == SYS_shmdt)
    {
      self.at = self.end = arguments[0];
      gb_maps_file_read (gb_thread_log_borrow (log), pass_segments, &self);
    }
  self.before = gb_thread_log_hold (log);
  if (run (call, &self))
    log_success (&self, call->result, log);
  else
    log_failure (&self, gb_thread_log_borrow (log));
  gb_stream_let_go (&log->stream);
  gb_thread_log_leave (log);
  return true;
}
