// Mesa gets its cheapest lit picture: triangles made in advance, shared vertices, one diffuse light worked out at each
// vertex, and no sRGB curve. polyvis works out three lights with highlights at each pixel.

#include "mesa.h"

#include "render/screen.h"
#include "scene/facets.h"

typedef struct {
    float position[3], normal[3];
} gl_vertex;

static void set_camera(const pv_scene *scene, const pv_camera *camera)
{
    pv_screen screen = pv_screen_of(&(pv_frame){.scene = scene, .camera = *camera});
    // gl2ps sorts by window depth, which a close near plane would crowd together.
    double near = fmax(pv_length(screen.eye) - 2, screen.far / 4096);
    double x = near * camera->width / 2 / camera->fx;
    double y = near * camera->height / 2 / camera->fy;
    glMatrixMode(GL_PROJECTION);
    glFrustum(-x, x, -y, y, near, screen.far);
    double turn[4][4] = {[3][3] = 1};
    for (int axis = 0; axis < 3; axis++) {
        turn[axis][0] = camera->right[axis];
        turn[axis][1] = -camera->down[axis];
        turn[axis][2] = -camera->forward[axis];
    }
    glMatrixMode(GL_MODELVIEW);
    glLoadMatrixd(turn[0]);
    glTranslated(-screen.eye.x, -screen.eye.y, -screen.eye.z);
    glViewport(0, 0, camera->width, camera->height);
}

static void *new_buffer(GLenum target, size_t bytes)
{
    GLuint buffer = 0;
    glGenBuffers(1, &buffer);
    glBindBuffer(target, buffer);
    glBufferData(target, (GLsizeiptr)bytes, NULL, GL_STATIC_DRAW);
    return glMapBuffer(target, GL_WRITE_ONLY);
}

static bool upload(const pv_facets *facets, bool flat)
{
    size_t vertex_count = flat ? 3 * facets->list.count : facets->vertices.count;
    gl_vertex *vertices = new_buffer(GL_ARRAY_BUFFER, vertex_count * sizeof *vertices);
    uint32_t(*triangles)[3] = new_buffer(GL_ELEMENT_ARRAY_BUFFER, facets->list.count * sizeof *triangles);
    if (!vertices || !triangles) {
        return false;
    }
    for (uint32_t facet = 0; facet < facets->list.count; facet++) {
        pv_plane plane = pv_facet_plane(facets, facet);
        for (int corner = 0; corner < 3; corner++) {
            uint32_t vertex = flat ? 3 * facet + corner : facets->list.items[facet].vertex[corner];
            pv_vec3 position = pv_facet_corner(facets, facet, corner);
            triangles[facet][corner] = vertex;
            for (int axis = 0; axis < 3; axis++) {
                vertices[vertex].position[axis] = (float)position.at[axis];
                vertices[vertex].normal[axis] = (float)plane.normal.at[axis];
            }
        }
    }
    glEnableClientState(GL_VERTEX_ARRAY);
    glEnableClientState(GL_NORMAL_ARRAY);
    glVertexPointer(3, GL_FLOAT, sizeof *vertices, NULL);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): OpenGL takes the offset as a pointer
    glNormalPointer(GL_FLOAT, sizeof *vertices, (const void *)offsetof(gl_vertex, normal));
    return glUnmapBuffer(GL_ARRAY_BUFFER) && glUnmapBuffer(GL_ELEMENT_ARRAY_BUFFER);
}

int mesa_stage(const pv_scene *scene, const pv_camera *camera, bool flat)
{
    static uint32_t window; // OSMesa's own one pixel; drawing to framebuffer objects spares a copy of each frame
    OSMesaContext context = OSMesaCreateContextExt(OSMESA_RGBA, 0, 0, 0, NULL);
    if (!context || !OSMesaMakeCurrent(context, &window, GL_UNSIGNED_BYTE, 1, 1)) {
        return -1;
    }
    glEnable(GL_LIGHTING);
    glEnable(GL_LIGHT0);
    glLightfv(GL_LIGHT0, GL_POSITION, (const GLfloat[]){-0.52F, 0.66F, 0.54F, 0});
    set_camera(scene, camera);
    pv_facets facets;
    bool ready =
        pv_facets_make(&facets, scene, (pv_fineness){.everywhere = 0x1p-11}, NULL) == PV_OK && upload(&facets, flat);
    int count = ready ? (int)facets.list.count : -1;
    pv_facets_free(&facets);
    return count;
}

void mesa_draw_triangles(int count)
{
    glDrawElements(GL_TRIANGLES, 3 * count, GL_UNSIGNED_INT, NULL);
}
