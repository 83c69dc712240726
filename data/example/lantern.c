/* lantern.c: a pretend game, whose recording is Goldbar's example.
 *
 * It shows a menu and plays three levels, with threads for streaming, sound and path-finding, and a
 * child process that compiles shaders.  It has four faults to find:
 *
 *   a leak                load_dialogue() loses the lines of every level
 *   growth                record_replay() adds to a list that nothing trims
 *   a peak                bake_lightmaps() holds all its scratch buffers at once
 *   a double allocation   spawn_embers() takes a particle that is still in use
 */
#define _GNU_SOURCE

#include <fcntl.h>
#include <goldbar.h>
#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define KB ((size_t) 1024)
#define MB (1024 * KB)
#define FRAME 16000 /* microseconds */
#define N_PARTICLES 2048
#define PARTICLE_SIZE 512

enum
{
  FRAME_ARENA = 1,
  PARTICLE_POOL,
};

typedef struct Asset
{
  struct Asset *next;
} Asset;

typedef struct
{
  const char *name;
  int textures, meshes, sounds, actors, frames;
  bool baked;
  Asset *art, *world, *audio;
} Level;

static char *arena, *particles;
static size_t arena_used;
static unsigned oldest_particle, next_particle, frame_number;
static atomic_bool quitting;
static atomic_int n_actors;
static Asset *replay;

static size_t
between (size_t low, size_t high)
{
  static _Thread_local unsigned state = 7;

  state = state * 1103515245 + 12345;
  return (low + (state >> 8) % (high - low + 1)) & ~(size_t) 15;
}

static char *
map_pages (size_t size)
{
  return mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void
keep (Asset **list, void *block, size_t size)
{
  Asset *asset = memset (block, 1, size);

  asset->next = *list;
  *list = asset;
}

/* A macro, so that the function that wants the memory is the one that calls malloc(). */
#define LOAD(list, size)                                                                           \
  do                                                                                               \
    {                                                                                              \
      size_t size_ = (size);                                                                       \
                                                                                                   \
      keep (list, malloc (size_), size_);                                                          \
    }                                                                                              \
  while (0)

static void
unload_assets (Asset **list)
{
  for (int n = 1; *list != NULL; n++)
    {
      Asset *asset = *list;

      *list = asset->next;
      free (asset);
      if (n % 12 == 0)
        usleep (500);
    }
}

/* ---- The two custom allocators */

static void
frame_alloc (size_t size)
{
  goldbar_record_alloc (FRAME_ARENA, memset (arena + arena_used, 0, size), size, frame_number);
  arena_used += size;
}

static void
frame_reset (void)
{
  goldbar_record_free (FRAME_ARENA, arena, arena_used, frame_number);
  arena_used = 0;
}

static void
particle_alloc (unsigned slot)
{
  char *block = memset (particles + slot % N_PARTICLES * PARTICLE_SIZE, 0, PARTICLE_SIZE);

  goldbar_record_alloc (PARTICLE_POOL, block, PARTICLE_SIZE, frame_number);
}

static void
expire_particles (unsigned most_left)
{
  for (; next_particle - oldest_particle > most_left; oldest_particle++)
    goldbar_record_free (PARTICLE_POOL, particles + oldest_particle % N_PARTICLES * PARTICLE_SIZE,
                         0, frame_number);
}

/* ---- Loading */

static void
build_mipmaps (Level *level, size_t size)
{
  for (size /= 4; size >= 16 * KB; size /= 4)
    LOAD (&level->art, size);
}

static void
decode_texture (Level *level)
{
  size_t size = between (256 * KB, 1536 * KB);
  void *packed = malloc (size / 3);

  LOAD (&level->art, size);
  build_mipmaps (level, size);
  usleep (3000);
  free (packed);
}

static void
load_mesh (Level *level)
{
  LOAD (&level->art, between (100 * KB, 700 * KB));
  LOAD (&level->art, between (20 * KB, 120 * KB));
  usleep (1500);
}

static void *
stream_assets (void *data)
{
  Level *level = data;
  int pack = open ("lantern.pak", O_RDONLY);
  void *contents = mmap (NULL, 8 * MB, PROT_READ, MAP_PRIVATE, pack, 0);

  pthread_setname_np (pthread_self (), "streaming");
  for (int i = 0; i < level->textures; i++)
    decode_texture (level);
  for (int i = 0; i < level->meshes; i++)
    load_mesh (level);
  munmap (contents, 8 * MB);
  close (pack);
  return NULL;
}

static void
load_sound_bank (Level *level)
{
  for (int i = 0; i < level->sounds; i++, usleep (4000))
    LOAD (&level->audio, between (200 * KB, 900 * KB));
}

static void
build_navmesh (Level *level)
{
  for (int i = 0; i < level->actors; i++, usleep (600))
    LOAD (&level->world, between (40 * KB, 90 * KB));
}

static void
load_dialogue (Level *level)
{
  Asset *lines = NULL;

  for (int i = 0; i < 96; i++, usleep (300))
    LOAD (&lines, 64 * KB);
}

static void
bake_lightmaps (Level *level)
{
  Asset *scratch = NULL;

  for (int i = 0; i < 16; i++, usleep (6000))
    LOAD (&scratch, 4 * MB);
  LOAD (&level->world, 6 * MB);
  usleep (40000);
  unload_assets (&scratch);
}

static void
load_level (Level *level)
{
  pthread_t streamer;

  pthread_create (&streamer, NULL, stream_assets, level);
  load_sound_bank (level);
  build_navmesh (level);
  load_dialogue (level);
  pthread_join (streamer, NULL);
  if (level->baked)
    bake_lightmaps (level);
}

static void
unload_level (Level *level)
{
  expire_particles (0);
  unload_assets (&level->world);
  unload_assets (&level->audio);
  unload_assets (&level->art);
}

/* ---- Playing */

static void
spawn_actor (Level *level)
{
  LOAD (&level->world, between (60 * KB, 220 * KB));
  n_actors++;
}

static void
run_scripts (void)
{
  for (int i = 0; i < 40; i++)
    free (realloc (malloc (between (16, 128)), between (144, 1024)));
}

static void
spawn_sparks (void)
{
  for (int i = 0; i < 24; i++)
    particle_alloc (next_particle++);
}

static void
spawn_embers (void)
{
  particle_alloc (next_particle - 1);
}

static void
update_world (Level *level, int frame)
{
  if (frame < level->actors)
    spawn_actor (level);
  run_scripts ();
  spawn_sparks ();
  if (level->baked && frame == level->frames / 2)
    spawn_embers ();
  expire_particles (12 * level->actors);
}

static void
cull_scene (void)
{
  for (int i = 0; i < 4 + n_actors / 8; i++)
    frame_alloc (between (16 * KB, 64 * KB));
}

static void
build_draw_lists (void)
{
  for (int i = 0; i < 8; i++)
    frame_alloc (between (32 * KB, 128 * KB));
}

static void
record_replay (void)
{
  LOAD (&replay, 24 * KB);
}

static void
render_frame (void)
{
  frame_number++;
  record_replay ();
  cull_scene ();
  build_draw_lists ();
  usleep (FRAME);
  frame_reset ();
}

static void
play_level (Level *level)
{
  goldbar_mark (level->name);
  load_level (level);
  for (int frame = 0; frame < level->frames; frame++)
    {
      update_world (level, frame);
      render_frame ();
      if (level->baked && frame == level->frames * 2 / 3)
        goldbar_snapshot ("boss");
    }
  n_actors = 0;
  unload_level (level);
  usleep (4 * FRAME);
}

static void *
mix_audio (void *unused)
{
  pthread_setname_np (pthread_self (), "audio");
  while (!quitting)
    {
      void *samples = calloc (2, 16 * KB);

      usleep (10000);
      free (samples);
    }
  return NULL;
}

static void *
find_paths (void *unused)
{
  pthread_setname_np (pthread_self (), "pathfinding");
  while (!quitting)
    {
      Asset *open_nodes = NULL;

      for (int i = 0; i < n_actors; i++)
        LOAD (&open_nodes, between (8 * KB, 48 * KB));
      usleep (3 * FRAME);
      unload_assets (&open_nodes);
    }
  return NULL;
}

/* ---- Starting */

static void
compile_shaders (void)
{
  Asset *programs = NULL;

  for (int i = 0; i < 60; i++, usleep (3000))
    LOAD (&programs, between (64 * KB, 320 * KB));
  unload_assets (&programs);
}

static void
init_renderer (Asset **engine)
{
  goldbar_name_allocator (FRAME_ARENA, "Frame arena");
  goldbar_name_allocator (PARTICLE_POOL, "Particle pool");
  arena = map_pages (8 * MB);
  particles = map_pages (N_PARTICLES * PARTICLE_SIZE);
  for (int i = 0; i < 3; i++, usleep (20000))
    LOAD (engine, (size_t) 1280 * 720 * 4);
}

static void
show_menu (void)
{
  Level menu = { .textures = 10 };
  pid_t compiler;

  goldbar_mark ("menu");
  posix_spawn (&compiler, "shader-compiler", NULL, NULL,
               (char *[]){ "shader-compiler", "--all", NULL }, environ);
  stream_assets (&menu);
  pthread_setname_np (pthread_self (), "main");
  for (int frame = 0; frame < 18; frame++)
    render_frame ();
  waitpid (compiler, NULL, 0);
  unload_level (&menu);
}

int
main (int argc, char **argv)
{
  Level levels[] = {
    { "forest", .textures = 34, .meshes = 40, .sounds = 14, .actors = 40, .frames = 50 },
    { "caves", .textures = 22, .meshes = 70, .sounds = 30, .actors = 30, .frames = 45 },
    { "citadel", .textures = 48, .meshes = 60, .sounds = 20, .actors = 60, .frames = 60, true },
  };
  pthread_t audio, pathfinding;
  Asset *engine = NULL;

  if (argc > 1)
    {
      compile_shaders ();
      return 0;
    }
  init_renderer (&engine);
  pthread_create (&audio, NULL, mix_audio, NULL);
  pthread_create (&pathfinding, NULL, find_paths, NULL);
  show_menu ();
  for (int i = 0; i < 3; i++)
    play_level (&levels[i]);

  goldbar_mark ("quit");
  quitting = true;
  pthread_join (audio, NULL);
  pthread_join (pathfinding, NULL);
  usleep (14 * FRAME);
  unload_assets (&engine);
  return 0;
}
