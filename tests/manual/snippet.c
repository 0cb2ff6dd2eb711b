// Runs one C snippet of the manual, which is in snippet.inc, among the variables that the snippets take for granted.

#include <polyvis.h>
#include <stdio.h>

pv_error error;
pv_scene *scene;
pv_camera camera;

enum { n = 3, m = 1, SIDE = 16 };
float xyz[n][3] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}};
int32_t triangles[3 * m] = {0, 1, 2};

float eye[3] = {0, 0, 9};
float directions[n][3] = {{0, 0, -1}, {0.1F, 0, -1}, {0, 0, 1}};
float t[n];
int32_t face[n];
uint8_t rgba[4 * SIDE * SIDE];

// A snippet may return a scene of its own.
static pv_scene *snippet(void)
{
#include "snippet.inc"
    return scene;
}

int main(void)
{
    scene = pv_scene_load("examples/demo.nff", NULL, &error);
    if (!scene || pv_camera_from_view(&camera, scene, &(pv_view){.width = SIDE, .height = SIDE}, &error) != PV_OK ||
        !snippet() || error.status != PV_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    return 0;
}
