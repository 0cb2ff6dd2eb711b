// assimp is loaded when a file needs it, since linking it would add milliseconds to every start. A damaged file can
// crash it, hang it or make it take all memory. So it parses in a child process, under limits, and hands back its
// scene in its own plain binary format.

#include "formats/assimp_import.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BUILT_WITH_DOUBLES = 0x20 };
enum { BASE_SECONDS = 20, SECONDS_PER_MIB = 10, BASE_MIB = 2048, MEMORY_PER_BYTE = 200 };

// The last byte of the child's answer. One that died has written neither.
enum { GOT_SCENE = 'S', GOT_MESSAGE = 'M' };

static bool load_library(const pv_reader *reader, const char *ending, pv_ai_calls *calls)
{
    // In the order of pv_ai_calls.
    static const char *const names[] = {"aiImportFileFromMemoryWithProperties",
                                        "aiReleaseImport",
                                        "aiExportSceneToBlob",
                                        "aiGetErrorString",
                                        "aiCreatePropertyStore",
                                        "aiSetImportPropertyInteger",
                                        "aiGetMaterialFloatArray",
                                        "aiGetMaterialString",
                                        "aiGetCompileFlags"};
    void *found[PV_LENGTH(names)];
    _Static_assert(sizeof found == sizeof *calls, "a name for each call");
    void *library = dlopen("libassimp.so.5", RTLD_LAZY);
    library = library ? library : dlopen("libassimp.so.6", RTLD_LAZY);
    bool is_whole = library != NULL;
    for (size_t i = 0; is_whole && i < PV_LENGTH(names); i++) {
        found[i] = dlsym(library, names[i]);
        is_whole = found[i] != NULL;
    }
    if (is_whole) {
        memcpy(calls, (void *)found, sizeof *calls);
    }
    if (!is_whole || calls->build_flags() & BUILT_WITH_DOUBLES) {
        pv_fail(reader->error, PV_ERROR_IO,
                "%s: .%s files are read by assimp 5 or 6, which is not installed; install it (on Debian and Ubuntu, "
                "apt install libassimp5), or export the model as glTF or OBJ",
                reader->name, ending);
        return false;
    }
    return true;
}

static void lower_limit(int resource, rlim_t most)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && most < limit.rlim_cur) {
        setrlimit(resource, &(struct rlimit){most, most});
    }
}

// Of the whole process, in bytes.
static rlim_t address_space_in_use(void)
{
    char text[32] = "";
    int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    bool is_known = read(file, text, sizeof text - 1) > 0;
    close(file);
    return is_known ? strtoull(text, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE) : RLIM_INFINITY / 2;
}

_Noreturn static void run_child(const pv_reader *reader, const char *ending, const pv_ai_calls *calls, int answer)
{
    size_t size = (size_t)(reader->end - reader->start);
    lower_limit(RLIMIT_CORE, 0);
    lower_limit(RLIMIT_CPU, BASE_SECONDS + SECONDS_PER_MIB * (size >> 20));
    lower_limit(RLIMIT_AS, address_space_in_use() + ((rlim_t)BASE_MIB << 20) + MEMORY_PER_BYTE * size);
    for (int number = 1; number < NSIG; number++) { // the program's handlers are not for this process
        signal(number, SIG_DFL);
    }
    FILE *out = fdopen(fcntl(answer, F_DUPFD, STDERR_FILENO + 1), "w");
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    void *settings = calls->create_settings();
    calls->set_integer(settings, "AI_CONFIG_IMPORT_FBX_EMBEDDED_TEXTURES_LEGACY_NAMING", 1);
    calls->set_integer(settings, "IMPORT_FBX_READ_ANIMATIONS", 0);
    calls->set_integer(settings, "IMPORT_COLLADA_USE_COLLADA_NAMES", 1);
    calls->set_integer(settings, "IMPORT_NO_SKELETON_MESHES", 1);
    const pv_ai_scene *scene = calls->import(reader->start, (unsigned)size, 0, ending, settings);
    const pv_ai_blob *blob = scene ? calls->to_blob(scene, "assbin", 0) : NULL;
    pv_ai_blob reply = blob ? *blob : (pv_ai_blob){strlen(calls->last_error()), calls->last_error()};
    if (out && fwrite(reply.bytes, 1, reply.size, out) == reply.size) {
        fwrite(&reply.size, sizeof reply.size, 1, out);
        fputc(blob ? GOT_SCENE : GOT_MESSAGE, out);
        fflush(out);
    }
    _exit(0);
}

// The answer is its bytes, their count, and its kind.
static const pv_ai_scene *read_answer(const pv_reader *reader, const pv_ai_calls *calls, int answer)
{
    off_t length = lseek(answer, 0, SEEK_END);
    size_t size = 0;
    char kind = 0;
    if (pread(answer, &kind, 1, length - 1) != 1 ||
        pread(answer, &size, sizeof size, length - 1 - (off_t)sizeof size) < 0 ||
        size + sizeof size + 1 != (size_t)length || size > UINT32_MAX) {
        pv_reader_report(reader, NULL,
                         "assimp crashed, or passed its limit of time or memory; the file may be damaged");
        return NULL;
    }
    char *bytes = mmap(NULL, (size_t)length, PROT_READ, MAP_PRIVATE, answer, 0);
    if (!pv_allocated(reader, bytes != MAP_FAILED)) {
        return NULL;
    }
    const pv_ai_scene *scene = kind == GOT_SCENE ? calls->import(bytes, (unsigned)size, 0, "assbin", NULL) : NULL;
    if (!scene) {
        pv_word cause = kind == GOT_SCENE ? (pv_word){"its scene is not sound", strlen("its scene is not sound")}
                                          : (pv_word){bytes, size};
        pv_reader_report(reader, NULL, "assimp cannot read the file: %s", pv_quote(cause).text);
    }
    munmap(bytes, (size_t)length);
    return scene;
}

const pv_ai_scene *pv_assimp_import(const pv_reader *reader, const char *ending, pv_ai_calls *calls)
{
    if (reader->end - reader->start > INT32_MAX) {
        pv_fail(reader->error, PV_ERROR_LIMIT, "%s: the file is larger than assimp's limit of 2 GiB", reader->name);
        return NULL;
    }
    if (!load_library(reader, ending, calls)) {
        return NULL;
    }
    int answer = memfd_create("assimp", MFD_CLOEXEC);
    pid_t child = answer < 0 ? -1 : fork();
    if (child == 0) {
        run_child(reader, ending, calls, answer);
    }
    const pv_ai_scene *scene = NULL;
    if (child < 0) {
        char text[128];
        pv_fail(reader->error, PV_ERROR_IO, "%s: cannot start assimp: %s", reader->name,
                strerror_r(errno, text, sizeof text));
    } else {
        while (waitpid(child, NULL, 0) < 0 && errno == EINTR) {
        }
        scene = read_answer(reader, calls, answer);
    }
    if (answer >= 0) {
        close(answer);
    }
    return scene;
}
