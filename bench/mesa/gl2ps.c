// Shaded SVG from gl2ps, which sorts by a BSP tree, with its best root and its occlusion cull.

#include "mesa.h"

#include <gl2ps.h>

enum { FEEDBACK_A_TRIANGLE = 64 };

bool gl2ps_draw(int triangles, int width, int height, const char *path)
{
    FILE *file = fopen(path, "w");
    if (!file) {
        return false;
    }
    gl2psBeginPage("", "", (GLint[]){0, 0, width, height}, GL2PS_SVG, GL2PS_BSP_SORT,
                   GL2PS_BEST_ROOT | GL2PS_OCCLUSION_CULL | GL2PS_SILENT, GL_RGBA, 0, NULL, 0, 0, 0,
                   FEEDBACK_A_TRIANGLE * triangles, file, "");
    mesa_draw_triangles(triangles);
    bool drawn = gl2psEndPage() == GL2PS_SUCCESS;
    return fclose(file) == 0 && drawn;
}
