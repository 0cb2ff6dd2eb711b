// llvmpipe gets its cheapest lit picture: shared vertices, one diffuse light worked out at each vertex, and no sRGB
// curve. polyvis works out three lights with highlights at each pixel.

#include "llvmpipe.h"

#include "render/screen.h"

#define GL_GLEXT_PROTOTYPES
#include <GL/osmesa.h>
#include <stdio.h>

struct llvmpipe {
    OSMesaContext context;
    uint32_t window; // OSMesa's own one pixel; drawing to framebuffer objects spares a copy of each frame
    GLuint drawn, resolved;
    GLsizei width, height, index_count;
};

static void *checked(void *pointer)
{
    if (!pointer) {
        fputs("llvmpipe could not start\n", stderr);
        exit(1);
    }
    return pointer;
}

gl_mesh gl_mesh_of(const pv_scene *scene)
{
    gl_mesh mesh = {checked(calloc(scene->vertex_count + 1, sizeof *mesh.vertices)),
                    checked(calloc(scene->primitive_count + 1, sizeof(pv_primitive))), scene->vertex_count, 0};
    for (uint32_t primitive = 0; primitive < scene->primitive_count; primitive++) {
        pv_vec3 normal = pv_normalize(scene->planes[primitive].normal);
        for (int corner = 0; corner < 3 && pv_is_triangle(scene->primitives[primitive]); corner++) {
            uint32_t vertex = mesh.indices[mesh.index_count++] = scene->primitives[primitive].vertex[corner];
            for (int axis = 0; axis < 3; axis++) {
                mesh.vertices[vertex][axis] = (float)scene->vertices[vertex].at[axis];
                mesh.vertices[vertex][3 + axis] = (float)normal.at[axis];
            }
        }
    }
    return mesh;
}

static void attach(const llvmpipe *gl, GLenum attachment, GLenum format, int samples)
{
    GLuint buffer = 0;
    glGenRenderbuffers(1, &buffer);
    glBindRenderbuffer(GL_RENDERBUFFER, buffer);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples > 1 ? samples : 0, format, gl->width, gl->height);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, buffer);
}

static GLuint create_framebuffer(const llvmpipe *gl, int samples)
{
    GLuint framebuffer = 0;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    attach(gl, GL_COLOR_ATTACHMENT0, GL_RGBA8, samples);
    return framebuffer;
}

static void set_camera(const pv_scene *scene, const pv_camera *camera)
{
    pv_screen screen = pv_screen_of(&(pv_frame){.scene = scene, .camera = *camera});
    double near = screen.far / 4096;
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

static void upload(const gl_mesh *mesh)
{
    GLuint buffers[2];
    glGenBuffers(2, buffers);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[0]);
    glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)(mesh->vertex_count * sizeof *mesh->vertices), mesh->vertices,
                 GL_STATIC_DRAW);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffers[1]);
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, (GLsizeiptr)(mesh->index_count * sizeof *mesh->indices), mesh->indices,
                 GL_STATIC_DRAW);
    glEnableClientState(GL_VERTEX_ARRAY);
    glEnableClientState(GL_NORMAL_ARRAY);
    glVertexPointer(3, GL_FLOAT, sizeof *mesh->vertices, NULL);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): OpenGL takes the offset as a pointer
    glNormalPointer(GL_FLOAT, sizeof *mesh->vertices, (const void *)(3 * sizeof(float)));
}

llvmpipe *llvmpipe_start(const gl_mesh *mesh, const pv_scene *scene, const pv_camera *camera, int samples)
{
    setenv("GALLIUM_DRIVER", "llvmpipe", 1);
    setenv("LP_NUM_THREADS", "0", 1); // draws on the calling thread
    llvmpipe *gl = checked(malloc(sizeof *gl));
    *gl = (llvmpipe){.context = checked(OSMesaCreateContextExt(OSMESA_RGBA, 0, 0, 0, NULL)),
                     .width = camera->width,
                     .height = camera->height,
                     .index_count = (GLsizei)mesh->index_count};
    OSMesaMakeCurrent(gl->context, &gl->window, GL_UNSIGNED_BYTE, 1, 1);
    gl->resolved = create_framebuffer(gl, 1);
    gl->drawn = samples > 1 ? create_framebuffer(gl, samples) : gl->resolved;
    attach(gl, GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT32F, samples);
    checked(glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE ? gl : NULL);
    glEnable(GL_DEPTH_TEST);
    glEnable(GL_LIGHTING);
    glEnable(GL_LIGHT0);
    set_camera(scene, camera);
    upload(mesh);
    return gl;
}

void llvmpipe_stop(llvmpipe *gl)
{
    OSMesaDestroyContext(gl->context);
    free(gl);
}

void llvmpipe_draw(llvmpipe *gl)
{
    glBindFramebuffer(GL_FRAMEBUFFER, gl->drawn);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    glDrawElements(GL_TRIANGLES, gl->index_count, GL_UNSIGNED_INT, NULL);
    if (gl->resolved != gl->drawn) {
        glBindFramebuffer(GL_DRAW_FRAMEBUFFER, gl->resolved);
        glBlitFramebuffer(0, 0, gl->width, gl->height, 0, 0, gl->width, gl->height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    }
    glFinish();
}

double llvmpipe_coverage(const llvmpipe *gl)
{
    size_t count = (size_t)gl->width * (size_t)gl->height;
    uint8_t *pixels = checked(malloc(4 * count));
    glBindFramebuffer(GL_FRAMEBUFFER, gl->resolved);
    glReadPixels(0, 0, gl->width, gl->height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    double covered = 0;
    for (size_t i = 0; i < count; i++) {
        covered += pixels[4 * i + 3] / 255.0;
    }
    free(pixels);
    return covered / (double)count;
}
