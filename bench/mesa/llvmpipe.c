// Lit colour and depth from llvmpipe.

#include "mesa.h"

enum { RESOLVED = 1 };

static void attach(GLenum attachment, GLenum format, int width, int height, int samples)
{
    GLuint buffer = 0;
    glBindFramebufferEXT(GL_FRAMEBUFFER, samples); // this form takes any name
    glGenRenderbuffers(1, &buffer);
    glBindRenderbuffer(GL_RENDERBUFFER, buffer);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples > 1 ? samples : 0, format, width, height);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, buffer);
}

bool llvmpipe_start(int width, int height, int samples)
{
    if (samples != RESOLVED) {
        attach(GL_COLOR_ATTACHMENT0, GL_RGBA8, width, height, RESOLVED);
    }
    attach(GL_COLOR_ATTACHMENT0, GL_RGBA8, width, height, samples);
    attach(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT32F, width, height, samples);
    glEnable(GL_DEPTH_TEST);
    return glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
}

void llvmpipe_texture(const uint8_t *pixels, int side)
{
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, side, side, 0, GL_RGB, GL_UNSIGNED_BYTE, pixels);
    glGenerateMipmap(GL_TEXTURE_2D);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
    glTexGeni(GL_S, GL_TEXTURE_GEN_MODE, GL_OBJECT_LINEAR);
    glTexGeni(GL_T, GL_TEXTURE_GEN_MODE, GL_OBJECT_LINEAR);
    glEnable(GL_TEXTURE_GEN_S);
    glEnable(GL_TEXTURE_GEN_T);
    glEnable(GL_TEXTURE_2D);
}

static const char *const SOURCES[2] = {
    "varying vec3 normal, point;"
    "void main() {"
    "    normal = gl_NormalMatrix * gl_Normal;"
    "    point = vec3(gl_ModelViewMatrix * gl_Vertex);"
    "    gl_Position = ftransform();"
    "}",
    "varying vec3 normal, point;"
    "void main() {"
    "    vec3 unit = normalize(normal), mirrored = reflect(normalize(point), unit), light = vec3(0.05);"
    "    for (int i = 0; i < 3; i++) {"
    "        vec3 towards = gl_LightSource[i].position.xyz;"
    "        light += gl_LightSource[i].diffuse.rgb * (gl_FrontMaterial.diffuse.rgb * max(dot(unit, towards), 0.0) +"
    "                                                  0.16 * pow(max(dot(mirrored, towards), 0.0), 28.0));"
    "    }"
    "    gl_FragColor = vec4(pow(light, vec3(1.0 / 2.2)), 1.0);"
    "}"};

bool llvmpipe_light_pixels(bool wanted)
{
    static GLuint program;
    if (!program) {
        program = glCreateProgram();
        for (int i = 0; i < 2; i++) {
            GLuint shader = glCreateShader(i ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
            glShaderSource(shader, 1, &SOURCES[i], NULL);
            glCompileShader(shader);
            glAttachShader(program, shader);
        }
        glLinkProgram(program);
    }
    glUseProgram(wanted ? program : 0);
    return glGetError() == GL_NO_ERROR;
}

void llvmpipe_draw(int triangles, int width, int height, int samples)
{
    glBindFramebufferEXT(GL_FRAMEBUFFER, samples);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    mesa_draw_triangles(triangles);
    if (samples != RESOLVED) {
        glBindFramebufferEXT(GL_DRAW_FRAMEBUFFER, RESOLVED);
        glBlitFramebuffer(0, 0, width, height, 0, 0, width, height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    }
    glFinish();
}

void llvmpipe_read(int width, int height, uint8_t *color)
{
    glBindFramebufferEXT(GL_FRAMEBUFFER, RESOLVED);
    glReadPixels(0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, color);
}
