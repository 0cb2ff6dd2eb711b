// The peers that draw through Mesa, for the benchmark to call. Each case has a process of its own, and one context.

#pragma once

#include "polyvis.h"

#define GL_GLEXT_PROTOTYPES
#include <GL/osmesa.h>

// Sets up the camera and one light, and puts the scene's triangles in vertex buffers. Returns how many, or -1.
// `flat` triangles share no vertices: gl2ps would cut up those whose corners differ in colour.
PV_API int mesa_stage(const pv_scene *scene, const pv_camera *camera, bool flat);
void mesa_draw_triangles(int count);

// Makes the buffers that frames go to. Frames are drawn in buffer `samples`, and end in buffer 1.
PV_API bool llvmpipe_start(int width, int height, int samples);

// Projects a square RGB picture along z, once for each local unit, with trilinear filtering.
PV_API void llvmpipe_texture(const uint8_t *pixels, int side);

// Works out three lights with highlights, and the sRGB curve, at each pixel, as polyvis does.
PV_API bool llvmpipe_light_pixels(bool wanted);

// Draws a frame, resolves its colour if it has several samples, and waits for it. Nothing is read back.
PV_API void llvmpipe_draw(int triangles, int width, int height, int samples);
PV_API void llvmpipe_read(int width, int height, uint8_t *color);

PV_API bool gl2ps_draw(int triangles, int width, int height, const char *path);
