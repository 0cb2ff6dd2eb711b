// Mesa's llvmpipe through OSMesa, on one thread, drawing lit colour and depth from vertex buffers.

#pragma once

#include "scene/scene.h"

// A scene's triangles as OpenGL wants them. Release both arrays with free().
typedef struct {
    float (*vertices)[6]; // position in the local frame, then normal
    uint32_t *indices;
    size_t vertex_count, index_count;
} gl_mesh;

gl_mesh gl_mesh_of(const pv_scene *scene);

typedef struct llvmpipe llvmpipe;

llvmpipe *llvmpipe_start(const gl_mesh *mesh, const pv_scene *scene, const pv_camera *camera, int samples);
void llvmpipe_stop(llvmpipe *gl);

// Draws a frame, resolves its colour if it has several samples, and waits for it. Nothing is read back.
void llvmpipe_draw(llvmpipe *gl);

// The share of the last frame's pixels that show the mesh.
double llvmpipe_coverage(const llvmpipe *gl);
