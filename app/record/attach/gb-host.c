/* gb-host.c: reads a process through /proc, and finds the few things of glibc's that it takes to
 * have it load a library. */
#include "record/attach/gb-host.h"

#include "base/gb-path.h"
#include "base/io/gb-fd.h"
#include "capture/gb-seccomp.h"
#include "record/plan/gb-instructions.h"
#include "record/plan/gb-module-file.h"
#include "record/snapshot/gb-proc.h"
#include "record/snapshot/gb-smaps.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DELETED " (deleted)"

gboolean
gb_host_read (GbHost *self, guint64 address, void *bytes, gsize length)
{
  return pread (self->memory, bytes, length, address) == (gssize) length;
}

gboolean
gb_host_write (GbHost *self, guint64 address, const void *bytes, gsize length)
{
  return pwrite (self->memory, bytes, length, address) == (gssize) length;
}

static void
clear_mapping (gpointer mapping)
{
  g_free ((char *) ((GbMapping *) mapping)->name);
}

GArray *
gb_host_list_mappings (GbHost *self)
{
  g_autofree char *text = gb_proc_read ("/proc/%d/maps", self->pid);
  GArray *mappings = g_array_new (FALSE, FALSE, sizeof (GbMapping));

  g_array_set_clear_func (mappings, clear_mapping);
  for (char *line = text, *end; line != NULL && (end = strchr (line, '\n')); line = end + 1)
    {
      GbMapping mapping = { 0 };

      *end = '\0';
      if (g_str_has_suffix (line, DELETED))
        *(end - strlen (DELETED)) = '\0';
      if (!gb_mapping_parse (&mapping, line))
        continue;
      mapping.name = g_strdup (mapping.name);
      g_array_append_val (mappings, mapping);
    }
  return mappings;
}

const GbMapping *
gb_mappings_find (const GArray *mappings, guint64 address)
{
  guint low = 0, high = mappings->len;

  while (low < high)
    {
      const GbMapping *middle = &g_array_index (mappings, GbMapping, (low + high) / 2);

      if (address < middle->begin)
        high = (low + high) / 2;
      else if (address >= middle->end)
        low = (low + high) / 2 + 1;
      else
        return middle;
    }
  return NULL;
}

/* Of several copies the first that was loaded is the highest.  Returns its bias, or 0. */
static guint64
open_library (GbHost *self, const char *file, GbModuleFile *module)
{
  g_autoptr (GArray) mappings = gb_host_list_mappings (self);

  for (guint i = mappings->len; i-- > 1;)
    {
      const GbMapping *code = &g_array_index (mappings, GbMapping, i), *first = code;

      if (code->permissions[2] != 'x' || !g_str_equal (gb_base_name (code->name), file))
        continue;
      while (first->offset != 0 && first > (const GbMapping *) mappings->data)
        first--;
      *module = (GbModuleFile){ -1, -1 };
      gb_module_file_open (module, self->pid, code->name, code->begin, NULL, 0);
      return first->begin;
    }
  return 0;
}

static guint64
get_function (GbPlanFile *file, guint64 bias, const char *name)
{
  const GbFunctionSymbol *symbol = gb_plan_file_find_function (file, name);

  return symbol != NULL ? bias + symbol->address : 0;
}

guint64
gb_host_find_function (GbHost *self, const char *file, const char *name, GBytes **id)
{
  GbModuleFile module;
  guint64 bias = open_library (self, file, &module), address = 0;
  const guint8 *bytes = NULL;
  gsize length = 0;

  *id = NULL;
  if (bias == 0)
    return 0;
  if (module.file != NULL)
    {
      address = get_function (module.file, bias, name);
      length = gb_plan_file_get_build_id (module.file, &bytes);
    }
  *id = g_bytes_new (bytes, length);
  gb_module_file_close (&module);
  return address;
}

static guint64
find_sigreturn (GbPlanFile *file, guint64 bias)
{
  static const guint8 code[] = { 0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05 };
  const GArray *ranges = gb_plan_file_get_code (file);

  for (guint i = 0; i < ranges->len; i++)
    {
      const GbCodeRange *range = &g_array_index (ranges, GbCodeRange, i);
      const guint8 *found = memmem (range->bytes, range->size, code, sizeof code);

      if (found != NULL)
        return bias + range->address + (found - range->bytes);
    }
  return 0;
}

/* __errno_location() adds it to the thread pointer, from a slot that the loader has filled. */
static gint64
find_errno (GbHost *self, GbPlanFile *file, guint64 bias)
{
  GbInstruction it = { .next = get_function (file, 0, "__errno_location") };
  gint64 offset = 0;

  while (it.slot == 0 && !it.is_last && gb_instruction_decode (file, it.next, &it))
    ;
  return it.slot != 0 && gb_host_read (self, bias + it.slot, &offset, sizeof offset) ? offset : 0;
}

static gboolean
find_glibc (GbHost *self, GError **error)
{
  GbModuleFile module;
  guint64 bias = open_library (self, "libc.so.6", &module);

  if (bias != 0 && module.file == NULL)
    return gb_fail (error, GB_ERROR_UNAVAILABLE,
                    _ ("its C library is for 32 bits, or has been replaced since it started. In "
                       "the second case, run goldbar as root"));
  if (bias != 0 && gb_plan_file_can_be_patched (module.file)
      && gb_plan_file_find_function (module.file, "epoll_pwait2") != NULL)
    {
      self->dlopen = get_function (module.file, bias, "dlopen");
      self->syscall = get_function (module.file, bias, "syscall");
      self->sigreturn = find_sigreturn (module.file, bias);
      self->errno_offset = find_errno (self, module.file, bias);
    }
  if (bias != 0)
    gb_module_file_close (&module);
  return (self->dlopen != 0 && self->syscall != 0 && self->sigreturn != 0 && self->errno_offset < 0)
         || gb_fail (error, GB_ERROR_UNAVAILABLE,
                     _ ("it is not an x86-64 program that is dynamically linked to glibc 2.35 or "
                        "later"));
}

static gboolean
explain_refusal (const char *status, GError **error)
{
  g_autofree char *scope = gb_proc_read ("/proc/sys/kernel/yama/ptrace_scope");
  int level = scope != NULL ? scope[0] - '0' : 0;

  if (level >= 3)
    return gb_fail (error, GB_ERROR_UNAVAILABLE,
                    _ ("kernel.yama.ptrace_scope is 3, which forbids it until the next boot"));
  if (gb_proc_get_field (status, "Uid") != getuid ())
    return gb_fail (
        error, GB_ERROR_UNAVAILABLE,
        _ ("it belongs to another user, which takes CAP_SYS_PTRACE. Run goldbar as root "
           "(in a container, with that capability) or as that user"));
  if (level > 0)
    return gb_fail (error, GB_ERROR_UNAVAILABLE,
                    _ ("kernel.yama.ptrace_scope is %d, which takes CAP_SYS_PTRACE. Run goldbar as "
                       "root, or allow it with `sudo sysctl kernel.yama.ptrace_scope=0`"),
                    level);
  return gb_fail (error, GB_ERROR_UNAVAILABLE,
                  _ ("it has changed its user, has more capabilities or has made itself "
                     "undumpable, which takes CAP_SYS_PTRACE. Run goldbar as root"));
}

static gboolean
check_status (GPid pid, const char *status, GError **error)
{
  guint64 tracer = status != NULL ? gb_proc_get_field (status, "TracerPid") : 0;

  if (status != NULL && strstr (status, "\nState:\tZ") != NULL
      && gb_proc_get_field (status, "Threads") > 1)
    return gb_fail (error, GB_ERROR_UNAVAILABLE,
                    _ ("its first thread has ended. Start it with goldbar record instead"));
  if (status == NULL || gb_proc_get_field (status, "Tgid") != (guint64) pid
      || strstr (status, "\nState:\tZ") != NULL)
    return gb_fail (error, GB_ERROR_FAILED, _ ("there is no such process"));
  if (pid == getpid ())
    return gb_fail (error, GB_ERROR_FAILED, _ ("it is goldbar itself"));
  if (tracer != 0)
    return gb_fail (error, GB_ERROR_FAILED, _ ("process %u is tracing it"), (guint) tracer);
  if (strstr (status, "\nState:\tT") != NULL)
    return gb_fail (error, GB_ERROR_FAILED, _ ("it is stopped. `kill -CONT %d` lets it go on"),
                    pid);
  if (strstr (status, "\nx86_Thread_features:\tshstk") != NULL)
    return gb_fail (error, GB_ERROR_UNAVAILABLE, _ ("it uses a shadow stack"));
  return TRUE;
}

GbHost *
gb_host_new (GPid pid, GError **error)
{
  g_autoptr (GbHost) self = g_new0 (GbHost, 1);
  g_autofree char *status = gb_proc_read ("/proc/%d/status", pid);
  g_autofree char *memory = g_strdup_printf ("/proc/%d/mem", pid);
  g_autofree char *exe = g_strdup_printf ("/proc/%d/exe", pid);

  self->pid = pid;
  self->memory = open (memory, O_RDWR | O_CLOEXEC);
  self->program = g_file_read_link (exe, NULL) ?: g_steal_pointer (&exe);
  if (g_str_has_suffix (self->program, DELETED))
    self->program[strlen (self->program) - strlen (DELETED)] = '\0';
  return check_status (pid, status, error) && (self->memory >= 0 || explain_refusal (status, error))
                 && find_glibc (self, error)
             ? g_steal_pointer (&self)
             : NULL;
}

void
gb_host_free (GbHost *self)
{
  if (self->memory >= 0)
    close (self->memory);
  g_free (self->program);
  g_free (self);
}

static gboolean
allows_attaching (const struct sock_fprog *filter)
{
  static const int needed[] = { SYS_rt_sigreturn, SYS_rt_sigprocmask, SYS_openat,    SYS_read,
                                SYS_pread64,      SYS_newfstatat,     SYS_fstat,     SYS_close,
                                SYS_mmap,         SYS_mprotect,       SYS_munmap,    SYS_mremap,
                                SYS_brk,          SYS_futex,          SYS_getrandom, SYS_socketpair,
                                SYS_recvmsg };

  for (guint i = 0; i < G_N_ELEMENTS (needed); i++)
    if (!gb_filter_allows (filter, needed[i]))
      return FALSE;
  return TRUE;
}

gboolean
gb_host_check_sandbox (GbHost *self, GPid tid, guint64 *denied, GError **error)
{
  g_autofree char *theirs = gb_proc_read ("/proc/%d/task/%d/status", self->pid, tid);
  g_autofree char *ours = gb_proc_read ("/proc/self/status");
  g_autofree struct sock_filter *code = g_new (struct sock_filter, BPF_MAXINSNS);
  guint64 n_filters = gb_proc_get_field (theirs ?: "", "Seccomp_filters");
  gboolean is_allowed = gb_proc_get_field (theirs ?: "", "Seccomp") != SECCOMP_MODE_STRICT;

  *denied = 0;
  /* As many as we have are those of the container that we share. */
  if (n_filters == gb_proc_get_field (ours ?: "", "Seccomp_filters"))
    n_filters = 0;
  for (guint64 i = 0; i < n_filters && is_allowed; i++)
    {
      long length = ptrace (PTRACE_SECCOMP_GET_FILTER, tid, i, code);
      struct sock_fprog filter = { MAX (length, 0), code };

      if (length < 0)
        return gb_fail (error, GB_ERROR_UNAVAILABLE,
                        _ ("it has a seccomp filter, which might end it. Reading that takes "
                           "CAP_SYS_ADMIN: run goldbar as root, outside any container"));
      is_allowed = allows_attaching (&filter);
      *denied |= gb_filter_find_denied (&filter);
    }
  return is_allowed
         || gb_fail (error, GB_ERROR_UNAVAILABLE,
                     _ ("its seccomp filter forbids the calls that load the recorder. Start it "
                        "under goldbar instead"));
}
