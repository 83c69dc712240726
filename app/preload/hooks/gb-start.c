/* gb-start.c: the two ways in.  Preloaded, the library starts before all others, even the C
 * library, so it hooks each module before any of its code has run.  Attached, it leaves the writing
 * of the jumps to the launcher, which can stop the threads. */
#include "capture/gb-attach-request.h"
#include "preload/base/gb-glibc.h"
#include "preload/base/gb-startup.h"
#include "preload/base/gb-system.h"
#include "preload/hooks/gb-commit.h"
#include "preload/hooks/gb-endings.h"
#include "preload/hooks/gb-loader.h"
#include "preload/hooks/gb-loan.h"
#include "preload/hooks/gb-patch.h"
#include "preload/log/gb-process.h"

#pragma weak dl_iterate_phdr

GB_EXPORT void goldbar_attach (GbAttachRequest *request);

/* AddressSanitizer refuses to run unless it is the first library, but passes over the kernel's. */
static void
yield_to_sanitizer (void)
{
  gb_modules_get_own_path ();
  if (gb_loader_has_met_sanitizer ())
    gb_glibc_get_own_map ()->l_name = "linux-goldbar-preload.so";
}

/* Only glibc passes these arguments. */
__attribute__ ((constructor)) static void
start_library (int argc, char **argv, char **environment)
{
  if (!gb_glibc_is_usable () || !gb_startup_read (argc, argv, environment) || gb_startup.is_secure)
    return;
  gb_loan_return_library ();
  if (!gb_link_open ())
    return;
  gb_commit_start ();
  gb_process_start (gb_loader_hook_modules);
  gb_readable_trust (gb_loader_has_patched_glibc ());
  if (gb_loader_has_patched_glibc ())
    gb_endings_start ();
  yield_to_sanitizer ();
}

/* exit() reaches _exit() by no name. */
__attribute__ ((destructor)) static void
end_library (void)
{
  if (!gb_loader_has_patched_glibc ())
    gb_process_note_exit (NULL);
}

static int
hook_under_lock (struct dl_phdr_info *first, size_t size, void *log)
{
  gb_loader_hook_modules (log);
  return 1;
}

static void
hook_running_modules (GbThreadLog *log)
{
  gb_loader_reset ();
  gb_patch_defer (true);
  dl_iterate_phdr (hook_under_lock, log);
  gb_patch_defer (false);
}

static GbAttachOutcome
prepare (const GbAttachRequest *request)
{
  if (gb_link.is_open)
    return gb_link_check () ? GB_ATTACH_TAKEN : GB_ATTACH_UNCLEAN;
  gb_process_await_quiet ();
  gb_startup_ask ();
  gb_modules_set_own_path (request->library);
  return gb_link_adopt (request->fd, &request->invitation, request->path)
                 && gb_process_prepare (hook_running_modules)
             ? GB_ATTACH_DONE
             : GB_ATTACH_FAILED;
}

static GbAttachOutcome
begin (void)
{
  gb_commit_start ();
  gb_readable_trust (gb_loader_has_patched_glibc ());
  return gb_process_resume () ? GB_ATTACH_DONE : GB_ATTACH_FAILED;
}

static GbAttachOutcome
release (void)
{
  if (gb_link.is_open && gb_link_check ())
    return GB_ATTACH_TAKEN;
  gb_readable_trust (false);
  if (gb_link.is_open)
    gb_process_leave ();
  return GB_ATTACH_DONE;
}

void
goldbar_attach (GbAttachRequest *request)
{
  if (gb_glibc_is_usable ())
    request->outcome = request->step == GB_ATTACH_PREPARE ? prepare (request)
                       : request->step == GB_ATTACH_BEGIN ? begin ()
                                                          : release ();
  if (request->step == GB_ATTACH_PREPARE)
    gb_syscall (SYS_close, request->fd);
  request->notes = (uintptr_t) gb_patch_list_notes (&request->n_notes);
}
