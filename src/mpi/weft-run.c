/* weft-run: switches on the front end for the MPI that a program uses, and becomes the program. */
#include <elf.h>
#include <errno.h>
#include <error.h>
#include <fcntl.h>
#include <getopt.h>
#include <link.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* As in env(1), so that they stand apart from the program's own. */
enum { EXIT_OWN = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

enum mpi { UNKNOWN, OPENMPI, MPICH };

static const char usage[] =
    "Usage: weft-run [OPTION...] PROGRAM [ARG...]\n"
    "Runs an MPI program with Weft carrying its one-sided communication:\n"
    "  mpirun -n 64 weft-run ./app\n"
    "\n"
    "  -m, --mpi=WHICH  the program's MPI: openmpi, mpich or auto (the default)\n"
    "  -v, --verbose    say which front end was chosen, and why\n"
    "  -h, --help       show this text\n"
    "  -V, --version    show the version\n";

static char *join(const char *first, const char *between, const char *second)
{
    char *text;

    if (asprintf(&text, "%s%s%s", first, between, second) < 0)
        error(EXIT_OWN, ENOMEM, "cannot start");
    return text;
}

static const char *variable(const char *name, const char *fallback)
{
    const char *value = getenv(name);

    return value && *value ? value : fallback;
}

static bool is_executable(const char *path)
{
    struct stat status;

    return access(path, X_OK) == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* The file that execvp() will run, to free(), or null. */
static char *locate(const char *program)
{
    if (strchr(program, '/'))
        return is_executable(program) ? strdup(program) : NULL;

    char *folders = strdup(variable("PATH", "/bin:/usr/bin")), *rest = folders, *found = NULL;
    for (const char *folder; !found && (folder = strsep(&rest, ":"));) {
        found = join(*folder ? folder : ".", "/", program);
        if (!is_executable(found)) {
            free(found);
            found = NULL;
        }
    }
    free(folders);
    return found;
}

/* Both call their library libmpi.so. MPICH and its kin have number 12, and Open MPI 40 or more. */
static enum mpi mpi_of_library(const char *line)
{
    static const char libmpi[] = "libmpi.so.", libmpich[] = "libmpich.so.";

    line += strspn(line, " \t");
    if (strncmp(line, libmpich, strlen(libmpich)) == 0)
        return MPICH;
    if (strncmp(line, libmpi, strlen(libmpi)) != 0)
        return UNKNOWN;
    long number = strtol(line + strlen(libmpi), NULL, 10);
    return number == 12 ? MPICH : number >= 40 ? OPENMPI : UNKNOWN;
}

/* Asks ldd, because MPI may come in through another library. */
static enum mpi mpi_of_file(char *path)
{
    char ldd[] = "ldd", no_options[] = "--", *arguments[] = {ldd, no_options, path, NULL};
    posix_spawn_file_actions_t actions;
    enum mpi mpi = UNKNOWN;
    int ends[2];
    pid_t child;

    if (pipe2(ends, O_CLOEXEC) != 0)
        error(EXIT_OWN, errno, "cannot make a pipe");
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    bool spawned = posix_spawn(&child, LDD, &actions, NULL, arguments, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    FILE *libraries = fdopen(ends[0], "r");
    if (!libraries)
        error(EXIT_OWN, errno, "cannot read from ldd");
    for (char line[1024]; fgets(line, sizeof line, libraries);)
        if (mpi == UNKNOWN)
            mpi = mpi_of_library(line);
    fclose(libraries);
    if (spawned)
        waitpid(child, NULL, 0);
    return mpi;
}

static enum mpi mpi_of_launcher(void)
{
    if (getenv("OMPI_COMM_WORLD_SIZE"))
        return OPENMPI;
    /* Hydra, or Slurm with PMI-2. PMIx alone could be either. */
    return getenv("PMI_FD") || getenv("PMI_PORT") ? MPICH : UNKNOWN;
}

static void require(const char *file, const char *mpi)
{
    if (access(file, R_OK) != 0)
        error(EXIT_OWN, errno, "this Weft has no front end for %s: %s", mpi, file);
}

static void set(const char *name, const char *first, const char *second)
{
    char *value = join(first, *first && *second ? ":" : "", second);

    if (setenv(name, value, 1) != 0)
        error(EXIT_OWN, errno, "cannot set %s", name);
    free(value);
}

static void switch_on_openmpi(void)
{
    const char *path = "OMPI_MCA_mca_base_component_path";

    require(COMPONENT_DIR "/mca_osc_weft.so", "Open MPI");
    set(path, COMPONENT_DIR, variable(path, "SYSTEM_DEFAULT:USER_DEFAULT"));
    /* With no other component to fall back on, Open MPI fails if it cannot use this one. */
    set("OMPI_MCA_osc", "weft", "");
}

/* An ELF file that names no loader. */
static bool is_static(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;

    if (file < 0)
        return false;

    bool alone = read(file, &header, sizeof header) == sizeof header &&
                 memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    for (size_t i = 0; alone && i < header.e_phnum; i++)
        alone = pread(file, &segment, sizeof segment,
                      (off_t)(header.e_phoff + i * sizeof segment)) == sizeof segment &&
                segment.p_type != PT_INTERP;
    close(file);
    return alone;
}

static bool changes_identity(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
                                        ((status.st_mode & S_ISGID) && status.st_gid != getgid()));
}

static void switch_on_mpich(const char *path)
{
    static const char library[] = MPICH_LIBRARY_DIR "/libweft-mpich.so";

    require(library, "MPICH");
    if (strpbrk(library, ": ")) /* the loader would split it, and run the program without */
        error(EXIT_OWN, 0, "cannot preload a path with a space or a colon: %s", library);
    if (is_static(path) || changes_identity(path)) /* no error: it may only start the MPI program */
        error(0, 0, "%s is static or set-ID, so its own MPI calls will not reach Weft", path);
    /* For the ranks that the program spawns. */
    char *self = realpath("/proc/self/exe", NULL);
    if (self)
        set("WEFTRUN", self, "");
    free(self);
    /* Last, so that the user's profilers see the MPI_ calls and pass them to Weft's PMPI_ ones. */
    set("LD_PRELOAD", variable("LD_PRELOAD", ""), library);
}

/* These are read when a library loads or the host starts, before Weft could set them. */
static void prepare_fabric(void)
{
    /* Debian's libfabric loads libinfinipath, which would take over the program's fatal signals. */
    setenv("IPATH_NO_BACKTRACE", "1", 0);
    /* Without it, Omni-Path gives a process one endpoint, and the host has that. */
    setenv("PSM2_MULTI_EP", "1", 0);
}

static enum mpi parse_mpi(const char *text)
{
    if (!strcasecmp(text, "openmpi") || !strcasecmp(text, "open-mpi") ||
        !strcasecmp(text, "open mpi") || !strcasecmp(text, "ompi"))
        return OPENMPI;
    if (!strcasecmp(text, "mpich"))
        return MPICH;
    if (strcasecmp(text, "auto") != 0)
        error(EXIT_OWN, 0, "--mpi takes openmpi, mpich or auto, not '%s'", text);
    return UNKNOWN;
}

static const char *name_of(enum mpi mpi)
{
    return mpi == MPICH ? "MPICH" : "Open MPI";
}

static void switch_on(char *path, enum mpi asked, bool verbose)
{
    enum mpi linked = mpi_of_file(path), mpi = asked;
    const char *reason = "as --mpi says";

    if (asked && linked && asked != linked)
        error(EXIT_OWN, 0, "--mpi says %s, but %s is linked with %s", name_of(asked), path,
              name_of(linked));
    if (!mpi) {
        mpi = linked ? linked : mpi_of_launcher();
        reason = linked ? "which the program is linked with" : "whose launcher started it";
    }
    /* Open MPI's variables harm no other program, while MPICH's library would break Open MPI. */
    if (!mpi)
        error(0, 0, "cannot tell which MPI %s uses; assuming Open MPI (for MPICH, say --mpi=mpich)",
              path);
    else if (verbose)
        error(0, 0, "using the front end for %s, %s", name_of(mpi), reason);
    if (mpi == MPICH)
        switch_on_mpich(path);
    else
        switch_on_openmpi();
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"mpi", required_argument, NULL, 'm'},
        {"verbose", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    enum mpi asked = UNKNOWN;
    bool verbose = false;

    program_invocation_name = argv[0] = program_invocation_short_name;
    for (int option; (option = getopt_long(argc, argv, "+m:vhV", options, NULL)) != -1;) {
        if (option == 'm')
            asked = parse_mpi(optarg);
        else if (option == 'v')
            verbose = true;
        else if (option == 'h' || option == 'V')
            return fputs(option == 'h' ? usage : "weft-run " PACKAGE_VERSION "\n", stdout) < 0;
        else
            error(EXIT_OWN, 0, "see weft-run --help");
    }
    if (optind == argc) {
        fputs(usage, stderr);
        return EXIT_OWN;
    }

    const char *program = argv[optind];
    char *path = locate(program);
    /* Both launchers also look in the working folder for the program that they start. */
    if (!path && is_executable(program))
        path = join(".", "/", program);
    if (!path) {
        int cause = access(program, F_OK) == 0 ? EACCES : ENOENT;
        error(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, cause, "cannot run %s", program);
    }
    switch_on(path, asked, verbose);
    prepare_fabric();
    execvp(path, argv + optind);
    error(0, errno, "cannot run %s", program);
    free(path);
    return EXIT_CANNOT_RUN;
}
