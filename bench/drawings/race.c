// Shaded SVG drawings beside gl2ps: the same triangles and camera, on one thread, from a loaded model to a closed file.
// gl2ps sorts by a BSP tree, with its best root and its occlusion cull.
//
//     bench_drawings MODEL...

#include "scene/facets.h"
#include "trial.h"

#include <GL/osmesa.h>
#include <gl2ps.h>
#include <string.h>
#include <sys/stat.h>

enum { WIDTH = 1024, HEIGHT = 768, FEEDBACK_A_TRIANGLE = 64 };

typedef struct {
    const pv_scene *scene;
    pv_camera camera;
    const char *output;
} task;

static bool finish(const task *job, double start, outcome *result)
{
    struct stat file;
    result->seconds = processor_seconds() - start;
    bool written = stat(job->output, &file) == 0;
    result->bytes = written ? (double)file.st_size : 0;
    return written;
}

static bool draw_with_polyvis(const void *context, outcome *result)
{
    const task *job = context;
    double start = processor_seconds();
    pv_drawing drawing;
    bool drawn = pv_draw(job->scene, &job->camera, &(pv_draw_options){.style = PV_STYLE_SHADED, .threads = 1}, &drawing,
                         NULL) == PV_OK &&
                 pv_drawing_save(&drawing, job->output, NULL, NULL) == PV_OK;
    pv_drawing_free(&drawing);
    return drawn && finish(job, start, result);
}

static void set_up_gl(const task *job)
{
    const pv_camera *camera = &job->camera;
    pv_vec3 eye = pv_to_local(job->scene, pv_vec3_from(camera->eye));
    double near = fmax(pv_length(eye) - 2, 0.01);
    glMatrixMode(GL_PROJECTION);
    glFrustum(-near * WIDTH / 2 / camera->fx, near * WIDTH / 2 / camera->fx, -near * HEIGHT / 2 / camera->fy,
              near * HEIGHT / 2 / camera->fy, near, pv_length(eye) + 2);
    glMatrixMode(GL_MODELVIEW);
    glLightfv(GL_LIGHT0, GL_POSITION, (const GLfloat[]){-0.52F, 0.66F, 0.54F, 0});
    double matrix[16] = {[15] = 1};
    for (size_t axis = 0; axis < 3; axis++) {
        matrix[4 * axis] = camera->right[axis];
        matrix[4 * axis + 1] = -camera->down[axis];
        matrix[4 * axis + 2] = -camera->forward[axis];
    }
    glLoadMatrixd(matrix);
    glTranslated(-eye.x, -eye.y, -eye.z);
    glEnable(GL_LIGHTING);
    glEnable(GL_LIGHT0);
    glShadeModel(GL_FLAT);
}

static bool draw_with_gl2ps(const void *context, outcome *result)
{
    const task *job = context;
    static GLubyte pixels[WIDTH * HEIGHT * 4];
    pv_facets facets;
    OSMesaContext gl = OSMesaCreateContext(OSMESA_RGBA, NULL);
    if (!gl || !OSMesaMakeCurrent(gl, pixels, GL_UNSIGNED_BYTE, WIDTH, HEIGHT) ||
        pv_facets_make(&facets, job->scene, (pv_fineness){.everywhere = 0x1p-11}, NULL) != PV_OK) {
        return false;
    }
    set_up_gl(job);
    double start = processor_seconds();
    FILE *file = fopen(job->output, "w");
    if (!file) {
        return false;
    }
    gl2psBeginPage("", "", (GLint[]){0, 0, WIDTH, HEIGHT}, GL2PS_SVG, GL2PS_BSP_SORT,
                   GL2PS_BEST_ROOT | GL2PS_OCCLUSION_CULL | GL2PS_SILENT, GL_RGBA, 0, NULL, 0, 0, 0,
                   (GLint)(FEEDBACK_A_TRIANGLE * facets.list.count), file, "");
    glBegin(GL_TRIANGLES);
    for (uint32_t facet = 0; facet < facets.list.count; facet++) {
        pv_plane plane = pv_facet_plane(&facets, facet);
        glNormal3dv(plane.normal.at);
        for (int i = 0; i < 3; i++) {
            pv_vec3 corner = pv_facet_corner(&facets, facet, i);
            glVertex3dv(corner.at);
        }
    }
    glEnd();
    bool drawn = gl2psEndPage() == GL2PS_SUCCESS;
    return fclose(file) == 0 && drawn && finish(job, start, result);
}

int main(int argc, char **argv)
{
    char output[] = "/tmp/polyvis-race-XXXXXX.svg";
    if (argc < 2 || close(mkstemps(output, 4)) != 0) {
        fputs("usage: bench_drawings MODEL...\n", stderr);
        return 2;
    }
    setenv("LP_NUM_THREADS", "0", 1);
    printf("%-20s %19s %19s %8s %8s\n", "model", "polyvis", "gl2ps", "faster", "smaller");
    double logs[2] = {0, 0};
    int raced = 0;
    for (int i = 1; i < argc; i++) {
        pv_error error = {.message = "polyvis or gl2ps failed, or ran out of time or memory"};
        pv_scene *scene = pv_scene_load(argv[i], NULL, &error);
        task job = {.scene = scene, .output = output};
        outcome ours = {0};
        outcome theirs = {0};
        const char *name = strrchr(argv[i], '/') ? strrchr(argv[i], '/') + 1 : argv[i];
        if (scene &&
            pv_camera_from_view(&job.camera, scene, &(pv_view){.width = WIDTH, .height = HEIGHT}, &error) == PV_OK &&
            run_trial(draw_with_polyvis, &job, &ours) && run_trial(draw_with_gl2ps, &job, &theirs)) {
            printf("%-20s %7.3f s %6.2f MB %7.3f s %6.2f MB %7.1fx %7.1fx\n", name, ours.seconds, ours.bytes / 1e6,
                   theirs.seconds, theirs.bytes / 1e6, theirs.seconds / ours.seconds, theirs.bytes / ours.bytes);
            logs[0] += log(theirs.seconds / ours.seconds);
            logs[1] += log(theirs.bytes / ours.bytes);
            raced++;
        } else {
            printf("%-20s %s\n", name, error.message);
        }
        pv_scene_destroy(scene);
    }
    if (raced > 0) {
        printf("%-60s %7.1fx %7.1fx\n", "geometric mean", exp(logs[0] / raced), exp(logs[1] / raced));
    }
    remove(output);
    return raced == 0;
}
